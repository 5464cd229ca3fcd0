//===- Dispatcher.cpp - Launch the first variant that can run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The host code of a call:
//
//   check the arguments
//   for each variant of the plan, until one is launched that takes all data:
//     skip it unless the sizes meet its guards, and what its tier requires
//     skip it if the device or scratch memory falls short
//     launch it
//   fail if the last variant was skipped
//
// A variant with a guard on the data does not end the loop. Its kernel and the
// later ones each sample the data first, and all but one of them return.
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Dispatcher.h"

#include "GPU/Binner/Sampling.h"
#include "GPU/Host/Launcher.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/DebugLog.h"
#include "llvm/Support/FormatVariadic.h"

#define DEBUG_TYPE "histo-to-gpu"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

namespace {
/// What the variants so far have left for the next.
struct Progress {
  Variable isPending;
  /// An earlier kernel takes the data if it has up to this percentage of
  /// repeats; -1 for none. Empty until a variant has a guard on the data.
  std::optional<Variable> takenRepeats;
};
} // namespace

static SmallVector<Requirement> getSizeGuards(const Call &call) {
  const Variant &variant = call.variant;
  Expr bins = call.histogram.getBins(variant),
       entries = call.input.entries * variant.width.value_or(1);
  SmallVector<Requirement> guards;
  auto add = [&](Expr size, std::optional<int64_t> most, StringRef what) {
    if (most)
      guards.push_back(requireAtMost(size, *most, what));
  };
  add(call.input.samples, variant.maxSamples, "samples");
  add(bins, variant.maxBins, "bins");
  add(entries * call.input.samples, variant.maxPoints, "samples in all");
  add(entries, variant.maxEntries, "entries");
  if (variant.minBins)
    guards.push_back(
        {bins >= *variant.minBins,
         formatv("there are fewer than {0} bins", *variant.minBins)});
  if (variant.minSamplesPerBin)
    guards.push_back(
        {call.input.samples / bins.max(1) >= *variant.minSamplesPerBin,
         formatv("there are fewer than {0} samples for each bin",
                 *variant.minSamplesPerBin)});
  return guards;
}

static int64_t getMostRepeats(const Variant &variant) {
  return std::min<int64_t>(variant.maxRepeats.value_or(100), 100);
}

/// Each kernel that the host launched measures the same, so just one runs.
static Expr checkRepeats(Kernel &kernel, Expr taken) {
  Emitter &e = kernel.e;
  Variable runs = e.variable(e.boolean(true));
  e.when(kernel.variant.maxRepeats ? e.boolean(true) : taken != -1, [&] {
    Expr repeats = measureRepeats(kernel, kernel.binner, kernel.division.input),
         isLeft = taken.lessThan(repeats, /*isSigned=*/true);
    runs.set(isLeft & (repeats <= getMostRepeats(kernel.variant)));
  });
  return runs.get();
}

/// Launches the variant, or says why it cannot.
static void attempt(GenericOp op, const Call &call, TargetAttr target,
                    KernelModule &kernels, const Progress &progress) {
  Emitter &e = call.e;
  const Variant &variant = call.variant;
  std::string description = variant.withoutSizeGuards().str();
  LDBG() << "emitting " << description;
  auto skip = [&](StringRef reason) {
    if (&variant == &op.getPlanAttr().getVariants().back())
      FailOp::create(e, Status::Unsupported,
                     formatv("cannot run {0}: {1}", description, reason).str());
    else
      ExplainOp::create(e, description, e.getStringAttr(reason));
  };

  Expr taken;
  Launcher::DataGuard dataGuard;
  if (progress.takenRepeats) {
    taken = progress.takenRepeats->get();
    dataGuard = [&](Kernel &kernel) { return checkRepeats(kernel, taken); };
  }
  Launcher launcher(op, call, target, kernels, dataGuard);
  auto take = [&] {
    ExplainOp::create(e, description, /*skipped=*/nullptr);
    launcher.launch();
    if (!variant.maxRepeats)
      return progress.isPending.set(false);
    Expr most = e.i32(getMostRepeats(variant));
    progress.takenRepeats->set(
        taken.lessThan(most, /*isSigned=*/true).select(most, taken));
  };

  SmallVector<Requirement> guards = getSizeGuards(call);
  llvm::append_range(guards, launcher.getTierRequirements());
  llvm::append_range(guards, call.input.requirements);
  e.whenAll(guards, [&] { e.whenAll(launcher.prepare(), take, skip); }, skip);
}

void histo::emitDispatch(GenericOp op, TargetAttr target,
                         KernelModule &kernels) {
  Emitter e(op);
  ArrayRef<Variant> variants = op.getPlanAttr().getVariants();
  Variant common;
  common.sums = variants.front().sums;
  Workload flat(op, common);
  Histogram histogram(e, op, flat);
  requireArguments(e, histogram.requirements, [&] {
    // An empty batch leaves nothing to do.
    Progress progress{e.variable(histogram.keys != 0), std::nullopt};
    for (const Variant &variant : variants) {
      assert(!variant.findMissingField(!flat.tables.empty()) &&
             "the plan is complete");
      if (variant.maxRepeats && !progress.takenRepeats)
        progress.takenRepeats = e.variable(e.i32(-1));
      e.when(progress.isPending.get(), [&] {
        Workload workload(op, variant);
        Input input(e, op, workload.layout, histogram.space.sizes);
        attempt(op, {e, histogram, workload, variant, input}, target, kernels,
                progress);
      });
    }
  });
}
