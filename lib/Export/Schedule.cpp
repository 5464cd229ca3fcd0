//===- Schedule.cpp - The launches of a function with static shapes -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With static shapes, the host code decides the same on every call. So it is
// run here, by folding each op. A kernel's arguments then are constants and
// views of buffers, which the kernel can work out for itself.
//
// Only the buffers' addresses are not known, and IREE may pass a slice that
// starts at any element. What follows from an address is left to the kernel
// too. A branch on one asks whether a faster kernel's alignment holds, so the
// other side is taken.
//
//===----------------------------------------------------------------------===//

#include "Export.h"

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kMostIterations = 64;

namespace {
class Interpreter {
public:
  Interpreter(func::FuncOp function, int64_t sms);

  LogicalResult run(Block &block);

  LaunchSchedule schedule;

private:
  LogicalResult run(Operation *op);
  LogicalResult runNested(Operation *op, Block &block);
  LogicalResult runLoop(scf::ForOp loop);
  LogicalResult runPure(Operation *op);
  LogicalResult launch(LaunchOp op);
  /// Has `kernel` work out `arguments`, and returns the buffers that it needs.
  SmallVector<unsigned> specialize(gpu::GPUFuncOp kernel, ValueRange arguments);

  FailureOr<int64_t> getNumber(Value value) const;
  LogicalResult give(Operation *op, Value value) {
    values.map(op->getResult(0), b.createOrFold<memref::CastOp>(
                                     op->getResult(0).getType(), value));
    return success();
  }
  LogicalResult give(Operation *op, int64_t number) {
    Type type = op->getResult(0).getType();
    values.map(op->getResult(0),
               arith::ConstantOp::create(b, b.getIntegerAttr(type, number)));
    return success();
  }

  int64_t sms;
  /// Constants, and views of its arguments, which are the buffers.
  Block trace;
  ImplicitLocOpBuilder b;
  /// For a variable of the host, what it holds.
  IRMapping values;
};
} // namespace

Interpreter::Interpreter(func::FuncOp function, int64_t sms)
    : sms(sms), b(function.getLoc(), function.getContext()) {
  b.setInsertionPointToEnd(&trace);
  for (BlockArgument argument : function.getArguments())
    values.map(argument,
               trace.addArgument(argument.getType(), argument.getLoc()));
}

FailureOr<int64_t> Interpreter::getNumber(Value value) const {
  if (std::optional<int64_t> number = getConstantIntValue(values.lookup(value)))
    return *number;
  return emitError(value.getLoc(),
                   "IREE needs launches that do not depend on run-time values");
}

static bool dependsOnAddress(Value value) {
  return llvm::any_of(collectSources(value), [](Value source) {
    return source.getDefiningOp<memref::ExtractAlignedPointerAsIndexOp>();
  });
}

LogicalResult Interpreter::run(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(run(&op)))
      return failure();
  return success();
}

LogicalResult Interpreter::runNested(Operation *op, Block &block) {
  if (failed(run(block)))
    return failure();
  for (auto [result, yielded] :
       llvm::zip(op->getResults(), block.getTerminator()->getOperands()))
    values.map(result, values.lookup(yielded));
  return success();
}

LogicalResult Interpreter::runLoop(scf::ForOp loop) {
  FailureOr<int64_t> first = getNumber(loop.getLowerBound()),
                     end = getNumber(loop.getUpperBound()),
                     step = getNumber(loop.getStep());
  if (failed(first) || failed(end) || failed(step))
    return failure();
  if (loop.getNumResults() != 0 || *end - *first > kMostIterations * *step)
    return emitError(
        loop.getLoc(),
        "this needs too many launches for IREE; raise the scratch limit");
  for (int64_t i = *first; i < *end; i += *step) {
    Value counter = loop.getInductionVar();
    values.map(counter, arith::ConstantOp::create(
                            b, b.getIntegerAttr(counter.getType(), i)));
    if (failed(run(*loop.getBody())))
      return failure();
  }
  return success();
}

LogicalResult Interpreter::runPure(Operation *op) {
  if (!isMemoryEffectFree(op))
    return emitError(op->getLoc(), "IREE cannot run this, as it needs a '")
           << op->getName() << "' on the host";
  Operation *copy = b.clone(*op, values);
  SmallVector<Value> folded;
  if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(copy)) {
    SmallVector<OpFoldResult> numbers{metadata.getConstifiedMixedOffset()};
    llvm::append_range(numbers, metadata.getConstifiedMixedSizes());
    llvm::append_range(numbers, metadata.getConstifiedMixedStrides());
    values.map(op->getResults().drop_front(),
               getValueOrCreateConstantIndexOp(b, b.getLoc(), numbers));
  } else if (succeeded(b.tryFold(copy, folded))) {
    values.map(op->getResults(), folded);
  }
  return success();
}

LogicalResult Interpreter::run(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](scf::IfOp branch) -> LogicalResult {
        FailureOr<int64_t> condition =
            dependsOnAddress(values.lookup(branch.getCondition()))
                ? FailureOr<int64_t>(0)
                : getNumber(branch.getCondition());
        if (failed(condition))
          return failure();
        Block *taken = *condition ? branch.thenBlock() : branch.elseBlock();
        return taken ? runNested(op, *taken) : success();
      })
      .Case([&](scf::ForOp loop) { return runLoop(loop); })
      .Case([&](memref::StoreOp store) {
        values.map(store.getMemref(), values.lookup(store.getValue()));
        return success();
      })
      .Case([&](memref::LoadOp load) {
        if (!load.getMemref().getDefiningOp<memref::AllocaOp>())
          return runPure(op);
        values.map(load.getResult(), values.lookup(load.getMemref()));
        return success();
      })
      .Case([&](ResidentBlocksOp query) {
        return give(op, sms * query.getPerSm());
      })
      .Case([&](SMCountOp) { return give(op, sms); })
      .Case([&](HasScratchOp) { return give(op, 1); })
      .Case<HasFailedOp, HeldScratchOp, MarksFaultsOp>(
          [&](Operation *) { return give(op, int64_t{0}); })
      .Case([&](StatusWordOp) {
        return give(
            op, memref::AllocaOp::create(b, MemRefType::get(0, b.getI32Type()))
                    .getResult());
      })
      .Case([&](AcquireScratchOp acquire) -> LogicalResult {
        FailureOr<int64_t> bytes = getNumber(acquire.getBytes());
        if (failed(bytes))
          return failure();
        schedule.scratchBytes.push_back(*bytes);
        return give(op,
                    trace.addArgument(MemRefType::get(*bytes, b.getI8Type()),
                                      op->getLoc()));
      })
      .Case([&](FailOp fault) {
        return emitError(op->getLoc(), fault.getMessage());
      })
      .Case([&](LaunchOp queued) { return launch(queued); })
      .Case<ExplainOp, memref::AllocaOp, ReleaseScratchOp, RewindScratchOp>(
          [](Operation *) { return success(); })
      .Default([&](Operation *) { return runPure(op); });
}

SmallVector<unsigned> Interpreter::specialize(gpu::GPUFuncOp kernel,
                                              ValueRange arguments) {
  SetVector<Value> needed = collectSources(arguments);

  Block &entry = kernel.front();
  auto inside = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &entry);
  LLVMTypeConverter converter(kernel.getContext());
  IRMapping copies;
  SmallVector<unsigned> buffers;
  for (BlockArgument buffer : trace.getArguments()) {
    if (!needed.contains(buffer))
      continue;
    buffers.push_back(buffer.getArgNumber());
    Value pointer =
        entry.addArgument(b.getType<LLVM::LLVMPointerType>(), buffer.getLoc());
    Value descriptor = MemRefDescriptor::fromStaticShape(
        inside, buffer.getLoc(), converter, cast<MemRefType>(buffer.getType()),
        pointer);
    copies.map(buffer, UnrealizedConversionCastOp::create(
                           inside, buffer.getType(), descriptor)
                           .getResult(0));
  }
  for (Operation &op : trace)
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return needed.contains(result); }))
      inside.clone(op, copies);
  for (auto [parameter, argument] : llvm::zip(entry.getArguments(), arguments))
    parameter.replaceAllUsesWith(copies.lookup(argument));
  entry.eraseArguments(0, arguments.size());
  kernel.setFunctionType(b.getFunctionType(entry.getArgumentTypes(), {}));
  return buffers;
}

LogicalResult Interpreter::launch(LaunchOp op) {
  FailureOr<int64_t> blocks = getNumber(op.getBlocks()),
                     sharedBytes = getNumber(op.getSharedBytes());
  if (failed(blocks) || failed(sharedBytes))
    return failure();
  auto original =
      SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, op.getKernel());
  OwningOpRef<ModuleOp> apart = ModuleOp::create(op.getLoc());
  gpu::GPUModuleOp module =
      extractKernel(original->getParentOfType<gpu::GPUModuleOp>(),
                    original.getName(), *apart);
  SmallVector<unsigned> buffers =
      specialize(*module.getOps<gpu::GPUFuncOp>().begin(),
                 llvm::map_to_vector(op.getArgs(), [&](Value arg) {
                   return values.lookup(arg);
                 }));
  schedule.launches.push_back(
      {std::move(apart), buffers, *blocks, op.getThreads(), *sharedBytes});
  return success();
}

FailureOr<LaunchSchedule> LaunchSchedule::get(func::FuncOp function,
                                              int64_t sms) {
  Interpreter interpreter(function, sms);
  if (failed(interpreter.run(function.front())))
    return failure();
  return std::move(interpreter.schedule);
}
