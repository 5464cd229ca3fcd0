//===- HistoToGPU.cpp - A plan to kernels and launches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/GlobalCounters.h"
#include "GPU/KernelModule.h"
#include "GPU/Tiers.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOGPUPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Blocks get about equal shares of the chunks and of the stragglers, so with
/// this many samples each no 32-bit counter or index wraps.
static constexpr int64_t kMaxSamplesPerBlock = int64_t{1} << 30;

/// The shape of the kernels that only visit each bin.
static constexpr int64_t kBinThreads = 256;
static constexpr int64_t kBinsPerThread = 4;

namespace {
/// Emits the host code of one op, which launches the first variant that can
/// run.
class Dispatcher {
public:
  Dispatcher(GenericOp op, const Workload &workload, TargetAttr target,
             KernelModule &kernels)
      : e(op), op(op), target(target), kernels(kernels),
        histogram(e, op, workload) {}

  void emit();

private:
  using KernelBody = function_ref<void(Kernel &)>;

  void tryVariant(const Variant &variant, bool isLast, const Variable &pending);
  SmallVector<Requirement> getGuards(const Variant &variant);
  Expr getWantedBlocks(const Variant &variant);
  SymbolRefAttr declareKernel(const Twine &role, int64_t threads,
                              int64_t blocksPerSM);
  Expr getSharedBytes(const Variant &variant);
  void launch(const Variant &variant, SymbolRefAttr name, Expr blocks,
              Expr sharedBytes, Expr scratchBytes);
  void launchOverBins(StringRef role, const Variant &variant, Grid grid,
                      KernelBody body);

  Emitter e;
  GenericOp op;
  TargetAttr target;
  KernelModule &kernels;
  Histogram histogram;
};
} // namespace

static void emitTier(Kernel &kernel) {
  switch (*kernel.variant.tier) {
  case Tier::Shared:
    return emitSharedTier(kernel);
  case Tier::Cached:
    return emitCachedTier(kernel);
  case Tier::Private:
  case Tier::Global:
    return emitGlobalTier(kernel);
  }
}

void Dispatcher::emit() {
  ArrayRef<Variant> variants = op.getPlanAttr().getVariants();
  requireArguments(e, histogram.requirements, [&] {
    Variable pending = e.variable(e.boolean(true));
    for (const Variant &variant : variants)
      e.when(pending.get(), [&] {
        tryVariant(variant, &variant == &variants.back(), pending);
      });
  });
}

SmallVector<Requirement> Dispatcher::getGuards(const Variant &variant) {
  SmallVector<Requirement> guards;
  if (std::optional<int64_t> most = variant.maxSamples)
    guards.push_back({histogram.input.samples <= *most,
                      formatv("there are more than {0} samples", *most)});
  if (std::optional<int64_t> most = variant.maxBins)
    guards.push_back({histogram.keys <= *most,
                      formatv("there are more than {0} bins", *most)});
  return guards;
}

/// The blocks that there is work for: a load for each thread, or bins to clear.
Expr Dispatcher::getWantedBlocks(const Variant &variant) {
  Expr threads = histogram.input.chunks + histogram.input.stragglers;
  if (histogram.workload.overwrite && variant.launch == Launch::Cooperative &&
      variant.tier != Tier::Shared && !variant.hasPrivateCopies())
    threads = threads.max(histogram.keys / kBinsPerThread);
  return threads.ceilDiv(*variant.threads);
}

SymbolRefAttr Dispatcher::declareKernel(const Twine &role, int64_t threads,
                                        int64_t blocksPerSM) {
  StringRef function = op->getParentOfType<FunctionOpInterface>().getName();
  return kernels.declare(op.getLoc(), function + "_" + role, threads,
                         blocksPerSM);
}

Expr Dispatcher::getSharedBytes(const Variant &variant) {
  Footprint footprint = histogram.workload.getSharedMemory(variant);
  Expr bytes = histogram.keys * footprint.perBin + footprint.fixed;
  for (auto [perEdge, rule] :
       llvm::zip(footprint.perEdge, op.getOps<RangeBinOp>()))
    bytes = bytes + Array(e, rule.getParam()).size() * perEdge;
  return bytes;
}

void Dispatcher::launchOverBins(StringRef role, const Variant &variant,
                                Grid grid, KernelBody body) {
  SymbolRefAttr name = declareKernel(role, kBinThreads, 1);
  grid.threads = kBinThreads;
  grid.blocks = histogram.keys.ceilDiv(kBinThreads * kBinsPerThread);
  SmallVector<Value> args = kernels.define(e, name, [&] {
    Kernel kernel(e, histogram, variant, grid);
    body(kernel);
  });
  LaunchOp::create(e, name, /*cooperative=*/false, kBinThreads, e.index(0),
                   grid.blocks, args);
}

void Dispatcher::launch(const Variant &variant, SymbolRefAttr name, Expr blocks,
                        Expr sharedBytes, Expr scratchBytes) {
  bool isPlain = variant.launch == Launch::Plain;
  Grid grid{*variant.threads, blocks, histogram.input.getShare(blocks)};
  Value scratch;
  if (variant.hasPrivateCopies()) {
    auto getType = [](Type element) {
      return MemRefType::get(ShapedType::kDynamic, element);
    };
    scratch = AcquireScratchOp::create(e, getType(e.getI8Type()), scratchBytes);
    grid.copies = {e, memref::ViewOp::create(e, getType(e.getI32Type()),
                                             scratch, e.index(0),
                                             Value(blocks * histogram.keys))};
    grid.numCopies = blocks;
  } else if (isPlain && histogram.workload.overwrite) {
    launchOverBins("clear", variant, grid,
                   [](Kernel &kernel) { kernel.clearOutputs(); });
  }

  SmallVector<Value> args = kernels.define(e, name, [&] {
    Kernel kernel(e, histogram, variant, grid);
    emitTier(kernel);
  });
  LaunchOp::create(e, name, variant.launch == Launch::Cooperative, grid.threads,
                   sharedBytes, blocks, args);

  if (!scratch)
    return;
  if (isPlain)
    launchOverBins("merge", variant, grid, gatherCopies);
  ReleaseScratchOp::create(e, scratch);
}

void Dispatcher::tryVariant(const Variant &variant, bool isLast,
                            const Variable &pending) {
  std::string description = variant.withoutGuards().str();
  auto skip = [&](StringRef reason) {
    if (isLast)
      FailOp::create(e, Status::Unsupported,
                     formatv("cannot run {0}: {1}", description, reason).str());
    else
      ExplainOp::create(e, description, e.getStringAttr(reason));
  };

  auto tryLaunch = [&] {
    int64_t threads = *variant.threads;
    bool cooperative = variant.launch == Launch::Cooperative;
    SymbolRefAttr name = declareKernel(stringifyTier(*variant.tier) + "_" +
                                           stringifyLaunch(*variant.launch),
                                       threads, *variant.blocksPerSM);
    Expr sharedBytes = getSharedBytes(variant);
    Expr resident = e.emit<ResidentBlocksOp>(name, cooperative, threads,
                                             sharedBytes, *variant.blocksPerSM);
    SmallVector<Requirement> requirements{
        {resident != 0,
         cooperative
             ? "the device has no cooperative launch, or no room for a block"
             : "the device has no room for a block"}};

    Expr most = variant.launch == Launch::SingleBlock ? e.index(1) : resident;
    Expr fewest = histogram.input.samples.ceilDiv(kMaxSamplesPerBlock).max(1);
    Expr blocks = getWantedBlocks(variant).min(most).max(fewest);
    if (variant.launch != Launch::Plain)
      requirements.push_back(
          {fewest <= most, "a block would count more than 2^30 samples"});
    Expr scratchBytes = blocks * histogram.keys * kCounterBytes;
    if (variant.hasPrivateCopies())
      requirements.push_back(
          {scratchBytes <= target.getScratchLimit(),
           formatv(
               "the private copies would pass the scratch limit of {0} bytes",
               target.getScratchLimit())});

    auto take = [&] {
      ExplainOp::create(e, description, /*skipped=*/nullptr);
      launch(variant, name, blocks, sharedBytes, scratchBytes);
      pending.set(false);
    };
    e.whenAll(requirements, take, skip);
  };
  e.whenAll(getGuards(variant), tryLaunch, skip);
}

static LogicalResult verifyPlan(GenericOp op, const Workload &workload,
                                TargetAttr target) {
  if (!op.getPlanAttr())
    return op.emitOpError("has no plan; run the histo-select passes first");
  for (const Variant &variant : op.getPlanAttr().getVariants()) {
    if (std::optional<StringRef> field =
            variant.findMissingField(!workload.tables.empty()))
      return op.emitOpError("has a plan without '")
             << *field << "'; run the histo-select passes first";
    if (failed(workload.verify(op, variant, target)))
      return failure();
  }
  return success();
}

static LogicalResult lowerModule(ModuleOp module) {
  SmallVector<GenericOp> ops;
  module.walk([&](GenericOp op) { ops.push_back(op); });
  std::optional<KernelModule> kernels;
  for (GenericOp op : ops) {
    if (op->getParentWithTrait<OpTrait::SymbolTable>() != module)
      return op.emitOpError("is in a nested module; run the pass on that one");
    FailureOr<TargetAttr> target = getTarget(module);
    FailureOr<Workload> workload = Workload::get(op);
    if (failed(target) || failed(workload) ||
        failed(verifyPlan(op, *workload, *target)))
      return failure();
    if (!kernels)
      kernels.emplace(module, *target);
    Dispatcher(op, *workload, *target, *kernels).emit();
    op.erase();
  }
  return success();
}

namespace {
struct HistoToGPUPass : histo::impl::HistoToGPUPassBase<HistoToGPUPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())) ||
        failed(lowerModule(getOperation())))
      signalPassFailure();
  }
};
} // namespace
