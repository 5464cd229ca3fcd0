//===- SideJobs.cpp - Loops that an op's kernel runs too ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/SideJobs.h"

#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

/// A thread of the op's kernel stands in for at most this many of a side job's.
/// With more, a grid of the job's own size is quicker.
static constexpr int64_t kMaxThreadsPerThread = 32;

/// Whether no other argument or temporary can overlap this one.
static bool isDistinct(Value root) {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument)
    return root.getDefiningOp<memref::AllocOp>();
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function && argument.getOwner()->isEntryBlock() &&
         function.getArgAttr(argument.getArgNumber(), "llvm.noalias");
}

/// Whether its threads only load, compute and store, each for itself.
static bool isPlainLoop(gpu::LaunchOp launch) {
  return isOnDevice(launch) && !containsOp(launch, [](Operation *op) {
           return op->getNumRegions() == 0 && !isMemoryEffectFree(op) &&
                  !isa<memref::LoadOp, memref::StoreOp, vector::LoadOp,
                       vector::StoreOp>(op);
         });
}

namespace {
/// The arrays that some ops use, as the arguments or temporaries behind them.
struct UsedArrays {
  explicit UsedArrays(StructuredOp op) {
    for (Value operand : op->getOperands())
      add(operand, /*mayWrite=*/false);
    for (Value output : cast<DestinationStyleOpInterface>(*op).getDpsInits())
      add(output, /*mayWrite=*/true);
  }
  explicit UsedArrays(gpu::LaunchOp launch) {
    visitUsedValuesDefinedAbove(launch.getBody(), [&](OpOperand *use) {
      add(use->get(), !isa<memref::LoadOp, memref::DimOp>(use->getOwner()));
    });
  }

  void add(Value value, bool mayWrite) {
    auto array = dyn_cast<MemrefValue>(value);
    if (!array)
      return;
    used.insert(memref::skipViewLikeOps(array));
    if (mayWrite)
      written.insert(memref::skipViewLikeOps(array));
  }
  bool leavesAlone(const UsedArrays &other) const {
    return llvm::all_of(written, [&](Value array) {
      return isDistinct(array) && !other.used.contains(array);
    });
  }

  DenseSet<Value> used, written;
};
} // namespace

SideJobs::SideJobs(StructuredOp op) {
  SmallVector<UsedArrays> later{UsedArrays(op)};
  for (Operation *before = op->getPrevNode(); before;
       before = before->getPrevNode()) {
    if (isMemoryEffectFree(before) || isa<memref::AllocOp>(before))
      continue;
    auto launch = dyn_cast<gpu::LaunchOp>(before);
    if (!launch || !isPlainLoop(launch))
      break;
    UsedArrays own(launch);
    if (!llvm::all_of(later, [&](const UsedArrays &other) {
          return own.leavesAlone(other) && other.leavesAlone(own);
        }))
      break;
    later.push_back(std::move(own));
    launches.push_back(launch);
  }
  // From there, they keep their temporaries alive until the op is over.
  for (gpu::LaunchOp launch : launches)
    launch->moveAfter(op);
}

static Expr countThreads(Emitter &e, gpu::LaunchOp launch) {
  return e.wrap(launch.getGridSizeX()) * e.wrap(launch.getBlockSizeX());
}

void SideJobs::begin(Emitter &e) {
  if (!launches.empty())
    isDone = e.variable(e.boolean(false));
}

Expr SideJobs::assignTo(Emitter &e, const Grid &grid) {
  if (launches.empty())
    return {};
  Expr fits = e.boolean(true);
  for (gpu::LaunchOp launch : launches)
    fits = fits & (countThreads(e, launch) <=
                   grid.blocks * (grid.threads * kMaxThreadsPerThread));
  isDone->set(fits);
  return fits;
}

void SideJobs::run(ThreadBlock &block, Expr isAssigned) const {
  Emitter &e = block.e;
  for (gpu::LaunchOp launch : launches) {
    Expr threads = isAssigned.select(countThreads(e, launch), 0),
         blockSize = e.wrap(launch.getBlockSizeX());
    block.forEachInGrid(threads, [&](Expr thread) {
      IRMapping values;
      for (Operation &op : launch.getBody().front().without_terminator()) {
        if (isa<gpu::BlockIdOp>(op))
          values.map(op.getResult(0), Value(thread / blockSize));
        else if (isa<gpu::ThreadIdOp>(op))
          values.map(op.getResult(0), Value(thread % blockSize));
        else
          e.clone(op, values);
      }
    });
  }
}

void SideJobs::finish(Emitter &e) {
  if (launches.empty())
    return;
  e.when(!isDone->get(), [&] {
    for (gpu::LaunchOp launch : launches)
      launch->moveBefore(e.getInsertionBlock(), e.getInsertionPoint());
  });
}
