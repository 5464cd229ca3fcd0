//===- Combinations.cpp - Random ops, in search of a slow one -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Case.h"
#include "Dice.h"

using namespace bench;

/// An output has at most so many elements, and no more than there are samples.
static constexpr int64_t kMostKeys = 1 << 24;

/// Returns its name.
static std::string drawLayout(Job &job, Dice &dice) {
  enum Layout { List, Strided, Channels, Image, Rows, Columns };
  // The weights and the mask follow the samples, and should stay aligned.
  int64_t unit = 16;
  std::string name;
  switch (Layout layout = dice.pick(
              {List, List, Strided, Channels, Image, Rows, Columns})) {
  case List:
    break;
  case Strided:
    job.lanes = dice.pick({2, 3});
    unit *= job.lanes;
    name = "-stride" + std::to_string(job.lanes);
    break;
  case Channels:
  case Image:
    job.lanes = dice.pick({2, 3, 4});
    job.activeLanes = job.lanes - (job.lanes == 4 && dice.oneIn(2));
    job.width =
        layout == Image ? dice.between(256, 8192) : job.elements / job.lanes;
    job.pitch = job.width + (layout == Image ? dice.pick({0, 5, 16}) : 0);
    unit = job.pitch * job.lanes;
    name = (layout == Image ? "-image" : "-channels") +
           std::to_string(job.activeLanes) + "of" + std::to_string(job.lanes);
    break;
  case Rows:
  case Columns:
    job.axis = layout == Rows;
    job.columns = layout == Rows ? dice.between(16, job.elements / unit)
                                 : dice.between(2, 4096);
    unit *= job.columns;
    name =
        (layout == Rows ? "-rows" : "-columns") + std::to_string(job.columns);
    break;
  }
  job.elements -= job.elements % unit;
  return name;
}

/// Returns its name.
static std::string drawBins(Job &job, Dice &dice) {
  job.binning = job.hasIntegers()
                    ? dice.pick({Binning::Id, Binning::Exact, Binning::Range})
                    : dice.pick({Binning::Edges, Binning::Histc, Binning::Scale,
                                 Binning::Range});
  // A narrow type has too few values for more bins.
  int64_t values = getSampleBytes(job) > 2 ? INT32_MAX
                   : job.type == SampleType::BF16
                       ? 4096
                       : int64_t{1} << 8 * getSampleBytes(job);
  int64_t keys = std::min(kMostKeys, job.elements / job.lanes);
  job.bins = dice.between(
      2, std::min({keys / job.getEntries() / job.activeLanes, values,
                   int64_t{1} << (job.binning == Binning::Id ? 24 : 20)}));
  job.hasDynamicBins = dice.oneIn(2);
  if (job.binning == Binning::Id)
    return getName(job.binning);

  if (job.hasIntegers()) {
    // Jittered edges pass the range by a little.
    job.span =
        std::min(dice.between(job.bins, 1000 * job.bins), values / 4 * 3);
    if (getSampleBytes(job) > 2)
      job.origin = dice.pick<int64_t>({0, -job.span / 2, 1000});
    if (job.type == SampleType::I64 && dice.oneIn(4))
      job.span <<= 10;
  }
  job.isOpen = dice.oneIn(2);
  if (job.binning != Binning::Range) {
    job.hasStaticBounds = dice.oneIn(2);
    return std::string(getName(job.binning)) +
           (job.hasStaticBounds ? "-static" : "");
  }
  job.spacing =
      dice.pick({Spacing::Even, Spacing::Jittered, Spacing::Log,
                 Spacing::Signed, Spacing::Sampled,
                 job.hasIntegers() ? Spacing::Sinh : Spacing::Unbounded});
  return std::string("range-") + getName(job.spacing);
}

Case bench::drawCombination(int64_t seed) {
  Dice dice(seed);
  Job job{};
  job.seed = seed;
  job.type = dice.pick({SampleType::U8, SampleType::U16, SampleType::I32,
                        SampleType::I32, SampleType::I64, SampleType::BF16,
                        SampleType::F32, SampleType::F32, SampleType::F64});
  job.elements = dice.between(1 << 20, 1 << 28);
  job.countBytes = dice.pick({4, 8});
  job.shape =
      dice.pick({Shape::Uniform, Shape::Normal, Shape::Zipf, Shape::Hot90,
                 Shape::Const, Shape::Sorted, Shape::Tokens, Shape::Mixture});
  std::string layout = drawLayout(job, dice), bins = drawBins(job, dice);
  if (!job.isImage()) {
    job.weights = dice.oneIn(3);
    job.isMasked = dice.oneIn(4);
  }

  Case cell{std::to_string(seed) + ":" + bins + layout +
                (job.hasDynamicBins ? "-dynamic" : "") +
                (job.isMasked ? "-masked" : "") + (job.weights ? "-f" : "-i") +
                std::to_string(8 * job.countBytes),
            job};
  // The host would not keep up with such short calls.
  cell.fromGraph = job.elements <= 1 << 24;
  cell.hasYardstick = true;
  return cell;
}

Job bench::getPlainIds(const Job &job) {
  Job ids{SampleType::I32, Binning::Id, job.getKeys() * job.activeLanes,
          job.elements / job.lanes * job.activeLanes, job.countBytes};
  if (job.isImage())
    ids.elements = job.getRows() * job.width * job.activeLanes;
  ids.shape = job.shape;
  ids.seed = job.seed;
  ids.weights = job.weights;
  return ids;
}
