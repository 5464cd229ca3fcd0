//===- Reader.cpp - Hand the samples to a kernel in tiles -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader.h"

#include "GPU/Kernel.h"
#include "histo/IR/LoweredOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

Reader::Reader(Kernel &kernel)
    : kernel(kernel), e(kernel.e), input(kernel.histogram.input),
      layout(input.layout) {
  for (const Source &source : layout.sources)
    numInputs += source.channels.size();
  first = (kernel.block * kernel.grid.share).min(input.chunks);
  length = (input.chunks - first).min(kernel.grid.share).to(e.getI32Type());
  if (!input.isOneRow()) {
    cursor = e.variables(
        input.delinearize(first + kernel.thread, input.chunksPerRow));
    step = input.delinearize(e.index(kernel.grid.threads), input.chunksPerRow);
  }

  Expr chunk = kernel.thread.to(e.getI32Type());
  for (int64_t ahead : llvm::seq(*kernel.variant.items / layout.pointsPerChunk))
    inFlight.push_back(e.variables(load(chunk, ahead)));
}

/// Adds with carries, which is cheaper than to divide. Returns the old place.
SmallVector<Expr> Reader::advanceCursor() {
  SmallVector<Expr> place;
  Expr carry = e.boolean(false);
  for (auto [dim, digit] : llvm::enumerate(cursor)) {
    Expr sum = place.emplace_back(digit.get()) + step[dim] +
               carry.to(e.getIndexType());
    if (dim + 1 < cursor.size()) {
      Expr radix = dim == 0 ? input.chunksPerRow : input.sizes[dim];
      carry = sum >= radix;
      sum = carry.select(sum - radix, sum);
    }
    digit.set(sum);
  }
  return place;
}

Expr Reader::loadElement(size_t source, Expr element, Expr mask) {
  Array elements = input.streams[source].elements;
  Variable value = e.variable(e.constant(elements.getElementType(), 0));
  e.when(mask, [&] { value.set(elements.load(element)); });
  return value.get();
}

/// Loads the chunk that is `ahead` turns of the block after `chunk`.
Reader::Loads Reader::load(Expr chunk, int64_t ahead) {
  int64_t points = layout.pointsPerChunk, skipped = ahead * kernel.grid.threads;
  Expr mask = chunk + skipped < length;
  Input::Row row;
  Expr column;
  if (input.isOneRow()) {
    row = input.getRow({});
    column = row.head + first * points;
    column = column + chunk.to(e.getIndexType()) * points + skipped * points;
  } else {
    SmallVector<Expr> place = advanceCursor();
    row = input.getRow(ArrayRef(place).drop_front());
    column = row.head + place.front() * points;
    mask = mask & (column + points <= input.getColumns());
  }

  Loads loads{mask};
  for (auto [index, source] : llvm::enumerate(layout.sources)) {
    const Input::Stream &stream = input.streams[index];
    Expr stride = stream.strides.front();
    Expr element = row.starts[index] + column * stride;
    int64_t count = layout.getLoads(source);
    for (int64_t i : llvm::seq(count))
      loads.push_back(source.access == Source::Contiguous
                          ? e.emit<WideLoadOp>(
                                stream.elements,
                                element + i * kLoadBytes / source.elementBytes,
                                mask, /*keep=*/count > 1)
                          : loadElement(index, element + stride * i, mask));
  }
  return loads;
}

Tile Reader::unpack(ArrayRef<Expr> loads) {
  Tile tile{{}, loads.consume_front()};
  tile.samples.assign(layout.pointsPerChunk, SmallVector<Expr, 1>(numInputs));
  for (auto [source, stream] : llvm::zip(layout.sources, input.streams)) {
    SmallVector<Expr> elements(loads.take_front(layout.getLoads(source)));
    loads = loads.drop_front(elements.size());
    if (source.access == Source::Contiguous) {
      Type type = stream.elements.getElementType();
      auto stored = VectorType::get(kLoadBytes / source.elementBytes,
                                    e.getIntegerType(8 * source.elementBytes));
      for (Expr words : std::exchange(elements, {})) {
        Expr vector = e.emit<vector::BitCastOp>(stored, words);
        for (int64_t position : llvm::seq(stored.getNumElements()))
          elements.push_back(
              e.emit<vector::ExtractOp>(vector, position).reinterpret(type));
      }
    }
    int64_t stride = source.access == Source::Constant ? 0 : source.lanes;
    for (auto [point, sample] : llvm::enumerate(tile.samples))
      for (const Source::Channel &channel : source.channels)
        sample[channel.input] = elements[point * stride + channel.lane];
  }
  return tile;
}

void Reader::forEachTile(function_ref<void(const Tile &)> consume) {
  int64_t depth = inFlight.size();
  Expr thread = kernel.thread.to(e.getI32Type());
  Expr lane = thread % kWarpSize;
  e.loop(thread - lane, length, depth * kernel.grid.threads, [&](Expr ofWarp) {
    // ptxas has a thread wait for all of its loads at once, so the next batch
    // is issued whole, between the wait for this one and the work on it.
    SmallVector<Loads> arrived;
    for (ArrayRef<Variable> loads : inFlight)
      arrived.push_back(llvm::map_to_vector(
          loads, [](const Variable &v) { return v.get(); }));
    for (auto [ahead, loads] : llvm::enumerate(inFlight))
      for (auto [variable, value] :
           llvm::zip(loads, load(ofWarp + lane, ahead + depth)))
        variable.set(value);
    for (const Loads &loads : arrived)
      consume(unpack(loads));
  });
  if (layout.getLeadingSource())
    consumeStragglers(consume);
}

/// The last warps take the stragglers, as they have the least else to do.
void Reader::consumeStragglers(function_ref<void(const Tile &)> consume) {
  Expr fromEnd = kernel.gridThreads - 1 - kernel.gridThread;
  Expr lane = fromEnd % kWarpSize;
  e.loop(
      fromEnd - lane, input.stragglers, kernel.gridThreads, [&](Expr ofWarp) {
        Expr straggler = ofWarp + lane;
        SmallVector<Expr> place = input.delinearize(
            straggler.min(input.stragglers - 1), input.stragglersPerRow);
        Input::Row row = input.getRow(ArrayRef(place).drop_front());
        Expr inTail =
            place.front() + input.countChunks(row) * layout.pointsPerChunk;
        Expr column = (place.front() < row.head).select(place.front(), inTail);

        Expr mask = straggler < input.stragglers;
        mask = mask & (column < input.getColumns());
        column = column.min(input.getColumns() - 1);
        SmallVector<Expr, 1> sample(numInputs);
        for (auto [source, stream, start] :
             llvm::zip(layout.sources, input.streams, row.starts))
          for (const Source::Channel &channel : source.channels)
            sample[channel.input] = stream.elements.load(
                start + column * stream.strides.front() + channel.lane);
        consume({{sample}, mask});
      });
}
