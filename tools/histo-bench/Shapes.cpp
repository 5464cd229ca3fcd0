//===- Shapes.cpp - Tables behind the harder shapes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shapes.h"

#include "histo/Planning/CacheHash.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <map>
#include <numeric>
#include <random>

using namespace bench;

/// Sets `weights` to the draws to the given power, and returns their entropy.
static double sharpen(const std::vector<double> &logDraws, double power,
                      std::vector<double> &weights) {
  double total = 0, moment = 0;
  for (auto [logDraw, weight] : llvm::zip(logDraws, weights)) {
    weight = std::exp(power * logDraw);
    total += weight;
    moment += weight * power * logDraw;
  }
  return std::log(total) - moment / total;
}

const std::vector<double> &bench::getCumulativeProbabilities(int64_t bins,
                                                             double share) {
  static std::map<std::pair<int64_t, double>, std::vector<double>> known;
  std::vector<double> &sums = known[{bins, share}];
  if (!sums.empty())
    return sums;

  std::mt19937_64 random(bins);
  std::vector<double> logDraws(bins);
  for (double &logDraw : logDraws)
    logDraw = -std::exponential_distribution<>()(random);
  sums.resize(bins);
  double least = 1, most = static_cast<double>(bins);
  while (most > 1.001 * least) {
    double power = std::sqrt(least * most);
    (sharpen(logDraws, power, sums) > share * std::log(bins) ? least : most) =
        power;
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  double total = sums.back();
  for (double &sum : sums)
    sum /= total;
  return sums;
}

Mixture bench::drawMixture(int64_t seed, int64_t bins) {
  std::mt19937_64 random(seed);
  auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  // Each order of magnitude is as likely as another.
  auto upTo = [&](int64_t most) {
    return static_cast<int64_t>(std::pow(most + 1, uniform()));
  };
  auto oneIn = [&](int cases) { return random() % cases == 0; };

  Mixture mixture{};
  double total = 0;
  for (Mixture::Source &source : mixture.sources) {
    total += source.share = std::pow(uniform(), 4);
    source.size = oneIn(4) ? bins : upTo(bins);
    source.stride = oneIn(3)   ? 0
                    : oneIn(2) ? int64_t{1} << random() % 13
                               : upTo(8192);
    source.takesTurns = oneIn(3);
  }
  for (Mixture::Source &source : mixture.sources)
    source.share /= total;
  mixture.run = oneIn(3) ? upTo(4096) : 1;
  mixture.epoch = upTo(1 << 24);
  mixture.drift = oneIn(3) ? upTo(bins) : 0;
  mixture.rowLength = 16 * upTo(1024);
  mixture.padding = oneIn(4) ? uniform() / 2 : 0;
  return mixture;
}

std::vector<double> bench::getEdges(const Job &job) {
  std::mt19937_64 random(job.bins);
  auto bins = static_cast<double>(job.bins);
  // From -1 to 1.
  auto getPlace = [&](double i) -> double {
    double even = 2 * i / bins - 1;
    switch (job.spacing) {
    case Spacing::Sinh:
      return std::sinh(2 * even) / std::sinh(2.0);
    case Spacing::Even:
    case Spacing::Unbounded:
      return even;
    case Spacing::Jittered:
      return even + static_cast<double>(random() % 4) / 4 / bins;
    case Spacing::Log:
      return std::pow(job.hasIntegers() ? 1e2 : 1e12, even - 1);
    case Spacing::Signed:
      return even == 0 ? 0
                       : std::copysign(std::pow(job.hasIntegers() ? 1e3 : 1e24,
                                                std::abs(even) - 1),
                                       even);
    case Spacing::Sampled:
      break;
    }
    return std::min(std::lognormal_distribution<>(0, 3)(random) * 1e-6, 1.0);
  };
  std::vector<double> edges;
  for (int64_t i = 0; i <= job.bins; ++i) {
    double place = getPlace(static_cast<double>(i));
    if (job.hasIntegers() && job.spacing == Spacing::Sampled)
      place = std::uniform_real_distribution<>(-1, 1)(random);
    edges.push_back(
        job.hasIntegers()
            ? static_cast<double>(job.origin) +
                  std::round((place + 1) / 2 * static_cast<double>(job.span))
            : kHi * place);
  }
  llvm::sort(edges);
  if (job.spacing == Spacing::Unbounded && job.bins > 2) {
    edges.front() = -INFINITY;
    edges.back() = INFINITY;
  }
  return edges;
}

Collisions bench::findCollisions(int64_t bins, size_t victims, const Aim &aim) {
  auto getSlot = [&](int64_t bin, int64_t probe) {
    uint32_t hash =
        static_cast<uint32_t>(bin) * mlir::histo::kProbeMultipliers[probe];
    return hash * aim.slots >> 32;
  };
  std::vector<std::vector<int64_t>> binsBySlot(aim.slots);
  for (int64_t bin = 0; bin < bins; ++bin)
    binsBySlot[getSlot(bin, 0)].push_back(bin);

  // The first bin of each slot is kept to claim it.
  Collisions found;
  for (const std::vector<int64_t> &synonyms : binsBySlot) {
    for (size_t i = 1; i < synonyms.size() && found.victims.size() < victims;
         ++i) {
      found.victims.push_back(synonyms[i]);
      for (int64_t probe = 0; probe < aim.probes; ++probe) {
        const auto &rivals = binsBySlot[getSlot(synonyms[i], probe)];
        found.claimers.push_back((rivals.empty() ? synonyms : rivals).front());
      }
    }
  }
  // So few bins may each have a slot to themselves.
  if (found.victims.empty())
    return {{0}, std::vector<int64_t>(aim.probes, bins - 1)};
  return found;
}
