//===- Buffers.h - Views of the planner's buffers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_BUFFERS_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_BUFFERS_H

#include "Common/Emitter.h"
#include "Planning/Buffer.h"

namespace mlir::histo {

/// Emits the planner's formulas. Each value is emitted once, so the first use
/// must be in scope at the later ones.
class Sizes {
public:
  using Unknowns = std::function<Expr(Size::Variable)>;

  Sizes(Emitter &e, Unknowns unknowns) : e(e), unknowns(std::move(unknowns)) {}

  /// An index.
  Expr emit(const Size &size);

  Emitter &e;

private:
  Expr emit(const Size::Operation &operation);

  Unknowns unknowns;
  std::map<std::shared_ptr<const Size::Node>, Expr> emitted;
};

/// Lays out buffers in one stretch of memory. Like sizes, each offset and view
/// is emitted where it is first asked for.
class Buffers {
public:
  /// In the shared memory of a block, unless `placeIn` is called.
  Buffers(Sizes sizes, BufferList declared)
      : sizes(std::move(sizes)), declared(std::move(declared)) {}

  bool empty() const { return declared.empty(); }
  Expr getBytes();
  /// Takes views of `bytes` for all the buffers.
  void placeIn(Value bytes);

  bool has(const Buffer::Name &name) const {
    return find(name) != declared.size();
  }
  Array view(const Buffer::Name &name);
  /// Takes every view here, for code that uses them in several branches.
  void viewAll();
  /// The same memory as narrower elements.
  Array viewAs(const Buffer::Name &name, Type element);
  /// Whether each buffer has been viewed, so that none is declared in vain.
  bool areAllViewed() const;

  Sizes sizes;

private:
  struct Placed {
    Expr offset, count;
    Array view = {};
  };

  size_t find(const Buffer::Name &name) const;
  Placed &place(size_t position);
  Array createView(Expr offset, Type element, Expr count);

  BufferList declared;
  /// The first of `declared`, and where they end.
  std::vector<Placed> placed;
  Expr end;
  Value memory;
};

/// That the call can have `bytes` more of scratch memory, for `what`.
SmallVector<Requirement, 2> requireScratch(Emitter &e, TargetAttr target,
                                           Expr bytes, StringRef what);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_DEVICE_BUFFERS_H
