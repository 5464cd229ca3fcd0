//===- Workload.cpp - What an op asks of a GPU ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Workload.h"

#include "Planning/Parts/Counters.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

Type Total::getStateType() const {
  if (isCount || element.getIntOrFloatBitWidth() < 32)
    return IntegerType::get(element.getContext(), 32);
  if (isWide && isF32Sum())
    return Float64Type::get(element.getContext());
  return getSignlessType(element);
}

int64_t Workload::Group::getStateBytes() const {
  int64_t bytes = 0;
  for (const Total &total : totals)
    bytes += getStorageBytes(total.getStateType());
  return bytes;
}

int64_t histo::getEntriesPerBlock(const Variant &variant) {
  int64_t threads = variant.threads.value_or(kWarpSize);
  switch (variant.mapping.value_or(Mapping::Flat)) {
  case Mapping::Flat:
  case Mapping::Block:
  case Mapping::Rows:
    return 1;
  case Mapping::Warp:
    return threads / kWarpSize;
  case Mapping::Thread:
    return threads;
  case Mapping::Columns:
    return variant.window.value_or(1) * variant.width.value_or(1);
  }
  llvm_unreachable("unknown mapping");
}

int64_t histo::getCopiesPerBlock(const Variant &variant) {
  return getEntriesPerBlock(variant) *
         variant.get(field::kReplicas).value_or(1);
}

/// Saturates, at a size that no device can hold.
static void multiply(std::optional<int64_t> &product, int64_t size) {
  constexpr uint64_t huge = uint64_t{1} << 48;
  if (!product || ShapedType::isDynamic(size))
    product.reset();
  else
    product =
        std::min(llvm::SaturatingMultiply<uint64_t>(*product, size), huge);
}

static SmallVector<int64_t> getLoopSizes(StructuredOp op) {
  SmallVector<int64_t> sizes(op.getNumLoops(), ShapedType::kDynamic);
  for (const IndexedDim &dim : op.getIndexedDims())
    if (ShapedType::isStatic(dim.getSize()))
      sizes[dim.loop] = dim.getSize();
  return sizes;
}

static Workload::Group getGroup(const OutputGroup &outputs, ValueRange updates,
                                const Variant &variant) {
  Workload::Group group{{}, 1};
  for (auto [output, combiner, update] :
       llvm::zip(outputs.outputs, outputs.combiners, updates))
    group.totals.push_back(
        {combiner,
         isHalfFloat(getElementTypeOrSelf(output))
             ? update.getType()
             : getElementTypeOrSelf(output),
         combiner == Combiner::Add && (matchPattern(update, m_One()) ||
                                       matchPattern(update, m_OneFloat())),
         variant.get(field::kSums) == Sums::Wide});
  ArrayRef<int64_t> shape = outputs.getBinShape();
  if (variant.isFlat())
    shape = outputs.getShape();
  else if (variant.mapping == Mapping::Rows)
    shape = outputs.getShape().drop_back(outputs.numRowDims);
  for (int64_t size : shape)
    multiply(group.bins, size);
  return group;
}

static Workload::Table getTable(RangeBinOp op) {
  ShapedType type = op.getEdges().getType();
  std::optional<int64_t> edges = 1;
  multiply(edges, type.getDimSize(0));
  if (!edges && op.getBins())
    if (std::optional<int64_t> bins = getConstantIntValue(op.getBins()))
      edges = std::clamp<int64_t>(*bins, 1, kMaxBins) + 1;
  Type edge = getSignlessType(type.getElementType());
  Workload::Table table{getStorageBytes(edge), edges, edge};
  auto parent = cast<StructuredOp>(op->getParentOp());
  for (auto [number, group] : llvm::enumerate(parent.getOutputGroups()))
    if (group.getNumBatchDims() == 0 && op.getBin().hasOneUse() &&
        llvm::equal(parent.getYield().getBins()[number],
                    ArrayRef<Value>{op.getBin()}))
      table.group = number;
  return table;
}

static SmallVector<Workload::Lookup> getLookups(StructuredOp op) {
  auto isLookup = [](Operation *user) {
    auto load = dyn_cast<memref::LoadOp>(user);
    return load && !getConstantIntValue(load.getIndices().front());
  };
  SmallVector<Workload::Lookup> lookups;
  for (auto [number, param] : llvm::enumerate(op.getParamArguments())) {
    auto type = dyn_cast<MemRefType>(param.getType());
    if (type && type.getRank() == 1 && type.getLayout().isIdentity() &&
        !type.getMemorySpace() && type.getElementType().isIntOrFloat() &&
        type.getElementTypeBitWidth() % 8 == 0 && !param.use_empty() &&
        llvm::all_of(param.getUsers(), isLookup))
      lookups.push_back({static_cast<unsigned>(number), type.getElementType()});
  }
  return lookups;
}

SmallVector<memref::LoadOp, 1> histo::getRowLoads(StructuredOp op) {
  OutputGroup group = op.getOutputGroups().front();
  if (group.numRowDims != 1 || group.getNumBatchDims() != 1)
    return {};
  return llvm::filter_to_vector<1>(
      op.getBody()->getOps<memref::LoadOp>(), [&](memref::LoadOp load) {
        MemRefType type = load.getMemRefType();
        OperandRange indices = load.getIndices();
        return !indices.empty() && indices.back().getDefiningOp<EntryOp>() &&
               isa<BlockArgument>(load.getMemRef()) &&
               type.getLayout().isIdentity() &&
               type.getElementType().isSignlessIntOrFloat() &&
               !type.getElementType().isInteger(1) &&
               !op.getVaryingLoops(indices.drop_back())
                    .anyCommon(group.getRowLoops());
      });
}

static std::optional<int64_t> getValueBits(StructuredOp op) {
  std::optional<llvm::SmallBitVector> batch = op.getBatchLoops();
  Value sample = op.getSampleArguments().front();
  int64_t width = sample.getType().getIntOrFloatBitWidth();
  if (op.getInputs().size() != 1 || !batch || batch->any() || width > 16)
    return std::nullopt;
  // An assertion must not see a value that no sample has.
  if (!op.getBody()->getOps<cf::AssertOp>().empty())
    return std::nullopt;
  bool ignoresSign =
      llvm::all_of(sample.getUsers(), llvm::IsaPred<math::AbsFOp>);
  return ignoresSign && !sample.use_empty() ? width - 1 : width;
}

Work histo::getWork(Operation *op) {
  if (isa<ScanOp, GenericScanOp>(op))
    return Work::Scan;
  if (isa<SortByBinOp, GenericSortOp>(op))
    return Work::Sort;
  return isa<QuantileOp, GenericQuantileOp>(op) ? Work::Quantile
                                                : Work::Histogram;
}

Workload::Workload(StructuredOp op, const Variant &variant)
    : layout(op, variant),
      tables(llvm::map_to_vector(op.getBody()->getOps<RangeBinOp>(), getTable)),
      lookups(getLookups(op)), context(op.getContext()) {
  if (auto histogram = dyn_cast<GenericOp>(*op)) {
    overwrite = histogram.getOverwrite();
    hint = histogram.getHint();
    hasHalfOutput = histogram.hasHalfOutput();
  } else if (ValueRange sample = op.getYield().getUpdates()[0];
             !sample.empty()) {
    sampleType = sample.front().getType();
  }
  if (auto quantile = dyn_cast<GenericQuantileOp>(*op)) {
    isWeighted = quantile.isWeighted();
    isBinned = quantile.getBinned();
    needsOnlyKeys =
        !isWeighted && !quantile.getLocate() && !quantile.mayDropSamples();
  }
  SmallVector<int64_t> sizes = getLoopSizes(op);
  for (auto [dim, loops] : llvm::enumerate(layout.dims))
    for (unsigned loop : loops)
      multiply(dim < layout.numWalked ? samples : entries, sizes[loop]);

  for (auto [index, outputs] : llvm::enumerate(op.getOutputGroups())) {
    Group &group = groups.emplace_back(
        getGroup(outputs, op.getYield().getUpdates()[index], variant));
    if (auto sort = dyn_cast<GenericSortOp>(*op))
      group.bins = getConstantIntValue(sort.getBins());
    bins =
        bins && group.bins ? std::optional(*bins + *group.bins) : std::nullopt;
  }
  if (onlyCounts())
    valueBits = getValueBits(op);
  for (EvenBinOp even : op.getBody()->getOps<EvenBinOp>())
    evenRules.push_back(even.getBinning().rule);
}

int64_t Workload::getTileKeys(const Variant &variant) const {
  return llvm::alignTo(variant.threads.value_or(kWarpSize) *
                           variant.items.value_or(layout.pointsPerVector) *
                           groups.size(),
                       64);
}

std::optional<int64_t> Workload::countTotals() const {
  if (!bins)
    return std::nullopt;
  int64_t totals = 0;
  for (const Group &group : groups)
    totals += *group.bins * group.totals.size();
  return totals;
}

bool Workload::hasTotal(function_ref<bool(const Total &)> predicate) const {
  return llvm::any_of(groups, [&](const Group &group) {
    return llvm::any_of(group.totals, predicate);
  });
}

int64_t Workload::getMeanPerBin(ArrayRef<int64_t> ofGroups) const {
  if (bins.value_or(0) == 0)
    return *llvm::max_element(ofGroups);
  uint64_t all = 0;
  for (auto [group, perBin] : llvm::zip_equal(groups, ofGroups))
    all = llvm::SaturatingMultiplyAdd<uint64_t>(*group.bins, perBin, all);
  return llvm::divideCeil(all, *bins);
}

int64_t Workload::getBytesPerBin() const {
  return getMeanPerBin(
      llvm::map_to_vector(groups, std::mem_fn(&Group::getStateBytes)));
}
