//===- KernelOps.cpp - Kernel ops to NVVM and inline PTX ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// All of histo's inline PTX is here. It covers what LLVM cannot say: NVPTX
// drops the ordering and scope of atomicrmw, and has no `red` or masked load.

#include "NVVM/KernelOps.h"

#include "Common/Emitter.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// Emits PTX that stays where it is put. `resultType` may be null.
static Value emitPTX(OpBuilder &builder, Location loc, Type resultType,
                     const Twine &ptx, StringRef constraints,
                     ValueRange operands) {
  auto op = LLVM::InlineAsmOp::create(
      builder, loc, resultType, operands, ptx.str(), constraints,
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::tailcallkind::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  return op.getRes();
}

//===----------------------------------------------------------------------===//
// Grid barriers
//===----------------------------------------------------------------------===//

// The driver gives each cooperative launch a barrier word. The arrivals of all
// blocks add up to 2^31, so the last of them flips the word's top bit and
// leaves the other bits ready for the next barrier.
static constexpr int64_t kFlip = std::numeric_limits<int32_t>::min();

static Expr getBarrierAddress(Emitter &e) {
  constexpr int64_t offsetInWorkspace = 4;
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  Expr high = e.emit<NVVM::EnvReg1Op>(i32).to(i64);
  Expr low = e.emit<NVVM::EnvReg2Op>(i32).to(i64);
  return (high << 32 | low) + offsetInWorkspace;
}

static void whenLeader(Emitter &e, Emitter::Body body) {
  e.when(e.emit<NVVM::ThreadIdXOp>(e.getI32Type()) == 0, body);
}

/// Returns, in the block's first thread, the word as it was before it arrived.
static Expr arrive(Emitter &e) {
  Type i32 = e.getI32Type();
  Variable ticket = e.variable(e.i32(0));
  NVVM::Barrier0Op::create(e);
  whenLeader(e, [&] {
    Expr others = e.emit<NVVM::GridDimXOp>(i32) - 1;
    Expr isFirstBlock = e.emit<NVVM::BlockIdXOp>(i32) == 0;
    Expr share = isFirstBlock.select(e.i32(kFlip) - others, 1);
    ticket.set(e.wrap(
        emitPTX(e, e.getLoc(), i32, "atom.add.release.gpu.u32 $0, [$1], $2;",
                "=r,l,r,~{memory}", {getBarrierAddress(e), share})));
  });
  return ticket.get();
}

static void wait(Emitter &e, Expr ticket) {
  whenLeader(e, [&] {
    Value address = getBarrierAddress(e);
    auto hasNotFlipped = [&] {
      Expr word = e.wrap(emitPTX(e, e.getLoc(), e.getI32Type(),
                                 "ld.acquire.gpu.u32 $0, [$1];",
                                 "=r,l,~{memory}", address));
      return ((word ^ ticket) & kFlip) == 0;
    };
    e.loopWhile(hasNotFlipped, [] {});
  });
  NVVM::Barrier0Op::create(e);
}

/// A block that is tired of waiting sets the top bit, unless another has
/// answered meanwhile. That ends the wait of all, also of those that start
/// later.
static Expr callRoll(Emitter &e, RollCallOp op) {
  constexpr int64_t patienceCycles = 20000;
  Type i32 = e.getI32Type();
  Value words = op.getMemref(), index = op.getIndex();
  Expr start = e.emit<NVVM::ClockOp>(i32), blocks = e.wrap(op.getCount());
  Variable seen = e.variable(
      e.emit<AtomicFetchAddOp>(i32, Scope::Device, e.i32(1), words, index) + 1);
  e.loopWhile(
      [&] { return seen.get() < blocks; },
      [&] {
        e.when(e.emit<NVVM::ClockOp>(i32) - start > patienceCycles, [&] {
          AtomicCasOp::create(e, i32, Scope::Device, seen.get(),
                              seen.get() | kFlip, words, index);
        });
        seen.set(e.emit<AtomicLoadOp>(i32, Scope::Device, words, index));
      });
  return seen.get() == blocks;
}

void histo::expandGridBarriers(Operation *root) {
  root->walk([](RollCallOp op) {
    Emitter e(op);
    op.replaceAllUsesWith(Value(callRoll(e, op)));
    op.erase();
  });
  root->walk([](GridArriveOp op) {
    Emitter e(op);
    op.replaceAllUsesWith(Value(arrive(e)));
    op.erase();
  });
  root->walk([](GridSyncOp op) {
    Emitter e(op);
    wait(e, op.getTicket() ? e.wrap(op.getTicket()) : arrive(e));
    op.erase();
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Value toGlobalPointer(OpBuilder &builder, Location loc, Value pointer) {
  auto type = LLVM::LLVMPointerType::get(
      builder.getContext(), llvm::to_underlying(NVVM::NVVMMemorySpace::Global));
  return builder.createOrFold<LLVM::AddrSpaceCastOp>(loc, type, pointer);
}

static StringRef getSyncScope(Scope scope) {
  return scope == Scope::Block ? "block" : "device";
}

namespace {
/// A pattern for an op that touches one element of a memref.
template <typename OpTy>
struct AccessLowering : ConvertOpToLLVMPattern<OpTy> {
  using ConvertOpToLLVMPattern<OpTy>::ConvertOpToLLVMPattern;

  Value getPointer(OpTy op, typename OpTy::Adaptor adaptor,
                   ConversionPatternRewriter &rewriter) const {
    return this->getStridedElementPtr(rewriter, op.getLoc(),
                                      op.getMemref().getType(),
                                      adaptor.getMemref(), adaptor.getIndex());
  }
};

struct AtomicLoadLowering : AccessLowering<AtomicLoadOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(AtomicLoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto load = rewriter.replaceOpWithNewOp<LLVM::LoadOp>(
        op, op.getType(), getPointer(op, adaptor, rewriter),
        getStorageBytes(op.getType()));
    load.setOrdering(LLVM::AtomicOrdering::monotonic);
    load.setSyncscope(getSyncScope(op.getScope()));
    return success();
  }
};

struct AtomicCasLowering : AccessLowering<AtomicCasOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(AtomicCasOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Type bits = rewriter.getIntegerType(op.getType().getIntOrFloatBitWidth());
    auto toBits = [&](Value value) {
      return rewriter.createOrFold<LLVM::BitcastOp>(loc, bits, value);
    };
    Value pointer = getPointer(op, adaptor, rewriter);
    Value expected = toBits(adaptor.getExpected()),
          value = toBits(adaptor.getValue());
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        rewriter, loc, pointer, expected, value,
        LLVM::AtomicOrdering::monotonic, LLVM::AtomicOrdering::monotonic,
        getSyncScope(op.getScope()));
    Value old = LLVM::ExtractValueOp::create(rewriter, loc, outcome, 0);
    rewriter.replaceOp(
        op, rewriter.createOrFold<LLVM::BitcastOp>(loc, op.getType(), old));
    return success();
  }
};

template <typename OpTy, LLVM::AtomicBinOp Operation>
struct AtomicRMWLowering : AccessLowering<OpTy> {
  using AccessLowering<OpTy>::AccessLowering;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::AtomicRMWOp>(
        op, Operation, this->getPointer(op, adaptor, rewriter),
        adaptor.getValue(), LLVM::AtomicOrdering::monotonic,
        getSyncScope(op.getScope()));
    return success();
  }
};

struct AtomicAddLowering : AccessLowering<AtomicAddOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(AtomicAddOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Value value = adaptor.getValue();
    Value pointer = getPointer(op, adaptor, rewriter);
    bool isFloat = isa<FloatType>(value.getType());
    if (op.getMemref().getType().getMemorySpace()) {
      // ptxas turns an add of 1 into the increment that merges equal addresses.
      LLVM::AtomicRMWOp::create(
          rewriter, loc,
          isFloat ? LLVM::AtomicBinOp::fadd : LLVM::AtomicBinOp::add, pointer,
          value, LLVM::AtomicOrdering::monotonic, getSyncScope(op.getScope()));
    } else {
      bool isBlock = op.getScope() == Scope::Block;
      unsigned width = value.getType().getIntOrFloatBitWidth();
      char constraint = (isFloat ? "fd" : "rl")[width / 64];
      emitPTX(rewriter, loc, Type(),
              Twine("red.relaxed.") + (isBlock ? "cta" : "gpu") +
                  ".global.add." + (isFloat ? "f" : "u") + Twine(width) +
                  " [$0], $1;",
              std::string("l,") + constraint + ",~{memory}",
              {toGlobalPointer(rewriter, loc, pointer), value});
    }
    rewriter.eraseOp(op);
    return success();
  }
};

struct SignalLowering : AccessLowering<SignalOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(SignalOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    emitPTX(rewriter, op.getLoc(), Type(), "red.release.gpu.add.u32 [$0], 1;",
            "l,~{memory}", getPointer(op, adaptor, rewriter));
    rewriter.eraseOp(op);
    return success();
  }
};

struct AwaitLowering : AccessLowering<AwaitOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(AwaitOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    emitPTX(rewriter, op.getLoc(), Type(),
            "{ .reg .u32 seen; .reg .pred early;\n"
            "again: ld.acquire.gpu.u32 seen, [$0];\n"
            "setp.lt.u32 early, seen, $1; @early bra again; }",
            "l,r,~{memory}",
            {getPointer(op, adaptor, rewriter), adaptor.getCount()});
    rewriter.eraseOp(op);
    return success();
  }
};

struct PrefetchLowering : ConvertOpToLLVMPattern<memref::PrefetchOp> {
  explicit PrefetchLowering(const LLVMTypeConverter &converter)
      : ConvertOpToLLVMPattern(converter, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(memref::PrefetchOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value pointer =
        getStridedElementPtr(rewriter, op.getLoc(), op.getMemRefType(),
                             adaptor.getMemref(), adaptor.getIndices());
    emitPTX(rewriter, op.getLoc(), Type(), "prefetch.global.L2 [$0];", "l",
            toGlobalPointer(rewriter, op.getLoc(), pointer));
    rewriter.eraseOp(op);
    return success();
  }
};

struct WideLoadLowering : AccessLowering<WideLoadOp> {
  using AccessLowering::AccessLowering;

  LogicalResult
  matchAndRewrite(WideLoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    VectorType type = op.getType();
    Value pointer = getPointer(op, adaptor, rewriter);
    int64_t count = type.getNumElements();
    SmallVector<std::string> registers;
    std::string constraints;
    for (int64_t i : llvm::seq(count)) {
      registers.push_back("$" + std::to_string(i));
      constraints += "=r,";
    }
    Type resultType = type.getElementType();
    if (count > 1)
      resultType = LLVM::LLVMStructType::getLiteral(
          getContext(), SmallVector<Type>(count, resultType));

    // What is read only once should not take a place in L1.
    Value loaded =
        emitPTX(rewriter, loc, resultType,
                llvm::formatv("@${0} ld.global.nc{1}{2}.u32 {{{3}}, [${4}];",
                              count + 1, op.getKeep() ? "" : ".L1::no_allocate",
                              count > 1 ? ".v" + std::to_string(count) : "",
                              llvm::join(registers, ", "), count),
                constraints + "l,b",
                {toGlobalPointer(rewriter, loc, pointer), adaptor.getMask()});

    Value words = LLVM::PoisonOp::create(rewriter, loc, type);
    for (int64_t i : llvm::seq(count)) {
      Value word = count > 1
                       ? LLVM::ExtractValueOp::create(rewriter, loc, loaded, i)
                       : loaded;
      Value index =
          LLVM::ConstantOp::create(rewriter, loc, rewriter.getI32Type(), i);
      words = LLVM::InsertElementOp::create(rewriter, loc, words, word, index);
    }
    rewriter.replaceOp(op, words);
    return success();
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Warps
//===----------------------------------------------------------------------===//

static LogicalResult lowerBallot(WarpBallotOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<NVVM::VoteSyncOp>(op, op.getType(), op.getMask(),
                                                op.getValue(),
                                                NVVM::VoteSyncKind::ballot);
  return success();
}

static LogicalResult lowerMatch(WarpMatchOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<NVVM::MatchSyncOp>(
      op, op.getType(), op.getMask(), op.getValue(), NVVM::MatchSyncKind::any);
  return success();
}

/// LLVM would spend twice the instructions on each bit.
static LogicalResult lowerMatchBits(WarpMatchBitsOp op,
                                    PatternRewriter &rewriter) {
  std::string ptx =
      "{ .reg .pred set; .reg .b32 lanes, all; mov.b32 all, -1;\n";
  for (uint32_t bit : llvm::seq(op.getBits()))
    ptx +=
        llvm::formatv("and.b32 lanes, $1, {0}; setp.ne.u32 set, lanes, 0; "
                      "vote.sync.ballot.b32 lanes, set, -1; "
                      "@!set not.b32 lanes, lanes; and.b32 all, all, lanes;\n",
                      1U << bit);
  rewriter.replaceOp(op, emitPTX(rewriter, op.getLoc(), op.getType(),
                                 ptx + "mov.b32 $0, all; }", "=r,r",
                                 op.getValue()));
  return success();
}

static LogicalResult lowerShuffle(WarpShuffleOp op, PatternRewriter &rewriter) {
  Value lastLane = LLVM::ConstantOp::create(rewriter, op.getLoc(), op.getType(),
                                            kWarpSize - 1);
  rewriter.replaceOpWithNewOp<NVVM::ShflOp>(
      op, op.getType(), op.getMask(), op.getValue(), op.getLane(), lastLane,
      NVVM::ShflKind::idx, nullptr);
  return success();
}

static LogicalResult lowerPin(PinOp op, PatternRewriter &rewriter) {
  rewriter.replaceOp(op, emitPTX(rewriter, op.getLoc(), op.getType(),
                                 "mov.b32 $0, $1;", "=r,r", op.getValue()));
  return success();
}

void histo::populateKernelOpPatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns) {
  patterns.add<AtomicAddLowering, AtomicCasLowering,
               AtomicRMWLowering<AtomicFetchAddOp, LLVM::AtomicBinOp::add>,
               AtomicRMWLowering<AtomicSwapOp, LLVM::AtomicBinOp::xchg>,
               AtomicLoadLowering, AwaitLowering, PrefetchLowering,
               SignalLowering, WideLoadLowering>(converter);
  patterns.add(lowerBallot);
  patterns.add(lowerMatch);
  patterns.add(lowerMatchBits);
  patterns.add(lowerPin);
  patterns.add(lowerShuffle);
}
