//===- Iree.cpp - Histograms as IREE's external dispatches ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For each of histo's ops in a model:
//
//   copy it, with the producers that fuse, to a function in a module of its own
//   lower that for a device with no cooperative launch, and find its launches
//   put a hal.dispatch.extern for each where the op was
//
// IREE is not linked, so its ops are made by name, with their attributes as
// text.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Export.h"
#include "Import/StableHLO/StableHLO.h"
#include "histo/Compiler/AheadOfTime.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/Planning/Passes.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// An H100's, unless the module's target says. Any number gives right results.
static constexpr int64_t kSMs = 132;

namespace {
/// Replaces one of histo's ops in the model.
class Replacer {
public:
  Replacer(Session &session, Operation *op)
      : session(session), op(op), b(getPlainLocation(op), op) {}

  LogicalResult run(TargetAttr target, StringRef name);

private:
  LogicalResult dispatch(const LaunchSchedule::Launch &launch);
  Value allocate(ArrayRef<int64_t> shape, Type element);
  void hideFromConstantFolding(ArrayRef<unsigned> used);
  Value castElements(Value tensor, Type element);
  Attribute parse(StringRef text) {
    return parseAttribute(text, b.getContext());
  }

  Session &session;
  Operation *op;
  ImplicitLocOpBuilder b;
  /// What each buffer holds now, and whether kernels write it.
  SmallVector<Value> buffers;
  SmallVector<bool> isWritten;
};
} // namespace

/// IREE has no unsigned tensors. And by default it narrows those of f64, which
/// a kernel would not notice; that then fails at the cast instead.
static Type getPassedType(Type element) {
  return element.isF64() ? IntegerType::get(element.getContext(), 64)
                         : getSignlessType(element);
}

Value Replacer::castElements(Value tensor, Type element) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  if (element.isF64() || type.getElementType().isF64())
    return arith::BitcastOp::create(b, type.clone(element), tensor);
  OperationState cast(b.getLoc(), "stablehlo.bitcast_convert", tensor,
                      type.clone(element));
  return static_cast<OpBuilder &>(b).create(cast)->getResult(0);
}

/// IREE would merge two `tensor.empty`s of one type, and give a kernel that
/// writes both the same memory twice.
Value Replacer::allocate(ArrayRef<int64_t> shape, Type element) {
  OperationState state(b.getLoc(), "flow.tensor.alloca", {},
                       RankedTensorType::get(shape, element));
  return static_cast<OpBuilder &>(b).create(state)->getResult(0);
}

/// IREE runs a dispatch of constants on the CPU as it compiles,
/// and crashes on PTX. One operand that it cannot see through prevents that.
void Replacer::hideFromConstantFolding(ArrayRef<unsigned> used) {
  if (llvm::any_of(used, [&](unsigned buffer) {
        Operation *source = buffers[buffer].getDefiningOp();
        return hasName(source, "hal.dispatch.extern") ||
               hasName(source, "flow.tensor.alloca");
      }))
    return;
  Value &smallest =
      buffers[*llvm::min_element(used, [&](unsigned x, unsigned y) {
        return llvm::product_of(getShape(buffers[x])) <
               llvm::product_of(getShape(buffers[y]));
      })];
  OperationState barrier(b.getLoc(), "util.optimization_barrier", smallest,
                         smallest.getType());
  smallest = static_cast<OpBuilder &>(b).create(barrier)->getResult(0);
}

LogicalResult Replacer::dispatch(const LaunchSchedule::Launch &launch) {
  auto module = *launch.kernel.get().getOps<gpu::GPUModuleOp>().begin();
  StringAttr name = b.getStringAttr(getKernelNames(module).front());
  FailureOr<std::string> ptx = session.compileKernels(module);
  if (failed(ptx))
    return failure();

  hideFromConstantFolding(launch.buffers);
  OperationState state(b.getLoc(), "hal.dispatch.extern");
  SmallVector<StringRef> bindings;
  SmallVector<int64_t> tied;
  for (auto [position, buffer] : llvm::enumerate(launch.buffers)) {
    state.addOperands(buffers[buffer]);
    bindings.push_back(isWritten[buffer]
                           ? "#hal.pipeline.binding<storage_buffer>"
                           : "#hal.pipeline.binding<storage_buffer, ReadOnly>");
    if (isWritten[buffer]) {
      state.addTypes(buffers[buffer].getType());
      tied.push_back(position);
    }
  }
  state.propertiesAttr = parse(
      llvm::formatv(
          R"({{export_name = {0}, layout = #hal.pipeline.layout<bindings = [{1}]>,
          operandSegmentSizes = array<i32: 0, {2}, 0, 0>, tied_operands = {3},
          targets = [#hal.executable.target<"cuda", "cuda-nvptx-fb">],
          target_ordinals = [0 : index],
          target_objects = [[#hal.executable.object<{{path = "{4}.ptx", data = {5}}>]],
          workgroup_size = [{6} : index, 1 : index, 1 : index],
          workgroup_local_memory = {7} : index})",
          debugString(name), llvm::join(bindings, ", "), bindings.size(),
          debugString(b.getIndexArrayAttr(tied)), name.getValue(),
          debugString(b.getStringAttr(*ptx)), launch.threads,
          launch.sharedBytes)
          .str());

  // The first region gives the grid, and the second has no condition.
  Type device = OpaqueType::get(b.getStringAttr("hal"), "device");
  OpBuilder grid(b.getContext());
  grid.createBlock(state.addRegion(), {}, device, b.getLoc());
  state.addRegion();
  SmallVector<Value> sizes;
  for (int64_t size : {launch.blocks, int64_t{1}, int64_t{1}})
    sizes.push_back(arith::ConstantIndexOp::create(grid, b.getLoc(), size));
  grid.create(b.getLoc(), b.getStringAttr("hal.return"), sizes);

  Operation *dispatched = static_cast<OpBuilder &>(b).create(state);
  for (auto [position, result] : llvm::zip(tied, dispatched->getResults()))
    buffers[launch.buffers[position]] = result;
  return success();
}

LogicalResult Replacer::run(TargetAttr target, StringRef name) {
  session.module = ModuleOp::create(op->getLoc());
  setTarget(*session.module, target);
  Cut cut = Cut::create(op, *session.module, name);
  func::FuncOp function = cut.function;
  ValueRange inputs = cut.arguments;
  if (!cut.isStatic())
    return emitError(
        op->getLoc(),
        "for IREE, a histogram must be on tensors with static shapes");

  if (failed(session.run(Stage::Import)))
    return failure();
  // IREE copies a buffer that is written only if it has to.
  function.removeArgAttrsAttr();
  auto signatures = session.runFront(function);
  if (failed(signatures) || failed(session.run(Stage::Device)) ||
      failed(session.run(function, [](OpPassManager &pm) {
        pm.addPass(memref::createExpandStridedMetadataPass());
        pm.addPass(createCanonicalizerPass());
      })))
    return failure();
  FailureOr<LaunchSchedule> schedule =
      LaunchSchedule::get(function, target.getSms().value_or(kSMs));
  if (failed(schedule))
    return failure();

  ArrayRef<size_t> outputs = signatures->front().outputs;
  bool hasF64 = false;
  for (auto [position, argument] :
       llvm::enumerate(function.getArgumentTypes())) {
    auto type = cast<MemRefType>(argument);
    Type element = getPassedType(type.getElementType());
    hasF64 |= type.getElementType().isF64();
    buffers.push_back(position < inputs.size()
                          ? castElements(inputs[position], element)
                          : allocate(type.getShape(), element));
    isWritten.push_back(llvm::is_contained(outputs, position));
  }
  if (hasF64)
    emitRemark(op->getLoc(), "this has arrays of f64, so iree-compile needs "
                             "--iree-input-demote-f64-to-f32=false");
  for (int64_t bytes : schedule->scratchBytes) {
    buffers.push_back(allocate(bytes, b.getI8Type()));
    isWritten.push_back(true);
  }
  for (const LaunchSchedule::Launch &launch : schedule->launches)
    if (failed(dispatch(launch)))
      return failure();

  for (auto [result, output] : llvm::zip(op->getResults(), outputs))
    result.replaceAllUsesWith(
        castElements(buffers[output], getElementTypeOrSelf(result)));
  eraseWithProducers(op);
  return success();
}

/// The chip of the options, on a device with no cooperative launch.
static TargetAttr takeTarget(Session &session) {
  if (failed(session.run(*session.module, [&](OpPassManager &pm) {
        pm.addPass(
            createHistoConfigurePass({session.options.chip, "", -1, ""}));
      })))
    return nullptr;
  auto given = cast<TargetAttr>(session.module.get()->removeAttr(
      HistoDialect::TargetAttrHelper::getNameStr()));
  return TargetAttr::get(
      &session.context, given.getChip(), given.getScratchLimit(),
      given.getTuning(), given.getSms(), given.getSharedBytes(),
      given.getL2Bytes(), Feature::None, given.getBandwidth());
}

std::optional<std::string>
histo::compileForIree(const std::string &source,
                      const CompileOptions &options) {
  Session session(options);
  session.context.allowUnregisteredDialects();
  session.context
      .loadDialect<arith::ArithDialect, func::FuncDialect, HistoDialect,
                   LLVM::LLVMDialect, tensor::TensorDialect>();
  TargetAttr target =
      succeeded(session.read({source})) ? takeTarget(session) : nullptr;
  if (!target)
    return std::nullopt;
  Model model(session);
  model.read();
  int64_t replaced = 0;
  auto replace = [&](Operation *op) {
    return Replacer(session, op).run(target, "op" + std::to_string(replaced++));
  };
  auto finish = [&](ModuleOp result) {
    if (replaced == 0)
      emitRemark(result.getLoc(),
                 options.raise ? "the model has no histogram"
                               : "the model has no histo op; pass --raise");
    expandTopK(result);
  };
  return model.rewrite(replace, finish, /*printsLocations=*/false);
}
