//===- Planner.cpp - What the three selection passes share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Planner.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "histo-planner"

using namespace mlir;
using namespace mlir::histo;

const Workload &Planner::getWorkload(const Variant &variant) const {
  std::tuple key(variant.mapping.value_or(Mapping::Flat),
                 variant.width.value_or(1), variant.sums == Sums::Wide);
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
  if (CostAttr cost = getTuning().getCost(tier))
    return cost;
  return getBuiltInTuning(op.getContext()).getCost(tier);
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
    variant.slice = slice;
    // Shared edges of a run-time number get room for as many bins as a slice.
    return getSpareBytes(variant, getWorkload(variant).bins.value_or(slice)) >=
           0;
  };
  return *llvm::partition_point(llvm::seq<int64_t>(2, 1 << 20), fits) - 1;
}

/// Each guard on a size, and that size if it is static.
static auto getSizeGuards(const Workload &workload) {
  std::optional<int64_t> points, samplesPerBin;
  if (workload.samples && workload.bins)
    samplesPerBin = *workload.samples / std::max<int64_t>(*workload.bins, 1);
  if (workload.samples && workload.entries)
    points = std::min<uint64_t>(llvm::SaturatingMultiply<uint64_t>(
                                    *workload.samples, *workload.entries),
                                INT64_MAX);
  return std::array{std::pair(&Variant::maxSamples, workload.samples),
                    std::pair(&Variant::maxBins, workload.bins),
                    std::pair(&Variant::minBins, workload.bins),
                    std::pair(&Variant::minSamplesPerBin, samplesPerBin),
                    std::pair(&Variant::maxPoints, points),
                    std::pair(&Variant::maxEntries, workload.entries)};
}

bool Planner::admits(const Variant &variant) const {
  const Workload &workload = getWorkload(variant);
  for (auto [guard, size] : getSizeGuards(workload)) {
    bool isLeast =
        guard == &Variant::minBins || guard == &Variant::minSamplesPerBin;
    if (size && variant.*guard &&
        (isLeast ? size < variant.*guard : size > variant.*guard))
      return false;
  }
  return std::max(workload.getFewestBins(), variant.minBins.value_or(0)) <=
         variant.maxBins.value_or(INT64_MAX);
}

Variant Planner::resolve(Variant variant) const {
  for (auto [guard, size] : getSizeGuards(getWorkload(variant)))
    if (size)
      (variant.*guard).reset();
  return variant;
}

bool Planner::covers(const Variant &part, const Variant &whole) const {
  auto getGuards = [](const Variant &variant) {
    return std::tuple(variant.maxSamples, variant.maxBins, variant.minBins,
                      variant.minSamplesPerBin, variant.maxPoints,
                      variant.maxEntries, variant.maxRepeats);
  };
  return admits(part) && getGuards(resolve(part)) == getGuards(resolve(whole));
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
  add(variant, "launch " + stringifyLaunch(launch) + ": " + reason);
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
  WalkResult result = module.walk([&](GenericOp op) -> WalkResult {
    FailureOr<TargetAttr> target = getTarget(op);
    if (failed(target))
      return failure();
    Planner planner(op, *target);
    std::vector<Variant> given(1);
    if (PlanAttr plan = op.getPlanAttr())
      given = plan.getVariants();
    for (const Variant &variant : given) {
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
    auto plan =
        PlanAttr::getChecked([&] { return op.emitError(); }, op.getContext(),
                             ArrayRef(planner.variants));
    if (!plan)
      return failure();
    op.setPlanAttr(plan);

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
