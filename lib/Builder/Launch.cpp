//===- Launch.cpp - A request for certain arrays --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Builder/Launch.h"

#include "histo/IR/HistoDialect.h"
#include "llvm/ADT/bit.h"

using namespace mlir;
using namespace mlir::histo;

using Sizes = SmallVector<int64_t, 8>;

/// Shorter rows of an input have no use for vector loads.
static constexpr int64_t kShortestRow = 8;

static constexpr const char *kWrongOperands =
    "the operands are not those that the request takes";

static ArrayRef<int64_t> getShape(const ArrayView &array) {
  return {array.shape, static_cast<size_t>(array.rank)};
}

static int64_t getDenseStride(ArrayRef<int64_t> shape, size_t axis) {
  int64_t stride = 1;
  for (int64_t size : shape.drop_front(axis + 1))
    stride *= std::max<int64_t>(size, 1);
  return stride;
}

/// It is 0 along an axis that the array is broadcast over.
static int64_t getStride(const ArrayView &array, int axis) {
  if (array.rank == 0 || array.shape[axis] == 1)
    return 0;
  return array.strides ? array.strides[axis]
                       : getDenseStride(getShape(array), axis);
}

bool histo::isDense(const ArrayView &array) {
  SmallVector<std::pair<int64_t, int64_t>> steps;
  for (auto [axis, size] : llvm::enumerate(getShape(array)))
    if (size != 1)
      steps.emplace_back(getStride(array, axis), size);
  llvm::sort(steps);
  int64_t covered = 1;
  return llvm::is_contained(getShape(array), 0) ||
         llvm::all_of(steps, [&](auto step) {
           return step.first == std::exchange(covered, covered * step.second);
         });
}

namespace {
/// One axis of the function, which stands for one or more of the samples'.
struct Axis {
  int64_t size;
  /// The innermost of those, or -1 if there is none.
  int innermost;
  /// The entries of the batch that a step along it passes, or 0 if it is
  /// counted.
  int64_t entries;
};

/// How many operands of each kind a request takes.
struct Counts {
  void add(const Binning &binning) {
    bool hasBounds = binning.kind == HistoEven || binning.kind == HistoDigits;
    entryArrays += hasBounds && binning.bounds == HistoArrayBounds ? 2 : 0;
    numbers += hasBounds && binning.bounds == HistoScalarBounds ? 2 : 0;
    tables += (binning.kind == HistoEdges) + 2 * binning.hasExactBounds;
    sizes += binning.kind != HistoNonZero;
  }
  void add(const Samples &samples, size_t dimensions) {
    inputs += dimensions + samples.masked + samples.skipped;
    hasMoreInputs = !samples.producer.empty() || !samples.steps.empty();
    tables += samples.inPieces;
    entryArrays += 2 * samples.inPieces;
  }
  bool match(const RequestOperands &operands) const {
    size_t arrays = operands.arrays.size(), least = inputs + entryArrays;
    return (hasMoreInputs ? arrays >= least : arrays == least) &&
           operands.tables.size() == tables &&
           operands.numbers.size() == numbers && operands.sizes.size() == sizes;
  }

  /// The arrays with an element for each sample, and then for each entry.
  size_t inputs = 0, entryArrays = 0;
  size_t tables = 0, numbers = 0, sizes = 0;
  bool hasMoreInputs = false;
};

/// Each `bind` returns what is wrong, or else null.
class Binder {
public:
  Binder(RequestLaunch &launch, const RequestOperands &operands)
      : launch(launch), operands(operands), sizes(operands.sizes) {}

  const char *bind(const CountRequest &request);
  const char *bind(const LocateRequest &request);
  const char *bind(const ExtremesRequest &request);
  const char *bind(const EdgesRequest &request);
  const char *bind(const RowsRequest &request);
  const char *bind(const OrderRequest &request);
  const char *bind(const SelectRequest &request);

private:
  const char *findAxes(size_t inputs, bool keepsAll);
  /// Passes all but the results, for arrays that have the samples' axes.
  const char *passOnAxes(const Counts &counts, bool keepsAll = false);
  void passOthers();
  void passAsItIs(Form::Role role, const ArrayView &array);
  void pass(Form::Role role, HistoType type, ArrayRef<int64_t> shape,
            ArrayRef<int64_t> strides);
  /// It has the batch's axes if it is `perEntry`, and then `shape`, which the
  /// function sees as `seen`.
  void addResult(HistoType type, bool perEntry, ArrayRef<int64_t> shape,
                 ArrayRef<int64_t> seen);
  void addResult(HistoType type, bool perEntry, ArrayRef<int64_t> shape) {
    addResult(type, perEntry, shape, shape);
  }

  RequestLaunch &launch;
  const RequestOperands &operands;
  ArrayRef<int64_t> sizes;
  /// That of the samples.
  ArrayRef<int64_t> shape;
  SmallVector<Axis, 8> axes;
};
} // namespace

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

void Binder::pass(Form::Role role, HistoType type, ArrayRef<int64_t> shape,
                  ArrayRef<int64_t> strides) {
  HistoLayout layout = HistoContiguous;
  for (size_t axis : llvm::seq(shape.size()))
    if (shape[axis] > 1 && strides[axis] != getDenseStride(shape, axis))
      layout = strides.back() == 1 &&
                       (role == Form::Result || shape.back() >= kShortestRow)
                   ? HistoPaddedRows
                   : HistoStrided;
  if (llvm::is_contained(shape, 0))
    layout = HistoContiguous;
  launch.forms.parameters.push_back(
      {role, static_cast<int8_t>(shape.size()), type, layout});
  llvm::append_range(launch.words, shape);
  llvm::append_range(launch.words, strides);
}

void Binder::passAsItIs(Form::Role role, const ArrayView &array) {
  Sizes strides;
  for (int axis : llvm::seq(array.rank))
    strides.push_back(array.shape[axis] == 1 ? 1 : getStride(array, axis));
  pass(role, array.type, getShape(array), strides);
}

void Binder::passOthers() {
  for (const ArrayView &table : operands.tables)
    passAsItIs(Form::Table, table);
  for (double number : operands.numbers) {
    launch.forms.parameters.push_back({Form::Number, Form::kScalar, HistoF64});
    launch.words.push_back(llvm::bit_cast<int64_t>(number));
  }
  for (int64_t size : sizes) {
    launch.forms.parameters.push_back({Form::Size, Form::kScalar, HistoI64});
    launch.words.push_back(size);
  }
}

void Binder::addResult(HistoType type, bool perEntry, ArrayRef<int64_t> shape,
                       ArrayRef<int64_t> seen) {
  size_t first = launch.resultSizes.size();
  Sizes ownShape, strides;
  if (perEntry) {
    for (int64_t axis : operands.batch)
      launch.resultSizes.push_back(this->shape[axis]);
    for (const Axis &axis : axes) {
      if (axis.entries == 0)
        continue;
      ownShape.push_back(axis.size);
      strides.push_back(axis.entries * llvm::product_of(seen));
    }
  }
  for (auto [axis, size] : llvm::enumerate(seen)) {
    ownShape.push_back(size);
    strides.push_back(getDenseStride(seen, axis));
  }
  llvm::append_range(launch.resultSizes, shape);
  launch.results.push_back({type, first, launch.resultSizes.size() - first});
  pass(Form::Result, type, ownShape, strides);
}

//===----------------------------------------------------------------------===//
// The samples' axes
//===----------------------------------------------------------------------===//

const char *Binder::findAxes(size_t inputs, bool keepsAll) {
  ArrayRef<ArrayView> arrays = operands.arrays;
  shape = arrays.empty() ? ArrayRef<int64_t>() : getShape(arrays.front());
  for (const ArrayView &array : arrays)
    if (array.rank != 0 &&
        !llvm::equal(getShape(array), shape, [](int64_t own, int64_t size) {
          return own == size || own == 1;
        }))
      return "the arrays do not have one shape";

  SmallVector<Axis, 8> given;
  for (auto [axis, size] : llvm::enumerate(shape))
    given.push_back({size, static_cast<int>(axis), 0});
  int64_t entries = 1;
  for (int64_t axis : llvm::reverse(operands.batch)) {
    if (static_cast<size_t>(axis) >= shape.size() || given[axis].entries != 0)
      return kWrongOperands;
    given[axis].entries = entries;
    entries *= std::max<int64_t>(shape[axis], 1);
  }
  llvm::erase_if(given, [](const Axis &axis) { return axis.size == 1; });

  if (llvm::is_contained(shape, 0)) {
    // The strides of an empty array mean nothing.
    arrays = arrays.drop_front(inputs);
  } else {
    // Outermost first, and a stride of 0 before all others.
    auto getStep = [&](const Axis &axis) {
      int64_t stride = getStride(arrays.front(), axis.innermost);
      return std::pair(static_cast<uint64_t>(std::abs(stride)) - 1,
                       -axis.innermost);
    };
    std::sort(given.begin(), given.end(), [&](const Axis &a, const Axis &b) {
      return getStep(a) > getStep(b);
    });
  }

  for (Axis axis : given) {
    int64_t size = std::max<int64_t>(axis.size, 1);
    auto followsOn = [&](const ArrayView &array) {
      return getStride(array, axes.back().innermost) ==
             getStride(array, axis.innermost) * size;
    };
    if (!axes.empty() && axes.back().entries == axis.entries * size &&
        llvm::all_of(arrays, followsOn))
      axis.size *= axes.pop_back_val().size;
    axes.push_back(axis);
  }
  if (axes.empty())
    axes.push_back({1, -1, keepsAll});
  launch.forms.rank = axes.size();
  for (auto [number, axis] : llvm::enumerate(axes))
    if (axis.entries != 0 && number < kMaxRank)
      launch.forms.batchAxes |= 1U << number;
  return nullptr;
}

const char *Binder::passOnAxes(const Counts &counts, bool keepsAll) {
  if (!counts.match(operands))
    return kWrongOperands;
  size_t inputs = operands.arrays.size() - counts.entryArrays;
  if (const char *fault = findAxes(inputs, keepsAll))
    return fault;
  for (auto [position, array] : llvm::enumerate(operands.arrays)) {
    Sizes ownShape, strides;
    for (const Axis &axis : axes) {
      if (position >= inputs && (axis.entries == 0 || array.rank == 0))
        continue;
      ownShape.push_back(axis.size);
      strides.push_back(axis.innermost < 0 ? 1
                                           : getStride(array, axis.innermost));
    }
    pass(Form::Array, array.type, ownShape, strides);
  }
  passOthers();
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The requests
//===----------------------------------------------------------------------===//

static Counts countOperands(ArrayRef<Binning> binnings,
                            const Samples &samples) {
  Counts counts;
  counts.add(samples, binnings.size());
  for (const Binning &binning : binnings)
    counts.add(binning);
  return counts;
}

const char *Binder::bind(const CountRequest &request) {
  Counts counts = countOperands(request.binnings, request.samples);
  counts.inputs += request.weights;
  if (const char *fault = passOnAxes(counts))
    return fault;
  Sizes bins(sizes);
  if (request.isStacked)
    bins.push_back(request.weights);
  int64_t totals = llvm::product_of(bins);
  addResult(request.type, /*perEntry=*/true, bins,
            bins.empty() ? ArrayRef<int64_t>() : totals);
  for (auto [binning, size] : llvm::zip(request.binnings, sizes))
    if (binning.edges)
      addResult(binning.edges, binning.perEntry,
                size + 1 - (binning.outliers == HistoFlow ? kFlowBins : 0));
  for (const Binning &binning : request.binnings)
    if (binning.bounds == HistoAutoBounds)
      addResult(binning.rule == HistoRuleNarrowEdges ? HistoF32
                                                     : binning.precision,
                binning.perEntry, 2);
  return nullptr;
}

const char *Binder::bind(const LocateRequest &request) {
  if (const char *fault = passOnAxes(
          countOperands(request.binnings, request.samples), /*keepsAll=*/true))
    return fault;
  addResult(request.type, /*perEntry=*/true, {});
  return nullptr;
}

const char *Binder::bind(const ExtremesRequest &request) {
  Counts counts;
  counts.add(request.samples, /*dimensions=*/1);
  if (const char *fault = passOnAxes(counts))
    return fault;
  addResult(request.type, /*perEntry=*/true, 2);
  return nullptr;
}

const char *Binder::bind(const EdgesRequest &request) {
  Counts counts;
  counts.add(request.binning);
  if (const char *fault = passOnAxes(counts))
    return fault;
  addResult(request.binning.edges, /*perEntry=*/true, sizes.front() + 1);
  return nullptr;
}

const char *Binder::bind(const RowsRequest &request) {
  Counts counts;
  counts.inputs = 1;
  for (const RowInput &input : request.inputs)
    counts.inputs += input.gather ? 2 : 1;
  counts.sizes = 1;
  if (request.inputs.empty() || !counts.match(operands) ||
      operands.arrays.front().rank != 2)
    return kWrongOperands;
  for (const ArrayView &array : operands.arrays)
    passAsItIs(Form::Array, array);
  passOthers();
  addResult(request.type, /*perEntry=*/false,
            {sizes.front(), operands.arrays.front().shape[1]});
  return nullptr;
}

const char *Binder::bind(const OrderRequest &request) {
  Counts counts;
  counts.inputs = 1;
  counts.sizes = 2;
  if (!counts.match(operands) || operands.arrays.front().rank != 1 ||
      sizes[1] < 1)
    return kWrongOperands;
  passAsItIs(Form::Array, operands.arrays.front());
  passOthers();
  int64_t ids = operands.arrays.front().shape[0], bins = sizes[0],
          align = sizes[1], places = ids + bins * (align - 1);
  addResult(request.type, /*perEntry=*/false,
            request.counts * bins + request.offsets * (bins + 1) +
                request.order * places + request.position * ids +
                request.tileBins * ((places + align - 1) / align));
  return nullptr;
}

const char *Binder::bind(const SelectRequest &request) {
  Counts counts;
  counts.add(request.samples, 1 + request.hasIds + request.hasWeights);
  counts.numbers = operands.numbers.size();
  counts.tables = operands.numbers.empty();
  counts.sizes = request.hasIds ? 2 : !sizes.empty();
  if (const char *fault = passOnAxes(counts))
    return fault;
  // The op always has an axis for the fractions.
  int64_t one = 1;
  addResult(request.type, /*perEntry=*/true, sizes,
            sizes.empty() ? one : sizes);
  return nullptr;
}

const char *RequestLaunch::bind(const Request &request,
                                const RequestOperands &operands) {
  forms.parameters.clear();
  forms.rank = 1;
  forms.batchAxes = 0;
  forms.accumulates = operands.accumulates;
  forms.isOnGpu = operands.isOnGpu;
  words.clear();
  results.clear();
  resultSizes.clear();
  if (llvm::any_of(operands.sizes, [](int64_t size) { return size < 0; }))
    return kWrongOperands;
  Binder binder(*this, operands);
  if (const char *fault = std::visit(
          [&](const auto &own) { return binder.bind(own); }, request))
    return fault;
  if (llvm::any_of(forms.parameters,
                   [](const Form &form) { return form.rank > kMaxRank; }))
    return "`axis` and the strides of the samples leave more than 8 axes that "
           "cannot be merged; make the counted axes contiguous";
  return nullptr;
}
