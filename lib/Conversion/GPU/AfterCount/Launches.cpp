//===- Launches.cpp - The ops after the count, on a GPU -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/AfterCount/Launches.h"

#include "GPU/Host/Temporaries.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 256, kRoomAlignment = 16;
/// An H100's, for a target that does not say.
static constexpr int64_t kUsualSMs = 132;

void histo::loopInBatches(Emitter &e, Expr first, Expr end, int64_t step,
                          int64_t depth, function_ref<Expr(Expr)> read,
                          function_ref<void(Expr, Expr)> use) {
  Variable rest = e.variable(first);
  e.loop(first, end - (depth - 1) * step, depth * step, [&](Expr start) {
    auto values = llvm::map_to_vector(llvm::seq(depth), [&](int64_t ahead) {
      return read(start + ahead * step);
    });
    for (auto [ahead, value] : llvm::enumerate(values))
      use(value, start + ahead * step);
    rest.set(start + depth * step);
  });
  e.loop(rest.get(), end, step, [&](Expr index) { use(read(index), index); });
}

void Launches::choose(ArrayRef<Plan> plans, StringRef forced) {
  const Plan &plan = plans.front();
  bool isForced = plan.name == forced;
  if (!forced.empty() && !isForced)
    return choose(plans.drop_front(), forced);
  std::string description =
      llvm::formatv("{0} plan {1}: {2}", op->getName().stripDialect(),
                    plan.name, plan.summary);
  SmallVector<Requirement> guards(isForced ? ArrayRef<Requirement>()
                                           : plan.suits);
  llvm::append_range(guards, plan.needs);
  bool isLast = isForced || plans.size() == 1;
  Variable isSkipped = e.variable(e.boolean(false));
  bool mayRun = false, mayBeSkipped = false;
  e.whenAll(
      guards,
      [&] {
        ExplainOp::create(e, description, /*skipped=*/nullptr);
        plan.emit();
        mayRun = true;
      },
      [&](StringRef reason) {
        if (isLast)
          FailOp::create(
              e, Status::Unsupported,
              llvm::formatv("cannot run {0}: {1}", description, reason).str());
        else
          ExplainOp::create(e, description, e.getStringAttr(reason));
        isSkipped.set(true);
        mayBeSkipped = true;
      });
  if (mayBeSkipped && !isLast)
    e.when(mayRun ? isSkipped.get() : e.boolean(true),
           [&] { choose(plans.drop_front(), forced); });
}

void Launches::launch(StringRef role, const Grid &grid, int64_t blocksPerSM,
                      const BufferList &shared, KernelBody body) {
  auto getShared = [&] { return Buffers(Sizes(e, nullptr), shared); };
  blocksPerSM =
      std::min(blocksPerSM, target.getDevice().threadsPerSM / grid.threads);
  SymbolRefAttr name = kernels.declare(op, role, grid.threads, blocksPerSM);
  SmallVector<Value> args = kernels.define(e, name, [&] {
    ThreadBlock block(grid, getShared());
    body(block);
  });
  e.when(grid.blocks != 0, [&] {
    LaunchOp::create(e, name, /*cooperative=*/false, grid.threads,
                     getShared().getBytes(), grid.blocks, args);
  });
}

void Launches::forEach(StringRef role, Expr count,
                       ThreadBlock::IndexBody body) {
  launch(role, {kThreads, count.ceilDiv(kThreads).min(INT32_MAX)}, 1, {},
         [&](ThreadBlock &block) { block.forEachInGrid(count, body); });
}

/// Where each room starts, and then where the last ends.
static SmallVector<Expr> layOut(Emitter &e, ArrayRef<Room> rooms) {
  SmallVector<Expr> offsets{e.index(0)};
  for (const Room &room : rooms)
    offsets.push_back(offsets.back() +
                      (room.count.max(1) * getStorageBytes(room.element))
                          .roundUp(kRoomAlignment));
  return offsets;
}

SmallVector<Requirement> Launches::requireRooms(ArrayRef<Room> rooms,
                                                StringRef what) {
  return requireScratch(e, target, layOut(e, rooms).back(), what);
}

void Launches::withRooms(ArrayRef<Room> rooms, StringRef what, RoomUser use) {
  SmallVector<Expr> offsets = layOut(e, rooms);
  auto getType = [](Type element) {
    return MemRefType::get(ShapedType::kDynamic, element);
  };
  e.whenAll(
      requireScratch(e, target, offsets.back(), what),
      [&] {
        Value memory =
            AcquireScratchOp::create(e, getType(e.getI8Type()), offsets.back());
        SmallVector<Array> arrays;
        for (auto [room, offset] : llvm::zip(rooms, offsets))
          arrays.emplace_back(
              e, memref::ViewOp::create(e, getType(room.element), memory,
                                        offset, Value(room.count)));
        use(arrays);
        ReleaseScratchOp::create(e, memory);
      },
      [&](StringRef message) {
        FailOp::create(e, Status::Unsupported, message);
      });
}

int64_t Launches::countBlocks(int64_t perSM) const {
  return perSM * target.getSms().value_or(kUsualSMs);
}
