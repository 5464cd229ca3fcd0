//===- Emitter.h - Build IR that reads like code --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_EMITTER_H
#define HISTO_LIB_CONVERSION_COMMON_EMITTER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

#include <variant>

namespace mlir::histo {

class Emitter;
class Expr;

/// An operand: a value, or a literal that takes the type of the other operand.
class Term {
public:
  Term(Expr expr);
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Term(T literal) : content(static_cast<int64_t>(literal)) {}
  Term(double literal) : content(literal) {}

  Expr materialize(Emitter &e, Type type) const;

private:
  std::variant<Value, int64_t, double> content;
};

/// A scalar whose operators emit `arith` ops. Integers are unsigned, unless a
/// name says otherwise, and floats compare as they do in C.
class Expr {
public:
  Expr() = default;
  Expr(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}

  operator Value() const { return value; }
  Type getType() const { return value.getType(); }
  std::optional<int64_t> getConstant() const;

  Expr operator+(Term rhs) const;
  Expr operator-(Term rhs) const;
  Expr operator*(Term rhs) const;
  Expr operator/(Term rhs) const;
  Expr operator%(Term rhs) const;
  Expr operator&(Term rhs) const;
  Expr operator|(Term rhs) const;
  Expr operator^(Term rhs) const;
  Expr operator<<(Term rhs) const;
  Expr operator>>(Term rhs) const;
  Expr operator!() const { return *this ^ 1; }

  Expr operator==(Term rhs) const;
  Expr operator!=(Term rhs) const { return !(*this == rhs); }
  Expr operator<(Term rhs) const;
  Expr operator<=(Term rhs) const;
  Expr operator>(Term rhs) const { return like(rhs) < *this; }
  Expr operator>=(Term rhs) const { return like(rhs) <= *this; }
  Expr lessThan(Term rhs, bool isSigned) const;

  /// For floats, these ignore an operand that is NaN.
  Expr min(Term rhs) const;
  Expr max(Term rhs) const;
  Expr abs() const;
  /// The bits that it takes to write an integer.
  Expr bitWidth() const;
  Expr isFinite() const;
  /// The upper half of the product, which is twice as wide.
  Expr mulHigh(Term rhs) const;
  /// The least power of two that is no less, for an integer from 1.
  Expr bitCeil() const { return like(1) << (*this - 1).bitWidth(); }
  Expr ceilDiv(Term rhs) const { return (*this + (like(rhs) - 1)) / rhs; }

  Expr roundUp(Term rhs) const { return ceilDiv(rhs) * rhs; }

  /// `*this ? ifTrue : ifFalse`, with both evaluated.
  Expr select(Expr ifTrue, Term ifFalse) const;

  /// Converts between any of the integer, index and float types.
  Expr to(Type type, bool isSigned = false) const;

  /// The same bits as another type; integers are cut or padded to its width.
  Expr reinterpret(Type type) const;

  /// Between a scalar and the integer that stands for it in memory, where a
  /// bool is a byte, and true unless that is 0.
  Expr toStored() const;
  Expr fromStored(Type type) const;

  /// `term` in the type of this value.
  Expr like(Term term) const { return term.materialize(*emitter, getType()); }

private:
  template <typename IntOp, typename FloatOp = IntOp>
  Expr apply(Term rhs) const;
  template <auto IntPredicate, auto FloatPredicate>
  Expr compare(Term rhs) const;

  Emitter *emitter = nullptr;
  Value value;
};

/// A memref whose elements are loaded and stored as signless scalars.
class Array {
public:
  Array() = default;
  Array(Emitter &emitter, Value memref) : emitter(&emitter), memref(memref) {}

  operator Value() const { return memref; }
  /// The signless type of the elements.
  Type getElementType() const;
  Expr size(int64_t dim = 0) const;
  SmallVector<Expr> getShape() const;
  Expr countElements() const;

  /// Of an array of rank 1.
  Array slice(Expr first, Expr count) const;

  Expr load(ArrayRef<Expr> indices = {}) const;
  void store(ArrayRef<Expr> indices, Term value) const;

private:
  Emitter *emitter = nullptr;
  Value memref;
};

/// A local variable, which LLVM keeps in a register.
class Variable {
public:
  explicit Variable(Array storage) : storage(storage) {}

  Expr get() const { return storage.load(); }
  void set(Term value) const { storage.store({}, value); }

private:
  Array storage;
};

inline SmallVector<Expr, 1> getValues(ArrayRef<Variable> variables) {
  return llvm::map_to_vector<1>(variables, std::mem_fn(&Variable::get));
}

inline void setValues(ArrayRef<Variable> variables, ArrayRef<Expr> values) {
  for (auto [variable, value] : llvm::zip_equal(variables, values))
    variable.set(value);
}

/// A condition that must hold, and what to tell the user if it does not.
struct Requirement {
  Expr holds;
  std::string message;
};

/// A builder with structured control flow.
class Emitter : public ImplicitLocOpBuilder {
public:
  using Body = function_ref<void()>;

  /// Emits before `op`, with its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Emits where `builder` does.
  explicit Emitter(const ImplicitLocOpBuilder &builder)
      : ImplicitLocOpBuilder(builder) {}

  Expr wrap(Value value) { return {*this, value}; }
  template <typename OpTy, typename... Args>
  Expr emit(Args &&...args) {
    return wrap(createOrFold<OpTy>(std::forward<Args>(args)...));
  }

  Expr constant(Type type, Term value) {
    return value.materialize(*this, type);
  }
  Expr index(int64_t value) { return constant(getIndexType(), value); }
  Expr index(OpFoldResult value);
  Expr i32(int64_t value) { return constant(getI32Type(), value); }
  Expr boolean(bool value) { return constant(getI1Type(), value); }

  /// Adds or removes an integer's signedness, which LLVM does not have.
  Expr castSign(Value value, Type type);

  /// An array on the stack of the function, or of the task.
  Array localArray(ArrayRef<int64_t> shape, Type element);
  Variable variable(Expr initial);
  SmallVector<Variable> variables(ArrayRef<Expr> initial) {
    return llvm::map_to_vector(initial,
                               [&](Expr value) { return variable(value); });
  }

  void when(Expr condition, Body body, Body otherwise = nullptr);
  /// What `get` emits if the condition holds, and otherwise `fallback`.
  Expr valueIf(Expr condition, function_ref<Expr()> get, Expr fallback) {
    Variable value = variable(fallback);
    when(condition, [&] { value.set(get()); });
    return value.get();
  }
  /// `for (i = begin; i < end; i += step)`, on signed indices.
  void loop(Term begin, Expr end, Term step, function_ref<void(Expr)> body);
  /// From 0 to `end`, for a body that must not be unrolled.
  void loopRolled(Expr end, function_ref<void(Expr)> body);
  void loopWhile(function_ref<Expr()> condition, Body body);
  /// The first number from `begin` to `end` for which `isBefore` is false, or
  /// else `end`. It must be true for all below some number, and for no other.
  Expr bisect(Term begin, Expr end, function_ref<Expr(Expr)> isBefore);
  /// Emits a loop from 0 to a size.
  using Counter = function_ref<void(Expr size, function_ref<void(Expr)> body)>;
  /// Visits each point of an array of these sizes, in row-major order, with
  /// plain loops unless `count` emits them.
  void loopNest(ArrayRef<Expr> sizes, function_ref<void(ArrayRef<Expr>)> body,
                Counter count = nullptr);

  /// Runs `body` if every requirement holds, and otherwise `unmet` with the
  /// message of the first that does not.
  void whenAll(ArrayRef<Requirement> requirements, Body body,
               function_ref<void(StringRef)> unmet);
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_EMITTER_H
