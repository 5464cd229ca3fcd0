//===- Dispatcher.cpp - Launch the first variant that can run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Dispatcher.h"

#include "GPU/GlobalCounters.h"
#include "GPU/Sampling.h"
#include "GPU/Temporaries.h"
#include "GPU/Tiers.h"
#include "histo/IR/LoweredOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Blocks get about equal shares of the chunks and of the stragglers, so with
/// this many samples of an entry each, no 32-bit counter or index wraps.
static constexpr int64_t kMaxSamplesPerBlock = int64_t{1} << 30;

/// The shape of the kernels that only visit each bin.
static constexpr int64_t kBinThreads = 256;
static constexpr int64_t kBinsPerThread = 4;

namespace {
/// What the variants so far have left for the next.
struct Progress {
  Variable isPending;
  /// Data with up to this percentage of repeats is counted already; -1 for
  /// none. Empty until a variant has a guard on the data.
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
        division(e, input, variant,
                 variant.tier == Tier::Values
                     ? e.index(1 << *workload.valueBits)
                     : histogram.keys) {}

  /// Launches the variant, or says why it cannot.
  void emit(bool isLast);

private:
  using KernelBody = function_ref<void(Kernel &)>;

  SmallVector<Requirement> getGuards();
  int64_t getSamplingBytes() const {
    return progress.takenRepeats ? sizeof(uint32_t) : 0;
  }
  Expr getSharedBytes();
  Expr getWantedParts();
  SmallVector<Requirement> divide(Expr resident);
  Expr getScratchBytes(Expr blocks, Value scratch = nullptr,
                       Grid *grid = nullptr);
  void launchKernel(SymbolRefAttr name, const Grid &grid, bool cooperative,
                    Expr sharedBytes, KernelBody body);
  void launchOverBins(StringRef role, Grid grid, KernelBody body);
  void launch(SymbolRefAttr name, Expr sharedBytes);

  Emitter &e;
  const Progress &progress;
  GenericOp op;
  const Histogram &histogram;
  const Variant &variant;
  TargetAttr target;
  KernelModule &kernels;
  Workload workload;
  Input input;
  Division division;
  std::optional<Partition> partition;
};
} // namespace

static void emitTier(Kernel &kernel) {
  switch (*kernel.variant.tier) {
  case Tier::Register:
    return emitRegisterTier(kernel);
  case Tier::Shared:
    return emitSharedTier(kernel);
  case Tier::Values:
    return emitValuesTier(kernel);
  case Tier::Sliced:
    return emitSlicedTier(kernel);
  case Tier::Packed:
    return emitPackedTier(kernel);
  case Tier::Partitioned:
    return emitPartitionedTier(kernel);
  case Tier::Cached:
    return emitCachedTier(kernel);
  case Tier::Private:
  case Tier::Global:
    return emitGlobalTier(kernel);
  }
}

SmallVector<Requirement> Attempt::getGuards() {
  SmallVector<Requirement> guards;
  auto add = [&](Expr size, std::optional<int64_t> most, StringRef what) {
    if (most)
      guards.push_back(
          {size <= *most, formatv("there are more than {0} {1}", *most, what)});
  };
  add(input.samples, variant.maxSamples, "samples");
  add(histogram.getBins(variant), variant.maxBins, "bins");
  add(input.entries * variant.width.value_or(1), variant.maxEntries, "entries");
  if (variant.tier == Tier::Packed)
    add(histogram.keys, kMaxBins, "bins");
  llvm::append_range(guards, input.requirements);
  return guards;
}

Expr Attempt::getSharedBytes() {
  Footprint footprint = workload.getSharedMemory(variant);
  Expr bytes = histogram.getBins(variant) * footprint.perBin + footprint.fixed;
  for (auto [perEdge, rule] :
       llvm::zip(footprint.perEdge, op.getOps<RangeBinOp>()))
    bytes = bytes + Array(e, rule.getParam()).size() * perEdge;
  return bytes.max(getSamplingBytes());
}

/// Clearing many bins is work too.
Expr Attempt::getWantedParts() {
  Expr parts = division.getWantedParts();
  if (histogram.overwrite && variant.launch == Launch::Cooperative &&
      !variant.isOnChip() && !variant.isSliced() && !variant.hasPrivateCopies())
    parts =
        parts.max(histogram.keys.ceilDiv(kBinsPerThread * *variant.threads));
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
  if (variant.hasPrivateCopies())
    llvm::append_range(
        requirements, requireScratch(e, target, getScratchBytes(division.parts),
                                     "the private copies"));
  if (variant.tier == Tier::Partitioned) {
    Expr held = e.emit<HeldScratchOp>();
    partition.emplace(e, histogram, workload, division,
                      held.max(target.getScratchLimit()) - held);
    requirements.push_back(requireAnyScratch(e));
    llvm::append_range(requirements, partition->requirements);
  }
  return requirements;
}

/// Lays out the private copies and, given their memory, adds them to `grid`.
Expr Attempt::getScratchBytes(Expr blocks, Value scratch, Grid *grid) {
  Expr bytes = e.index(0);
  for (const Histogram::Group &group : histogram.groups) {
    Expr size = blocks * group.keys;
    SmallVector<Array, 1> copies;
    for (size_t output : llvm::seq(group.totals.size())) {
      Type type = group.totals[output].getStateType();
      Expr offset = reserve(bytes, type, size);
      if (scratch)
        copies.emplace_back(e,
                            memref::ViewOp::create(
                                e, MemRefType::get(ShapedType::kDynamic, type),
                                scratch, offset, Value(size)));
    }
    if (grid)
      grid->copies.push_back(copies);
  }
  return bytes;
}

void Attempt::launchKernel(SymbolRefAttr name, const Grid &grid,
                           bool cooperative, Expr sharedBytes,
                           KernelBody body) {
  Expr taken = progress.takenRepeats ? progress.takenRepeats->get() : e.i32(-1);
  SmallVector<Value> args = kernels.define(e, name, [&] {
    Kernel kernel(e, histogram, workload, division, grid);
    if (!progress.takenRepeats)
      return body(kernel);
    // All the variants that the host launched find the same, so one runs.
    Variable runs = e.variable(e.boolean(true));
    e.when(variant.maxRepeats ? e.boolean(true) : taken != -1, [&] {
      Expr repeats = measureRepeats(kernel),
           isLeft = taken.lessThan(repeats, /*isSigned=*/true);
      runs.set(isLeft &
               (repeats <=
                std::min<int64_t>(variant.maxRepeats.value_or(100), 100)));
    });
    e.when(runs.get(), [&] { body(kernel); });
  });
  LaunchOp::create(e, name, cooperative, grid.threads, sharedBytes, grid.blocks,
                   args);
}

void Attempt::launchOverBins(StringRef role, Grid grid, KernelBody body) {
  grid.threads = kBinThreads;
  grid.blocks = histogram.keys.ceilDiv(kBinThreads * kBinsPerThread);
  launchKernel(kernels.declare(op, role, kBinThreads, 1), grid,
               /*cooperative=*/false, e.index(getSamplingBytes()), body);
}

void Attempt::launch(SymbolRefAttr name, Expr sharedBytes) {
  bool isPlain = variant.launch == Launch::Plain;
  Grid grid{*variant.threads, division.windows * division.parts};
  Value scratch;
  auto acquire = [&](Expr bytes) {
    scratch = AcquireScratchOp::create(
        e, MemRefType::get(ShapedType::kDynamic, e.getI8Type()), bytes);
  };
  if (partition) {
    acquire(partition->scratchBytes);
    partition->setScratch(e, scratch);
    grid.partition = &*partition;
  } else if (variant.hasPrivateCopies()) {
    acquire(getScratchBytes(grid.blocks));
    grid.numCopies = grid.blocks;
    getScratchBytes(grid.blocks, scratch, &grid);
  } else if (isPlain && histogram.overwrite) {
    launchOverBins("clear", grid,
                   [](Kernel &kernel) { kernel.clearOutputs(); });
  }
  launchKernel(name, grid, variant.launch == Launch::Cooperative, sharedBytes,
               emitTier);
  if (!scratch)
    return;
  if (isPlain)
    launchOverBins("merge", grid, gatherCopies);
  ReleaseScratchOp::create(e, scratch);
}

void Attempt::emit(bool isLast) {
  std::string description = variant.withoutGuards().str();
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
    Expr sharedBytes = getSharedBytes();
    Expr resident = e.emit<ResidentBlocksOp>(
        name, variant.launch == Launch::Cooperative, *variant.threads,
        sharedBytes, *variant.blocksPerSM);
    auto take = [&] {
      ExplainOp::create(e, description, /*skipped=*/nullptr);
      launch(name, sharedBytes);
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
