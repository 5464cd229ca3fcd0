//===- Request.h - What a function is to compute ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_BUILDER_REQUEST_H
#define HISTO_BUILDER_REQUEST_H

// This header needs no LLVM, whose symbols the library keeps to itself.

#include "histo-c/Histo.h"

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

/// Where the samples come from, and which of them count.
struct Samples {
  /// Whether there is a mask of those to keep, and one of those to leave out.
  bool masked = false, skipped = false;
  /// See HistoDescriptor for these two.
  bool inPieces = false;
  std::string producer = {};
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

/// `histo.segment`. Its arrays are the rows and their ids; then, if it
/// `gathers`, the row that each id takes; and if it `scales`, their factors.
struct RowsRequest {
  HistoType type = HistoNoType;
  HistoCombiner combiner = HistoSum;
  bool gathers = false, scales = false, deterministic = false;
  /// As in a CountRequest.
  HistoType counter = HistoNoType;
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
           batchAxes == other.batchAxes && accumulates == other.accumulates;
  }

  std::vector<Form> parameters;
  /// That of the samples, and a bit for each axis that is not counted over.
  int32_t rank = 1;
  uint32_t batchAxes = 0;
  /// Whether to add to the first result, instead of overwriting it.
  bool accumulates = false;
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
