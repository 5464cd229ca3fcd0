//===- Registry.cpp - The dialects of the tools for IR --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Registry.h"

#include "histo/Pipelines/Pipelines.h"
#include "mlir/Dialect/Linalg/TransformOps/DialectExtension.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorTilingInterfaceImpl.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;

void histo::registerToolDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registry.insert<transform::TransformDialect>();
  linalg::registerTilingInterfaceExternalModels(registry);
  linalg::registerTransformDialectExtension(registry);
  tensor::registerTilingInterfaceExternalModels(registry);
}
