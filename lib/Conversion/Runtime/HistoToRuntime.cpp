//===- HistoToRuntime.cpp - Host ops to runtime calls ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The functions and the layout of HistoKernel are those of histo-c/Runtime.h.

#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTORUNTIMEPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

#define HISTO_HOST_OPS                                                         \
  AcquireScratchOp, ExplainOp, FailOp, HasFailedOp, HasScratchOp,              \
      HeldScratchOp, LaunchOp, MarksFaultsOp, PollOp, ReleaseScratchOp,        \
      ResidentBlocksOp, RewindScratchOp, RunTasksOp, SMCountOp, StatusWordOp,  \
      ThreadCountOp, ReadBackOp, SwapStreamOp, WaitOp

namespace {
/// Replaces one host op at a time. Casts join the new code to the ops around
/// it, and vanish when the host compiler has lowered those too.
class RuntimeLowering {
public:
  explicit RuntimeLowering(ModuleOp module)
      : module(module), symbols(module), converter(module.getContext()),
        b(module.getLoc(), module.getContext()),
        pointerType(b.getType<LLVM::LLVMPointerType>()) {}

  LogicalResult run(ArrayRef<Operation *> hostOps);

private:
  LogicalResult passCallTo(func::FuncOp function);

  Value lower(ResidentBlocksOp op) {
    return call("histoGetResidentBlocks", b.getI64Type(),
                {getKernel(op.getKernel()), getInteger(32, op.getCooperative()),
                 getInteger(32, op.getThreads()), toLLVM(op.getSharedBytes()),
                 getInteger(32, op.getPerSm())});
  }
  Value lower(SMCountOp) { return call("histoCountSMs", b.getI64Type(), {}); }
  Value lower(LaunchOp op);
  Value lower(AcquireScratchOp op) {
    Value bytes = toLLVM(op.getBytes());
    return makeArray(op.getType(),
                     call("histoAcquireScratch", pointerType, bytes), bytes);
  }
  Value lower(ReleaseScratchOp op) {
    MemRefDescriptor scratch(toLLVM(op.getScratch()));
    return call("histoReleaseScratch", Type(),
                scratch.allocatedPtr(b, op.getLoc()));
  }
  Value lower(HeldScratchOp) {
    return call("histoGetHeldScratch", b.getI64Type(), {});
  }
  Value lower(RewindScratchOp op) {
    return call("histoRewindScratch", Type(), toLLVM(op.getHeld()));
  }
  Value lower(HasScratchOp) { return ask("histoHasScratch"); }
  Value lower(FailOp op) {
    return call("histoFail", Type(),
                {getInteger(32, llvm::to_underlying(op.getStatus())),
                 getString(op.getMessage())});
  }
  Value lower(HasFailedOp) { return ask("histoGetStatus"); }
  Value lower(PollOp) { return ask("histoPoll"); }
  Value lower(MarksFaultsOp) { return ask("histoMarksFaults"); }
  Value lower(ExplainOp op);
  Value lower(StatusWordOp op);
  Value lower(ThreadCountOp) {
    return call("histoGetThreadCount", b.getI64Type(), {});
  }
  Value lower(RunTasksOp op);
  Value lower(WaitOp) { return call("histoWait", Type(), {}); }
  Value lower(ReadBackOp op) {
    return call(
        "histoReadBack", b.getI64Type(),
        {LLVM::IntToPtrOp::create(b, pointerType, toLLVM(op.getAddress())),
         getInteger(32, op.getBytes())});
  }
  Value lower(SwapStreamOp op);

  func::FuncOp outline(RunTasksOp op, ArrayRef<Value> captured,
                       Type closureType);

  Value call(StringRef name, Type resultType, ArrayRef<Value> operands);
  /// Whether a function that takes only the call gives other than zero.
  Value ask(StringRef name);
  Value castTo(Type type, Value value);
  Value toLLVM(Value value);
  Value getInteger(unsigned width, int64_t value);
  Value getStackSlot(Type type, int64_t count = 1);
  LLVM::GlobalOp createString(StringRef name, StringRef text);
  Value getString(StringRef text);
  Value getKernel(SymbolRefAttr kernel);
  Value makeArray(MemRefType type, Value data, Value size);

  ModuleOp module;
  SymbolTable symbols;
  LLVMTypeConverter converter;
  ImplicitLocOpBuilder b;
  Type pointerType;
  func::FuncOp current;
  DenseSet<Operation *> hasCall;
  llvm::StringMap<LLVM::GlobalOp> strings;
  bool clashes = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// Building blocks
//===----------------------------------------------------------------------===//

Value RuntimeLowering::call(StringRef name, Type resultType,
                            ArrayRef<Value> operands) {
  SmallVector<Value> arguments{current.getArguments().back()};
  llvm::append_range(arguments, operands);
  auto type = LLVM::LLVMFunctionType::get(
      resultType ? resultType : b.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(arguments).getTypes()));
  Operation *existing = symbols.lookup(name);
  auto callee = dyn_cast_if_present<LLVM::LLVMFuncOp>(existing);
  if (!existing) {
    OpBuilder detached(b.getContext());
    symbols.insert(
        LLVM::LLVMFuncOp::create(detached, module.getLoc(), name, type));
  } else if (!callee || callee.getFunctionType() != type) {
    if (!std::exchange(clashes, true))
      existing->emitError("'")
          << name << "' is a function of histo's runtime; rename this";
  }
  return LLVM::CallOp::create(b, type, name, arguments).getResult();
}

Value RuntimeLowering::ask(StringRef name) {
  Value answer = call(name, b.getI32Type(), {});
  return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, answer,
                              getInteger(32, 0));
}

Value RuntimeLowering::castTo(Type type, Value value) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

Value RuntimeLowering::toLLVM(Value value) {
  return castTo(converter.convertType(value.getType()), value);
}

Value RuntimeLowering::getInteger(unsigned width, int64_t value) {
  return LLVM::ConstantOp::create(b, b.getIntegerType(width), value);
}

Value RuntimeLowering::getStackSlot(Type type, int64_t count) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&current.front());
  return LLVM::AllocaOp::create(b, pointerType, type, getInteger(32, count));
}

LLVM::GlobalOp RuntimeLowering::createString(StringRef name, StringRef text) {
  std::string terminated = text.str() + '\0';
  OpBuilder detached(b.getContext());
  auto global = LLVM::GlobalOp::create(
      detached, module.getLoc(),
      LLVM::LLVMArrayType::get(b.getI8Type(), terminated.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, name,
      b.getStringAttr(terminated));
  symbols.insert(global);
  return global;
}

Value RuntimeLowering::getString(StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global)
    global = createString("histo.text" + std::to_string(strings.size()), text);
  return LLVM::AddressOfOp::create(b, global);
}

Value RuntimeLowering::makeArray(MemRefType type, Value data, Value size) {
  return MemRefDescriptor::pack(
      b, b.getLoc(), converter, type,
      {data, data, getInteger(64, 0), size, getInteger(64, 1)});
}

Value RuntimeLowering::getKernel(SymbolRefAttr kernel) {
  StringRef name = kernel.getLeafReference();
  auto global = symbols.lookup<LLVM::GlobalOp>(getKernelGlobalName(name));
  if (!global) {
    OpBuilder::InsertionGuard guard(b);
    b.clearInsertionPoint();
    auto type = LLVM::LLVMStructType::getLiteral(
        b.getContext(), {pointerType, pointerType, pointerType});
    global = LLVM::GlobalOp::create(b, type, /*isConstant=*/false,
                                    LLVM::Linkage::Internal,
                                    getKernelGlobalName(name), Attribute());
    symbols.insert(global);
    b.createBlock(&global.getInitializerRegion());
    Value fields[] = {
        getString(name),
        LLVM::AddressOfOp::create(b, createString(getPTXGlobalName(name), ""))};
    Value record = LLVM::ZeroOp::create(b, type);
    for (auto [position, field] : llvm::enumerate(fields))
      record = LLVM::InsertValueOp::create(b, record, field, position);
    LLVM::ReturnOp::create(b, record);
  }
  return LLVM::AddressOfOp::create(b, global);
}

//===----------------------------------------------------------------------===//
// The ops
//===----------------------------------------------------------------------===//

Value RuntimeLowering::lower(LaunchOp op) {
  SmallVector<Value> converted = llvm::map_to_vector(
      op.getArgs(), [&](Value argument) { return toLLVM(argument); });
  SmallVector<Value, 4> scalars =
      converter.promoteOperands(op.getLoc(), op.getArgs(), converted, b);
  Value pointers = getStackSlot(pointerType, scalars.size());
  for (auto [position, scalar] : llvm::enumerate(scalars)) {
    Value slot = getStackSlot(scalar.getType());
    LLVM::StoreOp::create(b, scalar, slot);
    LLVM::StoreOp::create(
        b, slot,
        LLVM::GEPOp::create(b, pointerType, pointerType, pointers,
                            LLVM::GEPArg(static_cast<int32_t>(position))));
  }
  return call("histoLaunch", Type(),
              {getKernel(op.getKernel()), getInteger(32, op.getCooperative()),
               getInteger(32, op.getThreads()), toLLVM(op.getSharedBytes()),
               toLLVM(op.getBlocks()), pointers});
}

Value RuntimeLowering::lower(ExplainOp op) {
  Value skipped = op.getSkipped() ? getString(*op.getSkipped())
                                  : LLVM::ZeroOp::create(b, pointerType);
  return call("histoExplain", Type(), {getString(op.getVariant()), skipped});
}

Value RuntimeLowering::lower(StatusWordOp op) {
  Value word = call("histoGetStatusWord", pointerType, {});
  Value isGiven = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, word,
                                       LLVM::ZeroOp::create(b, pointerType));
  Value size = LLVM::ZExtOp::create(b, b.getI64Type(), isGiven);
  return makeArray(op.getType(), word, size);
}

Value RuntimeLowering::lower(SwapStreamOp op) {
  Value stream = op.getStream();
  stream = stream.getType().isIndex()
               ? LLVM::IntToPtrOp::create(b, pointerType, toLLVM(stream))
               : castTo(pointerType, stream);
  return LLVM::PtrToIntOp::create(b, b.getI64Type(),
                                  call("histoSwapStream", pointerType, stream));
}

/// Moves the region into a HistoTask that finds `captured` in its closure.
func::FuncOp RuntimeLowering::outline(RunTasksOp op, ArrayRef<Value> captured,
                                      Type closureType) {
  OpBuilder::InsertionGuard guard(b);
  b.clearInsertionPoint();
  auto task = func::FuncOp::create(
      b, "histo.task",
      b.getFunctionType({pointerType, b.getIndexType(), pointerType}, {}));
  task.setPrivate();
  symbols.insert(task);
  b.setInsertionPointToStart(task.addEntryBlock());

  IRMapping values;
  values.map(op.getRegion().getArgument(0), task.getArgument(1));
  values.map(current.getArguments().back(), task.getArgument(2));
  Value closure = LLVM::LoadOp::create(b, closureType, task.getArgument(0));
  for (auto [position, value] : llvm::enumerate(captured)) {
    Operation *source = value.getDefiningOp();
    if (source && source->hasTrait<OpTrait::ConstantLike>())
      b.clone(*source, values);
    else if (!values.contains(value))
      values.map(value, castTo(value.getType(), LLVM::ExtractValueOp::create(
                                                    b, closure, position)));
  }
  for (Operation &nested : *op.getBody())
    b.clone(nested, values);
  func::ReturnOp::create(b);
  return task;
}

Value RuntimeLowering::lower(RunTasksOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  SmallVector<Value> fields =
      llvm::map_to_vector(captured, [&](Value value) { return toLLVM(value); });
  Type type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(ValueRange(fields).getTypes()));
  Value closure = LLVM::PoisonOp::create(b, type), slot = getStackSlot(type);
  for (auto [position, field] : llvm::enumerate(fields))
    closure = LLVM::InsertValueOp::create(b, closure, field, position);
  LLVM::StoreOp::create(b, closure, slot);

  func::FuncOp task = outline(op, captured.getArrayRef(), type);
  Value address =
      func::ConstantOp::create(b, task.getFunctionType(), task.getName());
  return call("histoRunTasks", Type(),
              {toLLVM(op.getCount()), castTo(pointerType, address), slot});
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Gives `function`, and every function that calls it, a HistoCall argument.
LogicalResult RuntimeLowering::passCallTo(func::FuncOp function) {
  if (!hasCall.insert(function).second)
    return success();
  if (failed(function.insertArgument(function.getNumArguments(), pointerType,
                                     nullptr, function.getLoc())))
    return failure();
  std::optional<SymbolTable::UseRange> uses = function.getSymbolUses(module);
  if (!uses)
    return function.emitError("cannot find the callers of this function, which "
                              "needs one more argument");
  for (const SymbolTable::SymbolUse &use : *uses) {
    auto site = dyn_cast<func::CallOp>(use.getUser());
    auto caller = use.getUser()->getParentOfType<func::FuncOp>();
    if (!site || !caller)
      return use.getUser()->emitError("a function that runs a histogram can "
                                      "only be used by a func.call");
    if (failed(passCallTo(caller)))
      return failure();
    site.getOperandsMutable().append(caller.getArguments().back());
  }
  return success();
}

LogicalResult RuntimeLowering::run(ArrayRef<Operation *> hostOps) {
  for (Operation *op : hostOps) {
    current = op->getParentOfType<func::FuncOp>();
    if (!current || current->getParentOp() != module)
      return op->emitOpError(
          "must be in a func.func of the module being lowered");
    if (failed(passCallTo(current)))
      return failure();
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    Value result = TypeSwitch<Operation *, Value>(op).Case<HISTO_HOST_OPS>(
        [&](auto hostOp) { return lower(hostOp); });
    if (result)
      op->getResult(0).replaceAllUsesWith(
          castTo(op->getResult(0).getType(), result));
    op->erase();
  }
  return failure(clashes);
}

namespace {
struct HistoToRuntimePass
    : histo::impl::HistoToRuntimePassBase<HistoToRuntimePass> {
  void runOnOperation() override {
    SmallVector<Operation *> hostOps;
    getOperation().walk([&](Operation *op) {
      if (isa<HISTO_HOST_OPS>(op))
        hostOps.push_back(op);
    });
    if (failed(RuntimeLowering(getOperation()).run(hostOps)))
      signalPassFailure();
  }
};
} // namespace
