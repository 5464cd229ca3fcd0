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

#include "GPU/Host/Host.h"

#include "GPU/Tiers/Common/Launcher.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/DebugLog.h"
#include "llvm/Support/FormatVariadic.h"

#define DEBUG_TYPE "histo-to-gpu"

using namespace mlir;
using namespace mlir::histo;

/// Takes the first variant, and those after it that differ only in their
/// guards.
static ArrayRef<Variant> takeAlike(ArrayRef<Variant> &variants) {
  std::string fields = variants.front().withoutGuards().str();
  ArrayRef<Variant> alike = variants.take_while([&](const Variant &other) {
    return other.withoutGuards().str() == fields;
  });
  variants = variants.drop_front(alike.size());
  return alike;
}

/// Launches the variant, or says why not. Returns whether any call can take it.
static bool attempt(Launcher &launcher, ArrayRef<Variant> alike, bool isLast,
                    const Variable &isLaunched) {
  Emitter &e = launcher.e;
  std::string description = launcher.variant.withoutGuards().str();
  LDBG() << "emitting " << description;
  auto skip = [&](StringRef reason) {
    if (isLast)
      FailOp::create(
          e, Status::Unsupported,
          llvm::formatv("cannot run {0}: {1}", description, reason).str());
    else
      ExplainOp::create(e, description, e.getStringAttr(reason));
  };
  bool mayLaunch = false;
  auto take = [&] {
    ExplainOp::create(e, description, /*skipped=*/nullptr);
    launcher.launch();
    isLaunched.set(true);
    mayLaunch = true;
  };
  e.whenAll(
      launcher.checkSizes(alike),
      [&] { e.whenAll(launcher.prepare(), take, skip); }, skip);
  return mayLaunch;
}

void histo::emitDispatch(StructuredOp op, TargetAttr target,
                         KernelModule &kernels, SideJobs &sideJobs) {
  Emitter e(op);
  sideJobs.begin(e);
  std::vector<Variant> variants = *getPlan(op);
  HostValues host(e, op);
  requireArguments(e, host.requirements, [&] {
    // An empty batch leaves nothing to do.
    Expr isPending = host.keys != 0;
    Variable isLaunched = e.variable(e.boolean(false));
    for (ArrayRef<Variant> rest = variants; !rest.empty();) {
      // Kernels that several variants share can rely on the guards of none.
      ArrayRef<Variant> alike = takeAlike(rest);
      Variant variant =
          alike.size() == 1 ? alike.front() : alike.front().withoutGuards();
      // If static sizes rule out every variant, the call always fails.
      bool mayLaunch = false;
      e.when(isPending, [&] {
        Workload workload(op, variant);
        host.setTotals(workload);
        Input input(e, op, workload.layout, host.space.sizes);
        Call call{e, host, workload, variant, input};
        Launcher launcher(call, target, kernels, sideJobs);
        mayLaunch = attempt(launcher, alike, rest.empty(), isLaunched);
      });
      if (mayLaunch)
        isPending = isPending & !isLaunched.get();
    }
  });
  sideJobs.finish(e);
  op.erase();
}
