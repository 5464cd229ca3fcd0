//===- LoweredOps.cpp - The ops of kernels and of host functions ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/LoweredOps.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::histo;

#define GET_OP_CLASSES
#include "histo/LoweredOps.cpp.inc"

static FunctionOpInterface lookupKernel(Operation *op, SymbolRefAttr name,
                                        SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, name);
  if (!kernel)
    op->emitOpError("names no kernel: ") << name;
  return kernel;
}

LogicalResult
ResidentBlocksOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return success(lookupKernel(*this, getKernel(), symbols) != nullptr);
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  FunctionOpInterface kernel = lookupKernel(*this, getKernel(), symbols);
  if (!kernel)
    return failure();
  // The LLVM dialect has its own function type, with each memref expanded.
  auto type = dyn_cast<FunctionType>(kernel.getFunctionType());
  if (type && !llvm::equal(type.getInputs(), getArgs().getTypes()))
    return emitOpError("needs arguments of type (") << type.getInputs() << ')';
  return success();
}

LogicalResult RunTasksOp::verify() {
  if (getRegion().getArgumentTypes() != TypeRange(getCount().getType()))
    return emitOpError("needs a region that takes the task, as an index");
  return success();
}
