//===- Totals.cpp - Totals, their updates and their outputs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/Totals.h"

#include "histo/IR/Combiners.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::histo;

/// An atomic add of f32s in global memory flushes subnormals to zero. That does
/// not change the sum if the value that is added is at least this large.
static constexpr double kAboveSubnormals = 0x1p-100;

Expr Totals::getIdentity(size_t output, Type type) const {
  const Total &total = totals[output];
  if (total.combiner == Combiner::Add)
    return e.constant(type, 0);
  return e
      .emit<arith::ConstantOp>(
          histo::getIdentity(total.combiner, total.element))
      .to(type, !isUnsignedElement(total.element));
}

State Totals::getIdentity() const {
  State state;
  for (auto [output, total] : llvm::enumerate(totals))
    state.push_back(getIdentity(output, total.getStateType()));
  return state;
}

State Totals::fromUpdates(ArrayRef<Expr> updates) const {
  State state;
  for (auto [total, update] : llvm::zip(totals, updates))
    state.push_back(total.isCount
                        ? e.i32(1)
                        : update.to(total.getStateType(),
                                    !isUnsignedElement(total.element)));
  return state;
}

Expr Totals::merge(size_t output, Expr a, Expr b) const {
  const Total &total = totals[output];
  if (total.combiner == Combiner::Add)
    return a + b;
  return e.wrap(combine(e, e.getLoc(), total.combiner, total.element, a, b));
}

State Totals::merge(const State &a, const State &b) const {
  assert(a.size() == size() && b.size() == size() &&
         "a state of another group");
  State state;
  for (size_t output : llvm::seq(size()))
    state.push_back(merge(output, a[output], b[output]));
  return state;
}

void Totals::mergeInto(size_t output, Scope scope, Array array, Expr index,
                       Expr value, bool mayBeHot) const {
  Type type = array.getElementType();
  unsigned width = type.getIntOrFloatBitWidth();
  value = value.to(type);
  index = index.to(e.getIndexType());

  bool isMin = totals[output].combiner == Combiner::Min,
       isNative = width >= 32 && totals[output].combiner != Combiner::Add;
  auto compareBits = [&](Expr bits, bool takesLeast, bool isUnsigned) {
    if (takesLeast)
      AtomicMinOp::create(e, scope, bits, array, index, isUnsigned);
    else
      AtomicMaxOp::create(e, scope, bits, array, index, isUnsigned);
  };
  auto takeExtreme = [&](Expr extreme) {
    if (!isa<FloatType>(type))
      return compareBits(extreme, isMin,
                         isUnsignedElement(totals[output].element));
    // Positive floats order as signed integers do, and negative ones as
    // unsigned ones in reverse. A NaN becomes the bits that win over all
    // others.
    Expr bits = extreme.reinterpret(e.getIntegerType(width)),
         ones = bits.like(-1);
    bits = (extreme == extreme).select(bits, isMin ? ones : ones >> 1);
    e.when(
        bits.lessThan(0, /*isSigned=*/true),
        [&] { compareBits(bits, !isMin, /*isUnsigned=*/true); },
        [&] { compareBits(bits, isMin, /*isUnsigned=*/false); });
  };
  // Reading first makes a hot bin's minimum or maximum nearly free.
  auto mergeIfChanged = [&] {
    auto differ = [&](Expr a, Expr b) {
      Expr bits = a.reinterpret(e.getIntegerType(width));
      return bits != b.reinterpret(bits.getType());
    };
    Variable seen = e.variable(e.emit<AtomicLoadOp>(type, scope, array, index));
    auto wouldChange = [&] {
      return differ(seen.get(), merge(output, seen.get(), value));
    };
    auto tryToMerge = [&] {
      Expr old = seen.get(), merged = merge(output, old, value);
      seen.set(e.emit<AtomicCasOp>(type, scope, old, merged, array, index));
      Expr hasLost = differ(old, seen.get());
      return hasLost & wouldChange();
    };
    e.when(wouldChange(), [&] {
      // A NaN that is there already may have other bits, and must not lose.
      if (isNative)
        return takeExtreme(merge(output, seen.get(), value));
      e.loopWhile(tryToMerge, [] {});
    });
  };
  if (totals[output].combiner != Combiner::Add || width < 32) {
    // Where lanes seldom collide, an atomic on one word costs less than reading
    // first and branching.
    if (type.isInteger(32) && !mayBeHot)
      return takeExtreme(value);
    return mergeIfChanged();
  }

  auto add = [&] { AtomicAddOp::create(e, scope, value, array, index); };
  bool isShared =
      cast<MemRefType>(Value(array).getType()).getMemorySpace() != nullptr;
  if (isShared && isa<FloatType>(type)) {
    // Shared memory adds floats in a loop that retries even on a bank conflict.
    // It is faster to take the sum out, add to it, and swap it back. Only what
    // another thread has put there meanwhile is left for that loop.
    auto swap = [&](Expr with) {
      return e.emit<AtomicSwapOp>(type, scope, with, array, index);
    };
    value = swap(swap(value.like(0)) + value);
    return e.when(value != 0, add);
  }
  // An atomic in global memory costs far more than asking whether it is needed.
  e.when(isShared ? e.boolean(true) : value != 0, [&] {
    e.when(type.isF32() ? value.abs() < kAboveSubnormals : e.boolean(false),
           mergeIfChanged, add);
  });
}

bool histo::isSingleCount(const Totals &totals, const State &state) {
  return llvm::all_of(llvm::seq(totals.size()), [&](size_t output) {
    return totals[output].isCount && state[output].getConstant() == 1;
  });
}

State histo::select(Expr condition, const State &ifTrue, const State &ifFalse) {
  State state;
  for (auto [a, b] : llvm::zip(ifTrue, ifFalse))
    state.push_back(condition.select(a, b));
  return state;
}

void GroupOutputs::store(Expr key, const State &state) const {
  for (auto [output, value] : llvm::zip(outputs, state)) {
    Array elements = output.view.elements;
    Expr element = output.locate(key);
    elements.store(element, value.to(elements.getElementType()));
  }
}

void GroupOutputs::mergeInto(size_t output, Expr key, Expr value) const {
  totals.mergeInto(output, Scope::Device, outputs[output].view.elements,
                   outputs[output].locate(key), value);
}

void GroupOutputs::mergeInto(Expr key, const State &state) const {
  for (auto [output, value] : llvm::enumerate(state))
    mergeInto(output, key, value);
}

void GroupOutputs::mergeUnlessEmpty(Expr key, const State &state) const {
  for (size_t output : llvm::seq(outputs.size()))
    e.when(state[output] != totals.getIdentity(output, state[output].getType()),
           [&] { mergeInto(output, key, state[output]); });
}
