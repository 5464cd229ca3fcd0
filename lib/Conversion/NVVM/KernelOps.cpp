//===- KernelOps.cpp - Kernel ops to NVVM and inline PTX ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// All of histo's inline PTX is here. It covers what LLVM cannot say: NVPTX
// drops the ordering and scope of atomicrmw, and has no `red` or masked load.

#include "NVVM/NVVM.h"

#include "Common/Emitter.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// Emits PTX that stays where it is put. `resultType` may be null.
static Value emitPTX(ImplicitLocOpBuilder &b, Type resultType, const Twine &ptx,
                     StringRef constraints, ValueRange operands) {
  auto op = LLVM::InlineAsmOp::create(
      b, resultType, operands, ptx.str(), constraints,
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
    ticket.set(
        e.wrap(emitPTX(e, i32, "atom.add.release.gpu.u32 $0, [$1], $2;",
                       "=r,l,r,~{memory}", {getBarrierAddress(e), share})));
  });
  return ticket.get();
}

static void wait(Emitter &e, Expr ticket) {
  whenLeader(e, [&] {
    Value address = getBarrierAddress(e);
    auto hasNotFlipped = [&] {
      Expr word =
          e.wrap(emitPTX(e, e.getI32Type(), "ld.acquire.gpu.u32 $0, [$1];",
                         "=r,l,~{memory}", address));
      return ((word ^ ticket) & kFlip) == 0;
    };
    e.loopWhile(hasNotFlipped, [] {});
  });
  NVVM::Barrier0Op::create(e);
}

/// The co-residency check. A block that times out sets the top bit, unless
/// another has just arrived. That ends the wait of all, even of later blocks.
static Expr checkResidency(Emitter &e, RollCallOp op) {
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
    op.replaceAllUsesWith(Value(checkResidency(e, op)));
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

// Each `access` takes a pointer to the op's element, and gives the op's result,
// if it has one.

using OpEmitter = ImplicitLocOpBuilder;
static constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;

static Value toGlobalPointer(OpEmitter &b, Value pointer) {
  auto type = b.getType<LLVM::LLVMPointerType>(
      llvm::to_underlying(NVVM::NVVMMemorySpace::Global));
  return b.createOrFold<LLVM::AddrSpaceCastOp>(type, pointer);
}

static StringRef getSyncScope(Scope scope) {
  return scope == Scope::Block ? "block" : "device";
}

template <typename OpTy>
static Value modify(OpEmitter &b, OpTy op, LLVM::AtomicBinOp how,
                    Value pointer) {
  return LLVM::AtomicRMWOp::create(b, how, pointer, op.getValue(), kRelaxed,
                                   getSyncScope(op.getScope()));
}

static Value access(OpEmitter &b, AtomicFetchAddOp op, Value pointer) {
  return modify(b, op, LLVM::AtomicBinOp::add, pointer);
}

static Value access(OpEmitter &b, AtomicMinOp op, Value pointer) {
  using LLVM::AtomicBinOp;
  return modify(b, op,
                op.getIsUnsigned() ? AtomicBinOp::umin : AtomicBinOp::min,
                pointer);
}

static Value access(OpEmitter &b, AtomicMaxOp op, Value pointer) {
  using LLVM::AtomicBinOp;
  return modify(b, op,
                op.getIsUnsigned() ? AtomicBinOp::umax : AtomicBinOp::max,
                pointer);
}

static Value access(OpEmitter &b, AtomicSwapOp op, Value pointer) {
  return modify(b, op, LLVM::AtomicBinOp::xchg, pointer);
}

static Value access(OpEmitter &b, AtomicLoadOp op, Value pointer) {
  auto load = LLVM::LoadOp::create(b, op.getType(), pointer,
                                   getStorageBytes(op.getType()));
  load.setOrdering(kRelaxed);
  load.setSyncscope(getSyncScope(op.getScope()));
  return load;
}

static Value access(OpEmitter &b, AtomicCasOp op, Value pointer) {
  Type bits = b.getIntegerType(op.getType().getIntOrFloatBitWidth());
  Value expected = b.createOrFold<LLVM::BitcastOp>(bits, op.getExpected()),
        value = b.createOrFold<LLVM::BitcastOp>(bits, op.getValue());
  Value outcome =
      LLVM::AtomicCmpXchgOp::create(b, pointer, expected, value, kRelaxed,
                                    kRelaxed, getSyncScope(op.getScope()));
  return b.createOrFold<LLVM::BitcastOp>(
      op.getType(), LLVM::ExtractValueOp::create(b, outcome, 0));
}

static Value access(OpEmitter &b, AtomicAddOp op, Value pointer) {
  Type type = op.getValue().getType();
  bool isFloat = isa<FloatType>(type);
  // ptxas turns an add of 1 into the increment that merges equal addresses.
  if (op.getMemref().getType().getMemorySpace())
    return modify(b, op,
                  isFloat ? LLVM::AtomicBinOp::fadd : LLVM::AtomicBinOp::add,
                  pointer);
  unsigned width = type.getIntOrFloatBitWidth();
  return emitPTX(b, Type(),
                 llvm::formatv("red.relaxed.{0}.global.add.{1}{2} [$0], $1;",
                               op.getScope() == Scope::Block ? "cta" : "gpu",
                               isFloat ? "f" : "u", width),
                 std::string("l,") + (isFloat ? "fd" : "rl")[width / 64] +
                     ",~{memory}",
                 {toGlobalPointer(b, pointer), op.getValue()});
}

static Value access(OpEmitter &b, SignalOp, Value pointer) {
  return emitPTX(b, Type(), "red.release.gpu.add.u32 [$0], 1;", "l,~{memory}",
                 pointer);
}

static Value access(OpEmitter &b, AwaitOp op, Value pointer) {
  return emitPTX(b, Type(),
                 "{ .reg .u32 seen; .reg .pred early;\n"
                 "again: ld.acquire.gpu.u32 seen, [$0];\n"
                 "setp.lt.u32 early, seen, $1; @early bra again; }",
                 "l,r,~{memory}", {pointer, op.getCount()});
}

static Value access(OpEmitter &b, memref::PrefetchOp, Value pointer) {
  return emitPTX(b, Type(), "prefetch.global.L2 [$0];", "l",
                 toGlobalPointer(b, pointer));
}

static Value access(OpEmitter &b, WideLoadOp op, Value pointer) {
  int64_t count = op.getType().getNumElements();
  SmallVector<std::string> registers;
  std::string constraints;
  for (int64_t i : llvm::seq(count)) {
    registers.push_back("$" + std::to_string(i));
    constraints += "=r,";
  }
  constraints += "l,b";
  SmallVector<Value> operands{toGlobalPointer(b, pointer), op.getMask()};
  for (int64_t i : llvm::seq(op.getOtherwise() ? count : 0)) {
    constraints += "," + std::to_string(i);
    operands.push_back(LLVM::ExtractElementOp::create(
        b, op.getOtherwise(), LLVM::ConstantOp::create(b, b.getI32Type(), i)));
  }
  Type resultType = op.getType().getElementType();
  if (count > 1)
    resultType = LLVM::LLVMStructType::getLiteral(
        b.getContext(), SmallVector<Type>(count, resultType));

  // What is read only once should not take a place in L1.
  Value loaded =
      emitPTX(b, resultType,
              llvm::formatv("@${0} ld.global.nc{1}{2}.u32 {{{3}}, [${4}];",
                            count + 1, op.getKeep() ? "" : ".L1::no_allocate",
                            count > 1 ? ".v" + std::to_string(count) : "",
                            llvm::join(registers, ", "), count),
              constraints, operands);

  Value words = LLVM::PoisonOp::create(b, op.getType());
  for (int64_t i : llvm::seq(count)) {
    Value word =
        count > 1 ? LLVM::ExtractValueOp::create(b, loaded, i) : loaded;
    words = LLVM::InsertElementOp::create(
        b, words, word, LLVM::ConstantOp::create(b, b.getI32Type(), i));
  }
  return words;
}

namespace {
/// Lowers an op that has a memref and then its indices. Any other operands have
/// the same types in the LLVM dialect.
template <typename OpTy>
struct AccessLowering : ConvertOpToLLVMPattern<OpTy> {
  using ConvertOpToLLVMPattern<OpTy>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    OpEmitter b(op.getLoc(), rewriter);
    ValueRange indices = adaptor.getOperands().slice(
        op.getMemrefMutable().getOperandNumber() + 1,
        op.getMemref().getType().getRank());
    Value result = access(b, op,
                          this->getStridedElementPtr(
                              rewriter, op.getLoc(), op.getMemref().getType(),
                              adaptor.getMemref(), indices));
    rewriter.replaceOp(op, ArrayRef(result).take_front(op->getNumResults()));
    return success();
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Warps
//===----------------------------------------------------------------------===//

static Value lower(OpEmitter &b, WarpBallotOp op) {
  return NVVM::VoteSyncOp::create(b, op.getType(), op.getMask(), op.getValue(),
                                  NVVM::VoteSyncKind::ballot);
}

static Value lower(OpEmitter &b, WarpMatchOp op) {
  return NVVM::MatchSyncOp::create(b, op.getType(), op.getMask(), op.getValue(),
                                   NVVM::MatchSyncKind::any);
}

/// LLVM would spend twice the instructions on each bit.
static Value lower(OpEmitter &b, WarpMatchBitsOp op) {
  std::string ptx =
      "{ .reg .pred set; .reg .b32 lanes, all; mov.b32 all, -1;\n";
  for (uint32_t bit : llvm::seq(op.getBits()))
    ptx +=
        llvm::formatv("and.b32 lanes, $1, {0}; setp.ne.u32 set, lanes, 0; "
                      "vote.sync.ballot.b32 lanes, set, -1; "
                      "@!set not.b32 lanes, lanes; and.b32 all, all, lanes;\n",
                      1U << bit);
  return emitPTX(b, op.getType(), ptx + "mov.b32 $0, all; }", "=r,r",
                 op.getValue());
}

static Value lower(OpEmitter &b, WarpShuffleOp op) {
  Value lastLane = LLVM::ConstantOp::create(b, op.getType(), kWarpSize - 1);
  return NVVM::ShflOp::create(b, op.getType(), op.getMask(), op.getValue(),
                              op.getLane(), lastLane, NVVM::ShflKind::idx,
                              nullptr);
}

static Value lower(OpEmitter &b, PinOp op) {
  return emitPTX(b, op.getType(), "mov.b32 $0, $1;", "=r,r", op.getValue());
}

/// LLVM would take a product of twice the width, and then spend steps on what
/// it has folded into that.
static LogicalResult lowerProduct(arith::MulUIExtendedOp op,
                                  PatternRewriter &rewriter) {
  Type type = op.getHigh().getType();
  if (!type.isInteger(32))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value low = LLVM::MulOp::create(b, op.getLhs(), op.getRhs());
  Value high =
      LLVM::CallIntrinsicOp::create(
          b, type, b.getStringAttr("llvm.nvvm.mulhi.ui"), op.getOperands())
          .getResult(0);
  rewriter.replaceOp(op, {low, high});
  return success();
}

template <typename... OpTys>
static void addPatterns(RewritePatternSet &patterns) {
  (patterns.add(+[](OpTys op, PatternRewriter &rewriter) {
    OpEmitter b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, lower(b, op));
    return success();
  }),
   ...);
}

void histo::populateKernelOpPatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns) {
  // The benefit prefers these to upstream's lowerings.
  patterns.add<AccessLowering<AtomicAddOp>, AccessLowering<AtomicCasOp>,
               AccessLowering<AtomicFetchAddOp>, AccessLowering<AtomicLoadOp>,
               AccessLowering<AtomicMaxOp>, AccessLowering<AtomicMinOp>,
               AccessLowering<AtomicSwapOp>, AccessLowering<AwaitOp>,
               AccessLowering<memref::PrefetchOp>, AccessLowering<SignalOp>,
               AccessLowering<WideLoadOp>>(converter, /*benefit=*/2);
  addPatterns<PinOp, WarpBallotOp, WarpMatchBitsOp, WarpMatchOp, WarpShuffleOp>(
      patterns);
  patterns.add(lowerProduct, /*benefit=*/2);
}
