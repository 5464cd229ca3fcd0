//===- Reader.cpp - Hand the samples to a kernel in tiles -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader.h"

#include "GPU/Kernel.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

Input::Input(Emitter &e, GenericOp op, const Workload &workload) {
  Value source = op.getInputs().front();
  auto type = cast<MemRefType>(source.getType());
  samples = e.index(1);
  for (int64_t dim : llvm::seq(type.getRank()))
    samples = samples * Array(e, source).size(dim);

  auto metadata = memref::ExtractStridedMetadataOp::create(e, source);
  auto flatType = MemRefType::get(
      ShapedType::kDynamic, type.getElementType(),
      StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, {1}));
  elements = {e, memref::ReinterpretCastOp::create(
                     e, flatType, metadata.getBaseBuffer(),
                     OpFoldResult(metadata.getOffset()),
                     OpFoldResult(Value(samples)),
                     OpFoldResult(e.getIndexAttr(1)))};

  Expr address = e.emit<memref::ExtractAlignedPointerAsIndexOp>(source);
  address = address + e.wrap(metadata.getOffset()) * workload.sampleBytes;
  Expr headBytes = (e.index(0) - address) % kLoadBytes;
  head = (headBytes / workload.sampleBytes).min(samples);
  vectors = (samples - head) / workload.getSamplesPerLoad();
  stragglers = samples - vectors * workload.getSamplesPerLoad();
}

Expr Input::getShare(Expr blocks) const {
  return vectors.ceilDiv(blocks * kWarpSize) * kWarpSize;
}

Reader::Reader(Kernel &kernel)
    : kernel(kernel), e(kernel.e), input(kernel.histogram.input),
      samplesPerVector(kernel.histogram.workload.getSamplesPerLoad()) {
  Expr first = (kernel.block * kernel.grid.share).min(input.vectors);
  start = input.head + first * samplesPerVector;
  length = (input.vectors - first).min(kernel.grid.share).to(e.getI32Type());
  Expr vector = kernel.thread.to(e.getI32Type());
  for (int64_t ahead : llvm::seq(*kernel.variant.items / samplesPerVector))
    inFlight.push_back(e.variable(load(vector, ahead)));
}

/// Whether the block has the vector that is `ahead` loads after `vector`.
Expr Reader::isInside(Expr vector, int64_t ahead) {
  return vector + ahead * kernel.grid.threads < length;
}

Expr Reader::load(Expr vector, int64_t ahead) {
  Expr first = start + vector.to(e.getIndexType()) * samplesPerVector;
  first = first + ahead * kernel.grid.threads * samplesPerVector;
  return e.emit<WideLoadOp>(input.elements, first, isInside(vector, ahead));
}

Tile Reader::unpack(Expr words, Expr mask) {
  // A bool takes a byte.
  Type type = input.elements.getElementType();
  Type stored = type.isInteger(1) ? e.getI8Type() : type;
  Expr elements = e.emit<vector::BitCastOp>(
      VectorType::get(samplesPerVector, stored), words);
  Tile tile{{}, mask};
  for (int64_t position : llvm::seq(samplesPerVector))
    tile.samples.push_back(
        {e.emit<vector::ExtractOp>(elements, position).to(type)});
  return tile;
}

void Reader::forEachTile(function_ref<void(const Tile &)> consume) {
  int64_t depth = inFlight.size();
  Expr thread = kernel.thread.to(e.getI32Type());
  Expr lane = thread % kWarpSize;
  e.loop(thread - lane, length, depth * kernel.grid.threads, [&](Expr first) {
    Expr vector = first + lane;
    // ptxas has a thread wait for all of its loads at once, so the next batch
    // is issued whole, between the wait for this one and the work on it.
    SmallVector<Expr> arrived;
    for (const Variable &words : inFlight)
      arrived.push_back(words.get());
    for (auto [ahead, words] : llvm::enumerate(inFlight))
      words.set(load(vector, ahead + depth));
    for (auto [ahead, words] : llvm::enumerate(arrived))
      consume(unpack(words, isInside(vector, ahead)));
  });
  consumeStragglers(consume);
}

/// There are fewer stragglers than lanes, and the last warp has the least else
/// to do.
void Reader::consumeStragglers(function_ref<void(const Tile &)> consume) {
  Expr fromEnd = kernel.gridThreads - 1 - kernel.gridThread;
  Expr isLastWarp = fromEnd < kWarpSize;
  e.when(isLastWarp & (input.stragglers != 0), [&] {
    Expr straggler = fromEnd.min(input.stragglers - 1);
    Expr inTail = straggler + input.vectors * samplesPerVector;
    Expr position = (straggler < input.head).select(straggler, inTail);
    Expr sample = input.elements.load(position);
    consume({{{sample}}, fromEnd < input.stragglers});
  });
}
