//===- KernelBinner.cpp - From a point to its updates ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/KernelBinner.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

void KernelBinner::check(const Requirement &requirement) const {
  Emitter &e = groups.front().e;
  Expr hasWord = statusWord.size() != 0;
  e.when(hasWord & !requirement.holds, [&] {
    // Plain stores of many threads would be a data race, even of one value.
    Type i32 = e.getI32Type();
    Expr first = e.index(0);
    Expr old = e.emit<AtomicLoadOp>(i32, Scope::Device, statusWord, first);
    Expr fault = e.i32(llvm::to_underlying(Status::InvalidArgument));
    AtomicCasOp::create(e, i32, Scope::Device, old, fault, statusWord, first);
  });
}

void KernelBinner::setUp(ThreadBlock &block, const Point &fixed) {
  binner.fixInputs(fixed);
  unsigned tables = 0;
  auto setUpSearch = [&](RangeBinOp op) {
    unsigned number = tables++;
    return setUpEdgeTable(block, op, number,
                          getTableUse(workload, variant, number));
  };
  for (const Requirement &requirement : binner.setUpParams(setUpSearch))
    check(requirement);
}

SmallVector<Contribution> KernelBinner::run(const Point &point,
                                            Expr row) const {
  return binner.evaluate(
      point, [&](const Requirement &requirement) { check(requirement); },
      /*mayBranch=*/true, row);
}

SmallVector<Update, 1> KernelBinner::evaluate(const Point &point,
                                              Expr row) const {
  Emitter &e = groups.front().e;
  Type i32 = e.getI32Type();
  SmallVector<Contribution> contributions = run(point, row);
  SmallVector<Update, 1> updates;
  for (unsigned group : llvm::seq<unsigned>(groups.size())) {
    const Contribution &contribution = contributions[group];
    Expr entry = variant.isFlat() || variant.mapping == Mapping::Rows
                     ? ArrayRef(point).take_back(groups.size())[group].to(i32)
                     : e.i32(0);
    Expr bin = groups[group].getRow(entry, contribution.bin);
    if (variant.isFlat())
      bin = groups[group].getKey(entry, bin);
    updates.push_back({group, bin, contribution.keep,
                       groups[group].totals.fromUpdates(contribution.updates)});
  }
  return updates;
}
