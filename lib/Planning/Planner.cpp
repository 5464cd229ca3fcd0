//===- Planner.cpp - What the three selection passes share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Planner.h"

#include "Planning/Buffer.h"
#include "Planning/Guards.h"
#include "Planning/Parts/EdgeTables.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "histo-planner"

using namespace mlir;
using namespace mlir::histo;

const Workload &Planner::getWorkload(const Variant &variant) const {
  std::tuple key(variant.tier, variant.mapping.value_or(Mapping::Flat),
                 variant.width.value_or(1),
                 variant.get(field::kSums) == Sums::Wide);
  return workloads.try_emplace(key, op, variant).first->second;
}

TuningAttr histo::parseTuning(StringRef text, MLIRContext *context) {
  SmallVector<StringRef> lines;
  llvm::SplitString(text, lines, "\r\n");
  for (StringRef &line : lines)
    line = line.split("//").first;
  std::string joined = llvm::join(lines, " ");
  StringRef attribute = StringRef(joined).trim();
  if (attribute.empty())
    return nullptr;
  return dyn_cast_if_present<TuningAttr>(parseAttribute(attribute, context));
}

static TuningAttr getBuiltInTuning(MLIRContext *context) {
  constexpr StringLiteral builtIn =
#include "histo/BuiltInTuning.inc"
      ;
  return parseTuning(builtIn, context);
}

CostAttr Planner::getCost(Tier tier) const {
  std::string name = field::kTier.print(tier);
  if (CostAttr cost = getTuning().getCost(name))
    return cost;
  return getBuiltInTuning(op.getContext()).getCost(name);
}

Variant Planner::getTuned(Tier tier) const {
  CostAttr cost = getCost(tier);
  return cost ? llvm::cantFail(
                    Variant::read(cost.getPlan().getVariants().front()))
              : Variant();
}

TuningAttr Planner::getTuning() const {
  if (!tuning)
    tuning = target.getTuning();
  if (!tuning)
    tuning = getBuiltInTuning(op.getContext());
  return tuning;
}

int64_t Planner::getLargestSlice(Variant variant) const {
  auto fits = [&](int64_t slice) {
    variant.set(field::kSlice, slice);
    // Shared edges of a run-time number get room for as many bins as a slice.
    return getSpareBytes(variant, getWorkload(variant).bins.value_or(slice)) >=
           0;
  };
  int64_t most = 1 << 20;
  // The 16-bit cells over a copy of the edges can number only so many bins.
  if (hasOwnEdges(variant))
    most = kMostCopiedBins * getWorkload(variant).groups.size();
  return *llvm::partition_point(llvm::seq<int64_t>(2, most + 1), fits) - 1;
}

/// The size that `guard` bounds, if that is static.
static std::optional<int64_t> getStaticSize(const Guard &guard,
                                            const Workload &workload) {
  return guard.size.evaluate(
      [&](Size::Variable variable) -> std::optional<int64_t> {
        switch (variable.unknown) {
        case Size::Unknown::Entries:
          return workload.entries;
        case Size::Unknown::Samples:
          return workload.samples;
        case Size::Unknown::AllBins:
          return workload.bins;
        default:
          return std::nullopt;
        }
      });
}

bool Planner::admits(const Variant &variant) const {
  const Workload &workload = getWorkload(variant);
  for (const Guard &guard : getGuards()) {
    std::optional<int64_t> limit = variant.*guard.limit;
    std::optional<int64_t> size = getStaticSize(guard, workload);
    if (size && limit && (guard.isLowerBound() ? size < limit : size > limit))
      return false;
  }
  return std::max(workload.getFewestBins(), variant.minBins.value_or(0)) <=
         variant.maxBins.value_or(INT64_MAX);
}

Variant Planner::resolve(Variant variant) const {
  for (const Guard &guard : getGuards())
    if (getStaticSize(guard, getWorkload(variant)))
      (variant.*guard.limit).reset();
  return variant;
}

bool Planner::covers(const Variant &part, const Variant &whole) const {
  Variant left = resolve(part), right = resolve(whole);
  return admits(part) && llvm::all_of(getGuards(), [&](const Guard &guard) {
           return left.*guard.limit == right.*guard.limit;
         });
}

void Planner::add(const Variant &variant, const Twine &reason) {
  assert(variant.tier && "the first pass gives every variant a tier");
  if (!admits(variant)) {
    LDBG() << "static sizes rule out " << variant.str();
    return;
  }
  variants.push_back(resolve(variant));
  LDBG() << "added " << variants.back().str();
  explain(reason);
}

void Planner::addLaunch(Variant variant, Launch launch, const Twine &reason) {
  variant.launch = launch;
  add(variant, "launch " + field::kLaunch.print(launch) + ": " + reason);
}

int64_t Planner::getSpareBytes(const Variant &variant, int64_t bins) const {
  return chip.getSharedBytes(variant.blocksPerSM.value_or(1)) -
         getWorkload(variant).getSharedBytes(variant, bins);
}

int64_t Planner::getMostBins(const Variant &variant,
                             int64_t reservedPerBin) const {
  auto fits = [&](int64_t bins) {
    return getSpareBytes(variant, bins) >= bins * reservedPerBin;
  };
  return *llvm::partition_point(llvm::seq<int64_t>(1, kMaxBins + 1), fits) - 1;
}

LogicalResult
Planner::run(ModuleOp module, bool explain, Selector select,
             StringRef earlierPass,
             function_ref<bool(const Variant &)> hasEarlierFields) {
  WalkResult result = module.walk([&](StructuredOp op) -> WalkResult {
    FailureOr<TargetAttr> target = getTarget(op);
    if (failed(target))
      return failure();
    Planner planner(op, *target);
    FailureOr<std::vector<Variant>> given = getPlan(op);
    if (failed(given))
      return failure();
    for (const Variant &variant : *given) {
      if (hasEarlierFields && !hasEarlierFields(variant))
        return op.emitError("the plan is not ready for this pass; run --")
               << earlierPass << " first";
      if (failed(Workload::verify(op, variant, *target)))
        return failure();
      select(planner, variant);
    }

    for (const Variant &variant : planner.variants)
      if (failed(Workload::verify(op, variant, *target)))
        return failure();
    if (failed(setPlan(op, planner.variants)))
      return failure();

    // Variants often share a reason, which is worth saying once.
    if (explain)
      for (StringRef reason :
           SetVector<StringRef>(planner.reasons.begin(), planner.reasons.end()))
        if (!reason.empty())
          emitRemark(op.getLoc(), reason);
    return success();
  });
  return failure(result.wasInterrupted());
}
