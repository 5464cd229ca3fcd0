//===- Launcher.cpp - The host code that launches a variant ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   ask how many blocks can run at once, given their shared memory
//   divide the input among the variant's `fill` of those
//   acquire scratch memory
//   launch the kernel; a plain launch may have a second, to clear or to merge
//
// A tier that is a series of launches emits them itself.
//
// `launch = roll_call` launches one kernel twice. The first is a plain launch
// on every SM, with a co-residency check: if a block is late, because another
// stream's kernel has its SM, all leave. Only then does the second launch
// count. It is cooperative, and small enough to fit beside such a kernel.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/Launcher.h"

#include "GPU/Binner/EdgeTable.h"
#include "Planning/Guards.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

#define DECLARE_EMITTER(Name, word)                                            \
  template <>                                                                  \
  TierEmitter histo::getEmitter<Tier::Name>();
HISTO_FOR_EACH_TIER(DECLARE_EMITTER)

TierEmitter histo::getEmitter(Tier tier) {
  switch (tier) {
#define EMITTER_CASE(Name, word)                                               \
  case Tier::Name:                                                             \
    return getEmitter<Tier::Name>();
    HISTO_FOR_EACH_TIER(EMITTER_CASE)
  }
  llvm_unreachable("unknown tier");
}

/// Blocks get about equal shares of the input, so with this many samples of an
/// entry each, no 32-bit counter or index wraps.
static constexpr int64_t kMaxSamplesPerBlock = int64_t{1} << 30;

Launcher::Launcher(const Call &call, TargetAttr target, KernelModule &kernels,
                   SideJobs &sideJobs)
    : call(call), e(call.e), variant(call.variant), op(call.host.op),
      target(target), kernels(kernels), sideJobs(sideJobs),
      tier(getEmitter(*variant.tier)),
      needs(tier.getNeeds ? tier.getNeeds(call) : LaunchNeeds()),
      undivided(e, call.input, variant,
                Value(needs.sliced) ? needs.sliced
                                    : call.host.getBins(variant)),
      shared(getSharedBuffers(call.workload, variant)) {
  if (std::optional<Size> window =
          getModel(*variant.tier).getWindow(call.workload, variant))
    undivided.narrowWindows(compute(*window));
}

Buffers Launcher::getBuffers(BufferList declared, const Division &divided) {
  auto getValue = [this, &divided](Size::Variable variable) {
    switch (variable.unknown) {
    case Size::Unknown::Entries:
      return call.input.entries * variant.width.value_or(1);
    case Size::Unknown::Samples:
      return call.input.samples;
    case Size::Unknown::Bins:
      return HostValues::getBins(call.host.groups[variable.number], variant);
    case Size::Unknown::AllBins:
      return call.host.getBins(variant);
    case Size::Unknown::QuantileBins:
      return call.host.quantiles->bins;
    case Size::Unknown::Fractions:
      return call.host.quantiles->fractions;
    case Size::Unknown::Edges: {
      RangeBinOp rule = *std::next(op.getBody()->getOps<RangeBinOp>().begin(),
                                   variable.number);
      return Edges(e, rule).bins.to(e.getIndexType()) + 1;
    }
    case Size::Unknown::Elements:
      return Array(e, op.getParams()[variable.number]).size();
    case Size::Unknown::Slices:
      return divided.slices;
    case Size::Unknown::EntriesPerWindow:
      return divided.entriesPerWindow;
    case Size::Unknown::Alignment:
      return call.host.sorting->align;
    case Size::Unknown::SMs:
      return sms;
    case Size::Unknown::Blocks:
      return divided.blocks;
    case Size::Unknown::Share:
      return divided.share;
    case Size::Unknown::FreeScratch:
      return freeScratch;
    }
    llvm_unreachable("unknown variable");
  };
  return {Sizes(e, getValue), std::move(declared)};
}

Expr Launcher::getSharedBytes() {
  Expr bytes = getBuffers(shared, undivided).getBytes();
  assert((!call.workload.bins ||
          bytes.getConstant() <=
              call.workload.getSharedBytes(variant, *call.workload.bins)) &&
         "the planner's sum must bound the layout");
  if (std::optional<int64_t> bins = variant.get(field::kFollow))
    bytes = bytes.max(MovingWindowShape::getSharedBytes(call.workload, *bins));
  if (variant.launch != Launch::RollCall)
    return bytes;
  return bytes.max(
      getBuffers(getPreludeBuffers(e.getContext()), undivided).getBytes());
}

Launcher::Split::Split(Launcher &launcher, Expr blocks)
    : division(launcher.undivided),
      scratch(launcher.getBuffers(
          getScratchBuffers(launcher.call.workload, launcher.variant),
          division)) {
  const Call &call = launcher.call;
  const Variant &variant = call.variant;
  Expr wanted;
  if (std::optional<Size> parts =
          getModel(*variant.tier).getParts(call.workload, variant))
    wanted = launcher.getBuffers({}, division).sizes.emit(*parts);
  if (!Value(blocks)) {
    division.setParts(wanted);
    return;
  }

  Expr one = call.e.index(1);
  bool isSingle = variant.launch == Launch::SingleBlock;
  Expr most = isSingle ? one : blocks / division.windows.max(1);
  Expr fewest = call.input.samples.ceilDiv(kMaxSamplesPerBlock).max(1);
  if (variant.runsTogether() && (!variant.isFlat() || Value(division.slices)))
    requirements.push_back(
        {(Value(division.slices) ? division.slices.max(division.windows)
                                 : division.windows) <= blocks,
         "the entries or slices need more blocks than can run at once"});
  if (variant.launch != Launch::Plain)
    requirements.push_back(
        {fewest <= most, "a block would count more than 2^30 samples"});

  // A block that owns a slice is needed even if it has nothing to read.
  if (Value(division.slices) && !variant.isSliced()) {
    fewest = fewest.max(division.slices);
    if (isSingle)
      requirements.push_back(
          {division.slices == 1, "one block cannot own all the bins"});
  }
  if (!Value(wanted))
    wanted = division.getWantedParts();
  if (launcher.needs.growsWithBins && call.host.overwrite &&
      variant.runsTogether())
    wanted = wanted.max(
        call.host.keys.ceilDiv(tuning::kBinsPerThread * *variant.threads));
  division.setParts(isSingle ? one : wanted.min(most).max(fewest));
}

SmallVector<Requirement> Launcher::checkGuards(const Variant &guarded) {
  SmallVector<Requirement> requirements;
  Sizes sizes = getBuffers({}, undivided).sizes;
  for (const Guard &guard : getGuards()) {
    std::optional<int64_t> limit = guarded.*guard.limit;
    if (limit && guard.isLowerBound())
      requirements.push_back(
          {sizes.emit(guard.size) >= *limit,
           llvm::formatv("there are fewer than {0} {1}", *limit, guard.what)});
    else if (limit)
      requirements.push_back(
          requireAtMost(sizes.emit(guard.size), *limit, guard.what));
  }
  return requirements;
}

SmallVector<Requirement> Launcher::checkSizes(ArrayRef<Variant> alike) {
  SmallVector<Requirement> requirements = checkGuards(alike.back());
  for (const Variant &other : alike.drop_back()) {
    Expr admits = e.boolean(true);
    for (const Requirement &guard : checkGuards(other))
      admits = admits & guard.holds;
    for (Requirement &guard : requirements)
      guard.holds = guard.holds | admits;
  }
  if (variant.mapping != Mapping::Rows)
    for (auto [group, outputs] :
         llvm::zip(call.host.groups, op.getOutputGroups()))
      if (outputs.numRowDims != 0)
        requirements.push_back(
            requireAtMost(group.keys, kMaxBins, "elements in an output"));
  llvm::append_range(requirements, needs.requirements);
  llvm::append_range(requirements, call.input.requirements);
  return requirements;
}

SmallVector<Requirement> Launcher::prepare() {
  SmallVector<Requirement> requirements;
  bool checksResidency = variant.launch == Launch::RollCall;
  if (tier.emitLaunches) {
    sms = e.emit<SMCountOp>();
  } else {
    name = kernels.declare(op,
                           field::kTier.print(*variant.tier) + "_" +
                               field::kLaunch.print(*variant.launch),
                           *variant.threads, *variant.blocksPerSM);
    Expr resident =
        e.emit<ResidentBlocksOp>(name, variant.runsTogether(), *variant.threads,
                                 getSharedBytes(), *variant.blocksPerSM);
    requirements.push_back(
        {resident != 0,
         variant.runsTogether()
             ? "the device has no cooperative launch, or no room for a block"
             : "the device has no room for a block"});
    auto fill = [&](int64_t percentage) {
      return percentage == 100 ? resident
                               : (resident * percentage / 100).max(1);
    };
    mostBlocks = fill(variant.fill.value_or(100));
    if (checksResidency)
      fewerBlocks =
          fill(std::min(variant.fill.value_or(100), tuning::kSharingFill));
  }

  SmallVector<Expr, 2> grids{mostBlocks};
  if (checksResidency)
    grids.push_back(fewerBlocks);
  for (Expr blocks : grids) {
    Split split(*this, blocks);
    llvm::append_range(requirements, split.requirements);
    if (split.scratch.empty())
      return requirements;
    Expr held =
        e.emit<HeldScratchOp>() + (checksResidency ? kResidencyBytes : 0);
    freeScratch = held.max(target.getScratchLimit()) - held;
    Expr bytes = split.scratch.getBytes();
    scratchBytes = Value(scratchBytes) ? scratchBytes.max(bytes) : bytes;
  }
  llvm::append_range(requirements,
                     requireScratch(e, target, scratchBytes, "its buffers"));
  return requirements;
}

SmallVector<Value> Launcher::define(SymbolRefAttr kernel, const Grid &grid,
                                    const BufferList &declared,
                                    KernelBody body) {
  return kernels.define(e, kernel, [&] {
    Kernel inside(call, current->division, grid,
                  getBuffers(declared, current->division), current->scratch);
    body(inside);
    assert((kernel != name || inside.shared.areAllViewed()) &&
           "the model declares a buffer that the emitter does not use");
  });
}

void Launcher::launch(const Step &step, KernelBody body) {
  BufferList declared = step.shared;
  if (step.readsInput)
    declareEdgeTables(declared, call.workload, variant);
  int64_t threads = step.grid.threads;
  SymbolRefAttr kernel = kernels.declare(
      op, step.role, threads,
      std::min(step.blocksPerSM, target.getDevice().threadsPerSM / threads));
  SmallVector<Value> args =
      define(kernel, step.grid, declared, [&](Kernel &inside) {
        if (step.readsInput)
          inside.setUpBinner(Point(call.input.numInputs));
        if (step.readsInput && !call.workload.tables.empty())
          inside.syncBlock();
        body(inside);
      });
  e.when(step.grid.blocks != 0, [&] {
    LaunchOp::create(e, kernel, /*cooperative=*/false, threads,
                     getBuffers(declared, current->division).getBytes(),
                     step.grid.blocks, args);
  });
}

void Launcher::forEach(StringRef role, Expr count,
                       function_ref<void(Kernel &, Expr)> body) {
  launch({role,
          {tuning::kBinThreads,
           count.ceilDiv(tuning::kBinThreads).min(INT32_MAX)}},
         [&](Kernel &kernel) {
           kernel.forEachInGrid(count,
                                [&](Expr index) { body(kernel, index); });
         });
}

Grid Launcher::getGridOverBins() const {
  return {tuning::kBinThreads,
          call.host.keys.ceilDiv(tuning::kBinThreads * tuning::kBinsPerThread)};
}

void Launcher::fillEdgeTables() {
  if (variant.get(field::kEdges) != Memory::Scratch)
    return;
  BufferList tables;
  declareEdgeTables(tables, call.workload, variant);
  auto launchStep = [&](StringRef role,
                        function_ref<void(const EdgeTable &)> step) {
    launch({role, {kTableThreads, e.index(kTableBlocks)}, tables},
           [&](Kernel &kernel) {
             for (auto [number, rule] :
                  llvm::enumerate(op.getBody()->getOps<RangeBinOp>()))
               step({kernel, kernel.scratch, rule, number,
                     getTableUse(call.workload, variant, number)});
           });
  };
  launchStep("measure_edges", std::mem_fn(&EdgeTable::measureInGrid));
  launchStep("index_edges", [&](const EdgeTable &table) {
    table.fillInGrid(static_cast<int64_t>(call.workload.tables.size()));
  });
}

void Launcher::launchOnce() {
  bool isPlain = variant.launch == Launch::Plain,
       clears =
           isPlain && (needs.clear || (!needs.merge && call.host.overwrite));
  Grid grid{*variant.threads, current->division.blocks, variant.runsTogether()};
  // Side jobs tend to grow with the bins, as the grid that clears does.
  Grid first = clears ? getGridOverBins() : grid;
  Expr hasSideJobs = sideJobs.assignTo(e, first);
  if (clears)
    launch({"clear", first}, [&](Kernel &kernel) {
      sideJobs.run(kernel, hasSideJobs);
      needs.clear ? needs.clear(kernel) : kernel.clearOutputs();
    });
  SmallVector<Value> args = define(name, grid, shared, [&](Kernel &kernel) {
    if (!clears)
      sideJobs.run(kernel, hasSideJobs);
    tier.emitBody(kernel);
  });
  LaunchOp::create(e, name, grid.runsTogether, grid.threads, getSharedBytes(),
                   grid.blocks, args);
  if (isPlain && needs.merge)
    launch({"merge", getGridOverBins()}, needs.merge);
}

/// Whether this launch of the kernel is the one that counts.
static Expr checkResidency(Kernel &kernel, Expr isFirst) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  Array answers = kernel.scratch.view({"answers"});
  Array verdict =
      Buffers(kernel.shared.sizes, getPreludeBuffers(e.getContext()))
          .view({"verdict"});
  Expr zero = e.index(0);
  e.when(kernel.thread == 0, [&] {
    e.when(
        isFirst,
        [&] {
          Expr allRun = e.emit<RollCallOp>(
              e.getI1Type(), kernel.grid.blocks.to(i32), answers, zero);
          verdict.store(zero, allRun.to(i32));
        },
        [&] { verdict.store(zero, answers.load(zero) >> 31); });
  });
  kernel.syncBlock();
  Expr runs = verdict.load(zero) != 0;
  kernel.syncBlock();
  return runs;
}

void Launcher::launchIfResident(Value memory) {
  e.loop(0, e.index(2), 1, [&](Expr attempt) {
    Expr isFirst = attempt == 0;
    Split &split =
        current.emplace(*this, isFirst.select(mostBlocks, fewerBlocks));
    split.scratch.placeIn(memory);
    Grid grid{*variant.threads, split.division.blocks, /*runsTogether=*/true,
              split.scratch.view({"arrivals"})};
    SmallVector<Value> args = define(name, grid, shared, [&](Kernel &kernel) {
      e.when(checkResidency(kernel, isFirst), [&] { tier.emitBody(kernel); });
    });
    auto launchAs = [&](bool cooperative) {
      LaunchOp::create(e, name, cooperative, grid.threads, getSharedBytes(),
                       grid.blocks, args);
    };
    auto launchFirst = [&] {
      fillEdgeTables();
      launch({"reset", {kWarpSize, e.index(1)}}, [&](Kernel &kernel) {
        e.when(kernel.thread == 0, [&] {
          split.scratch.view({"answers"}).store(e.index(0), 0);
          grid.arrivals.store(e.index(0), 0);
        });
      });
      launchAs(/*cooperative=*/false);
    };
    e.when(isFirst, launchFirst, [&] { launchAs(/*cooperative=*/true); });
  });
}

void Launcher::launch() {
  Value memory;
  if (Value(scratchBytes))
    memory = AcquireScratchOp::create(
        e, MemRefType::get(ShapedType::kDynamic, e.getI8Type()), scratchBytes);
  if (variant.launch == Launch::RollCall) {
    launchIfResident(memory);
  } else {
    current.emplace(*this, mostBlocks);
    if (memory)
      current->scratch.placeIn(memory);
    fillEdgeTables();
    tier.emitLaunches ? tier.emitLaunches(*this) : launchOnce();
  }
  if (memory)
    ReleaseScratchOp::create(e, memory);
}
