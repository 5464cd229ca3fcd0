//===- FaultMarks.cpp - Make a fault show in the outputs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/FaultMarks.h"

#include "GPU/Combiner/Outputs.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"

using namespace mlir;
using namespace mlir::histo;

/// The kernel almost always returns at once, so it has a single block.
static constexpr int64_t kThreads = 256;

static bool isScratch(Value array) {
  Value whole = memref::skipViewLikeOps(cast<MemrefValue>(array));
  return whole.getDefiningOp<AcquireScratchOp>() != nullptr;
}

/// An integer stays negative when it is narrowed, or added to a count.
static Expr getMark(Emitter &e, Type type) {
  if (isa<FloatType>(type))
    return e.constant(type, std::numeric_limits<double>::quiet_NaN());
  APInt bytes = APInt::getSplat(8 * getStorageBytes(type), APInt(8, 0x80));
  return e.constant(e.getIntegerType(bytes.getBitWidth()), bytes.getSExtValue())
      .fromStored(type);
}

static void fill(Emitter &e, Value memref) {
  RowMajor output(e, memref);
  Array elements = output.view.elements;
  Expr thread = e.emit<gpu::ThreadIdOp>(gpu::Dimension::x);
  e.loop(thread, Array(e, memref).countElements(), kThreads, [&](Expr key) {
    elements.store(output.locate(key), getMark(e, elements.getElementType()));
  });
}

void histo::emitFaultMarks(Operation *op, SmallVector<Value> outputs,
                           KernelModule &kernels) {
  llvm::erase_if(outputs, isScratch);
  if (outputs.empty())
    return;
  Emitter e(op);
  e.when(e.emit<MarksFaultsOp>(), [&] {
    Array word(e, StatusWordOp::create(e, MemRefType::get(ShapedType::kDynamic,
                                                          e.getI32Type())));
    SymbolRefAttr name = kernels.declare(op, "mark", kThreads, 1);
    SmallVector<Value> args = kernels.define(e, name, [&] {
      e.when(word.load(e.index(0)) != 0, [&] {
        for (Value output : outputs)
          fill(e, output);
      });
    });
    LaunchOp::create(e, name, /*cooperative=*/false, kThreads, e.index(0),
                     e.index(1), args);
  });
}
