//===- ShapeInterfaceImpl.cpp - The shapes of results ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
template <typename OpTy>
struct ShapeModel
    : ReifyRankedShapedTypeOpInterface::ExternalModel<ShapeModel<OpTy>, OpTy> {
  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    for (OpResult result : op->getResults())
      shapes.push_back(
          tensor::getMixedSizes(builder, op->getLoc(),
                                cast<DestinationStyleOpInterface>(op)
                                    .getTiedOpOperand(result)
                                    ->get()));
    return success();
  }
};
} // namespace

template <typename... OpTys>
static void attachModels(MLIRContext &context) {
  (OpTys::template attachInterface<ShapeModel<OpTys>>(context), ...);
}

void histo::registerShapeInterfaceExternalModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, HistoDialect *) {
    attachModels<HISTO_ARRAY_OPS>(*context);
  });
}
