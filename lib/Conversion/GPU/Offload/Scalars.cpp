//===- Scalars.cpp - Scalars that come from device memory -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The host cannot touch device memory, and should not wait for it. So:
//
// - A loop, a store, or a load from an array that changes later, becomes a
//   launch. A scalar that it computes is left in an array of its own.
// - Any other load, with the arithmetic on it, is copied into the kernels that
//   use it.
// - The host reads a value back only for a size, a branch or a result.
//
//===----------------------------------------------------------------------===//

#include "Common/FlatView.h"
#include "GPU/Offload/Offload.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

static bool isDeviceAccess(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return !isHostConstant(load.getMemref());
  return isa<memref::StoreOp, memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
      op);
}

/// Whether only the host can run `op`, and so all the control flow round it.
static bool needsHost(Operation *op) {
  return isa<StructuredOp>(op) ||
         isa<CallOpInterface, gpu::LaunchOp, memref::AllocOp>(op);
}

//===----------------------------------------------------------------------===//
// Loops and accesses
//===----------------------------------------------------------------------===//

/// The loads from arrays that nothing writes later in the function.
static DenseSet<Operation *> findSteadyLoads(func::FuncOp function) {
  BufferViewFlowAnalysis flow(function);
  DenseSet<Value> writtenLater;
  DenseSet<Operation *> steady;
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load &&
        llvm::none_of(flow.resolveReverse(load.getMemref()), [&](Value array) {
          return writtenLater.contains(array);
        }))
      steady.insert(op);
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) &&
          (isa<CallOpInterface>(op) ||
           hasEffect<MemoryEffects::Write>(op, operand)))
        writtenLater.insert_range(flow.resolveReverse(operand));
  });
  return steady;
}

/// The launch of one thread that `op` can join, if only scalar ops follow that.
static gpu::LaunchOp findOpenLaunch(Operation *op) {
  Operation *before = op->getPrevNode();
  while (before && isMemoryEffectFree(before))
    before = before->getPrevNode();
  auto launch = dyn_cast_if_present<gpu::LaunchOp>(before);
  return launch && isOneInteger(launch.getBlockSizeX()) ? launch : nullptr;
}

/// One thread runs `op`, and leaves its results in new arrays.
static void launchInSeries(Operation *op) {
  if (containsOp(op, llvm::IsaPred<LoopLikeOpInterface>))
    remarkUntuned(op, "on one thread");
  gpu::LaunchOp open = findOpenLaunch(op);
  Emitter e(op);
  SmallVector<Value> cells;
  for (Type type : op->getResultTypes())
    cells.push_back(memref::AllocOp::create(e, MemRefType::get({}, type)));
  auto run = [&] {
    for (auto [result, cell] : llvm::zip(e.clone(*op)->getResults(), cells))
      memref::StoreOp::create(e, result, cell);
  };
  if (open) {
    open->moveBefore(op);
    e.setInsertionPoint(open.getBody().front().getTerminator());
    run();
    e.setInsertionPoint(op);
  } else {
    emitLaunch(e, e.index(1), /*threads=*/1, run);
  }
  for (auto [result, cell] : llvm::zip(op->getResults(), cells))
    result.replaceAllUsesWith(memref::LoadOp::create(e, cell));
  op->erase();
}

void histo::launchLoops(func::FuncOp function) {
  DenseSet<Operation *> steady = findSteadyLoads(function);
  SmallVector<Operation *> found;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (needsHost(op) || steady.contains(op) || !containsOp(op, isDeviceAccess))
      return WalkResult::skip();
    bool holdsParallel = containsOp(op, [&](Operation *nested) {
      return nested != op && isa<scf::ParallelOp>(nested);
    });
    if (containsOp(op, needsHost) ||
        (holdsParallel && !isa<scf::ParallelOp>(op)) ||
        !llvm::all_of(op->getResultTypes(),
                      std::mem_fn(&Type::isIntOrIndexOrFloat)))
      return WalkResult::advance();
    found.push_back(op);
    return WalkResult::skip();
  });
  for (Operation *op : found) {
    if (auto loop = dyn_cast<scf::ParallelOp>(op);
        loop && op->getNumResults() == 0)
      launchInParallel(loop);
    else
      launchInSeries(op);
  }
}

//===----------------------------------------------------------------------===//
// The loads that are left
//===----------------------------------------------------------------------===//

/// Calls `visit` for each op of the host, in order.
static void walkHost(func::FuncOp function,
                     function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return needsHost(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

/// Copies into `kernel` the ops of `chain` that it needs.
static void sinkInto(Operation *kernel, const SetVector<Operation *> &chain) {
  Region &region = kernel->getRegion(0);
  auto reader = dyn_cast<StructuredOp>(kernel);
  SetVector<Value> used;
  getUsedValuesDefinedAbove(region, used);
  // The host lays out a table of edges.
  for (RangeBinOp rule : region.getOps<RangeBinOp>())
    used.remove(rule.getBins());
  size_t captured = used.size();
  SetVector<Operation *> needed;
  for (size_t next = 0; next < used.size(); ++next)
    if (Operation *op = used[next].getDefiningOp();
        chain.contains(op) && needed.insert(op))
      used.insert_range(op->getOperands());
  auto arrays =
      llvm::filter_to_vector(llvm::drop_begin(used, captured), [](Value value) {
        return isa<MemRefType>(value.getType());
      });
  if (reader && !llvm::all_of(ValueRange(arrays).getTypes(), isSampleArray))
    return;

  IRMapping values;
  for (Value array : reader ? arrays : SmallVector<Value>()) {
    reader.getParamsMutable().append(array);
    values.map(array, region.addArgument(array.getType(), array.getLoc()));
  }
  auto builder = OpBuilder::atBlockBegin(&region.front());
  for (Operation *op : chain)
    if (needed.contains(op))
      builder.clone(*op, values);
  for (Value value : used.getArrayRef().take_front(captured))
    replaceAllUsesInRegionWith(value, values.lookupOrDefault(value), region);
}

static void readBack(memref::LoadOp load) {
  emitRemark(load.getLoc(),
             "the host needs a value from the GPU here, so it waits, and "
             "cannot be captured in a graph");
  Emitter e(load);
  Type type = getSignlessType(load.getType());
  int64_t bytes = getStorageBytes(type);
  Expr bits = e.emit<ReadBackOp>(
      getAddress(e, load.getMemref(), load.getIndices()), bytes);
  load.replaceAllUsesWith(Value(e.castSign(
      bits.to(e.getIntegerType(8 * bytes)).fromStored(type), load.getType())));
  load.erase();
}

/// Once the call has failed, the value that a loop waits for never comes.
static void stopAfterFailure(scf::ConditionOp condition) {
  Emitter e(condition);
  condition.getConditionMutable().assign(e.wrap(condition.getCondition()) &
                                         !e.emit<HasFailedOp>());
}

void histo::sinkLoads(func::FuncOp function) {
  // The loads, and the arithmetic on them.
  SetVector<Operation *> chain;
  walkHost(function, [&](Operation *op) {
    bool isArithmetic = op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
                        op->getNumResults() != 0 &&
                        (runsOnGpu(op) || isa<UnrealizedConversionCastOp>(op));
    if (isa<gpu::LaunchOp, StructuredOp>(op) && !chain.empty())
      sinkInto(op, chain);
    else if (isDeviceAccess(op) ||
             (isArithmetic && !isa<memref::DimOp>(op) &&
              llvm::any_of(op->getOperands(), [&](Value operand) {
                return chain.contains(operand.getDefiningOp());
              })))
      chain.insert(op);
  });

  for (Operation *op : llvm::reverse(chain))
    if (op->use_empty())
      op->erase();
}

void histo::readBackLoads(func::FuncOp function) {
  SmallVector<memref::LoadOp> loads;
  walkHost(function, [&](Operation *op) {
    if (isa<memref::LoadOp>(op) && isDeviceAccess(op))
      loads.push_back(cast<memref::LoadOp>(op));
  });
  llvm::for_each(loads, readBack);
  if (!loads.empty())
    walkHost(function, [](Operation *op) {
      if (auto condition = dyn_cast<scf::ConditionOp>(op))
        stopAfterFailure(condition);
    });
}
