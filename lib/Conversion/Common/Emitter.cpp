//===- Emitter.cpp - Build IR that reads like code ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Emitter.h"

#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::histo;
using IntPredicate = arith::CmpIPredicate;
using FloatPredicate = arith::CmpFPredicate;

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

Term::Term(Expr expr) : content(Value(expr)) {}

Expr Term::materialize(Emitter &e, Type type) const {
  if (const auto *value = std::get_if<Value>(&content)) {
    assert(value->getType() == type && "operands are not converted silently");
    return e.wrap(*value);
  }
  if (const auto *real = std::get_if<double>(&content))
    return e.emit<arith::ConstantOp>(e.getFloatAttr(type, *real));
  int64_t integer = std::get<int64_t>(content);
  if (isa<FloatType>(type))
    return e.constant(type, static_cast<double>(integer));
  return e.emit<arith::ConstantOp>(e.getIntegerAttr(type, integer));
}

Expr Emitter::index(OpFoldResult value) {
  if (auto constant = dyn_cast<Attribute>(value))
    return index(cast<IntegerAttr>(constant).getInt());
  return wrap(cast<Value>(value));
}

std::optional<int64_t> Expr::getConstant() const {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)))
    return std::nullopt;
  return constant.tryZExtValue();
}

template <typename IntOp, typename FloatOp>
Expr Expr::apply(Term rhs) const {
  Value other = like(rhs);
  return isa<FloatType>(getType()) ? emitter->emit<FloatOp>(value, other)
                                   : emitter->emit<IntOp>(value, other);
}

template <auto ForInts, auto ForFloats>
Expr Expr::compare(Term rhs) const {
  Value other = like(rhs);
  return isa<FloatType>(getType())
             ? emitter->emit<arith::CmpFOp>(ForFloats, value, other)
             : emitter->emit<arith::CmpIOp>(ForInts, value, other);
}

// clang-format off
Expr Expr::operator+(Term rhs) const { return apply<arith::AddIOp, arith::AddFOp>(rhs); }
Expr Expr::operator-(Term rhs) const { return apply<arith::SubIOp, arith::SubFOp>(rhs); }
Expr Expr::operator*(Term rhs) const { return apply<arith::MulIOp, arith::MulFOp>(rhs); }
Expr Expr::operator/(Term rhs) const { return apply<arith::DivUIOp, arith::DivFOp>(rhs); }
Expr Expr::operator%(Term rhs) const { return apply<arith::RemUIOp>(rhs); }
Expr Expr::operator&(Term rhs) const { return apply<arith::AndIOp>(rhs); }
Expr Expr::operator|(Term rhs) const { return apply<arith::OrIOp>(rhs); }
Expr Expr::operator^(Term rhs) const { return apply<arith::XOrIOp>(rhs); }
Expr Expr::operator<<(Term rhs) const { return apply<arith::ShLIOp>(rhs); }
Expr Expr::operator>>(Term rhs) const { return apply<arith::ShRUIOp>(rhs); }
Expr Expr::min(Term rhs) const { return apply<arith::MinUIOp, arith::MinNumFOp>(rhs); }
Expr Expr::max(Term rhs) const { return apply<arith::MaxUIOp, arith::MaxNumFOp>(rhs); }
Expr Expr::operator==(Term rhs) const { return compare<IntPredicate::eq, FloatPredicate::OEQ>(rhs); }
Expr Expr::operator<(Term rhs) const { return compare<IntPredicate::ult, FloatPredicate::OLT>(rhs); }
Expr Expr::operator<=(Term rhs) const { return compare<IntPredicate::ule, FloatPredicate::OLE>(rhs); }
// clang-format on

Expr Expr::lessThan(Term rhs, bool isSigned) const {
  return isSigned ? compare<IntPredicate::slt, FloatPredicate::OLT>(rhs)
                  : *this < rhs;
}

Expr Expr::mulHigh(Term rhs) const {
  return emitter->wrap(
      arith::MulUIExtendedOp::create(*emitter, value, like(rhs)).getHigh());
}

Expr Expr::abs() const { return emitter->emit<math::AbsFOp>(value); }

Expr Expr::bitWidth() const {
  Expr bits = getType().isIndex() ? to(emitter->getI64Type()) : *this;
  return (bits.like(bits.getType().getIntOrFloatBitWidth()) -
          emitter->emit<math::CountLeadingZerosOp>(bits))
      .to(getType());
}

Expr Expr::isFinite() const {
  return abs() < std::numeric_limits<double>::infinity();
}

Expr Expr::select(Expr ifTrue, Term ifFalse) const {
  return emitter->emit<arith::SelectOp>(value, ifTrue, ifTrue.like(ifFalse));
}

template <typename SignedOp, typename UnsignedOp = SignedOp>
static Expr convert(Emitter &e, Value value, Type type, bool isSigned = false) {
  return isSigned ? e.emit<SignedOp>(type, value)
                  : e.emit<UnsignedOp>(type, value);
}

Expr Expr::to(Type type, bool isSigned) const {
  using namespace arith;
  Emitter &e = *emitter;
  Type from = getType();
  if (from == type)
    return *this;
  bool fromFloat = isa<FloatType>(from), toFloat = isa<FloatType>(type);
  if (from.isIndex() || type.isIndex()) {
    if (fromFloat || toFloat)
      return to(e.getI64Type(), isSigned).to(type, isSigned);
    return convert<IndexCastOp, IndexCastUIOp>(e, value, type, isSigned);
  }
  if (fromFloat != toFloat)
    return toFloat ? convert<SIToFPOp, UIToFPOp>(e, value, type, isSigned)
                   : convert<FPToSIOp, FPToUIOp>(e, value, type, isSigned);
  if (from.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return toFloat ? convert<TruncFOp>(e, value, type)
                   : convert<TruncIOp>(e, value, type);
  return toFloat ? convert<ExtFOp>(e, value, type)
                 : convert<ExtSIOp, ExtUIOp>(e, value, type, isSigned);
}

Expr Expr::reinterpret(Type type) const {
  if (getType() == type || (getType().isInteger() && type.isInteger()))
    return to(type);
  return emitter->emit<arith::BitcastOp>(type, value);
}

Expr Expr::toStored() const {
  Type stored = emitter->getIntegerType(8 * getStorageBytes(getType()));
  return isa<FloatType>(getType()) ? reinterpret(stored) : to(stored);
}

Expr Expr::fromStored(Type type) const {
  if (type.isInteger(1))
    return *this != 0;
  return isa<FloatType>(type) ? reinterpret(type) : to(type);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Expr Emitter::castSign(Value value, Type type) {
  if (value.getType() == type)
    return wrap(value);
  return wrap(
      UnrealizedConversionCastOp::create(*this, type, value).getResult(0));
}

static SmallVector<Value> toIndices(Emitter &e, ArrayRef<Expr> indices) {
  return llvm::map_to_vector(
      indices, [&](Expr index) -> Value { return index.to(e.getIndexType()); });
}

Type Array::getElementType() const {
  return getSignlessType(cast<MemRefType>(memref.getType()).getElementType());
}

Expr Array::size(int64_t dim) const {
  return emitter->emit<memref::DimOp>(memref, dim);
}

SmallVector<Expr> Array::getShape() const {
  return llvm::map_to_vector(
      llvm::seq(cast<MemRefType>(memref.getType()).getRank()),
      [&](int64_t dim) { return size(dim); });
}

Expr Array::countElements() const {
  Expr count = emitter->index(1);
  for (Expr size : getShape())
    count = count * size;
  return count;
}

Array Array::slice(Expr first, Expr count) const {
  Emitter &e = *emitter;
  return {e, memref::SubViewOp::create(
                 e, memref, ArrayRef<OpFoldResult>{Value(first)},
                 ArrayRef<OpFoldResult>{Value(count)},
                 ArrayRef<OpFoldResult>{e.getIndexAttr(1)})};
}

Expr Array::load(ArrayRef<Expr> indices) const {
  Emitter &e = *emitter;
  Value element = memref::LoadOp::create(e, memref, toIndices(e, indices));
  return e.castSign(element, getElementType());
}

void Array::store(ArrayRef<Expr> indices, Term value) const {
  Emitter &e = *emitter;
  Value element =
      e.castSign(e.constant(getElementType(), value),
                 cast<MemRefType>(memref.getType()).getElementType());
  memref::StoreOp::create(e, element, memref, toIndices(e, indices));
}

Array Emitter::localArray(ArrayRef<int64_t> shape, Type element) {
  // At the top, so that a loop does not grow the stack.
  InsertionGuard guard(*this);
  Region *region = getInsertionBlock()->getParent();
  while (!isa<FunctionOpInterface, RunTasksOp, gpu::LaunchOp>(
             region->getParentOp()) &&
         region->getParentRegion())
    region = region->getParentRegion();
  setInsertionPointToStart(&region->front());
  return {*this,
          memref::AllocaOp::create(*this, MemRefType::get(shape, element))};
}

Variable Emitter::variable(Expr initial) {
  Array storage = localArray({}, initial.getType());
  storage.store({}, initial);
  return Variable(storage);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Emitter::when(Expr condition, Body body, Body otherwise) {
  assert(condition.getType().isInteger(1) && "a condition is an i1");
  if (std::optional<int64_t> known = condition.getConstant()) {
    if (Body taken = *known ? body : otherwise)
      taken();
    return;
  }
  InsertionGuard guard(*this);
  auto op = scf::IfOp::create(*this, condition, static_cast<bool>(otherwise));
  setInsertionPoint(op.thenYield());
  body();
  if (otherwise) {
    setInsertionPoint(op.elseYield());
    otherwise();
  }
}

void Emitter::loop(Term begin, Expr end, Term step,
                   function_ref<void(Expr)> body) {
  Value lower = end.like(begin), stride = end.like(step);
  InsertionGuard guard(*this);
  auto op = scf::ForOp::create(*this, lower, end, stride);
  setInsertionPoint(op.getBody()->getTerminator());
  body(wrap(op.getInductionVar()));
}

void Emitter::loopRolled(Expr end, function_ref<void(Expr)> body) {
  BoolAttr none;
  auto unroll = getAttr<LLVM::LoopUnrollAttr>(
      /*disable=*/getBoolAttr(true), IntegerAttr(), none, none,
      LLVM::LoopAnnotationAttr(), LLVM::LoopAnnotationAttr(),
      LLVM::LoopAnnotationAttr());
  loop(0, end, 1, [&](Expr index) {
    getInsertionBlock()->getParentOp()->setAttr(
        "loop_annotation",
        LLVM::LoopAnnotationAttr::get(getContext(), {}, {}, {}, unroll, {}, {},
                                      {}, {}, {}, {}, {}, {}, {}, {}, {}));
    body(index);
  });
}

void Emitter::loopWhile(function_ref<Expr()> condition, Body body) {
  InsertionGuard guard(*this);
  auto op = scf::WhileOp::create(*this, TypeRange(), ValueRange());
  createBlock(&op.getBefore());
  scf::ConditionOp::create(*this, condition(), ValueRange());
  createBlock(&op.getAfter());
  body();
  scf::YieldOp::create(*this);
}

Expr Emitter::bisect(Term begin, Expr end, function_ref<Expr(Expr)> isBefore) {
  Variable low = variable(end.like(begin)), high = variable(end);
  auto halve = [&] {
    Expr middle = (low.get() + high.get()) / 2, goesUp = isBefore(middle);
    low.set(goesUp.select(middle + 1, low.get()));
    high.set(goesUp.select(high.get(), middle));
  };
  loopWhile([&] { return low.get() < high.get(); }, halve);
  return low.get();
}

void Emitter::loopNest(ArrayRef<Expr> sizes,
                       function_ref<void(ArrayRef<Expr>)> body, Counter count) {
  if (sizes.empty())
    return body({});
  loopNest(
      sizes.drop_back(),
      [&](ArrayRef<Expr> outer) {
        auto visit = [&](Expr index) {
          SmallVector<Expr> point(outer);
          point.push_back(index);
          body(point);
        };
        count ? count(sizes.back(), visit) : loop(0, sizes.back(), 1, visit);
      },
      count);
}

void Emitter::whenAll(ArrayRef<Requirement> requirements, Body body,
                      function_ref<void(StringRef)> unmet) {
  if (requirements.empty())
    return body();
  when(
      requirements.front().holds,
      [&] { whenAll(requirements.drop_front(), body, unmet); },
      [&] { unmet(requirements.front().message); });
}
