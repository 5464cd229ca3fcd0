//===- Runtime.h - What compiled histograms call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_C_RUNTIME_H
#define HISTO_C_RUNTIME_H

// The runtime opens the CUDA driver when a kernel is first needed. It never
// exits or prints, and waits only where the host needs a value from the GPU. It
// may be used from many threads, each with its own HistoCall, and while a
// stream is being captured.

#include <stdint.h>

#define HISTO_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum HistoStatus {
  HistoSuccess = 0,
  /// Sizes, bounds or pointers that the histogram cannot be run with.
  HistoInvalidArgument = 1,
  /// The device cannot run the plan.
  HistoUnsupported = 2,
  /// There is no CUDA driver, or it reported an error.
  HistoDriverError = 3,
  /// A kernel could not be compiled when it was needed.
  HistoCompileError = 4,
  /// There is no memory for a temporary array.
  HistoOutOfMemory = 5,
  /// The call's `isInterrupted` stopped it.
  HistoInterrupted = 6,
} HistoStatus;

/// A global that the compiler emits for each kernel.
typedef struct HistoKernel {
  const char *name;
  /// Empty if the kernel is compiled on demand.
  const char *ptx;
  /// Null until the runtime has loaded the kernel.
  void *loaded;
} HistoKernel;

/// The settings and the outcome of one call of a compiled function. Zero it,
/// then set what you need. After a failure, the call launches nothing more.
typedef struct HistoCall {
  /// The CUstream or cudaStream_t to launch on. A default stream stands for
  /// that of the thread's current context.
  void *stream;
  /// Optional, in device memory. Kernels store a HistoStatus here if they find
  /// a fault that the host cannot see, and otherwise leave it alone. Without
  /// it, one more launch marks the outputs that such a fault touches: floats
  /// become NaN, and integers the least value of their signed type.
  int32_t *statusWord;

  /// Optional device memory, aligned to 16 bytes, that the call may overwrite
  /// until its kernels finish. Without it, scratch memory is allocated and
  /// freed on the stream, if the device has memory pools. It is an error to
  /// give too little.
  void *scratch;
  int64_t scratchBytes;

  /// If set, the call chooses its variants but launches and allocates nothing.
  /// That is how to ask for `scratchNeeded`.
  int32_t queryOnly;

  /// Optional. Told of each variant that is tried; `skipped` is the reason why
  /// it was not launched, or null if it was.
  void (*explain)(void *explainData, const char *variant, const char *skipped);
  void *explainData;

  /// Gives the PTX of a kernel that has none embedded, or null. The text must
  /// last until the kernel is unloaded.
  const char *(*compile)(void *compileData, HistoKernel *kernel);
  void *compileData;

  /// The bytes of scratch memory that the call took, or would have.
  int64_t scratchNeeded;
  HistoStatus status;
  /// Says what went wrong if `status` is not HistoSuccess.
  char message[256];

  /// The runtime's own: the scratch memory that is taken, and in how many
  /// pieces; and whether this is the run that only looks for faults.
  int64_t scratchHeld, scratchPieces;
  int32_t isDryRun;

  /// Optional. The most threads to use on the CPU. By default
  /// $HISTO_NUM_THREADS, or else $OMP_NUM_THREADS, or else one for each core
  /// that the process may use.
  int64_t threads;
  /// Optional. A long call on the CPU asks this often, on the caller's thread.
  /// If it gives other than 0, the call stops, and its outputs are unspecified.
  int32_t (*isInterrupted)(struct HistoCall *call);
  /// Whether to mark the outputs even though there is a `statusWord`, which
  /// must then start as 0. A failed `cf.assert` is marked only in this way.
  int32_t markFaults;

  /// Optional, in place of `scratch`. A call that needs scratch memory asks for
  /// all of it once, on the caller's thread, before it launches anything. The
  /// memory must be as `scratch` would be. Null fails the call.
  void *(*allocate)(void *allocateData, int64_t bytes);
  void *allocateData;
} HistoCall;

// The rest is for compiled code to call.

/// A compiled function. It has a word for each scalar; and for each array, one
/// for its address, for each dynamic size and for each dynamic stride.
typedef void (*HistoBody)(const int64_t *words, HistoCall *call);

typedef struct HistoEntry {
  /// The least that the body needs, such as 90; 0 if it runs on the CPU.
  int32_t computeCapability;
  HistoBody body;
} HistoEntry;

/// Runs the first entry that suits the stream's device, or else the last. For a
/// GPU a dry run comes first, so that a call with a fault launches nothing.
HISTO_EXPORT HistoStatus histoInvoke(HistoCall *call, const HistoEntry *entries,
                                     int32_t count, const int64_t *words);

/// Fails the call unless `data` can be an array whose least size is as given.
HISTO_EXPORT void histoCheckArray(HistoCall *call, int32_t position,
                                  const void *data, int32_t elementBytes,
                                  int64_t leastSize);

/// The SMs that the call's kernels run on, or 1 if the call has failed.
HISTO_EXPORT int64_t histoCountSMs(HistoCall *call);

/// How many blocks the device can run at once, counting at most `perSM` on each
/// SM. Zero if it cannot launch the kernel like this, or the call has failed.
HISTO_EXPORT int64_t histoGetResidentBlocks(HistoCall *call,
                                            HistoKernel *kernel,
                                            int32_t cooperative,
                                            int32_t threads,
                                            int64_t sharedBytes, int32_t perSM);

/// Queues the kernel on the call's stream.
HISTO_EXPORT void histoLaunch(HistoCall *call, HistoKernel *kernel,
                              int32_t cooperative, int32_t threads,
                              int64_t sharedBytes, int64_t blocks,
                              void **arguments);

/// Null if the call has failed or is a query.
HISTO_EXPORT void *histoAcquireScratch(HistoCall *call, int64_t bytes);

/// Takes effect after the launches so far, even if the call has since failed.
HISTO_EXPORT void histoReleaseScratch(HistoCall *call, void *scratch);

/// The bytes that come before the next piece of scratch memory.
HISTO_EXPORT int64_t histoGetHeldScratch(HistoCall *call);

/// Forgets the pieces, all released, since histoGetHeldScratch gave `held`.
HISTO_EXPORT void histoRewindScratch(HistoCall *call, int64_t held);

/// Whether the caller gives scratch memory, or the device can allocate it.
HISTO_EXPORT int32_t histoHasScratch(HistoCall *call);

/// Waits for the stream, unless that is being captured.
HISTO_EXPORT void histoWait(HistoCall *call);

/// Waits, and reads up to 8 bytes of device memory. After a failure it gives 1.
HISTO_EXPORT int64_t histoReadBack(HistoCall *call, const void *address,
                                   int32_t bytes);

/// Runs a body that reads back. Nothing can tell beforehand what such a body
/// will do, so a query or a dry run skips it, and it allocates on the stream.
HISTO_EXPORT void histoRunWaiting(HistoCall *call, HistoBody body,
                                  const int64_t *words);

/// Gives the call another stream, and returns the one that it had.
HISTO_EXPORT void *histoSwapStream(HistoCall *call, void *stream);

HISTO_EXPORT int64_t histoGetThreadCount(HistoCall *call);

typedef void (*HistoTask)(void *closure, int64_t task, HistoCall *call);

/// Runs `count` tasks on the CPU, and waits for them.
HISTO_EXPORT void histoRunTasks(HistoCall *call, int64_t count, HistoTask task,
                                void *closure);

HISTO_EXPORT HistoStatus histoGetStatus(HistoCall *call);

/// The same, once `isInterrupted` has had its say.
HISTO_EXPORT HistoStatus histoPoll(HistoCall *call);

/// Records a failure, unless the call has one already.
HISTO_EXPORT void histoFail(HistoCall *call, HistoStatus status,
                            const char *message);

HISTO_EXPORT void histoExplain(HistoCall *call, const char *variant,
                               const char *skipped);

HISTO_EXPORT int32_t *histoGetStatusWord(HistoCall *call);

HISTO_EXPORT int32_t histoMarksFaults(HistoCall *call);

/// Whether a graph that has captured a launch of the kernel still exists.
HISTO_EXPORT int32_t histoIsKernelInGraph(HistoKernel *kernel);

/// Frees what loading the kernel took, in every context. The driver waits for
/// its pending launches. No graph that holds one may be launched afterwards.
HISTO_EXPORT void histoUnloadKernel(HistoKernel *kernel);

#ifdef __cplusplus
}
#endif

#endif // HISTO_C_RUNTIME_H
