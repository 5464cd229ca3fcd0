//===- EmitTileSort.cpp - A kernel that only sorts a tile -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Writes the kernel of TileSortTest.cpp as C++ strings: its IR, and its PTX.
//
//===----------------------------------------------------------------------===//

#include "TileSortKernel.h"

#include "GPU/Combiner/TileSort.h"
#include "GPU/Device/KernelModule.h"
#include "histo/Conversion/Passes.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;
using namespace test::tile_sort;

static void emitBody(ThreadBlock &block, const TileSortShape &shape,
                     Array data) {
  Emitter &e = block.e;
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  auto at = [](Column column, Expr i) { return i + column * kKeys; };
  TileSort sort(block, shape, e.i32(kBuckets), /*callerWords=*/e.i32(0));
  block.syncBlock();

  SmallVector<TileSort::Item> items;
  for (int64_t first = 0; first < kKeys; first += kThreads) {
    Expr i = block.thread.to(i32) + first, key = data.load(at(Keys, i)).to(i32);
    items.push_back(
        sort.count(sort.getCursor(key / kBucketKeys), key,
                   {i.to(shape.payload[0]), (i * 3).to(shape.payload[1])}));
  }
  block.syncBlock();
  TileSort::Placement run = sort.place();
  e.when(sort.ownsBucket(), [&] {
    data.store(at(Starts, run.bucket), run.start.to(i64));
    data.store(at(Lengths, run.bucket), run.size.to(i64));
  });
  sort.move(items);

  block.forEachInBlock(run.total, [&](Expr i) {
    Expr pair = e.emit<vector::ExtractOp>(
        sort.loadKeys(i / kKeysPerVector),
        OpFoldResult(Value((i % kKeysPerVector / 2).to(e.getIndexType()))));
    data.store(at(SortedKeys, i), (pair >> i % 2 * 16 & 0xffff).to(i64));
    data.store(at(Origins, i), sort.loadPayload(0, i).to(i64));
    data.store(at(TripledOrigins, i), sort.loadPayload(1, i).to(i64));
  });
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  OpBuilder builder(&context);
  Location loc = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> host = ModuleOp::create(loc);
  builder.setInsertionPointToStart(host->getBody());
  auto function = func::FuncOp::create(
      builder, loc, "tile",
      builder.getFunctionType(
          MemRefType::get(kNumColumns * kKeys, builder.getI64Type()), {}));
  builder.setInsertionPointToStart(function.addEntryBlock());
  Operation *end = func::ReturnOp::create(builder, loc);

  Emitter e(end);
  TileSortShape shape{
      kThreads, kKeys, /*callerWords=*/0, {e.getI16Type(), e.getF64Type()}};
  BufferList declared;
  shape.declare(declared, &context);
  Buffers shared(Sizes(e, nullptr), declared);
  int64_t sharedBytes = *Buffers(shared).getBytes().getConstant();

  KernelModule kernels(*host, TargetAttr::get(&context, "sm_75", 0, nullptr));
  kernels.define(e, kernels.declare(end, "sort", kThreads, 1), [&] {
    ThreadBlock block({kThreads, e.index(1)}, shared);
    emitBody(block, shape, Array(e, function.getArgument(0)));
  });
  function.erase();

  std::error_code error;
  llvm::raw_fd_ostream os(argc == 2 ? argv[1] : "-", error);
  os << "constexpr int64_t kSharedBytes = " << sharedBytes << ";\n"
     << "constexpr char kIR[] = R\"ir(" << *host << ")ir\";\n";
  auto module = *host->getOps<gpu::GPUModuleOp>().begin();
  PassManager pm(module->getName());
  pm.addPass(createHistoToNVVMPass());
  if (error || failed(pm.run(module)))
    return EXIT_FAILURE;
  FailureOr<std::string> ptx = translateToPTX(module);
  if (failed(ptx))
    return EXIT_FAILURE;
  os << "constexpr char kPTX[] = R\"ptx(" << *ptx << ")ptx\";\n";
  return EXIT_SUCCESS;
}
