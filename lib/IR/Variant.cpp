//===- Variant.cpp - One way to run a histogram on a GPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Variant.h"

#include "PlanFields.h"
#include "histo/IR/Chips.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::createStringError;
using llvm::Error;

#include "histo/VariantEnums.cpp.inc"

Variant::Fields Variant::getFields() const {
  Fields fields;
  forEachField([&](StringRef name, auto member) {
    if (const auto &field = this->*member)
      fields.emplace_back(name, printField(*field));
  });
  return fields;
}

template <typename T>
static Error setOnce(std::optional<T> &field, StringRef name, StringRef text) {
  if (field)
    return createStringError("'" + name + "' is set twice");
  return readField<T>(text, name).moveInto(field);
}

Error Variant::setField(StringRef name, StringRef value) {
  std::optional<Error> outcome;
  SmallVector<StringRef> names;
  forEachField([&](StringRef candidate, auto member) {
    names.push_back(candidate);
    if (candidate == name)
      outcome.emplace(setOnce(this->*member, name, value));
  });
  if (outcome)
    return std::move(*outcome);
  return createStringError("unknown plan field '" + name + "'; use one of " +
                           llvm::join(names, ", "));
}

std::string Variant::str() const {
  SmallVector<std::string> fields;
  for (auto &[name, value] : getFields())
    fields.push_back((name + "=" + value).str());
  return llvm::join(fields, ",");
}

VariantAttr Variant::getAttr(MLIRContext *context) const {
  return std::apply(
      [&](auto... fields) { return VariantAttr::get(context, fields...); },
      tie());
}

void Variant::overrideWith(const Variant &other) {
  forEachField([&](StringRef, auto member) {
    if (other.*member)
      this->*member = other.*member;
  });
}

Variant Variant::withoutSizeGuards() const {
  Variant copy = *this;
  copy.maxSamples = copy.maxBins = copy.minBins = copy.minSamplesPerBin =
      copy.maxPoints = copy.maxEntries = std::nullopt;
  return copy;
}

Error Variant::verifyValues() const {
  // Far more than any chip holds, and small enough for sizes not to overflow.
  constexpr int64_t mostEntries = 1 << 20;
  if (slots && (!llvm::isPowerOf2_64(*slots) || *slots < kMinSlots ||
                *slots > mostEntries))
    return createStringError(
        "'slots' must be a power of two, from 32 to 1048576");
  if (slice > mostEntries)
    return createStringError("'slice' must be at most 1048576");
  if (fill > (launch.value_or(Launch::Plain) == Launch::Plain ? 1000 : 100))
    return createStringError(
        "'fill' must be at most 100, or 1000 for a plain launch");
  if (bits && bits != 4 && bits != 8)
    return createStringError("'bits' must be 4 or 8");
  if (cells > mostEntries)
    return createStringError("'cells' must be at most 1048576");
  if (cache == Cache::None && (slots || replicas))
    return createStringError("cache=none has no 'slots' or 'replicas'; remove "
                             "them or choose a cache");
  if (threads && (*threads % kWarpSize || *threads > kMaxThreadsPerBlock))
    return createStringError("'threads' must be a multiple of 32, up to 1024");
  if (replicas && (!llvm::isPowerOf2_64(*replicas) || *replicas > kWarpSize))
    return createStringError("'replicas' must be a power of two, up to 32");
  if ((window || width) && mapping != Mapping::Columns)
    return createStringError("'window' and 'width' need mapping=columns");
  if (width && (!llvm::isPowerOf2_64(*width) || *width > 16))
    return createStringError("'width' must be a power of two, up to 16");
  if (replicas && mapping == Mapping::Columns)
    return createStringError(
        "mapping=columns has a 'window' in place of 'replicas'");
  if (window && (!llvm::isPowerOf2_64(*window) ||
                 threads.value_or(kMaxThreadsPerBlock) % *window != 0))
    return createStringError(
        "'window' must be a power of two that divides 'threads'");
  return Error::success();
}
