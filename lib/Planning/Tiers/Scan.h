//===- Scan.h - The model of a scan -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SCAN_H
#define HISTO_LIB_PLANNING_TIERS_SCAN_H

#include "Planning/Tiers/Common/PlainModel.h"

namespace mlir::histo {

/// A thread or a block scans each row. With `launch = plain`, blocks share it.
class ScanModel final : public PlainModel {
public:
  static constexpr int64_t kThreads = 512;
  /// This many blocks on each SM keep memory busy.
  static constexpr int64_t kBusyBlocksPerSM = 4;

  /// A long sum in f32 would stall once it dwarfs its addends.
  static Type getSumType(Type addend) {
    return addend.isF32() ? Float64Type::get(addend.getContext()) : addend;
  }
  static BufferList getWarpSums(Type sum, int64_t threads) {
    return {{{"sums"}, sum, threads / kWarpSize}};
  }
  /// The parts of each row, if blocks share it. A block adds up the sums of the
  /// earlier parts with a thread for each.
  static Size countParts(const Size &rows, const Size &columns,
                         int64_t threads) {
    return (Size(Size::Unknown::SMs) * kBusyBlocksPerSM / rows.max(1))
        .min(columns.ceilDiv(threads))
        .min(threads)
        .max(1);
  }
  static bool sharesRows(const Variant &variant) {
    return variant.mapping == Mapping::Block && variant.launch == Launch::Plain;
  }

  std::optional<Size> getParts(const Workload &,
                               const Variant &variant) const override {
    return sharesRows(variant)
               ? countParts(Size(Size::Unknown::Entries),
                            Size(Size::Unknown::AllBins), *variant.threads)
               : 1;
  }

private:
  TierTraits getTraits() const override { return getTraitsFor(Work::Scan); }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping}};
  }
  SmallVector<Mapping> getMappings() const override {
    return {Mapping::Thread, Mapping::Block};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.items > 1)
      return llvm::createStringError("a scan has 1 item for each thread");
    return PlainModel::verifyFields(variant);
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    return getWarpSums(getSumType(workload.sampleType),
                       variant.threads.value_or(kWarpSize));
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    if (!sharesRows(variant))
      return {};
    return {{{"part sums"},
             getSumType(workload.sampleType),
             Size(Size::Unknown::Entries) * *getParts(workload, variant)}};
  }

  Tiling getTiling(const Planner &, Variant &) const override {
    return {kThreads, 1, 1, "a block scans a tile at a time"};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SCAN_H
