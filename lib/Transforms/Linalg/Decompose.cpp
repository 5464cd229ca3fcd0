//===- Decompose.cpp - Ops that do not bufferize as they are --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Arrays.h"
#include "histo/IR/HistoDialect.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTODECOMPOSEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static void decompose(tensor::BitcastOp op, RewriterBase &rewriter) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || !op.getSource().getType().hasRank())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value bits =
      mapElements(b, tensor::getMixedSizes(b, b.getLoc(), op.getSource()),
                  type.getElementType(), op.getSource(),
                  b.getMultiDimIdentityMap(type.getRank()),
                  [&](ImplicitLocOpBuilder &inside, ValueRange scalars) {
                    return inside.createOrFold<arith::BitcastOp>(
                        getSignlessType(type.getElementType()), scalars[0]);
                  });
  rewriter.replaceOp(op, b.createOrFold<tensor::CastOp>(type, bits));
}

/// A loop has one buffer for each tensor that it carries, so an iteration that
/// makes a new tensor copies it there.
static void copyIntoCarried(Operation *yield, Block::BlockArgListType carried,
                            RewriterBase &rewriter) {
  rewriter.setInsertionPoint(yield);
  for (auto [next, old] : llvm::zip(yield->getOpOperands(), carried)) {
    Operation *origin = getDestination(next.get()).getDefiningOp();
    bool isNew = origin && (isa<tensor::EmptyOp>(origin) ||
                            OpTrait::hasElementwiseMappableTraits(origin));
    if (isNew && isa<TensorType>(old.getType()) &&
        next.get().getType() == old.getType())
      next.set(linalg::CopyOp::create(rewriter, yield->getLoc(), next.get(),
                                      Value(old))
                   .getResult(0));
  }
}

namespace {
struct DecomposePass : histo::impl::HistoDecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      if (op->getNumResults() == 0)
        return;
      // An op that stays gets a diagnostic when it is lowered.
      TypeSwitch<Operation *>(op)
          .Case([&](tensor::BitcastOp cast) { decompose(cast, rewriter); })
          .Case([&](linalg::PackOp pack) {
            (void)linalg::lowerPack(rewriter, pack);
          })
          .Case([&](linalg::UnPackOp unpack) {
            (void)linalg::lowerUnPack(rewriter, unpack);
          })
          .Case([&](linalg::SoftmaxOp softmax) {
            if (auto results = softmax.decomposeOperation(rewriter);
                succeeded(results))
              rewriter.replaceOp(op, *results);
          })
          .Case([&](scf::ForOp loop) {
            copyIntoCarried(loop.getBody()->getTerminator(),
                            loop.getRegionIterArgs(), rewriter);
          })
          .Case([&](scf::WhileOp loop) {
            copyIntoCarried(loop.getYieldOp(), loop.getAfterArguments(),
                            rewriter);
          });
    });
  }
};
} // namespace
