//===- Input.cpp - The inputs as rows of vectors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Input.h"

using namespace mlir;
using namespace mlir::histo;

/// The batch entries of `group` as a dense array that is not in memory.
static FlatView numberEntries(Emitter &e, const OutputGroup &group) {
  FlatView view;
  view.origin = e.index(0);
  view.strides.resize(group.getNumBatchDims());
  Expr stride = e.index(1);
  for (unsigned dim : llvm::reverse(llvm::seq(group.getNumBatchDims()))) {
    view.strides[dim] = stride;
    stride =
        stride * Array(e, group.outputs.front()).size(group.getOutputDim(dim));
  }
  return view;
}

static Input::Stream describe(Emitter &e, StructuredOp op, const Layout &layout,
                              const Source &source) {
  const Source::Channel &channel = source.channels.front();
  Input::Stream stream;
  AffineMap map;
  if (source.access == Source::Entry) {
    OutputGroup group =
        op.getOutputGroups()[channel.input - op.getInputs().size()];
    stream.view = numberEntries(e, group);
    map = group.batchMap;
  } else {
    stream.view =
        FlatView(e, op.getInputs()[channel.input], channel.lane, source.lanes);
    map = op.getIndexedArrays()[channel.input].second;
  }

  for (ArrayRef<unsigned> loops : layout.dims) {
    std::optional<unsigned> position;
    if (!loops.empty())
      position = map.getResultPosition(e.getAffineDimExpr(loops.front()));
    stream.strides.push_back(position ? stream.view.strides[*position]
                                      : e.index(0));
  }
  stream.pointStride = stream.strides[layout.vectorDim];
  return stream;
}

Input::Input(Emitter &e, StructuredOp op, const Layout &layout,
             ArrayRef<Expr> loopSizes)
    : layout(layout), numInputs(op.getInputs().size()),
      numGroups(op.getOutputGroups().size()), entries(e.index(1)),
      samples(e.index(1)), e(e) {
  for (ArrayRef<unsigned> loops : layout.dims) {
    Expr &size = sizes.emplace_back(e.index(1));
    for (unsigned loop : loops)
      size = size * loopSizes[loop];
  }
  if (!layout.cycle.empty()) {
    Expr columns = e.index(1);
    for (unsigned loop : layout.cycle)
      columns = columns * loopSizes[loop];
    period = columns.to(e.getI32Type());
    reciprocal =
        e.constant(e.getI64Type(), -1) / columns.max(1).to(e.getI64Type());
  }
  for (const Source &source : layout.sources)
    streams.push_back(describe(e, op, layout, source));
  if (!layout.isOrdered)
    joinRows();
  if (layout.vectorDim != 0)
    joinEntries();
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Expr &product = dim < layout.numWalked ? samples : entries;
    product = product * size;
  }
  cutRows();
}

/// Makes one row of those that turn out to have no padding between them.
void Input::joinRows() {
  for (size_t dim : llvm::seq<size_t>(1, layout.numWalked)) {
    Expr follows = e.boolean(true);
    for (const Stream &stream : streams)
      follows = follows & (stream.strides[dim] == stream.strides[0] * sizes[0]);
    sizes[0] = follows.select(sizes[0] * sizes[dim], sizes[0]);
    sizes[dim] = follows.select(e.index(1), sizes[dim]);
  }
}

/// Makes one entry of those that a vector lies across.
void Input::joinEntries() {
  Expr &size = sizes[layout.vectorDim];
  Expr aligned = size % layout.pointsPerVector == 0;
  size = size / layout.pointsPerVector;
  for (auto [source, stream] : llvm::zip(layout.sources, streams)) {
    stream.strides[layout.vectorDim] =
        stream.pointStride * layout.pointsPerVector;
    if (source.access != Source::Contiguous)
      continue;
    Expr offsets =
        stream.view.address + stream.view.origin * source.elementBytes;
    for (Expr stride : stream.strides)
      offsets = offsets | stride * source.elementBytes;
    aligned = aligned & (offsets % source.loadBytes == 0);
  }
  requirements.push_back({aligned, "the rows are not whole, aligned vectors"});
}

/// Cuts a row into a head, vectors and a tail. Rows are a constant stride
/// apart, so if the first and its neighbour in each dimension are aligned
/// alike, all are.
void Input::cutRows() {
  SmallVector<Expr> position(sizes.size() - 1, e.index(0));
  Row first = getRow(position, {});
  Expr aligned = isAligned(first), headsAgree = e.boolean(true);
  for (auto [index, size] : llvm::zip(position, llvm::drop_begin(sizes))) {
    index = (size > 1).to(e.getIndexType());
    Row next = getRow(position, {});
    aligned = aligned & isAligned(next);
    headsAgree = headsAgree & (next.head == first.head);
    index = e.index(0);
  }

  int64_t points = layout.getColumnsPerVector();
  Expr columns = getColumns(), rows = e.index(1);
  for (Expr size : ArrayRef(sizes).slice(1, layout.numWalked - 1))
    rows = rows * size;
  Expr inFirst = (columns - first.head.min(columns)) / points;
  vectorsPerRow =
      aligned.select(headsAgree.select(inFirst, columns / points), 0);
  Expr fewest = headsAgree.select(vectorsPerRow, vectorsPerRow.max(1) - 1);
  scalarsPerRow = columns - fewest * points;
  vectors = rows * vectorsPerRow;
  scalars = rows * scalarsPerRow;
}

SmallVector<Expr> Input::locateEntry(Expr entry) const {
  return delinearize(entry, ArrayRef(sizes).drop_front(layout.numWalked));
}

SmallVector<Expr> Input::locateRow(Expr index, Expr perRow) const {
  SmallVector<Expr> radices(ArrayRef<Expr>(sizes).take_front(layout.numWalked));
  radices.front() = perRow;
  return delinearize(index, radices);
}

Input::Row Input::getRow(ArrayRef<Expr> position, ArrayRef<Expr> entry) const {
  Row row{{}, e.index(0)};
  for (const Stream &stream : streams) {
    Expr &start = row.starts.emplace_back(stream.view.origin);
    for (auto [index, stride] :
         llvm::zip(entry, llvm::drop_begin(stream.strides, layout.numWalked)))
      start = start + index * stride;
    for (auto [index, stride] :
         llvm::zip(position, llvm::drop_begin(stream.strides)))
      start = start + index * stride;
  }

  // Solves address + head * pointBytes = 0, modulo the width of a load.
  if (const Source *leader = layout.getLeadingSource()) {
    size_t index = leader - layout.sources.begin();
    int64_t unit = leader->loadBytes / layout.pointsPerVector;
    APInt inverse =
        APInt(8, leader->getPointBytes() / unit | 1).multiplicativeInverse();
    Expr address =
        streams[index].view.address + row.starts[index] * leader->elementBytes;
    row.head = (e.index(0) - address) / unit * inverse.getZExtValue() %
               layout.pointsPerVector;
  }
  return row;
}

std::pair<Input::Row, Expr> Input::locateSample(Expr entry, Expr sample) const {
  SmallVector<Expr> place =
      locateRow(sample.to(e.getIndexType()), getColumns());
  return {getRow(ArrayRef(place).drop_front(), locateEntry(entry)),
          place.front()};
}

Expr Input::getPhase(Expr column) const {
  // The quotient may be one too small.
  Type i32 = e.getI32Type();
  Expr quotient = column.to(e.getI64Type()).mulHigh(reciprocal).to(i32);
  Expr rest = column.to(i32) - quotient * period;
  return rest.min(rest - period);
}

Point Input::load(const Row &row, Expr column) const {
  Point point(numInputs + numGroups, e.index(0));
  for (auto [source, stream, start] :
       llvm::zip(layout.sources, streams, row.starts)) {
    Expr steps = source.access == Source::Entry && Value(period)
                     ? getPhase(column).to(e.getIndexType())
                     : column;
    Expr element = start + steps * stream.strides.front();
    for (const Source::Channel &channel : source.channels)
      point[channel.input] =
          source.access == Source::Entry
              ? element
              : stream.view.elements.load(element + channel.lane);
  }
  return point;
}

Expr Input::isAligned(const Row &row) const {
  Expr aligned = e.boolean(true);
  for (auto [source, stream, start] :
       llvm::zip(layout.sources, streams, row.starts)) {
    // The head is chosen to align the leading source, which always works unless
    // its points have several elements.
    if (source.access != Source::Contiguous || layout.vectorDim != 0 ||
        (&source == layout.getLeadingSource() && source.lanes == 1))
      continue;
    Expr element = start + row.head * source.lanes;
    aligned = aligned & ((stream.view.address + element * source.elementBytes) %
                             source.loadBytes ==
                         0);
  }
  return aligned;
}

Expr Input::countVectors(const Row &row) const {
  if (sizes.size() == 1 || !layout.getLeadingSource())
    return vectorsPerRow;
  Expr columns = getColumns();
  return ((columns - row.head.min(columns)) / layout.pointsPerVector)
      .min(vectorsPerRow);
}

Expr Input::getNumberInGroup(unsigned group, Expr entry, Expr point) const {
  for (auto [index, source] : llvm::enumerate(layout.sources))
    if (source.channels.front().input == numInputs + group)
      return getRow({}, locateEntry(entry)).starts[index] +
             point * streams[index].pointStride;
  return e.index(0);
}
