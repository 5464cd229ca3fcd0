//===- HistoDialect.h - The dialect and its attributes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_HISTODIALECT_H
#define HISTO_IR_HISTODIALECT_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

#include "histo/HistoEnums.h.inc"

namespace mlir::histo {
struct Chip;

constexpr int64_t kDefaultScratchLimit = 256 << 20;
} // namespace mlir::histo

#define GET_ATTRDEF_CLASSES
#include "histo/HistoAttrs.h.inc"

#include "histo/HistoDialect.h.inc"

namespace mlir::histo {

constexpr int64_t kMaxRank = 8;
/// Bins are numbered in 32 bits, with one value to spare.
constexpr int64_t kMaxBins = std::numeric_limits<int32_t>::max();

/// Underflow, overflow and NaN.
constexpr int64_t kFlowBins = 3;
/// Kernels are unrolled over an op's inputs and over its outputs.
constexpr size_t kMaxArrays = 16;

/// Argument attributes that histo-results-to-arguments sets.
constexpr StringLiteral kOutputAttrName = "histo.output";
constexpr StringLiteral kResultAttrName = "histo.result";

/// Marks a function whose arrays are all on the GPU. Once that is offloaded, it
/// marks the `gpu.launch` and `memref.alloc` ops that are histo's to lower.
constexpr StringLiteral kOnDeviceAttrName = "histo.on_device";

/// Marks a `cf.assert` that stops the GPU if it fails in a kernel, where any
/// other would set the status word.
constexpr StringLiteral kFatalAttrName = "histo.fatal";

/// Marks an op of another dialect that raising has to leave as it is.
constexpr StringLiteral kKeepAttrName = "histo.keep";

inline bool isOnDevice(Operation *op) { return op->hasAttr(kOnDeviceAttrName); }
inline void markOnDevice(Operation *op) {
  op->setAttr(kOnDeviceAttrName, UnitAttr::get(op->getContext()));
}

/// Whether array elements of this type are unsigned: `uiN` and `i1`.
inline bool isUnsignedElement(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

/// The type that an array element has as a scalar.
inline Type getSignlessType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

/// The bytes that an array element occupies.
inline int64_t getStorageBytes(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * getStorageBytes(vector.getElementType());
  return type.isIndex() ? sizeof(int64_t)
                        : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}

/// The tiers and their fields are the planner's, so it verifies plans and
/// tunings. `registerTierModels` attaches this interface to the dialect.
class PlanVerifier : public DialectInterface::Base<PlanVerifier> {
public:
  explicit PlanVerifier(Dialect *dialect) : Base(dialect) {}

  virtual llvm::Error verify(ArrayRef<VariantAttr> plan) const = 0;
  /// The names of the tiers that a tuning must have a cost for.
  virtual SmallVector<StringRef> getTunedTiers() const = 0;
};

/// The target of the module round `op`. Emits an error if there is none.
FailureOr<TargetAttr> getTarget(Operation *op);
void setTarget(Operation *module, TargetAttr target);

/// Whether `module` has a target of its own. That tells the GPU modules that
/// histo made from those of the host compiler.
bool hasTarget(Operation *module);

} // namespace mlir::histo

#endif // HISTO_IR_HISTODIALECT_H
