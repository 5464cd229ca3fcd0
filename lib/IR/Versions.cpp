//===- Versions.cpp - Reading what older releases stored ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bytecode records the dialect's version from version 3 on. Text, and the
// bytecode of versions 1 and 2, have none. So each upgrade runs as the old form
// is read: that of an op by the version, and that of a plan by its contents.
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace mlir::histo;

/// Raise this when an op's operands or attributes change. The op then reads its
/// old form with `useCustomPropertiesEncoding`, which can ask for the version.
static constexpr uint64_t kVersion = 3;

namespace {
struct HistoVersion : DialectVersion {
  explicit HistoVersion(uint64_t number) : number(number) {}

  uint64_t number;
};

struct VersionedBytecode : BytecodeDialectInterface {
  explicit VersionedBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t number;
    if (failed(reader.readVarInt(number)))
      return nullptr;
    if (number <= kVersion)
      return std::make_unique<HistoVersion>(number);
    reader.emitError("this histo reads bytecode up to version ")
        << kVersion << ", not " << number << "; use a later release";
    return nullptr;
  }
};
} // namespace

void HistoDialect::registerBytecodeVersion() {
  addInterface<VersionedBytecode>();
}

static uint64_t getVersion(DialectBytecodeReader &reader) {
  FailureOr<const DialectVersion *> stored =
      reader.getDialectVersion<HistoDialect>();
  return succeeded(stored) ? static_cast<const HistoVersion *>(*stored)->number
                           : 2;
}

/// A scan has had a plan since version 3.
LogicalResult ScanOp::readProperties(DialectBytecodeReader &reader,
                                     OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  if (failed(reader.readOptionalAttribute(properties.exclusive)))
    return failure();
  return getVersion(reader) < 3 ? success()
                                : reader.readOptionalAttribute(properties.plan);
}

void ScanOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeOptionalAttribute(getExclusiveAttr());
  writer.writeOptionalAttribute(getPlanAttr());
}

/// A quantile has had weights, a mask and ids since version 3.
LogicalResult QuantileOp::readProperties(DialectBytecodeReader &reader,
                                         OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  auto read = [&](auto &...attrs) {
    return success((succeeded(reader.readOptionalAttribute(attrs)) && ...));
  };
  if (failed(read(properties.axes, properties.locate)) ||
      failed(reader.readAttribute(properties.method)) ||
      failed(read(properties.nans, properties.plan)))
    return failure();
  return getVersion(reader) < 3 ? success()
                                : read(properties.has_weights,
                                       properties.has_mask, properties.has_ids);
}

void QuantileOp::writeProperties(DialectBytecodeWriter &writer) {
  auto write = [&](auto... attrs) {
    (writer.writeOptionalAttribute(attrs), ...);
  };
  write(getAxesAttr(), getLocateAttr());
  writer.writeAttribute(getMethodAttr());
  write(getNansAttr(), getPlanAttr(), getHasWeightsAttr(), getHasMaskAttr(),
        getHasIdsAttr());
}

/// A sort has had `tile_bins` since version 3, so the generic form of an
/// earlier one lacks the last segment. Bytecode allows for that by itself.
LogicalResult SortByBinOp::convertFromAttribute(
    MutableArrayRef<int32_t> sizes, Attribute stored,
    function_ref<InFlightDiagnostic()> emitError) {
  auto array = dyn_cast<DenseI32ArrayAttr>(stored);
  if (array && array.asArrayRef().size() + 1 == sizes.size())
    sizes = sizes.drop_back();
  return mlir::convertFromAttribute(sizes, stored, emitError);
}

void PlanAttr::upgrade(SmallVectorImpl<VariantAttr> &variants) {
  // Up to version 2, `max_repeats` let a kernel sample the data, and leave it
  // to the next variant. Those later variants take any data, so they suffice.
  llvm::erase_if(variants, [](VariantAttr variant) {
    return variant.lookup("max_repeats");
  });
}
