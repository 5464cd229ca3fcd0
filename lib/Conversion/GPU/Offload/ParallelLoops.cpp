//===- ParallelLoops.cpp - A thread for each few iterations ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The innermost loop is cut into strips, each as long as one vector load of the
// widest array that runs along it. A thread takes one strip:
//
//   if the strip is whole, and aligned in all such arrays:
//     load a vector of each; run the body for each lane; store the vectors
//   else run the body in a loop
//
//===----------------------------------------------------------------------===//

#include "Common/FlatView.h"
#include "GPU/Offload/Offload.h"
#include "histo/Planning/Layout.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 256;

namespace {
/// A load or a store whose neighbour in memory is that of the next iteration.
struct Access {
  Operation *op;
  TypedValue<MemRefType> array;
  ValueRange indices;
};

class Strip {
public:
  /// `values` has the outer induction variables, and `first` is the innermost.
  Strip(Emitter &e, scf::ParallelOp loop, ArrayRef<Access> accesses,
        int64_t width, IRMapping values, Expr first)
      : e(e), loop(loop), accesses(accesses), width(width),
        values(std::move(values)), first(first) {
    this->values.map(loop.getInductionVars().back(), Value(first));
  }

  Expr isAligned() const;
  void runWithVectors() const;

private:
  SmallVector<Value> getIndices(const Access &access) const {
    return llvm::map_to_vector(access.indices, [&](Value index) {
      return values.lookupOrDefault(index);
    });
  }
  int64_t getBytes(const Access &access) const {
    return width * getStorageBytes(access.array.getType().getElementType());
  }
  /// The array as integers, which has the same descriptor in LLVM.
  Value getStored(const Access &access) const {
    return e.castSign(access.array,
                      access.array.getType().clone(
                          e.getIntegerType(8 * getBytes(access) / width)));
  }
  VectorType getVectorType(const Access &access) const {
    return VectorType::get(width,
                           e.getIntegerType(8 * getBytes(access) / width));
  }

  Emitter &e;
  scf::ParallelOp loop;
  ArrayRef<Access> accesses;
  int64_t width;
  IRMapping values;
  Expr first;
};
} // namespace

static std::optional<Access> matchAccess(Operation &op, scf::ParallelOp loop) {
  std::optional<Access> access;
  if (auto load = dyn_cast<memref::LoadOp>(op))
    access = {&op, load.getMemref(), load.getIndices()};
  if (auto store = dyn_cast<memref::StoreOp>(op))
    access = {&op, store.getMemref(), store.getIndices()};
  if (!access || access->indices.empty() || isHostConstant(access->array))
    return std::nullopt;
  Value innermost = loop.getInductionVars().back();
  auto isSteady = [&](Value value) {
    return value != innermost && (value.getParentBlock() != loop.getBody() ||
                                  isa<BlockArgument>(value));
  };
  MemRefType type = access->array.getType();
  return access->indices.back() == innermost && isSteady(access->array) &&
                 llvm::all_of(access->indices.drop_back(), isSteady) &&
                 type.isLastDimUnitStride()
             ? access
             : std::nullopt;
}

/// A strip loads its vectors first and stores them last. So these are the loads
/// before any write, and the stores after any other access.
static SmallVector<Access> findAccesses(scf::ParallelOp loop) {
  SmallVector<Access> accesses;
  if (!isOneInteger(loop.getStep().back()))
    return accesses;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isa<memref::LoadOp>(op) && !isMemoryEffectFree(&op))
      break;
    if (std::optional<Access> load = matchAccess(op, loop))
      accesses.push_back(*load);
  }
  size_t loads = accesses.size();
  for (Operation &op : llvm::reverse(loop.getBody()->without_terminator())) {
    std::optional<Access> store = matchAccess(op, loop);
    if (store && isa<memref::StoreOp>(op))
      accesses.insert(accesses.begin() + loads, *store);
    else if (!isMemoryEffectFree(&op))
      break;
  }
  return accesses;
}

Expr Strip::isAligned() const {
  Expr aligned = e.boolean(true);
  for (const Access &access : accesses)
    aligned = aligned & (getAddress(e, access.array, getIndices(access)) %
                             getBytes(access) ==
                         0);
  return aligned;
}

void Strip::runWithVectors() const {
  DenseMap<Operation *, Value> loaded;
  DenseMap<Operation *, SmallVector<Value>> stored;
  for (const Access &access : accesses) {
    if (isa<memref::StoreOp>(access.op))
      stored[access.op] = {};
    else
      loaded[access.op] = vector::LoadOp::create(
          e, getVectorType(access), getStored(access), getIndices(access),
          /*nontemporal=*/false, llvm::Align(getBytes(access)));
  }
  for (int64_t lane : llvm::seq(width)) {
    IRMapping ofLane = values;
    ofLane.map(scf::ParallelOp(loop).getInductionVars().back(),
               Value(first + lane));
    for (Operation &op :
         scf::ParallelOp(loop).getBody()->without_terminator()) {
      if (Value vector = loaded.lookup(&op)) {
        Type type = op.getResult(0).getType();
        Expr element = e.emit<vector::ExtractOp>(vector, lane)
                           .fromStored(getSignlessType(type));
        ofLane.map(op.getResult(0), Value(e.castSign(element, type)));
      } else if (stored.contains(&op)) {
        Value element = ofLane.lookupOrDefault(op.getOperand(0));
        stored[&op].push_back(
            e.castSign(element, getSignlessType(element.getType())).toStored());
      } else {
        e.clone(op, ofLane);
      }
    }
  }
  for (const Access &access : accesses)
    if (stored.contains(access.op))
      vector::StoreOp::create(e,
                              vector::FromElementsOp::create(
                                  e, getVectorType(access), stored[access.op]),
                              getStored(access), getIndices(access),
                              /*nontemporal=*/false,
                              llvm::Align(getBytes(access)));
}

void histo::launchInParallel(scf::ParallelOp loop) {
  SmallVector<Access> accesses = findAccesses(loop);
  int64_t widest = accesses.empty() ? kMaxLoadBytes : 1;
  for (const Access &access : accesses)
    widest = std::max(widest,
                      getStorageBytes(access.array.getType().getElementType()));
  int64_t width = kMaxLoadBytes / widest;

  Emitter e(loop);
  SmallVector<Expr> firsts, steps, counts;
  Expr strips = e.index(1);
  for (auto [lower, upper, step] : llvm::reverse(llvm::zip(
           loop.getLowerBound(), loop.getUpperBound(), loop.getStep()))) {
    Expr first = firsts.emplace_back(e.wrap(lower)), end = e.wrap(upper);
    steps.push_back(e.wrap(step) * (steps.empty() ? width : 1));
    Expr length = first.lessThan(end, /*isSigned=*/true).select(end - first, 0);
    strips = strips * counts.emplace_back(length.ceilDiv(steps.back()));
  }

  auto runStrip = [&](Expr number) {
    IRMapping values;
    SmallVector<Value> variables = loop.getInductionVars();
    for (auto [variable, first, step, digit] :
         llvm::zip(llvm::reverse(variables), firsts, steps,
                   delinearize(number, counts)))
      values.map(variable, Value(first + digit * step));
    Expr start = e.wrap(values.lookup(variables.back())),
         end = e.wrap(loop.getUpperBound().back());
    auto runOne = [&](Expr innermost) {
      values.map(variables.back(), Value(innermost));
      for (Operation &op : loop.getBody()->without_terminator())
        e.clone(op, values);
    };
    if (width == 1)
      return runOne(start);
    Strip strip(e, loop, accesses, width, values, start);
    Expr left = (end - start).min(width);
    e.when((left == width) & strip.isAligned(), [&] { strip.runWithVectors(); },
           [&] { e.loop(start, start + left, 1, runOne); });
  };
  Expr blocks = strips.ceilDiv(kThreads).min(INT32_MAX);
  emitLaunch(e, blocks, kThreads, [&] {
    Expr first = e.emit<gpu::BlockIdOp>(gpu::Dimension::x) * kThreads;
    e.loop(first + e.emit<gpu::ThreadIdOp>(gpu::Dimension::x), strips,
           blocks * kThreads, runStrip);
  });
  loop.erase();
}
