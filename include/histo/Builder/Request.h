//===- Request.h - What a function is to compute ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_BUILDER_REQUEST_H
#define HISTO_BUILDER_REQUEST_H

// This header needs no LLVM, whose symbols the library keeps to itself.

#include "histo-c/Histo.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mlir::histo {

/// How the samples of one dimension find their bins.
struct Binning {
  HistoBinning kind = HistoIds;
  HistoOutliers outliers = HistoDrop;
  bool upperOpen = false;
  /// Whether two more tables hold bounds of the samples' own integer type.
  /// Samples beyond them are outliers, even if they round to within the range.
  bool hasExactBounds = false;
  /// Whether samples are rounded to f64 before they are compared with edges.
  bool roundsSamples = false;

  // The rest is for even bins.
  HistoRule rule = HistoDefaultRule;
  HistoType precision = HistoNoType;
  HistoBounds bounds = HistoScalarBounds;
  /// Whether equal bounds move apart.
  bool fit = false;
  /// Whether scalar integer bounds keep the sign of their own type.
  bool typedBounds = false;
  /// Whether the edges, and any automatic range, have the batch's axes.
  bool perEntry = false;
  /// If set, the edges are a result of this type.
  HistoType edges = HistoNoType;
};

/// What becomes of an id or a row number that is out of range.
enum class Indices : uint8_t {
  Dropped,
  /// A CPU fails the call before it writes a total. A GPU stops at a
  /// device-side assertion, as it does in PyTorch's kernels.
  Checked,
  /// The same, but a negative one first counts from the end.
  Wrapped
};

/// One op of a function on scalars, whose result is that of its last step.
struct Step {
  /// "input" takes an element of the next array, and "constant" is `number`.
  /// lib/Builder/Steps.cpp lists the others.
  std::string op;
  HistoType type = HistoNoType;
  /// The positions of earlier steps.
  std::vector<int32_t> operands = {};
  double number = 0;
};

/// Where the samples come from, and which of them count.
struct Samples {
  /// Whether there is a mask of those to keep, and one of those to leave out.
  bool masked = false, skipped = false;
  /// See HistoDescriptor for these two.
  bool inPieces = false;
  std::string producer = {};
  /// A producer that is not given as text.
  std::vector<Step> steps = {};
};

/// A histogram. Its arrays are the samples of each dimension, the weights, the
/// masks and any bounds. Its results are the totals, then the edges that the
/// binnings ask for, and then each automatic range.
struct CountRequest {
  std::vector<Binning> binnings;
  HistoType type = HistoNoType;
  Samples samples = {};
  /// The arrays of weights. Each has a total in every bin, side by side.
  int32_t weights = 0;
  /// Whether the result has an axis for them.
  bool isStacked = false;
  HistoCombiner combiner = HistoSum;
  bool deterministic = false;
  /// If set, totals are taken in this type, in scratch memory, and converted to
  /// `type`. One that an integer `type` cannot hold becomes its least value,
  /// and later calls leave it so.
  HistoType counter = HistoNoType;
  /// Whether to divide each total by its bin's size and by its entry's sum.
  bool density = false;
  /// Unless they are dropped, there must be one binning, of ids.
  Indices indices = Indices::Dropped;

  // Only a HistoDescriptor sets the rest.
  HistoHint hint = HistoNoHint;
  int64_t staticBins = 0;
  int32_t channels = 0, activeChannels = 0;
};

/// For each sample, 1 more than the flat number of its bin, or 0 if it is
/// dropped. Every axis is a batch axis.
struct LocateRequest {
  std::vector<Binning> binnings;
  HistoType type = HistoNoType;
  Samples samples = {};
};

/// The least and the greatest sample of each entry.
struct ExtremesRequest {
  HistoType type = HistoNoType;
  Samples samples = {};
};

/// The edges of even bins, from their bounds alone.
struct EdgesRequest {
  Binning binning;
};

/// An array that goes into the rows. It has one number for each row, or else
/// columns.
struct RowInput {
  /// If set, one more array says which of its rows each id takes.
  std::optional<Indices> gather = {};
  /// How many neighbouring columns of the result each of its columns serves.
  /// Only an array that is gathered may have more than 1.
  int64_t repeats = 1;
};

/// `histo.segment`, of rows that may be computed from several inputs. Its
/// arrays are the first input, which has the rows' width, the ids, and then the
/// other inputs. The row numbers of a gather follow their input, or the ids.
struct RowsRequest {
  HistoType type = HistoNoType;
  HistoCombiner combiner = HistoSum;
  std::vector<RowInput> inputs = {RowInput()};
  /// With no steps, the rows are the product of the inputs.
  std::vector<Step> steps = {};
  bool deterministic = false;
  /// Whether a GPU has to add in the same order in every run.
  bool ordered = false;
  /// As in a CountRequest.
  HistoType counter = HistoNoType;
  Indices indices = Indices::Dropped;
  /// Whether to plan it with `scratch = small`.
  bool savesMemory = false;
};

/// `histo.sort_by_bin` of flat ids. Its sizes are the bins and the alignment.
/// One result holds the parts that are asked for, in this order.
struct OrderRequest {
  HistoType type = HistoNoType;
  bool counts = true, offsets = true, order = true, position = true,
       tileBins = false;
};

/// `histo.quantile`. Its arrays are the samples, any ids and weights, and the
/// masks. The fractions are its numbers, or else a table. Its sizes are those
/// that follow the batch in the result: any bins of ids, and the fractions.
struct SelectRequest {
  HistoType type = HistoNoType;
  /// As the op spells them.
  std::string method = "linear", nans = "propagate";
  Samples samples = {};
  bool hasIds = false, hasWeights = false;
  /// Whether a table of fractions goes from 0 to 100.
  bool inPercent = false;
  /// As in a RowsRequest.
  bool savesMemory = false;
  /// Whether it gives places, as the method "rank" always does.
  bool locates = false;
};

/// All that a function is to do. It says nothing of its operands' types, ranks,
/// strides or sizes.
using Request =
    std::variant<CountRequest, LocateRequest, ExtremesRequest, EdgesRequest,
                 RowsRequest, OrderRequest, SelectRequest>;

/// The type of one of a function's parameters.
struct Form {
  /// A request uses the parameters of each role in order. So the roles may be
  /// interleaved in any way.
  enum Role : uint8_t { Array, Table, Number, Size, Result };
  static constexpr int8_t kScalar = -1;

  bool operator==(const Form &other) const {
    return role == other.role && rank == other.rank && type == other.type &&
           layout == other.layout;
  }

  Role role;
  int8_t rank;
  HistoType type;
  HistoLayout layout = HistoContiguous;
};

/// What makes one function of a request.
struct Forms {
  bool operator==(const Forms &other) const {
    return parameters == other.parameters && rank == other.rank &&
           batchAxes == other.batchAxes && accumulates == other.accumulates &&
           isOnGpu == other.isOnGpu;
  }

  std::vector<Form> parameters;
  /// That of the samples, and a bit for each axis that is not counted over.
  int32_t rank = 1;
  uint32_t batchAxes = 0;
  /// Whether to add to the first result, instead of overwriting it.
  bool accumulates = false;
  /// On a GPU a bad id ends the context, so nobody sees half-written totals. A
  /// count there checks each id as it reads it, and not in a pass beforehand.
  bool isOnGpu = false;
};

/// Compiles that function, or finds it in the caches, as histoCompile does.
HISTO_EXPORT HistoStatus compileRequest(const Request &request,
                                        const Forms &forms,
                                        const HistoOptions &options,
                                        HistoProgram **program);

/// Its IR, for a caller that has to store it. It is empty if there is none.
HISTO_EXPORT std::string printRequest(const Request &request,
                                      const Forms &forms);

} // namespace mlir::histo

#endif // HISTO_BUILDER_REQUEST_H
