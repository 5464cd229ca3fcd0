//===- Tune.cpp - Measure the costs that the planner uses -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tune.h"

#include "OrderSuites.h"
#include "histo/Planning/TierTraits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace bench;
using namespace llvm;
using mlir::histo::TierTraits;

static constexpr int64_t kFew = int64_t{1} << 20, kMany = int64_t{1} << 27;

namespace {
struct Timing {
  double femtoseconds;
  /// The blocks that read each sample.
  int64_t visits;
};
} // namespace

static Job getJob(int64_t bins, int64_t samples, Shape shape = Shape::Uniform) {
  Job job{SampleType::I32, Binning::Id, bins, samples};
  job.shape = shape;
  return job;
}

static Expected<Timing> time(HistoPrograms &programs, const std::string &plan,
                             const Job &job) {
  errs() << plan << ": " << job.elements << ' ' << getName(job.shape)
         << " ids, " << job.bins << " bins\n";
  Buffers buffers = makeBuffers(job);
  fillInput(job, Aim(), buffers);
  std::optional<PreparedHisto> histo = programs.prepare(job, plan, buffers);
  if (!histo)
    return createStringError("this GPU cannot run " + Twine(plan));
  Timing timing{1e9 * measure(histo->work, /*fromGraph=*/false),
                divideCeilSigned(job.bins, histo->getField("slice", job.bins))};
  if (!matches(job, buffers, computeReference(job, buffers, /*asCub=*/false)))
    return createStringError(Twine(plan) + " gave wrong counts");
  return timing;
}

static bool countsIds(const TierTraits &tier) {
  return tier.work == mlir::histo::Work::Histogram && !tier.takesOnlyRows;
}

/// For the other tiers.
static Expected<Timing> time(HistoPrograms &programs, const TierTraits &tier,
                             const std::string &plan, int64_t samples,
                             Shape shape) {
  errs() << plan << ": " << samples << ' ' << getName(shape) << " samples\n";
  if (std::optional<double> microseconds =
          timeOrderTier(programs, tier, plan, samples, shape))
    return Timing{1e9 * *microseconds, 1};
  return createStringError(Twine(plan) + " gave wrong results");
}

/// The plan with the least product of its times, on flat and on skewed data.
static Expected<std::string> findBestPlan(HistoPrograms &programs,
                                          const TierTraits &tier) {
  std::pair<double, std::string> best{INFINITY, ""};
  for (const std::string &choice : tier.sweep.choices) {
    std::string plan =
        "tier=" + tier.name + (choice.empty() ? "" : "," + choice);
    double product = 1;
    for (Shape shape : {Shape::Normal, Shape::Zipf}) {
      Expected<Timing> timing =
          countsIds(tier)
              ? time(programs, plan, getJob(tier.sweep.size, kMany, shape))
              : time(programs, tier, plan, tier.sweep.size,
                     shape == Shape::Normal ? Shape::Uniform : shape);
      if (!timing)
        return timing.takeError();
      product *= timing->femtoseconds;
    }
    if (product < best.first)
      best = {product, plan};
  }
  return best.second;
}

static Expected<std::string> measureCost(HistoPrograms &programs,
                                         const TierTraits &tier) {
  const TierTraits::Sweep &sweep = tier.sweep;
  Expected<std::string> plan = findBestPlan(programs, tier);
  if (!plan)
    return plan.takeError();
  int64_t moreBins = sweep.isUnsliced ? 4 * sweep.size : sweep.size;
  int64_t manySamples = countsIds(tier) ? kMany : sweep.size,
          fewSamples = countsIds(tier) ? kFew : manySamples / 32;
  Timing few, many, hot, wider;
  for (auto [timing, job] :
       {std::pair(&few, getJob(sweep.size, fewSamples)),
        {&many, getJob(sweep.size, manySamples,
                       countsIds(tier) ? Shape::Normal : Shape::Uniform)},
        {&hot, getJob(sweep.size, manySamples, Shape::Sorted)},
        {&wider, getJob(moreBins, fewSamples)}})
    if (Error error = (countsIds(tier) ? time(programs, *plan, job)
                                       : time(programs, tier, *plan,
                                              job.elements, job.shape))
                          .moveInto(*timing))
      return error;

  double visits = sweep.isUnsliced ? 1 : many.visits;
  double perSample =
      (many.femtoseconds - few.femtoseconds) / (manySamples - fewSamples);
  double perBin = sweep.isUnsliced ? (wider.femtoseconds - few.femtoseconds) /
                                         (moreBins - sweep.size)
                                   : 0;
  double start =
      few.femtoseconds - perSample * fewSamples - perBin * sweep.size;
  auto round = [](double cost) { return std::llround(std::max(cost, 0.0)); };
  return formatv("<plan = <{{{0}}>, start_ns = {1}, bin_fs = {2}, flat_fs = "
                 "{3}, hot_fs = {4}>",
                 join(split(*plan, ','), ", "), round(start / 1e6),
                 round(perBin), round(perSample / visits),
                 round((hot.femtoseconds - start) / manySamples / visits));
}

Error bench::tune(HistoPrograms &programs, const mlir::histo::Gpu &gpu,
                  raw_ostream &os) {
  std::vector<std::string> costs;
  for (const TierTraits &tier : mlir::histo::getTierTraits()) {
    if (tier.sweep.choices.empty())
      continue;
    if (Error error =
            measureCost(programs, tier).moveInto(costs.emplace_back()))
      return error;
  }

  Job job = getJob(1, kMany);
  Buffers buffers = makeBuffers(job);
  fillInput(job, Aim(), buffers);
  os << "// Written by histo-bench --tune on " << gpu.name << ".\n"
     << formatv("#histo.tuning<version 1, chip = \"{0}\", byte_fs = {1}, [\n  "
                "{2}]>\n",
                gpu.chip,
                std::llround(1e9 *
                             measureRead(buffers.input, getInputBytes(job),
                                         /*fromGraph=*/false) /
                             getInputBytes(job)),
                join(costs, ",\n  "));
  return Error::success();
}
