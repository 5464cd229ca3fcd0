//===- Layout.cpp - How the inputs of an op lie in memory -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Layout.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kMaxLanes = 4;

namespace {
/// An input, or the array that it is a channel of, as the loops see it.
struct Walk {
  Walk(Value array, AffineMap map);
  /// The batch entries of a group, as if they were a dense array.
  explicit Walk(const OutputGroup &group);

  /// Zero if the loop does not index the array. It may be dynamic.
  int64_t getStride(unsigned loop) const {
    std::optional<unsigned> position = getPosition(loop);
    return position ? strides[*position] : 0;
  }

  /// Whether a step of `outer` goes just as far as all steps of `inner`.
  bool continues(unsigned outer, unsigned inner) const;

  std::optional<unsigned> getPosition(unsigned loop) const {
    return map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
  }

  AffineMap map;
  SmallVector<int64_t> shape, strides;
  /// Whether the strides are those of a dense array, though they be dynamic.
  bool isDense;
  /// The view that picks the input's channel, if it is one.
  OffsetSizeAndStrideOpInterface view;
  int64_t lanes = 1, lane = 0;
};
} // namespace

/// A tensor is taken to be dense.
static MemRefType getBufferType(Value array) {
  auto type = cast<ShapedType>(array.getType());
  if (auto memref = dyn_cast<MemRefType>(type))
    return memref;
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// The op that makes `array` one channel of an array of pixels, or null.
static OffsetSizeAndStrideOpInterface matchChannel(Value array) {
  auto view = array.getDefiningOp<OffsetSizeAndStrideOpInterface>();
  if (!isa_and_present<memref::SubViewOp, tensor::ExtractSliceOp>(
          view.getOperation()))
    return nullptr;
  MemRefType pixels = getBufferType(view->getOperand(0));
  ArrayRef<int64_t> sizes = view.getStaticSizes(),
                    shape = getBufferType(array).getShape();
  if (pixels.getRank() < 2 || (shape != sizes && shape != sizes.drop_back()))
    return nullptr;
  int64_t lanes = pixels.getShape().back();
  SmallVector<int64_t> strides = pixels.getStridesAndOffset().first;
  bool picksALane =
      sizes.back() == 1 && ShapedType::isStatic(view.getStaticOffsets().back());
  bool isPacked = lanes >= 2 && lanes <= kMaxLanes && strides.back() == 1 &&
                  strides.end()[-2] == lanes;
  return picksALane && isPacked && view.hasUnitStride() ? view : nullptr;
}

Walk::Walk(Value array, AffineMap map) : map(map), view(matchChannel(array)) {
  llvm::append_range(shape, getBufferType(array).getShape());
  MemRefType type = getBufferType(view ? view->getOperand(0) : array);
  strides = type.getStridesAndOffset().first;
  isDense = !view && type.getLayout().isIdentity();
  if (view) {
    lanes = type.getShape().back();
    lane = view.getStaticOffsets().back();
  }
}

Walk::Walk(const OutputGroup &group) : map(group.batchMap), isDense(true) {
  for (unsigned dim : llvm::seq(group.getNumBatchDims()))
    shape.push_back(group.getShape()[group.getOutputDim(dim)]);
  strides = MemRefType::get(shape, IndexType::get(map.getContext()))
                .getStridesAndOffset()
                .first;
}

bool Walk::continues(unsigned outer, unsigned inner) const {
  std::optional<unsigned> first = getPosition(outer),
                          second = getPosition(inner);
  if (!first || !second)
    return !first && !second;
  if (isDense && *first + 1 == *second)
    return true;
  return ShapedType::isStatic(strides[*second]) &&
         ShapedType::isStatic(shape[*second]) &&
         strides[*first] == strides[*second] * shape[*second];
}

/// Whether two inputs are channels of the same pixels.
static bool interleave(Walk &a, Walk &b) {
  auto getCorner = [](Walk &walk) {
    SmallVector<OpFoldResult> offsets = walk.view.getMixedOffsets();
    offsets.pop_back();
    return offsets;
  };
  return a.view && b.view && a.map == b.map &&
         a.view->getOperand(0) == b.view->getOperand(0) &&
         isEqualConstantIntOrValueArray(getCorner(a), getCorner(b));
}

/// One for each input, and then for each group.
static SmallVector<Walk> getWalks(StructuredOp op) {
  SmallVector<Walk> walks;
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    walks.emplace_back(input, map);
  for (const OutputGroup &group : op.getOutputGroups())
    walks.emplace_back(group);
  return walks;
}

/// The loops that have work to do, innermost first: those of the shortest
/// strides, unless the order matters.
static SmallVector<unsigned> orderLoops(StructuredOp op, ArrayRef<Walk> walks) {
  SmallVector<unsigned> loops;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (llvm::none_of(walks, [&](const Walk &walk) {
          std::optional<unsigned> position = walk.getPosition(loop);
          return position && walk.shape[*position] == 1;
        }))
      loops.push_back(loop);

  if (op.isOrdered())
    return llvm::to_vector(llvm::reverse(loops));

  // The input of the highest rank has the most to read.
  const Walk &largest = *llvm::max_element(
      walks.take_front(op.getInputs().size()),
      [](auto &a, auto &b) { return a.shape.size() < b.shape.size(); });
  auto getDistance = [&](unsigned loop) {
    int64_t stride = largest.getStride(loop);
    return stride == 0 || ShapedType::isDynamic(stride) ? INT64_MAX
                                                        : std::abs(stride);
  };
  llvm::sort(loops, [&](unsigned a, unsigned b) {
    return std::pair(getDistance(a), b) < std::pair(getDistance(b), a);
  });
  return loops;
}

bool Layout::hasBatchInnermost(StructuredOp op) {
  SmallVector<unsigned> loops = orderLoops(op, getWalks(op));
  return !loops.empty() && op.getBatchLoops()->test(loops.front());
}

/// Appends at least one dimension, which together have all of `loops`.
static void collapse(ArrayRef<unsigned> loops, ArrayRef<Walk> walks,
                     SmallVectorImpl<SmallVector<unsigned>> &dims) {
  dims.emplace_back();
  for (unsigned loop : loops) {
    if (!dims.back().empty() && !llvm::all_of(walks, [&](const Walk &walk) {
          return walk.continues(loop, dims.back().back());
        }))
      dims.emplace_back();
    dims.back().push_back(loop);
  }
}

/// Joins two dimensions that only the entries' numbers keep apart, if those do
/// not change with the outer one.
static void joinCycle(Layout &layout, ArrayRef<Walk> inputs,
                      ArrayRef<Walk> entries) {
  if (layout.dims.size() != 2 || layout.isOrdered)
    return;
  SmallVector<unsigned> inner = layout.dims[0], outer = layout.dims[1];
  for (const Walk &walk : inputs)
    if (!walk.continues(outer.front(), inner.back()))
      return;
  for (const Walk &walk : entries)
    if (walk.getPosition(outer.front()))
      return;
  layout.cycle = inner;
  layout.dims.pop_back();
  layout.dims.front().append(outer);
}

/// Such rows would be mostly heads and tails, which are slow to locate.
static bool hasShortRows(const Layout &layout, const Walk &walk,
                         int64_t elementBytes) {
  if (layout.numWalked == 1)
    return false;
  int64_t bytes = walk.lanes * elementBytes;
  for (unsigned loop : layout.dims.front()) {
    std::optional<unsigned> position = walk.getPosition(loop);
    if (!position || ShapedType::isDynamic(walk.shape[*position]))
      return false;
    bytes *= walk.shape[*position];
  }
  return bytes < kMaxLoadBytes;
}

static Source::Access getAccess(const Layout &layout, const Walk &walk,
                                bool hasVectors) {
  auto isIndexedBy = [&](ArrayRef<unsigned> loops) {
    return llvm::any_of(loops, [&](unsigned loop) {
      return walk.getPosition(loop).has_value();
    });
  };
  ArrayRef<unsigned> along = layout.dims[layout.vectorDim];
  if (!isIndexedBy(along) &&
      llvm::none_of(ArrayRef(layout.dims).take_front(layout.numWalked),
                    isIndexedBy))
    return Source::Fixed;
  int64_t stride = along.empty() ? 0 : walk.getStride(along.front());
  if (stride == walk.lanes && hasVectors)
    return Source::Contiguous;
  return stride == 0 ? Source::Constant : Source::Strided;
}

/// Enough points to fill a whole load of the widest source, or more if another
/// source would otherwise load less than a word.
static int64_t choosePointsPerVector(ArrayRef<Source> sources) {
  int64_t least = 1;
  std::optional<int64_t> wanted;
  for (const Source &source : sources) {
    if (source.access != Source::Contiguous)
      continue;
    least = std::max(least, source.getPeriod(kMinLoadBytes));
    wanted = std::min(wanted.value_or(kMaxLoadBytes),
                      source.getPeriod(kMaxLoadBytes));
  }
  return std::max(least, wanted.value_or(1));
}

Layout::Layout(StructuredOp op) : Layout(op, Variant()) {}

Layout::Layout(StructuredOp op, const Variant &variant, bool mayCycle)
    : isOrdered(op.isOrdered()) {
  llvm::SmallBitVector picksEntry(op.getNumLoops());
  if (variant.mapping == Mapping::Rows)
    picksEntry = op.getOutputGroups().front().getRowLoops();
  else if (!variant.isFlat())
    picksEntry = *op.getBatchLoops();
  SmallVector<Walk> walks = getWalks(op);
  SmallVector<unsigned> walked, batch;
  for (unsigned loop : orderLoops(op, walks))
    (picksEntry.test(loop) ? batch : walked).push_back(loop);
  collapse(walked, walks, dims);
  unsigned numInputs = op.getInputs().size();
  if (variant.isFlat() && mayCycle)
    joinCycle(*this, ArrayRef(walks).take_front(numInputs),
              ArrayRef(walks).drop_front(numInputs));
  numWalked = dims.size();
  if (!variant.isFlat())
    collapse(batch, walks, dims);

  // Threads that each have an entry of their own cannot read vectors along it.
  // Nor do those that have to know the index of each sample. `select` makes
  // many short passes, which the heads and tails of vector loads would slow
  // down, and the tiers that sort take samples by their indices.
  int64_t width = variant.width.value_or(1);
  bool sharesEntries =
      !isOrdered &&
      !llvm::is_contained(
          {Tier::Select, Tier::Network, Tier::SortSelect, Tier::BinSelect},
          variant.tier) &&
      !llvm::is_contained({Mapping::Thread, Mapping::Columns, Mapping::Rows},
                          variant.mapping);
  vectorDim = width > 1 ? numWalked : 0;

  // If each lane took a vector's points, strided loads would not coalesce.
  bool mayVectorize =
      sharesEntries &&
      llvm::none_of(ArrayRef(walks).take_front(numInputs),
                    [&](const Walk &walk) {
                      return getAccess(*this, walk, /*hasVectors=*/true) ==
                             Source::Strided;
                    });
  for (unsigned input : llvm::seq(numInputs)) {
    Walk &walk = walks[input];
    int64_t bytes = getStorageBytes(op.getSampleArguments()[input].getType());
    Source::Access access = getAccess(
        *this, walk,
        (mayVectorize && !hasShortRows(*this, walk, bytes)) ||
            (width > 1 && width * walk.lanes * bytes % kMinLoadBytes == 0));
    if (access != Source::Contiguous) {
      sources.push_back({access, bytes, 1, {{input, 0}}});
      continue;
    }
    auto *source = llvm::find_if(sources, [&](const Source &other) {
      return interleave(walks[other.channels[0].input], walk);
    });
    if (source == sources.end())
      source = &sources.emplace_back(Source{access, bytes, walk.lanes, {}});
    source->channels.push_back({input, walk.lane});
  }
  for (unsigned entry : llvm::seq<unsigned>(numInputs, walks.size()))
    if (!walks[entry].shape.empty())
      sources.push_back({Source::Entry, 0, 1, {{entry, 0}}});

  pointsPerVector = sharesEntries ? choosePointsPerVector(sources) : width;
  for (Source &source : sources)
    source.loadBytes =
        std::gcd(pointsPerVector * source.getPointBytes(), kMaxLoadBytes);
}

int64_t Layout::getLoads(const Source &source) const {
  switch (source.access) {
  case Source::Contiguous:
    return pointsPerVector * source.getPointBytes() / source.loadBytes;
  case Source::Strided:
    return pointsPerVector;
  case Source::Constant:
  case Source::Entry:
    return 1;
  case Source::Fixed:
    return 0;
  }
  llvm_unreachable("unknown access");
}

int64_t Layout::getLoads() const {
  int64_t loads = 0;
  for (const Source &source : sources)
    loads += source.access == Source::Entry ? 0 : getLoads(source);
  return std::max<int64_t>(loads, 1);
}

int64_t Layout::getPointBytes() const {
  int64_t bytes = 0;
  for (const Source &source : sources)
    bytes += source.access == Source::Fixed ? 0 : source.getPointBytes();
  return std::max<int64_t>(bytes, 1);
}

int64_t Layout::getWidestElementBytes() const {
  int64_t bytes = 1;
  for (const Source &source : sources)
    bytes = std::max(bytes, source.elementBytes);
  return bytes;
}

const Source *Layout::getLeadingSource() const {
  for (const Source &source : sources)
    if (vectorDim == 0 && source.access == Source::Contiguous &&
        source.getPeriod(source.loadBytes) == pointsPerVector)
      return &source;
  return nullptr;
}

bool Layout::canRotate() const {
  return vectorDim != 0 && llvm::all_of(sources, [&](const Source &source) {
           return getLoads(source) <= 1;
         });
}
