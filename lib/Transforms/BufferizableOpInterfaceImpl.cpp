//===- BufferizableOpInterfaceImpl.cpp - Tensors to memrefs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::histo;

/// The parameter that an argument of the generic op's region stands for.
static OpOperand &getParam(Operation *op, BlockArgument argument) {
  // Inputs and parameters lead both the operands and the arguments.
  return op->getOpOperand(argument.getArgNumber());
}

/// Gives each tensor argument of the region the type of its buffer.
static void bufferizeArguments(RewriterBase &rewriter, Block &body) {
  rewriter.setInsertionPointToStart(&body);
  for (BlockArgument argument : body.getArguments()) {
    Type tensorType = argument.getType();
    if (!isa<TensorType>(tensorType))
      continue;
    argument.setType(getParam(body.getParentOp(), argument).get().getType());
    auto tensor =
        ToTensorOp::create(rewriter, argument.getLoc(), tensorType, argument);
    rewriter.replaceAllUsesExcept(argument, tensor, tensor);
  }
}

namespace {
template <typename OpTy>
struct HistogramModel
    : DstBufferizableOpInterfaceExternalModel<HistogramModel<OpTy>, OpTy> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<DestinationStyleOpInterface>(op).isDpsInit(&operand) ||
           !cast<OpTy>(op).getOverwrite();
  }

  bool isWritable(Operation *, Value value, const AnalysisState &) const {
    return isa<OpResult>(value);
  }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value value,
                                          const BufferizationOptions &options,
                                          const BufferizationState &state,
                                          SmallVector<Value> &stack) const {
    auto result = dyn_cast<OpResult>(value);
    OpOperand *operand =
        result ? cast<DestinationStyleOpInterface>(op).getTiedOpOperand(result)
               : &getParam(op, cast<BlockArgument>(value));
    return bufferization::getBufferType(operand->get(), options, state, stack);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands) {
      if (!isa<TensorType>(operand.getType()))
        continue;
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      operand = *buffer;
    }

    OperationState bufferized(op->getLoc(), op->getName(), operands,
                              TypeRange(), op->getAttrs());
    for (Region &region : op->getRegions())
      bufferized.addRegion()->takeBody(region);
    auto newOp = cast<DestinationStyleOpInterface>(rewriter.create(bufferized));
    for (Region &region : newOp->getRegions())
      bufferizeArguments(rewriter, region.front());
    replaceOpWithBufferizedValues(rewriter, op, newOp.getDpsInits());
    return success();
  }
};

struct RangeBinModel
    : BufferizableOpInterface::ExternalModel<RangeBinModel, RangeBinOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    OpOperand &edges = cast<RangeBinOp>(op).getEdgesMutable();
    FailureOr<Value> buffer = getBuffer(rewriter, edges.get(), options, state);
    if (failed(buffer))
      return failure();
    rewriter.modifyOpInPlace(op, [&] { edges.set(*buffer); });
    return success();
  }
};
} // namespace

template <typename... OpTys>
static void attachModels(MLIRContext &context) {
  (OpTys::template attachInterface<HistogramModel<OpTys>>(context), ...);
}

void histo::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, HistoDialect *) {
    attachModels<HISTO_ARRAY_OPS>(*context);
    RangeBinOp::attachInterface<RangeBinModel>(*context);
  });
}
