//===- HistoDialect.cpp - The dialect -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoDialect.h"

#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::histo;

#include "histo/HistoDialect.cpp.inc"

namespace {
struct HistoInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void HistoDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "histo/HistoOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "histo/LoweredOps.cpp.inc"
      >();
  addInterfaces<HistoInlinerInterface>();
  registerBytecodeVersion();
}

LogicalResult HistoDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  if (attribute.getName() == kOnDeviceAttrName ||
      attribute.getName() == kFatalAttrName ||
      attribute.getName() == kKeepAttrName)
    return success();
  if (attribute.getName() != getTargetAttrHelper().getName())
    return op->emitError("unknown attribute ") << attribute.getName();
  if (!isa<TargetAttr>(attribute.getValue()))
    return op->emitError(
        "write 'histo.target' as #histo.target<chip = \"sm_90\">");
  return success();
}
