//===- Variant.cpp - One way to run a histogram on a GPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Variant.h"

#include "histo/IR/Chips.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::createStringError;
using llvm::Error;

namespace {
/// The variants in which a field has a meaning.
enum class Use {
  Always,
  InColumns,
  WithCounters,
  WithSlices,
  InPackedTier,
  InCachedTier,
  WithCache,
  WithEdges,
  // These have a default, and need not be set.
  OptionalOnChip,
  OptionalInRegisters,
  OptionalInMemory
};
} // namespace

/// Calls `visit(name, member, use)` for each field that the planner chooses.
template <typename Visitor>
static void forEachChoice(Visitor visit) {
  visit("tier", &Variant::tier, Use::Always);
  visit("mapping", &Variant::mapping, Use::OptionalOnChip);
  visit("window", &Variant::window, Use::InColumns);
  visit("width", &Variant::width, Use::OptionalInRegisters);
  visit("launch", &Variant::launch, Use::Always);
  visit("threads", &Variant::threads, Use::Always);
  visit("items", &Variant::items, Use::Always);
  visit("blocks_per_sm", &Variant::blocksPerSM, Use::Always);
  visit("replicas", &Variant::replicas, Use::WithCounters);
  visit("slice", &Variant::slice, Use::WithSlices);
  visit("bits", &Variant::bits, Use::InPackedTier);
  visit("hold", &Variant::hold, Use::OptionalInMemory);
  visit("cache", &Variant::cache, Use::InCachedTier);
  visit("slots", &Variant::slots, Use::WithCache);
  visit("aggregate", &Variant::aggregate, Use::InCachedTier);
  visit("spill", &Variant::spill, Use::InCachedTier);
  visit("edges", &Variant::edges, Use::WithEdges);
  visit("cells", &Variant::cells, Use::WithEdges);
}

static bool applies(Use use, const Variant &variant, bool hasEdges) {
  switch (use) {
  case Use::Always:
    return true;
  case Use::OptionalOnChip:
    return variant.isOnChip() || variant.isFlat();
  case Use::OptionalInRegisters:
    return variant.tier == Tier::Register;
  case Use::OptionalInMemory:
    return !llvm::is_contained(
        {Tier::Register, Tier::Values, Tier::Packed, Tier::Partitioned},
        variant.tier);
  case Use::WithSlices:
    return variant.isSliced() || variant.tier == Tier::Partitioned;
  case Use::InPackedTier:
    return variant.tier == Tier::Packed;
  case Use::InColumns:
    return variant.isOnChip() && variant.mapping == Mapping::Columns;
  case Use::WithCounters:
    return variant.hasCache() || variant.tier == Tier::Values ||
           (variant.tier == Tier::Shared &&
            variant.mapping != Mapping::Columns);
  case Use::InCachedTier:
    return variant.tier == Tier::Cached;
  case Use::WithCache:
    return variant.hasCache();
  case Use::WithEdges:
    return hasEdges;
  }
  llvm_unreachable("unknown use");
}

/// Calls `visit(name, member)` for each field, guards included.
template <typename Visitor>
static void forEachField(Visitor visit) {
  forEachChoice([&](StringRef name, auto member, Use) { visit(name, member); });
  visit("max_samples", &Variant::maxSamples);
  visit("max_bins", &Variant::maxBins);
  visit("max_entries", &Variant::maxEntries);
  visit("max_repeats", &Variant::maxRepeats);
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::string printValue(int64_t value) { return llvm::itostr(value); }

template <typename Enum>
static std::string printValue(Enum value) {
  return stringifyEnum(value).str();
}

static Error parseValue(StringRef name, StringRef text,
                        std::optional<int64_t> &field) {
  int64_t value;
  if (!llvm::to_integer(text, value, 10) || value < 1)
    return createStringError(
        "'" + name + "' must be a positive integer, not '" + text + "'");
  field = value;
  return Error::success();
}

template <typename Enum>
static Error parseValue(StringRef name, StringRef text,
                        std::optional<Enum> &field) {
  field = symbolizeEnum<Enum>(text);
  if (field)
    return Error::success();
  SmallVector<StringRef> choices;
  for (unsigned i = 0; !stringifyEnum(Enum(i)).empty(); ++i)
    choices.push_back(stringifyEnum(Enum(i)));
  return createStringError("unknown " + name + " '" + text + "'; use one of " +
                           llvm::join(choices, ", "));
}

Variant::Fields Variant::getFields() const {
  Fields fields;
  forEachField([&](StringRef name, auto member) {
    if (const auto &field = this->*member)
      fields.emplace_back(name, printValue(*field));
  });
  return fields;
}

Error Variant::setField(StringRef name, StringRef value) {
  std::optional<Error> outcome;
  SmallVector<StringRef> names;
  forEachField([&](StringRef candidate, auto member) {
    names.push_back(candidate);
    if (candidate == name)
      outcome.emplace(this->*member
                          ? createStringError("'" + name + "' is set twice")
                          : parseValue(name, value, this->*member));
  });
  if (outcome)
    return std::move(*outcome);
  return createStringError("unknown plan field '" + name + "'; use one of " +
                           llvm::join(names, ", "));
}

llvm::Expected<Variant> Variant::parse(StringRef text) {
  Variant variant;
  for (StringRef field : llvm::split(text, ',')) {
    if (!field.contains('='))
      return createStringError("expected field=value, not '" + field + "'");
    auto [name, value] = field.split('=');
    if (Error error = variant.setField(name.trim(), value.trim()))
      return error;
  }
  if (Error error = variant.verify())
    return error;
  return variant;
}

std::string Variant::str() const {
  SmallVector<std::string> fields;
  for (auto &[name, value] : getFields())
    fields.push_back((name + "=" + value).str());
  return llvm::join(fields, ",");
}

//===----------------------------------------------------------------------===//
// Consistency
//===----------------------------------------------------------------------===//

void Variant::overrideWith(const Variant &other) {
  forEachField([&](StringRef, auto member) {
    if (other.*member)
      this->*member = other.*member;
  });
}

Variant Variant::withoutGuards() const {
  Variant copy = *this;
  copy.maxSamples = copy.maxBins = copy.maxEntries = std::nullopt;
  return copy;
}

std::optional<StringRef> Variant::findFieldForeignTo(Tier candidate) const {
  Variant inTier = *this;
  inTier.tier = candidate;
  std::optional<StringRef> found;
  forEachChoice([&](StringRef name, auto member, Use use) {
    if (!found && this->*member && !applies(use, inTier, /*hasEdges=*/true))
      found = name;
  });
  return found;
}

std::optional<StringRef> Variant::findMissingField(bool hasEdges) const {
  std::optional<StringRef> found;
  forEachChoice([&](StringRef name, auto member, Use use) {
    if (!found && !(this->*member) && use < Use::OptionalOnChip &&
        applies(use, *this, hasEdges))
      found = name;
  });
  return found;
}

Error Variant::verify() const {
  // Far more than any chip holds, and small enough for sizes not to overflow.
  constexpr int64_t mostEntries = 1 << 20;
  if (slots && (!llvm::isPowerOf2_64(*slots) || *slots < kMinSlots ||
                *slots > mostEntries))
    return createStringError(
        "'slots' must be a power of two, from 32 to 1048576");
  if (slice > mostEntries)
    return createStringError("'slice' must be at most 1048576");
  if (bits && bits != 4 && bits != 8)
    return createStringError("'bits' must be 4 or 8");
  if (tier == Tier::Partitioned) {
    if (slice && (!llvm::isPowerOf2_64(*slice) || *slice > kMaxBucketBins))
      return createStringError(
          "a partition's 'slice' must be a power of two, up to 32768");
    if (threads && !llvm::isPowerOf2_64(*threads))
      return createStringError(
          "a partition's 'threads' must be a power of two");
    if (launch == Launch::Plain)
      return createStringError(
          "a partition has grid barriers, so its launch cannot be plain");
  }
  if (isSliced() && launch == Launch::SingleBlock)
    return createStringError("slices need a block each; use another launch");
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
  if (!tier)
    return Error::success();
  if (std::optional<StringRef> field = findFieldForeignTo(*tier))
    return createStringError("tier '" + stringifyTier(*tier) + "' has no '" +
                             *field + "'; remove it or change the tier");
  return Error::success();
}
