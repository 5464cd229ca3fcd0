//===- Sorting.cpp - The arrays of histo.sort_by_bin ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Sorting.h"

using namespace mlir;
using namespace mlir::histo;

Sorting::Sorting(GenericSortOp op, const IndexSpace &space) {
  Emitter &e = space.e;
  samples = space.countPoints(llvm::SmallBitVector(space.sizes.size(), true));
  bins = e.wrap(op.getBins());
  align = op.getAlign() ? e.wrap(op.getAlign()) : e.index(1);
  Expr places = samples + bins * (align - 1);
  requirements = {
      {bins - 1 < kMaxBins, "a sort needs from 1 to 2^31 - 1 bins"},
      {align - 1 < kMaxBins, "the alignment must be from 1 to 2^31 - 1"},
      {places <= kMaxBins,
       "the samples and their padding may need over 2^31 - 1 places"}};
  if (op.getCounts())
    requirements.push_back({counts.emplace(e, op.getCounts()).columns == bins,
                            "the counts need an element for each bin"});
  if (op.getOffsets())
    requirements.push_back(
        {offsets.emplace(e, op.getOffsets()).columns == bins + 1,
         "the offsets need one more element than there are bins"});
  if (op.getOrder())
    requirements.push_back(
        {order.emplace(e, op.getOrder()).columns >= places,
         "the order needs samples + bins * (align - 1) elements"});
  if (!op.getPosition())
    return;
  position.emplace(e, op.getPosition());
  for (auto [theirs, ours] :
       llvm::zip(space.sizes, Array(e, op.getPosition()).getShape()))
    requirements.push_back(
        {theirs == ours, "the position needs the shape of the input"});
}
