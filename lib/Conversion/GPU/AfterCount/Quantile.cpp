//===- Quantile.cpp - The plans of histo.quantile -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/AfterCount/Selection.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// The longest entries for a thread, for a warp, and for a block while there
/// are few.
static constexpr int64_t kThreadSamples = 32, kWarpSamples = 2048,
                         kBlockSamples = 32768;
/// With more quantiles in all, blocks fill the device.
static constexpr int64_t kGridTargets = 2048;

static void checkFractions(Launches &launches, const Quantiles &quantiles) {
  Emitter &e = launches.e;
  Array word(e, StatusWordOp::create(e));
  launches.forEach("check_fractions", word.size(), [&](Expr first) {
    e.loop(0, quantiles.fractions, 1, [&](Expr number) {
      e.when(!quantiles.checkFraction(number).holds, [&] {
        word.store(first, llvm::to_underlying(Status::InvalidArgument));
      });
    });
  });
}

void histo::emitOnGpu(QuantileOp op, Launches &launches) {
  Emitter &e = launches.e;
  Quantiles quantiles(e, op);
  Expr targets = quantiles.entries * quantiles.fractions,
       length = quantiles.length;
  auto selectInThreads = [&] {
    launches.forEach("select_thread", targets, [&](Expr target) {
      quantiles.selectInOrder(target % quantiles.entries,
                              target / quantiles.entries);
    });
  };
  auto upTo = [&](int64_t most) -> Requirement {
    return {length <= most,
            llvm::formatv("an entry has over {0} samples", most)};
  };
  Requirement hasSamples{length != 0, "there are no samples"};
  requireArguments(e, quantiles.requirements, [&] {
    e.when(targets != 0, [&] {
      if (quantiles.fractionArray)
        checkFractions(launches, quantiles);
      SmallVector<Requirement> gridNeeds = requireGrid(launches, quantiles);
      gridNeeds.push_back(hasSamples);
      launches.choose(
          {{"thread",
            "a thread finds each quantile, a bit at a time",
            {},
            {upTo(kThreadSamples)},
            selectInThreads},
           {"warp",
            "a warp counts the digits of each quantile",
            {hasSamples, upTo(INT32_MAX)},
            {upTo(kWarpSamples)},
            [&] { selectInTeams(launches, quantiles, /*areWarps=*/true); }},
           {"grid",
            "many blocks count each digit, and keep the samples that are still "
            "in the running",
            gridNeeds,
            {{length > kBlockSamples,
              llvm::formatv("an entry has only up to {0} samples",
                            kBlockSamples)},
             {targets <= kGridTargets,
              llvm::formatv("there are over {0} quantiles in all",
                            kGridTargets)}},
            [&] { selectInGrid(launches, quantiles); }},
           {"block",
            "a block counts the digits of each quantile",
            {hasSamples, upTo(INT32_MAX)},
            {},
            [&] { selectInTeams(launches, quantiles, /*areWarps=*/false); }}},
          getForcedPlan(op));
    });
  });
}
