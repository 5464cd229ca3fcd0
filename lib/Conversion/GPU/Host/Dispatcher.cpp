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
//     ask how many of its blocks can run at once, given their shared memory
//     divide the input among those; skip it if they or scratch memory fall
//     short acquire scratch memory launch its kernel; a plain launch may have a
//     second, to clear or to merge
//   fail if the last variant was skipped
//
// A variant with a guard on the data does not end the loop. Its kernel and the
// later ones each sample the data first, and all but one of them return.
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Dispatcher.h"

#include "Common/Edges.h"
#include "GPU/Binner/Sampling.h"
#include "GPU/Host/Temporaries.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "histo-to-gpu"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Blocks get about equal shares of the chunks and of the stragglers, so with
/// this many samples of an entry each, no 32-bit counter or index wraps.
static constexpr int64_t kMaxSamplesPerBlock = int64_t{1} << 30;

namespace {
/// What the variants so far have left for the next.
struct Progress {
  Variable isPending;
  /// An earlier kernel takes the data if it has up to this percentage of
  /// repeats; -1 for none. Empty until a variant has a guard on the data.
  std::optional<Variable> takenRepeats;
};

/// Emits the host code of one variant.
class Attempt {
public:
  Attempt(Emitter &e, GenericOp op, const Histogram &histogram,
          const Variant &variant, TargetAttr target, KernelModule &kernels,
          const Progress &progress)
      : e(e), progress(progress), op(op), histogram(histogram),
        variant(variant), target(target), kernels(kernels),
        workload(op, variant),
        input(e, op, workload.layout, histogram.space.sizes),
        call{e, histogram, workload, variant, input},
        tier(getEmitter(*variant.tier)), needs(tier.getNeeds(call)),
        division(e, input, variant,
                 Value(needs.sliced) ? needs.sliced : histogram.keys),
        scratch(
            getBuffers(getModel(*variant.tier).getScratch(workload, variant))) {
  }

  /// Launches the variant, or says why it cannot.
  void emit(bool isLast);

private:
  using KernelBody = function_ref<void(Kernel &)>;

  Expr getValue(Size::Variable variable);
  Buffers getBuffers(BufferList declared) {
    auto unknowns = [this](Size::Variable variable) {
      return getValue(variable);
    };
    return {Sizes(e, unknowns), std::move(declared)};
  }
  /// The shared memory of a launch whose kernel has these buffers.
  Expr getSharedBytes(const BufferList &shared);

  SmallVector<Requirement> getGuards();
  Expr getWantedParts();
  SmallVector<Requirement> divide(Expr resident);
  void launchKernel(SymbolRefAttr name, const Grid &grid,
                    const BufferList &shared, KernelBody body);
  void launchOverBins(StringRef role, KernelBody body);
  void launch(SymbolRefAttr name, const BufferList &shared);

  Emitter &e;
  const Progress &progress;
  GenericOp op;
  const Histogram &histogram;
  const Variant &variant;
  TargetAttr target;
  KernelModule &kernels;
  Workload workload;
  Input input;
  Call call;
  TierEmitter tier;
  LaunchNeeds needs;
  Division division;
  Expr scratchRoom;
  Buffers scratch;
};
} // namespace

Expr Attempt::getValue(Size::Variable variable) {
  auto ifDivided = [](Expr value) {
    assert(Value(value) && "the input is not yet divided");
    return value;
  };
  switch (variable.unknown) {
  case Size::Unknown::Bins:
    return Histogram::getBins(histogram.groups[variable.number], variant);
  case Size::Unknown::AllBins:
    return histogram.getBins(variant);
  case Size::Unknown::Edges: {
    RangeBinOp rule =
        *std::next(op.getOps<RangeBinOp>().begin(), variable.number);
    return Edges(e, rule).bins.to(e.getIndexType()) + 1;
  }
  case Size::Unknown::Windows:
    return division.windows;
  case Size::Unknown::EntriesPerWindow:
    return division.entriesPerWindow;
  case Size::Unknown::Blocks:
    return ifDivided(division.blocks);
  case Size::Unknown::Share:
    return ifDivided(division.share);
  case Size::Unknown::ScratchRoom:
    return ifDivided(scratchRoom);
  }
  llvm_unreachable("unknown variable");
}

Expr Attempt::getSharedBytes(const BufferList &shared) {
  Expr bytes = getBuffers(shared).getBytes();
  if (!progress.takenRepeats)
    return bytes;
  return bytes.max(getBuffers(getSamplingBuffers(e.getContext())).getBytes());
}

SmallVector<Requirement> Attempt::getGuards() {
  SmallVector<Requirement> guards;
  auto add = [&](Expr size, std::optional<int64_t> most, StringRef what) {
    if (most)
      guards.push_back(requireAtMost(size, *most, what));
  };
  add(input.samples, variant.maxSamples, "samples");
  add(histogram.getBins(variant), variant.maxBins, "bins");
  add(input.entries * variant.width.value_or(1), variant.maxEntries, "entries");
  llvm::append_range(guards, needs.requirements);
  llvm::append_range(guards, input.requirements);
  return guards;
}

Expr Attempt::getWantedParts() {
  Expr parts = division.getWantedParts();
  if (needs.growsWithBins && histogram.overwrite &&
      variant.launch == Launch::Cooperative)
    parts = parts.max(
        histogram.keys.ceilDiv(tuning::kBinsPerThread * *variant.threads));
  return parts;
}

/// Shares the input among the blocks that can run at once.
SmallVector<Requirement> Attempt::divide(Expr resident) {
  bool cooperative = variant.launch == Launch::Cooperative;
  SmallVector<Requirement> requirements{
      {resident != 0,
       cooperative
           ? "the device has no cooperative launch, or no room for a block"
           : "the device has no room for a block"}};
  if (cooperative && (!variant.isFlat() || variant.isSliced()))
    requirements.push_back(
        {division.windows <= resident,
         "the entries or slices need more blocks than can run at once"});

  Expr most = variant.launch == Launch::SingleBlock
                  ? e.index(1)
                  : resident / division.windows.max(1);
  Expr fewest = input.samples.ceilDiv(kMaxSamplesPerBlock).max(1);
  division.setParts(variant.launch == Launch::SingleBlock
                        ? most
                        : getWantedParts().min(most).max(fewest));
  if (variant.launch != Launch::Plain)
    requirements.push_back(
        {fewest <= most, "a block would count more than 2^30 samples"});
  if (scratch.empty())
    return requirements;

  assert(!needs.scratchUse.empty() && "the emitter must say what it is for");
  Expr held = e.emit<HeldScratchOp>();
  scratchRoom = held.max(target.getScratchLimit()) - held;
  llvm::append_range(requirements, requireScratch(e, target, scratch.getBytes(),
                                                  needs.scratchUse));
  return requirements;
}

void Attempt::launchKernel(SymbolRefAttr name, const Grid &grid,
                           const BufferList &shared, KernelBody emitBody) {
  auto body = [&](Kernel &kernel) {
    emitBody(kernel);
    assert(kernel.shared.areAllViewed() &&
           "the model declares a buffer that the emitter does not use");
  };
  Expr taken = progress.takenRepeats ? progress.takenRepeats->get() : e.i32(-1);
  SmallVector<Value> args = kernels.define(e, name, [&] {
    Kernel kernel(call, division, grid, getBuffers(shared), scratch);
    if (!progress.takenRepeats)
      return body(kernel);
    // Each kernel that the host launched measures the same, so just one runs.
    Variable runs = e.variable(e.boolean(true));
    e.when(variant.maxRepeats ? e.boolean(true) : taken != -1, [&] {
      Expr repeats = measureRepeats(kernel, kernel.binner, input),
           isLeft = taken.lessThan(repeats, /*isSigned=*/true);
      runs.set(isLeft &
               (repeats <=
                std::min<int64_t>(variant.maxRepeats.value_or(100), 100)));
    });
    e.when(runs.get(), [&] { body(kernel); });
  });
  LaunchOp::create(e, name, grid.isCooperative, grid.threads,
                   getSharedBytes(shared), grid.blocks, args);
}

void Attempt::launchOverBins(StringRef role, KernelBody body) {
  Grid grid{
      tuning::kBinThreads,
      histogram.keys.ceilDiv(tuning::kBinThreads * tuning::kBinsPerThread)};
  launchKernel(kernels.declare(op, role, grid.threads, 1), grid, {}, body);
}

void Attempt::launch(SymbolRefAttr name, const BufferList &shared) {
  Value memory;
  if (!scratch.empty()) {
    memory = AcquireScratchOp::create(
        e, MemRefType::get(ShapedType::kDynamic, e.getI8Type()),
        scratch.getBytes());
    scratch.placeIn(memory);
  }
  bool isPlain = variant.launch == Launch::Plain;
  if (isPlain && !needs.merge && histogram.overwrite)
    launchOverBins("clear", [](Kernel &kernel) { kernel.clearOutputs(); });
  launchKernel(name,
               {*variant.threads, division.blocks,
                variant.launch == Launch::Cooperative},
               shared, tier.emitBody);
  if (isPlain && needs.merge)
    launchOverBins("merge", needs.merge);
  if (memory)
    ReleaseScratchOp::create(e, memory);
}

void Attempt::emit(bool isLast) {
  std::string description = variant.withoutSizeGuards().str();
  LDBG() << "emitting " << description;
  auto skip = [&](StringRef reason) {
    if (isLast)
      FailOp::create(e, Status::Unsupported,
                     formatv("cannot run {0}: {1}", description, reason).str());
    else
      ExplainOp::create(e, description, e.getStringAttr(reason));
  };

  auto tryLaunch = [&] {
    SymbolRefAttr name = kernels.declare(
        op,
        stringifyTier(*variant.tier) + "_" + stringifyLaunch(*variant.launch),
        *variant.threads, *variant.blocksPerSM);
    BufferList shared = getSharedBuffers(workload, variant);
    Expr sharedBytes = getSharedBytes(shared);
    assert((!workload.bins || !sharedBytes.getConstant() ||
            sharedBytes.getConstant() <=
                std::max<int64_t>(
                    workload.getSharedBytes(variant, *workload.bins), 4)) &&
           "the planner's sum must bound the layout");
    Expr resident = e.emit<ResidentBlocksOp>(
        name, variant.launch == Launch::Cooperative, *variant.threads,
        sharedBytes, *variant.blocksPerSM);
    auto take = [&] {
      ExplainOp::create(e, description, /*skipped=*/nullptr);
      launch(name, shared);
      if (!variant.maxRepeats)
        return progress.isPending.set(false);
      Expr most = e.i32(std::min<int64_t>(*variant.maxRepeats, 100)),
           taken = progress.takenRepeats->get();
      progress.takenRepeats->set(
          taken.lessThan(most, /*isSigned=*/true).select(most, taken));
    };
    e.whenAll(divide(resident), take, skip);
  };
  e.whenAll(getGuards(), tryLaunch, skip);
}

bool histo::emitDispatch(GenericOp op, TargetAttr target,
                         KernelModule &kernels) {
  Emitter e(op);
  Workload flat(op, Variant());
  Histogram histogram(e, op, flat);
  ArrayRef<Variant> variants = op.getPlanAttr().getVariants();
  requireArguments(e, histogram.requirements, [&] {
    // An empty batch leaves nothing to do.
    Progress progress{e.variable(histogram.keys != 0), std::nullopt};
    for (const Variant &variant : variants) {
      assert(!variant.findMissingField(!flat.tables.empty()) &&
             "the plan is complete");
      if (variant.maxRepeats && !progress.takenRepeats)
        progress.takenRepeats = e.variable(e.i32(-1));
      e.when(progress.isPending.get(), [&] {
        Attempt(e, op, histogram, variant, target, kernels, progress)
            .emit(&variant == &variants.back());
      });
    }
  });
  return !Value(histogram.statusWord).use_empty();
}
