//===- TopK.cpp - A top-k that IREE gets right ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;

/// An i64 that sorts as top-k does: by the value, in the total order of floats,
/// and then by the lower position, which is the complement of its low half.
static Value getKey(ImplicitLocOpBuilder &b, Value element, Value position) {
  Type i64 = b.getI64Type();
  auto constant = [&](int64_t n) { return ConstantIntOp::create(b, n, 64); };
  unsigned width = element.getType().getIntOrFloatBitWidth();
  Value bits = ExtSIOp::create(
      b, i64, b.createOrFold<BitcastOp>(b.getIntegerType(width), element));
  if (isa<FloatType>(element.getType())) {
    Value sign = ShRSIOp::create(b, bits, constant(63));
    bits = XOrIOp::create(
        b, bits, AndIOp::create(b, sign, constant(llvm::maxIntN(width))));
  }
  return OrIOp::create(b, ShLIOp::create(b, bits, constant(32)),
                       XOrIOp::create(b, IndexCastOp::create(b, i64, position),
                                      constant(UINT32_MAX)));
}

/// The position of the element that has `place.back()` others ahead of it, in
/// the row that the rest of `place` names.
static Value findRanked(ImplicitLocOpBuilder &b, Value input,
                        SmallVector<Value> place) {
  Value zero = ConstantIndexOp::create(b, 0),
        one = ConstantIndexOp::create(b, 1);
  Value length = ConstantIndexOp::create(
      b, cast<ShapedType>(input.getType()).getShape().back());
  Value least = ConstantIntOp::create(b, INT64_MIN, 64),
        greatest = ConstantIntOp::create(b, INT64_MAX, 64);
  // Each round finds the best key up to a limit, and lowers the limit past it.
  auto rounds = scf::ForOp::create(
      b, zero, AddIOp::create(b, place.back(), one), one, greatest);
  b.setInsertionPointToStart(rounds.getBody());
  auto search = scf::ForOp::create(b, zero, length, one, least);
  scf::YieldOp::create(
      b, ValueRange{SubIOp::create(b, search.getResult(0),
                                   ConstantIntOp::create(b, 1, 64))});
  b.setInsertionPointToStart(search.getBody());
  place.back() = search.getInductionVar();
  Value key =
      getKey(b, tensor::ExtractOp::create(b, input, place), place.back());
  Value isLeft =
      CmpIOp::create(b, CmpIPredicate::sle, key, rounds.getRegionIterArg(0));
  scf::YieldOp::create(
      b, ValueRange{MaxSIOp::create(b, search.getRegionIterArg(0),
                                    SelectOp::create(b, isLeft, key, least))});
  b.setInsertionPointAfter(rounds);
  // With one less than the key, the complement is one more than the position.
  Type i32 = b.getI32Type();
  return SubIOp::create(b, ConstantIntOp::create(b, -2, 32),
                        TruncIOp::create(b, i32, rounds.getResult(0)));
}

static bool canExpand(Operation *op) {
  if (op->getNumOperands() != 1 || op->getNumResults() != 2)
    return false;
  auto input = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto values = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!input || !values || !input.hasStaticShape() ||
      !values.hasStaticShape() || input.getRank() == 0 ||
      input.getRank() != values.getRank())
    return false;
  Type element = input.getElementType();
  return element.isSignlessIntOrFloat() &&
         element.getIntOrFloatBitWidth() <= 32 &&
         values.getElementType() == element &&
         op->getResult(1).getType() ==
             values.clone(IntegerType::get(op->getContext(), 32));
}

void histo::expandTopK(ModuleOp model) {
  model.getContext()->loadDialect<linalg::LinalgDialect, scf::SCFDialect>();
  model.walk([](Operation *op) {
    if (op->getName().getStringRef() != "chlo.top_k")
      return;
    if (!canExpand(op)) {
      emitWarning(op->getLoc(), "IREE's top-k can give wrong results on a GPU; "
                                "histo replaces only one of a static shape, "
                                "and of signed numbers of up to 32 bits");
      return;
    }
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value input = op->getOperand(0);
    SmallVector<Value> inits;
    for (Type type : op->getResultTypes())
      inits.push_back(tensor::EmptyOp::create(b, type, ValueRange()));
    int64_t rank = cast<ShapedType>(input.getType()).getRank();
    op->replaceAllUsesWith(linalg::GenericOp::create(
        b, op->getResultTypes(), ValueRange(), inits,
        SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(rank)),
        SmallVector(rank, utils::IteratorType::parallel),
        [&](OpBuilder &builder, Location loc, ValueRange) {
          ImplicitLocOpBuilder body(loc, builder);
          SmallVector<Value> place;
          for (int64_t dim : llvm::seq(rank))
            place.push_back(linalg::IndexOp::create(body, dim));
          Value position = findRanked(body, input, place);
          place.back() =
              IndexCastOp::create(body, body.getIndexType(), position);
          linalg::YieldOp::create(
              body, ValueRange{tensor::ExtractOp::create(body, input, place),
                               position});
        }));
    op->erase();
  });
}
