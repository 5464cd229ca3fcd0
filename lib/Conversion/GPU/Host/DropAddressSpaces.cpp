//===- DropAddressSpaces.cpp - Plain memrefs for global memory ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTODROPADDRESSSPACESPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static bool isGlobal(Attribute space) {
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Global;
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return number && number.getValue() ==
                       llvm::to_underlying(NVVM::NVVMMemorySpace::Global);
}

namespace {
struct DropAddressSpacesPass
    : histo::impl::HistoDropAddressSpacesPassBase<DropAddressSpacesPass> {
  using Base::Base;

  void runOnOperation() override {
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](MemRefType type) -> Type {
      if (!all && !isGlobal(type.getMemorySpace()))
        return type;
      return MemRefType(MemRefType::Builder(type).setMemorySpace(nullptr));
    });
    auto dropWithin = [&](Operation *op) {
      replacer.recursivelyReplaceElementsIn(op, /*replaceAttrs=*/true,
                                            /*replaceLocs=*/false,
                                            /*replaceTypes=*/true);
    };
    for (Operation &function : *getOperation().getBody())
      if (all ? isa<FunctionOpInterface>(function) : isOnDevice(&function))
        dropWithin(&function);
    getOperation().walk([&](Operation *op) {
      if (!isa<StructuredOp>(op))
        return;
      ImplicitLocOpBuilder b(op->getLoc(), op);
      for (OpOperand &operand : op->getOpOperands())
        if (Type plain = replacer.replace(operand.get().getType());
            plain != operand.get().getType())
          operand.set(
              memref::MemorySpaceCastOp::create(b, plain, operand.get()));
      dropWithin(op);
    });
  }
};
} // namespace
