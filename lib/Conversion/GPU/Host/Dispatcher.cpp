//===- Dispatcher.cpp - Launch the first variant that can run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The host code of a call:
//
//   check the arguments
//   for each variant of the plan, until one is launched:
//     skip it unless the sizes meet its guards, and what its tier requires
//     skip it if the device or scratch memory falls short
//     launch it
//   fail if the last variant was skipped
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Dispatcher.h"

#include "GPU/Host/Launcher.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/DebugLog.h"
#include "llvm/Support/FormatVariadic.h"

#define DEBUG_TYPE "histo-to-gpu"

using namespace mlir;
using namespace mlir::histo;
/// Launches the variant, or says why it cannot. Clears `isPending` if it can.
static void attempt(Launcher &launcher, const Call &call, bool isLast,
                    const Variable &isPending) {
  Emitter &e = call.e;
  std::string description = call.variant.withoutGuards().str();
  LDBG() << "emitting " << description;
  auto skip = [&](StringRef reason) {
    if (isLast)
      FailOp::create(
          e, Status::Unsupported,
          llvm::formatv("cannot run {0}: {1}", description, reason).str());
    else
      ExplainOp::create(e, description, e.getStringAttr(reason));
  };
  auto take = [&] {
    ExplainOp::create(e, description, /*skipped=*/nullptr);
    launcher.launch();
    isPending.set(false);
  };
  e.whenAll(
      launcher.checkSizes(), [&] { e.whenAll(launcher.prepare(), take, skip); },
      skip);
}

void histo::emitDispatch(GenericOp op, TargetAttr target,
                         KernelModule &kernels) {
  Emitter e(op);
  std::vector<Variant> variants = *getPlan(op);
  Variant common;
  common.set(field::kSums,
             variants.front().get(field::kSums).value_or(Sums::Narrow));
  Workload flat(op, common);
  Histogram histogram(e, op, flat);
  requireArguments(e, histogram.requirements, [&] {
    // An empty batch leaves nothing to do.
    Variable isPending = e.variable(histogram.keys != 0);
    for (const Variant &variant : variants) {
      e.when(isPending.get(), [&] {
        Workload workload(op, variant);
        Input input(e, op, workload.layout, histogram.space.sizes);
        Call call{e, histogram, workload, variant, input};
        Launcher launcher(op, call, target, kernels);
        attempt(launcher, call, &variant == &variants.back(), isPending);
      });
    }
  });
}
