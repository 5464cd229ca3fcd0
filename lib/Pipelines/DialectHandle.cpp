//===- DialectHandle.cpp - histo in MLIR's C API --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo-c/Dialect.h"

#include "histo/IR/HistoDialect.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;

// Upstream's macro would insert the dialect alone, and no pipeline could run.
MlirDialectHandle mlirGetDialectHandle__histo__() {
  static const MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        histo::registerDialects(*unwrap(registry));
      },
      [](MlirContext context) {
        DialectRegistry registry;
        histo::registerDialects(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<histo::HistoDialect>());
      },
      [] { return wrap(histo::HistoDialect::getDialectNamespace()); }};
  return {&hooks};
}

void mlirRegisterHistoPasses() { histo::registerPasses(); }
