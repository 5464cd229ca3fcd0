//===- Partition.cpp - The sizes and the memory of a partition ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Partition.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// The work of a round is summed in 32 bits.
static constexpr int64_t kMaxRoundBytes = int64_t{1} << 28;

Partition::Partition(Emitter &e, const Histogram &histogram,
                     const Workload &workload, const Division &division,
                     Expr room)
    : tileKeys(workload.getTileKeys(division.variant)) {
  const Variant &variant = division.variant;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  int64_t threads = *variant.threads, mostKeys = threads * *variant.slice;
  requirements.push_back(
      {histogram.keys <= mostKeys,
       llvm::formatv("there are more than {0} bins", mostKeys)});

  // The fewest buckets are those that leave each lane a cursor of its own.
  int64_t fewestBits = llvm::Log2_64(threads * kCursorsPerThread / kWarpSize);
  Expr lastKey = histogram.keys.min(mostKeys).to(i32) - 1;
  Expr keyBits =
      (e.i32(32) - e.emit<math::CountLeadingZerosOp>(lastKey)).max(fewestBits);
  shift = (keyBits - fewestBits).min(llvm::Log2_64(*variant.slice));
  buckets = e.i32(1) << (keyBits - shift);

  Expr totalBytes = buckets.to(index) * sizeof(uint32_t) + sizeof(uint16_t);
  Expr bytesPerTurn =
      (buckets.to(index) + 1 + tileKeys) * sizeof(uint16_t) * division.parts;
  Expr most =
      (room.min(kMaxRoundBytes).max(totalBytes) - totalBytes) / bytesPerTurn;
  requirements.push_back(
      {most != 0, "a tile for each block would pass the scratch limit"});

  Expr turns =
      division.share
          .ceilDiv(threads * *variant.items / workload.layout.pointsPerChunk)
          .max(1);
  Expr perRound = turns.ceilDiv(turns.ceilDiv(most.max(1)));
  tilesPerRound = perRound.to(i32);
  tiles = perRound * division.parts;
  scratchBytes = perRound * bytesPerTurn + totalBytes;
}

void Partition::setScratch(Emitter &e, Value scratch) {
  Expr used = e.index(0), count = buckets.to(e.getIndexType());
  auto take = [&](Type element, Expr size) {
    return Array(e, memref::ViewOp::create(
                        e, MemRefType::get(ShapedType::kDynamic, element),
                        scratch, reserve(used, element, size), Value(size)));
  };
  keys = take(VectorType::get(4, e.getI32Type()),
              tiles * (tileKeys / kKeysPerVector));
  totals = take(e.getI32Type(), count);
  starts = take(e.getI16Type(), tiles * (count + 1));
}
