//===- EmbedPTX.cpp - Store each kernel's PTX in the module ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOEMBEDPTXPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static LogicalResult embed(gpu::GPUModuleOp kernels, SymbolTable &host) {
  if (!SymbolTable::symbolKnownUseEmpty(kernels.getOperation(), host.getOp()) ||
      !kernels.getOps<gpu::GPUFuncOp>().empty())
    return kernels.emitError("the kernels are not ready to embed; run "
                             "--histo-to-nvvm and --histo-to-runtime first");
  FailureOr<std::vector<std::string>> modules = translateEachToPTX(kernels);
  if (failed(modules))
    return failure();
  Builder builder(kernels);
  for (auto [kernel, ptx] : llvm::zip(getKernelNames(kernels), *modules)) {
    auto global = host.lookup<LLVM::GlobalOp>(getPTXGlobalName(kernel));
    if (!global)
      continue;
    ptx.push_back('\0');
    global.setValueAttr(builder.getStringAttr(ptx));
    global.setGlobalType(
        LLVM::LLVMArrayType::get(builder.getI8Type(), ptx.size()));
  }
  host.erase(kernels);
  return success();
}

namespace {
struct EmbedPTXPass : histo::impl::HistoEmbedPTXPassBase<EmbedPTXPass> {
  void runOnOperation() override {
    SymbolTable host(getOperation());
    for (auto kernels :
         llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>()))
      if (hasTarget(kernels) && failed(embed(kernels, host)))
        return signalPassFailure();
    // A tool that does not know the dialect could not parse it.
    getOperation()->removeAttr(HistoDialect::TargetAttrHelper::getNameStr());
  }
};
} // namespace
