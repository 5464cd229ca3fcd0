//===- Lowering.cpp - Compile a kernel for the simulator ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads switch only inside intrinsics, so an atomic is plain code after the
// intrinsic that checks its address.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "Common/Emitter.h"
#include "HostCode.h"
#include "Machine.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::histo;

namespace {
/// Replaces one op of a kernel that has become a function.
class OpLowering {
public:
  explicit OpLowering(Operation *op)
      : e(op), function(op->getParentOfType<func::FuncOp>()) {}

  /// Returns the op's result, if it has one.
  Value lower(gpu::DynamicSharedMemoryOp) {
    return function.getArguments().end()[-3];
  }
  Value lower(gpu::ThreadIdOp) { return function.getArguments().end()[-2]; }
  Value lower(gpu::BlockIdOp) { return function.getArguments().back(); }
  Value lower(gpu::BarrierOp) { return call("syncBlock"); }
  Value lower(gpu::ReturnOp) {
    func::ReturnOp::create(e);
    return nullptr;
  }
  Value lower(GridArriveOp op) {
    return call("arriveAtGrid", {}, op.getType());
  }
  Value lower(GridSyncOp op) {
    return call(op.getTicket() ? "awaitGrid" : "syncGrid", op->getOperands());
  }
  Value lower(SignalOp op) {
    return call("signalWord", Value(check(op.getMemref(), op.getIndex())));
  }
  Value lower(AwaitOp op) {
    return call("awaitWord",
                {check(op.getMemref(), op.getIndex()), op.getCount()});
  }
  Value lower(RollCallOp op) {
    return call("checkResidency",
                {check(op.getMemref(), op.getIndex()), op.getCount()},
                op.getType());
  }
  Value lower(WarpBallotOp op) {
    return call("ballot", op->getOperands(), op.getType());
  }
  Value lower(WarpMatchOp op) {
    return call("match", op->getOperands(), op.getType());
  }
  Value lower(WarpMatchBitsOp op) {
    return call(
        "match",
        {e.wrap(op.getValue()) & llvm::maxUIntN(op.getBits()), e.i32(-1)},
        op.getType());
  }
  Value lower(WarpShuffleOp op) {
    return call("shuffle", op->getOperands(), op.getType());
  }
  Value lower(PinOp op) { return op.getValue(); }
  Value lower(AtomicLoadOp op) { return loadChecked(op); }
  Value lower(AtomicAddOp op) {
    bool flushes = op.getValue().getType().isF32() &&
                   !op.getMemref().getType().getMemorySpace();
    auto flush = [&](Expr x) {
      return flushes ? (x.abs() < double{FLT_MIN}).select(x.like(0), x) : x;
    };
    Expr old = flush(loadChecked(op));
    store(op, flush(old + flush(e.wrap(op.getValue()))));
    return nullptr;
  }
  template <typename OpTy>
  Value takeExtreme(OpTy op, bool isMin) {
    Expr old = loadChecked(op), value = e.wrap(op.getValue()),
         isLess = value.lessThan(old.reinterpret(value.getType()),
                                 !op.getIsUnsigned());
    store(op, (isMin ? isLess : !isLess)
                  .select(value.reinterpret(old.getType()), old));
    return nullptr;
  }
  Value lower(AtomicMinOp op) { return takeExtreme(op, /*isMin=*/true); }
  Value lower(AtomicMaxOp op) { return takeExtreme(op, /*isMin=*/false); }
  Value lower(AtomicFetchAddOp op) {
    Expr old = loadChecked(op);
    store(op, old + e.wrap(op.getValue()));
    return old;
  }
  Value lower(AtomicSwapOp op) {
    Expr old = loadChecked(op);
    store(op, e.wrap(op.getValue()));
    return old;
  }
  Value lower(AtomicCasOp op) {
    Type bits = e.getIntegerType(op.getType().getIntOrFloatBitWidth());
    Expr old = loadChecked(op),
         expected = e.wrap(op.getExpected()).reinterpret(bits);
    store(
        op,
        (old.reinterpret(bits) == expected).select(e.wrap(op.getValue()), old));
    return old;
  }

  Value lower(WideLoadOp op) {
    VectorType type = op.getType();
    auto poison = DenseElementsAttr::get(
        type, APInt::getSplat(32, APInt(8, uint8_t{simulator::kPoison})));
    Variable words =
        e.variable(op.getOtherwise() ? e.wrap(op.getOtherwise())
                                     : e.emit<LLVM::ConstantOp>(type, poison));
    e.when(e.wrap(op.getMask()), [&] {
      int64_t elements =
          4 * type.getNumElements() /
          getStorageBytes(op.getMemref().getType().getElementType());
      Value address =
          check(op.getMemref(), op.getIndex(), elements).to(e.getI64Type());
      words.set(e.emit<LLVM::LoadOp>(
          type, LLVM::IntToPtrOp::create(e, e.getType<LLVM::LLVMPointerType>(),
                                         address)));
    });
    return words.get();
  }

  /// Checks an access to `count` neighbouring elements, and returns its
  /// address.
  Expr check(Value memref, ValueRange indices, int64_t count = 1) {
    auto metadata = memref::ExtractStridedMetadataOp::create(e, memref);
    Expr offset = e.wrap(metadata.getOffset());
    for (auto [value, size, stride] :
         llvm::zip(indices, metadata.getSizes(), metadata.getStrides())) {
      Expr index = e.wrap(value);
      int64_t along = stride == metadata.getStrides().back() ? count : 1;
      call("checkIndex", Value(index.max(index + (along - 1)) < e.wrap(size)));
      offset = offset + index * e.wrap(stride);
    }

    auto type = cast<MemRefType>(memref.getType());
    int64_t bytes = getStorageBytes(type.getElementType());
    Expr address =
        e.emit<memref::ExtractAlignedPointerAsIndexOp>(memref) + offset * bytes;
    if (!memref.getDefiningOp<memref::GetGlobalOp>())
      call("accessMemory", {address, e.index(count * bytes),
                            e.boolean(type.getMemorySpace() != nullptr)});
    return address;
  }

private:
  template <typename OpTy>
  Expr loadChecked(OpTy op) {
    check(op.getMemref(), op.getIndex());
    return Array(e, op.getMemref()).load(e.wrap(op.getIndex()));
  }

  template <typename OpTy>
  void store(OpTy op, Expr value) {
    Array(e, op.getMemref()).store(e.wrap(op.getIndex()), value);
  }

  Value call(StringRef name, ValueRange operands = {},
             Type resultType = nullptr) {
    Type i64 = e.getI64Type();
    auto words = llvm::map_to_vector(
        operands, [&](Value value) -> Value { return e.wrap(value).to(i64); });
    auto module = function->getParentOfType<ModuleOp>();
    if (!module.lookupSymbol(name)) {
      OpBuilder before(function);
      func::FuncOp::create(before, e.getLoc(), name,
                           e.getFunctionType(ValueRange(words).getTypes(), i64))
          .setPrivate();
    }
    Expr result =
        e.wrap(func::CallOp::create(e, name, i64, words).getResult(0));
    return resultType ? result.to(resultType) : Value();
  }

  Emitter e;
  func::FuncOp function;
};
} // namespace

static void lowerOp(Operation *op) {
  OpLowering lowering(op);
  TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, memref::StoreOp>([&](auto access) {
        if (!isa_and_present<memref::AllocaOp>(
                access.getMemRef().getDefiningOp()))
          lowering.check(access.getMemRef(), access.getIndices());
      })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
        lowering.check(access.getBase(), access.getIndices(),
                       access.getVectorType().getNumElements());
      })
      .Case<gpu::BarrierOp, gpu::BlockIdOp, gpu::DynamicSharedMemoryOp,
            gpu::ReturnOp, gpu::ThreadIdOp, AtomicAddOp, AtomicCasOp,
            AtomicFetchAddOp, AtomicLoadOp, AtomicMaxOp, AtomicMinOp,
            AtomicSwapOp, AwaitOp, GridArriveOp, GridSyncOp, PinOp, RollCallOp,
            SignalOp, WarpBallotOp, WarpMatchBitsOp, WarpMatchOp, WarpShuffleOp,
            WideLoadOp>([&](auto kernelOp) {
        if (Value result = lowering.lower(kernelOp))
          op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      });
}

/// Moves the contents of the gpu.module into `module`, with the kernel as a
/// function that takes the arguments of Launch::kernel.
static func::FuncOp unwrap(ModuleOp module) {
  auto kernels = cast<gpu::GPUModuleOp>(module.getBody()->front());
  module.getBody()->getOperations().splice(module.end(),
                                           kernels.getBody()->getOperations());
  kernels.erase();

  gpu::GPUFuncOp kernel = *module.getOps<gpu::GPUFuncOp>().begin();
  OpBuilder builder(kernel);
  Block &entry = kernel.front();
  Type shared = MemRefType::get(
      ShapedType::kDynamic, builder.getI8Type(), AffineMap(),
      builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  for (Type type :
       {shared, Type(builder.getIndexType()), Type(builder.getIndexType())})
    entry.addArgument(type, kernel.getLoc());
  auto function = func::FuncOp::create(
      builder, kernel.getLoc(), "kernel",
      builder.getFunctionType(entry.getArgumentTypes(), {}));
  function.getBody().takeBody(kernel.getBody());
  kernel.erase();
  return function;
}

static LogicalResult lower(ModuleOp module) {
  SmallVector<Operation *> ops;
  unwrap(module).getBody().walk([&](Operation *op) { ops.push_back(op); });
  llvm::for_each(ops, lowerOp);

  AttrTypeReplacer oneMemory;
  oneMemory.addReplacement([](MemRefType type) -> Type {
    return MemRefType::Builder(type).setMemorySpace(nullptr);
  });
  oneMemory.recursivelyReplaceElementsIn(module, true, false,
                                         /*replaceTypes=*/true);

  PassManager pm(module.getContext());
  // The parser has verified the kernel, and the rest is not what is tested.
  pm.enableVerifier(false);
  buildHostToLLVMPipeline(pm);
  return pm.run(module);
}

llvm::Expected<simulator::Kernel> simulator::compile(StringRef text) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, LLVM::LLVMDialect, HistoDialect>();
  context.getOrLoadDialect("scf");
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  if (!module || failed(lower(*module)))
    return llvm::createStringError("the simulator cannot lower the kernel");

  auto machine =
      createHostMachine(/*isPortable=*/false, llvm::CodeGenOptLevel::None);
  if (!machine)
    return machine.takeError();
  // The engine maps code and constants apart, perhaps by more than 2 GiB.
  (*machine)->setCodeModel(llvm::CodeModel::Large);
  auto optimize = [host = machine->get()](llvm::Module *ir) {
    optimizeHostCode(*ir, *host);
    return llvm::Error::success();
  };
  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  std::unique_ptr<ExecutionEngine> engine;
  if (llvm::Error error =
          ExecutionEngine::create(*module, options, std::move(*machine))
              .moveInto(engine))
    return error;
  engine->registerSymbols([](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    for (auto &[name, address] : getIntrinsics())
      symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                               llvm::JITSymbolFlags::Exported};
    return symbols;
  });

  Kernel kernel;
  if (llvm::Error error = engine->lookupPacked("kernel").moveInto(kernel.entry))
    return error;
  kernel.numArguments =
      module->lookupSymbol<LLVM::LLVMFuncOp>("kernel").getNumArguments() -
      kExtraArguments;
  kernel.code = std::move(engine);
  return kernel;
}
