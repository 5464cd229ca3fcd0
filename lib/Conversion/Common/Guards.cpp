//===- Guards.cpp - Keep upstream ops from faulting -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Guards.h"

#include "Common/IndexSpace.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::histo;

static void guard(Operation *op, ArrayRef<AffineMap> maps) {
  Emitter e(op);
  llvm::SmallDenseMap<AffineExpr, Expr> sizes;
  Expr agree = e.boolean(true);
  for (auto [array, map] : llvm::zip(op->getOperands(), maps)) {
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      if (!isa<AffineDimExpr>(index))
        continue;
      Expr size = Array(e, array).size(dim);
      agree = agree & (size == sizes.try_emplace(index, size).first->second);
    }
  }
  std::string message = ("the operands of a '" + op->getName().getStringRef() +
                         "' disagree on a size")
                            .str();
  requireArguments(e, {{agree, message}}, [&] { e.clone(*op); });
  op->erase();
}

void histo::guardSizes(Operation *root) {
  root->walk([](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (structured && structured.hasPureBufferSemantics() &&
        structured.hasDynamicShape())
      return guard(op, structured.getIndexingMapsArray());
    auto copy = dyn_cast<memref::CopyOp>(op);
    if (copy && llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      guard(op,
            SmallVector<AffineMap>(2, AffineMap::getMultiDimIdentityMap(
                                          copy.getSource().getType().getRank(),
                                          op->getContext())));
  });
}

void histo::replaceAssertions(
    Operation *root, function_ref<void(Emitter &, cf::AssertOp)> report) {
  SmallVector<cf::AssertOp> assertions;
  root->walk([&](cf::AssertOp op) {
    // Binner emits those in a histogram's region, once for each sample.
    if (!isa<GenericOp>(op->getParentOp()))
      assertions.push_back(op);
  });
  for (cf::AssertOp op : llvm::reverse(assertions)) {
    Emitter e(op);
    auto check = scf::IfOp::create(e, op.getArg(), /*withElseRegion=*/true);
    // Outside a loop, the call's failure stops what follows.
    Block *block = op->getBlock();
    Operation *end = &block->back();
    if (op->getParentOfType<LoopLikeOpInterface>() &&
        end->getNumOperands() == 0)
      check.thenBlock()->getOperations().splice(
          check.thenBlock()->begin(), block->getOperations(),
          std::next(op->getIterator()), end->getIterator());
    e.setInsertionPoint(check.elseYield());
    report(e, op);
    op.erase();
  }
}
