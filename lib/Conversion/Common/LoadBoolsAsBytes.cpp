//===- LoadBoolsAsBytes.cpp - Take any byte but zero as true --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Emitter.h"
#include "histo/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOLOADBOOLSASBYTESPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static void loadAsByte(memref::LoadOp load) {
  Emitter e(load);
  // The two arrays have the same descriptor, so the cast vanishes in LLVM.
  auto bytes = UnrealizedConversionCastOp::create(
      e, load.getMemRefType().clone(e.getI8Type()), load.getMemRef());
  Expr byte = e.emit<memref::LoadOp>(bytes.getResult(0), load.getIndices());
  load.replaceAllUsesWith(Value(byte != 0));
  load.erase();
}

namespace {
struct LoadBoolsAsBytesPass
    : histo::impl::HistoLoadBoolsAsBytesPassBase<LoadBoolsAsBytesPass> {
  void runOnOperation() override {
    SmallVector<memref::LoadOp> loads;
    getOperation()->walk([&](memref::LoadOp load) {
      if (load.getType().isInteger(1) &&
          !load.getMemRef().getDefiningOp<memref::AllocaOp>())
        loads.push_back(load);
    });
    if (loads.empty())
      markAllAnalysesPreserved();
    llvm::for_each(loads, loadAsByte);
  }
};
} // namespace
