//===- Counters.cpp - The buffers that hold totals ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/Counters.h"

using namespace mlir;
using namespace mlir::histo;

void histo::declareCounters(BufferList &buffers, size_t group,
                            ArrayRef<Total> totals, const Size &count) {
  for (auto [number, total] : llvm::enumerate(totals)) {
    Type state = total.getStateType();
    Buffer &counters =
        buffers.emplace_back(Buffer{{"counters", group, number}, state, count});
    if (!state.isInteger(64) || total.combiner != Combiner::Add)
      continue;
    Type word = IntegerType::get(state.getContext(), 32);
    counters.element = word;
    buffers.push_back({{"high words", group, number}, word, count});
  }
}

void histo::declareCache(BufferList &buffers, size_t number,
                         ArrayRef<Total> totals, int64_t slots,
                         int64_t replicas) {
  Type i32 = IntegerType::get(totals.front().element.getContext(), 32);
  buffers.push_back({{"owners", number}, i32, slots});
  declareCounters(buffers, number, totals, slots * replicas);
}

BufferList histo::getPrivateCopies(const Workload &workload) {
  BufferList buffers;
  for (auto [number, group] : llvm::enumerate(workload.groups)) {
    Size count =
        Size(Size::Unknown::Blocks) * Size(Size::Unknown::Bins, number);
    for (auto [output, total] : llvm::enumerate(group.totals))
      buffers.push_back(
          {{"copies", number, output}, total.getStateType(), count});
  }
  return buffers;
}

BufferList histo::getWideSums(const Workload &workload) {
  BufferList buffers;
  for (auto [number, group] : llvm::enumerate(workload.groups))
    for (auto [output, total] : llvm::enumerate(group.totals))
      if (total.isF32Sum())
        buffers.push_back(
            {{"wide sums", number, output},
             Float64Type::get(workload.getContext()),
             Size(Size::Unknown::Bins, number) * Size(Size::Unknown::Entries)});
  return buffers;
}
