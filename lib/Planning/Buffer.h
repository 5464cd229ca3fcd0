//===- Buffer.h - The memory that a kernel works in -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_BUFFER_H
#define HISTO_LIB_PLANNING_BUFFER_H

#include "Planning/Size.h"
#include "histo/Planning/Workload.h"

namespace mlir::histo {

/// The bound of a field that sizes shared memory. It is far more than any chip
/// holds, and small enough for sizes not to overflow.
constexpr bool fitsSomeChip(int64_t count) { return count <= 1 << 20; }

namespace field {
/// The most bins that a block has counters for at a time.
inline constexpr Field<> kSlice{{"slice", "", fitsSomeChip, "at most 1048576"}};
} // namespace field

/// The bins that a block has of one group, if each block has a slice.
inline Size getSliceOf(unsigned group) {
  return Size(Size::Unknown::Bins, group).ceilDiv(Size(Size::Unknown::Slices));
}

/// The most samples that a block takes.
inline Size getBlockSamples(const Workload &workload) {
  return Size(Size::Unknown::Share) * Size(Size::Unknown::EntriesPerWindow) *
         workload.layout.pointsPerVector;
}

/// An array in shared or in scratch memory. The planner sums a kernel's
/// buffers, and the kernel takes its views of the same ones, by name.
struct Buffer {
  struct Name {
    bool operator==(const Name &other) const {
      return text == other.text && number == other.number &&
             total == other.total;
    }

    StringRef text;
    /// These tell apart the buffers of several groups or edges, and totals.
    size_t number = 0, total = 0;
  };

  Name name;
  Type element;
  /// In shared memory, this grows no faster than linearly with bins and edges.
  Size count;
  /// The bytes that the planner allows beside it. By default, those that
  /// aligning it may skip after 32-bit words.
  int64_t padding = std::max<int64_t>(getStorageBytes(element) - 4, 0);
  /// It takes over so many bytes at the end of the buffer before it. No kernel
  /// may use those for both.
  std::optional<Size> reusedBytes = std::nullopt;
};

/// They lie in memory in this order.
using BufferList = std::vector<Buffer>;

/// The bytes that the planner allows for them, padding included.
inline Size sumBytes(const BufferList &buffers) {
  Size bytes = 0;
  for (const Buffer &buffer : buffers) {
    Size own = buffer.count * getStorageBytes(buffer.element);
    if (buffer.reusedBytes)
      own = own.max(*buffer.reusedBytes) - *buffer.reusedBytes;
    bytes = bytes + own + buffer.padding;
  }
  return bytes;
}

/// All that a block of `variant` has in shared memory. A field that is not set
/// counts as its cheapest value.
BufferList getSharedBuffers(const Workload &workload, const Variant &variant);

/// What a block has instead during a co-residency check: its "verdict".
inline BufferList getPreludeBuffers(MLIRContext *context) {
  return {{{"verdict"}, IntegerType::get(context, 32), 1}};
}

/// All that a launch of `variant` has in scratch memory. A co-residency check
/// counts its "answers" there, and then the "arrivals" at its grid barriers.
BufferList getScratchBuffers(const Workload &workload, const Variant &variant);
/// Those two take this much.
constexpr int64_t kResidencyBytes = 16;

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_BUFFER_H
