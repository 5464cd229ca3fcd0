//===- CheckInput.cpp - Choose a function, and check its size and its ops -===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Arrays.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/Source.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/SCCIterator.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCHECKINPUTPASS
#define GEN_PASS_DEF_HISTOPREPAREPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// A short file can double its size with each level of calls.
static constexpr int64_t kMostInFunction = 100000, kMostInModule = 1000000;

static LogicalResult checkOpsAreKnown(ModuleOp module, bool onlyWithRegions) {
  WalkResult result =
      module.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (op->isRegistered() || (onlyWithRegions && op->getNumRegions() == 0))
          return WalkResult::advance();
        InFlightDiagnostic error = op->emitError("histo cannot run a '")
                                   << op->getName() << "'; lower it first";
        StringRef dialect = op->getName().getDialectNamespace();
        if (dialect == "sdy")
          error << ": histo-run uses one device. For a sharded program, call "
                   "histo.accelerate(framework=\"jax\")";
        else if (dialect == "stablehlo" || dialect == "chlo")
          error << ": histo takes only the StableHLO that is common round a "
                   "histogram. For a whole model, call "
                   "histo.accelerate(framework=\"jax\"), or use histo-compile "
                   "--raise --emit=iree, and then iree-compile";
        return error;
      });
  return failure(result.wasInterrupted());
}

static LogicalResult checkInlinedSize(ModuleOp module) {
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  DenseMap<const CallGraphNode *, int64_t> sizes;
  int64_t total = 0;
  // Callees come before their callers.
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    for (const CallGraphNode *node : *cycle) {
      if (node->isExternal())
        continue;
      Region *body = node->getCallableRegion();
      int64_t size = body->getNumArguments();
      body->walk([&](Operation *op) {
        auto call = dyn_cast<CallOpInterface>(op);
        size +=
            1 + (call ? sizes.lookup(graph.resolveCallable(call, symbols)) : 0);
      });
      total += sizes[node] = size;
      if (size > kMostInFunction || total > kMostInModule)
        return body->getParentOp()->emitError(
                   "with calls inlined, a function may have ")
               << kMostInFunction << " ops and arguments, and a module "
               << kMostInModule << "; split this one";
    }
  }
  return success();
}

static LogicalResult checkConstantSize(ModuleOp module) {
  double mebibytes = 0;
  for (auto global : module.getOps<memref::GlobalOp>()) {
    MemRefType type = global.getType();
    Type element = type.getElementType();
    double bytes =
        element.isIntOrFloat() ? getStorageBytes(element) : sizeof(int64_t);
    for (int64_t size : type.getShape())
      bytes *= static_cast<double>(size);
    mebibytes += bytes / (1 << 20);
    if (mebibytes > kMostSourceMiB)
      return global.emitError("the constants take more than ")
             << kMostSourceMiB
             << " MiB; pass them as arguments, or use linalg.fill";
  }
  return success();
}

namespace {
struct PreparePass : histo::impl::HistoPreparePassBase<PreparePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    module.walk(protectUnnamedArguments);
    if (function.empty())
      return;
    auto chosen = module.lookupSymbol<func::FuncOp>(function);
    if (!chosen || chosen.isExternal()) {
      emitError(UnknownLoc::get(&getContext()),
                "the module defines no function @")
          << function.getValue();
      return signalPassFailure();
    }
    for (auto other : module.getOps<func::FuncOp>())
      other.setPrivate();
    chosen.setPublic();
  }
};

struct CheckInputPass : histo::impl::HistoCheckInputPassBase<CheckInputPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    ModuleOp module = getOperation();
    // The inliner crashes on an unregistered op with a region.
    if (failed(checkOpsAreKnown(module, /*onlyWithRegions=*/!inlined)) ||
        failed(inlined ? checkConstantSize(module) : checkInlinedSize(module)))
      signalPassFailure();
  }
};
} // namespace
