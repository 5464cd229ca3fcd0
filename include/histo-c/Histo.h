//===- Histo.h - Compile histograms and run them ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_C_HISTO_H
#define HISTO_C_HISTO_H

// Link libhisto. Every function may be called from many threads at once.

#include "histo-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// It changes with each release that lays out any of these structs anew. The
/// library refuses a program that was built with another.
#define HISTO_ABI_VERSION 2

typedef struct HistoProgram HistoProgram;

typedef enum HistoType {
  HistoNoType = 0,
  HistoBool,
  HistoI8,
  HistoI16,
  HistoI32,
  HistoI64,
  HistoU8,
  HistoU16,
  HistoU32,
  HistoU64,
  HistoF16,
  HistoBF16,
  HistoF32,
  HistoF64,
} HistoType;

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

typedef enum HistoSeverity {
  HistoError,
  HistoRemark,
  HistoWarning
} HistoSeverity;

/// Zero it, then set what you need.
typedef struct HistoOptions {
  /// A GPU such as "sm_90", or "cpu". By default, the GPU of the thread's CUDA
  /// context, or else the first.
  const char *chip;
  /// Fields of the plan to force, such as "tier=global".
  const char *plan;
  /// The most bytes of scratch memory that a call may take; 256 MiB by default.
  uint64_t scratchLimit;
  /// The path of a file that histo-bench --tune wrote.
  const char *tuning;
  /// The function to compile, if the source has several.
  const char *function;
  /// Whether to raise scatters to histograms first.
  int32_t raise;
  /// Where compiled code is kept; nowhere if empty. By default
  /// $HISTO_CACHE_DIR, or else `histo` in the user's cache directory.
  const char *cacheDirectory;
  /// Whether to give the reason for each choice in a remark.
  int32_t explain;
  /// Receives whole lines, and is not called once compiling has returned.
  /// Without it, warnings go to the standard error stream. This field never
  /// moves, so that a program of another ABI can be told why it is refused.
  void (*diagnose)(void *diagnoseData, HistoSeverity severity,
                   const char *text);
  void *diagnoseData;
  /// With `raise`, options of histo-raise: "reassociate,distinct-arguments".
  const char *raiseOptions;
} HistoOptions;

typedef enum HistoBinning {
  HistoIds = 0,
  HistoEven,
  HistoEdges,
  HistoNonZero,
  /// Two u64 bounds: a key, and a shift. A sample's bin is its own key less
  /// that one, shifted right. Keys have the samples' order and width, and the
  /// greatest is NaN's.
  HistoDigits
} HistoBinning;

typedef enum HistoRule {
  HistoDefaultRule = 0,
  HistoRuleEdges,
  HistoRuleExact,
  HistoRuleHistc,
  HistoRuleScale,
  HistoRuleNarrowEdges,
} HistoRule;

typedef enum HistoBounds {
  /// Two scalars on the host.
  HistoScalarBounds = 0,
  /// Two arrays on the device, with an element for each batch entry.
  HistoArrayBounds,
  /// None: they are the least and the greatest sample.
  HistoAutoBounds,
} HistoBounds;

typedef enum HistoOutliers {
  HistoDrop = 0,
  HistoClamp,
  HistoFlow
} HistoOutliers;

typedef enum HistoLayout {
  HistoContiguous = 0,
  /// Only the innermost dimension has to be contiguous.
  HistoPaddedRows,
  HistoStrided,
} HistoLayout;

typedef enum HistoHint {
  HistoNoHint = 0,
  HistoFlat,
  HistoSkewed,
  HistoSorted
} HistoHint;

typedef enum HistoCombiner { HistoSum = 0, HistoMin, HistoMax } HistoCombiner;

/// A histogram, without IR. Zero it, then set what you need. Its program takes
/// the samples; the weights and the masks, if any; for each histogram, the two
/// bounds or the edges, if any; and each histogram.
typedef struct HistoDescriptor {
  HistoBinning binning;
  HistoType sampleType;
  /// Of the counts or sums. Counts in f32 are exact only up to 2^24. With
  /// channels, floats are counted as integers and rounded once.
  HistoType totalType;
  /// Of the output, flow bins included. If 0, each call's output says.
  int64_t bins;

  /// Of the bounds or the edges.
  HistoType boundType;
  HistoBounds bounds;
  HistoRule rule;
  /// Whether even bins are computed in f64 whatever the samples' type.
  int32_t widen;
  int32_t upperOpen;
  HistoOutliers outliers;

  HistoType weightType;
  int32_t masked;
  /// Whether to add to the output, instead of overwriting it.
  int32_t accumulate;
  int32_t deterministic;
  HistoHint hint;

  /// Of the samples; 1 if 0.
  int32_t rank;
  /// A bit for each axis that is not counted over. The output has those axes,
  /// and then the bins.
  uint32_t batchAxes;
  /// Of the samples, the weights and the mask.
  HistoLayout layout;
  /// If not 0, the samples have one more dimension, of this size, and there is
  /// a histogram for each of its first `activeChannels`. Channels go with
  /// neither weights, a mask, a batch nor bounds on the device.
  int32_t channels, activeChannels;

  /// Whether even bins of integer samples are computed in f32, and not in f64.
  int32_t narrow;
  /// Whether scalar integer bounds have the sign of their own type. Otherwise
  /// those as wide as the samples have the samples', and wider ones are signed.
  int32_t typedBounds;

  // None of the rest goes with channels.
  /// What a bin does with its weights.
  HistoCombiner combiner;
  /// If not 0, there are so many arrays of weights, and the output has a total
  /// for each in every bin, side by side.
  int32_t stackedWeights;
  /// Whether there is a last mask, which is true for the samples to leave out.
  int32_t skipped;
  /// Whether equal bounds move apart, as automatic ones do.
  int32_t fit;
  /// Whether two bounds of the samples' integer type follow the others. Samples
  /// beyond them are outliers, even if they round to within the range.
  int32_t exactBounds;
  /// Whether samples are rounded to f64 before they are compared with edges.
  int32_t roundSamples;
  /// Whether bounds, edges and the output's batch axes may have any strides.
  int32_t stridedRest;
  /// One more dimension, of which only the fields for samples and binning
  /// count. The program then takes the samples of each dimension first. It
  /// takes an index after the bounds or edges of each: the bins, flow bins
  /// included. The output has them all in row-major order.
  const struct HistoDescriptor *next;
  /// Whether each batch entry is a piece of one long array, with its own
  /// length. In the samples' place, the program takes i32 positions from 0 to
  /// at least the longest length; that array; and i64 starts and ends of the
  /// pieces. It reads only the pieces and the first element, so the rest may be
  /// unmapped. Pieces go with neither weights, masks nor `next`.
  int32_t inPieces;
  /// If not null, the text of a `func.func` of `arith` and `math` ops that
  /// makes each sample. Its scalars are floats or signed integers. In the
  /// samples' place, the program takes an array for each of its arguments. It
  /// goes with neither channels, pieces nor `next`.
  const char *producer;
} HistoDescriptor;

/// What the two functions below call. A binding for another language calls
/// these, with the HISTO_ABI_VERSION whose structs it mirrors.
HISTO_EXPORT HistoStatus histoCompileForAbi(int32_t version, const char *source,
                                            const HistoOptions *options,
                                            HistoProgram **program);
HISTO_EXPORT HistoStatus histoCompileDescriptorForAbi(
    int32_t version, const HistoDescriptor *descriptor,
    const HistoOptions *options, HistoProgram **program);

/// Compiles a function in MLIR's syntax, or finds it in the caches. `options`
/// may be null. After a failure, `*program` is null.
static inline HistoStatus histoCompile(const char *source,
                                       const HistoOptions *options,
                                       HistoProgram **program) {
  return histoCompileForAbi(HISTO_ABI_VERSION, source, options, program);
}

static inline HistoStatus
histoCompileDescriptor(const HistoDescriptor *descriptor,
                       const HistoOptions *options, HistoProgram **program) {
  return histoCompileDescriptorForAbi(HISTO_ABI_VERSION, descriptor, options,
                                      program);
}

/// The cache in memory keeps the 32 latest programs that are not in use, and
/// any whose kernels a CUDA graph holds.
HISTO_EXPORT void histoDestroy(HistoProgram *program);

/// Frees the programs that have been destroyed, and each other one once it is.
/// A graph that holds their kernels must not be launched afterwards.
HISTO_EXPORT void histoClearMemoryCache(void);

//===----------------------------------------------------------------------===//
// Asking about a program
//===----------------------------------------------------------------------===//

#define HISTO_DYNAMIC INT64_MIN

typedef struct HistoParameter {
  HistoType type;
  int32_t isScalar;
  int32_t rank;
  /// These may be HISTO_DYNAMIC. Without strides, the array is contiguous.
  const int64_t *shape, *strides;
  /// Whether it is a result of the function. Results come last.
  int32_t isResult;
  /// Its place among the results and then the other arrays that the function
  /// writes, or -1.
  int32_t output;
} HistoParameter;

/// These last as long as the program.
HISTO_EXPORT const HistoParameter *
histoGetParameters(const HistoProgram *program, int32_t *count);
HISTO_EXPORT const char *histoGetSource(const HistoProgram *program);

/// Whether the same arguments always give the same bits.
HISTO_EXPORT int32_t histoIsDeterministic(const HistoProgram *program);

/// Whether histoGetResultShapes reads the arrays.
HISTO_EXPORT int32_t histoSizesDependOnData(const HistoProgram *program);

/// Whether a kernel may set a call's status word.
HISTO_EXPORT int32_t histoMayFaultOnDevice(const HistoProgram *program);

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

/// An array in the memory of the program's device, or a scalar on the host.
typedef struct HistoArgument {
  void *data;
  int32_t rank;
  const int64_t *shape;
  /// In elements; null if the array is contiguous.
  const int64_t *strides;
} HistoArgument;

/// Given the arguments before the results, stores every size of each result. If
/// those depend on the data, it runs kernels and waits for the call's stream.
HISTO_EXPORT HistoStatus histoGetResultShapes(const HistoProgram *program,
                                              const HistoArgument *arguments,
                                              int32_t count, int64_t *sizes,
                                              HistoCall *call);

typedef struct HistoQuery {
  int64_t scratchBytes;
  /// A line for each variant that would be launched, cut off if it is too long.
  char plan[2048];
} HistoQuery;

/// Tells what histoRun would do, and compiles its kernels. Arrays may be null.
HISTO_EXPORT HistoStatus histoQuery(const HistoProgram *program,
                                    const HistoArgument *arguments,
                                    int32_t count, HistoQuery *query,
                                    HistoCall *call);

/// On a GPU, it returns once the kernels are queued on the call's stream; with
/// wrong arguments, it queues none.
HISTO_EXPORT HistoStatus histoRun(const HistoProgram *program,
                                  const HistoArgument *arguments, int32_t count,
                                  HistoCall *call);

#ifdef __cplusplus
}
#endif

#endif // HISTO_C_HISTO_H
