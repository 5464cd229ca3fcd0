//===- Loader.cpp - The loads of one vector -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader/Loader.h"

#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

Loader::Loader(Emitter &e, const Input &input, Expr entry, Expr firstPoint)
    : e(e), input(input), layout(input.layout), entry(input.locateEntry(entry)),
      firstRow(input.getRow({}, this->entry)), firstPoint(firstPoint),
      fixed(input.numInputs) {
  fixed.append(input.numGroups, e.index(0));
  for (auto [source, stream, start] :
       llvm::zip(layout.sources, input.streams, firstRow.starts))
    if (source.access == Source::Fixed)
      fixed[source.channels.front().input] = stream.view.elements.load(start);
}

Expr Loader::loadElement(size_t source, Expr element, Expr mask) const {
  if (layout.sources[source].access == Source::Entry)
    return element.to(e.getI32Type());
  Array elements = input.streams[source].view.elements;
  return e.valueIf(
      mask, [&] { return elements.load(element); },
      e.constant(elements.getElementType(), 0));
}

Expr Loader::loadVector(size_t number, Expr element, Expr mask,
                        Expr earlier) const {
  const Source &source = layout.sources[number];
  auto type = VectorType::get(source.loadBytes / 4, e.getI32Type());
  // If a masked load had no value to fall back on, ptxas would keep registers
  // for it from the start of the kernel. It may for a constant too.
  return e.emit<WideLoadOp>(
      type, input.streams[number].view.elements, element, mask,
      Value(earlier)
          ? earlier
          : e.emit<vector::BroadcastOp>(type, element.to(e.getI32Type())),
      /*keep=*/layout.getLoads(source) > 1);
}

Loader::Loads Loader::loadAt(Expr sample) const {
  SmallVector<Expr> place = input.locateRow(sample, input.getColumns());
  return loadTile(input.getRow(ArrayRef(place).drop_front(), entry),
                  place.front(), e.index(0), e.boolean(true));
}

Loader::Loads Loader::loadTile(const Input::Row &row, Expr column, Expr skipped,
                               Expr mask, ArrayRef<Expr> earlier) const {
  Loads loads{mask};
  for (auto [number, source] : llvm::enumerate(layout.sources)) {
    const Input::Stream &stream = input.streams[number];
    if (source.access == Source::Entry && Value(input.period)) {
      loads.push_back(input.getPhase(column + skipped));
      continue;
    }
    Expr stride = stream.strides.front();
    Expr element = row.starts[number] + column * stride;
    element = element + skipped * stride;
    for (int64_t i : llvm::seq(layout.getLoads(source)))
      loads.push_back(
          source.access == Source::Contiguous
              ? loadVector(number,
                           element + i * source.loadBytes / source.elementBytes,
                           mask,
                           earlier.empty() ? Expr() : earlier[loads.size()])
              : loadElement(number, element + stream.pointStride * i, mask));
  }
  return loads;
}

/// The entry of each point, given that of the first or its phase in the cycle.
SmallVector<Expr> Loader::numberEntries(const Input::Stream &stream,
                                        Expr first) const {
  SmallVector<Expr> numbers;
  Expr stride = stream.pointStride.to(e.getI32Type()), next = first;
  for (int64_t point : llvm::seq(layout.pointsPerVector)) {
    if (Value(input.period)) {
      numbers.push_back((next * stride).to(e.getIndexType()));
      next = (next + 1).min(next + (input.period.like(1) - input.period));
    } else {
      Expr skipped = (firstPoint + point) % layout.pointsPerVector * stride;
      numbers.push_back((first + skipped).to(e.getIndexType()));
    }
  }
  return numbers;
}

Expr Loader::rotate(Expr words, const Source &source) const {
  if (firstPoint.getConstant() == 0)
    return words;
  int64_t bits = 8 * source.loadBytes;
  Type whole = e.getIntegerType(bits);
  Expr all = e.emit<vector::ExtractOp>(
      e.emit<vector::BitCastOp>(VectorType::get(1, whole), words), 0);
  Expr shift = (firstPoint * (8 * source.getPointBytes())).to(whole);
  all = all >> shift | all << (all.like(bits) - shift) % bits;
  return e.emit<vector::BroadcastOp>(VectorType::get(1, whole), all);
}

Tile Loader::unpack(ArrayRef<Expr> loads) const {
  Tile tile{{}, loads.consume_front()};
  tile.points.assign(layout.pointsPerVector, fixed);
  for (auto [source, stream] : llvm::zip(layout.sources, input.streams)) {
    SmallVector<Expr> elements(loads.take_front(layout.getLoads(source)));
    loads = loads.drop_front(elements.size());
    switch (source.access) {
    case Source::Fixed:
      continue;
    case Source::Strided:
      break;
    case Source::Constant:
      elements.assign(layout.pointsPerVector, elements.front());
      break;
    case Source::Entry:
      elements = numberEntries(stream, elements.front());
      break;
    case Source::Contiguous:
      Type type = stream.view.elements.getElementType();
      auto stored = VectorType::get(source.loadBytes / source.elementBytes,
                                    e.getIntegerType(8 * source.elementBytes));
      for (Expr words : std::exchange(elements, {})) {
        Expr vector = e.emit<vector::BitCastOp>(stored, rotate(words, source));
        for (int64_t position : llvm::seq(stored.getNumElements())) {
          Expr bits = e.emit<vector::ExtractOp>(vector, position);
          elements.push_back(bits.fromStored(type));
        }
      }
    }
    for (auto [position, point] : llvm::enumerate(tile.points))
      for (const Source::Channel &channel : source.channels)
        point[channel.input] = elements[position * source.lanes + channel.lane];
  }
  return tile;
}
