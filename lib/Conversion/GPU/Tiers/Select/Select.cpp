//===- Select.cpp - Radix select in one launch ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A warp or a block finds each quantile by a radix select, which needs no
// scratch memory. With `mapping = thread`, a single thread finds it a bit at a
// time.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"

using namespace mlir;
using namespace mlir::histo;

static void selectInGroup(Kernel &kernel, const ThreadGroup &threadGroup,
                          Expr number) {
  Emitter &e = kernel.e;
  const Quantiles &quantiles = *kernel.host.quantiles;
  const Input &input = kernel.division.input;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  // A spare group selects from the last entry too, and writes nothing.
  Expr entry = threadGroup.getEntry(), first = threadGroup.rank.to(index),
       step = threadGroup.size.to(index);
  auto forEachSample = [&](function_ref<void(const Keyed &)> use) {
    loopInBatches(
        e, first, input.samples, step, *kernel.variant.items,
        [&](Expr sample) { return readKeyed(kernel, entry, sample); },
        [&](const Keyed &sample, Expr) { use(sample); });
  };
  RadixSelect radix(kernel, *step.getConstant(), e.i32(quantiles.keys.bits),
                    quantiles.isWeighted);
  Selected selected = selectByDigits(kernel, radix, input.getNumber(entry),
                                     input.samples, number, forEachSample);

  Expr writes = threadGroup.isActive & (threadGroup.rank == 0);
  if (!quantiles.locates)
    return e.when(writes, [&] {
      quantiles.write(selected.target, selected.found.key, selected.found.next);
    });
  Expr place =
      radix.findLeast(findFirstWithKey(kernel, entry, first, input.samples,
                                       step, selected.found.key)
                          .to(i32));
  e.when(writes, [&] { quantiles.writePlace(selected.target, place); });
}

static void selectInThread(Kernel &kernel, Expr entry, Expr number) {
  const Quantiles &quantiles = *kernel.host.quantiles;
  auto check = [&](const Requirement &needed) { kernel.binner.check(needed); };
  if (quantiles.fractionArray)
    check(quantiles.checkFraction(number));
  quantiles.selectInOrder(
      [&](Expr sample) { return kernel.read(entry, sample); },
      kernel.division.input.getNumber(entry), number, check);
}

static void emitLaunches(Launcher &launcher) {
  const Call &call = launcher.call;
  const Variant &variant = call.variant;
  Expr fractions = call.host.quantiles->fractions,
       jobs = launcher.getDivision().windows * fractions;
  std::string role = "select_" + field::kMapping.print(*variant.mapping);
  Step step{role,
            {*variant.threads, jobs.min(INT32_MAX)},
            SelectModel().getShared(call.workload, variant),
            *variant.blocksPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    // Neighbouring blocks read the same entries, and so share them through L2.
    call.e.loop(kernel.block, jobs, kernel.grid.blocks, [&](Expr job) {
      ThreadGroup threadGroup(kernel, kernel.division, job / fractions);
      if (variant.mapping != Mapping::Thread)
        return selectInGroup(kernel, threadGroup, job % fractions);
      call.e.when(threadGroup.isActive, [&] {
        selectInThread(kernel, threadGroup.getEntry(), job % fractions);
      });
    });
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{requireAtMost(call.input.samples, INT32_MAX, "samples")}};
}

template <>
TierEmitter histo::getEmitter<Tier::Select>() {
  return {nullptr, getNeeds, emitLaunches};
}
