//===- Buffers.cpp - Views of the planner's buffers -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Buffers.h"

#include "Common/FlatView.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

Expr Sizes::emit(const Size &size) {
  const Size::Node &node = *size.getNode();
  if (const auto *constant = std::get_if<int64_t>(&node))
    return e.index(*constant);
  if (const auto *variable = std::get_if<Size::Variable>(&node)) {
    Expr value = unknowns(*variable);
    assert(Value(value) && "this is not known yet, or not in this tier");
    return value;
  }
  auto [entry, isNew] = emitted.try_emplace(size.getNode());
  if (isNew)
    entry->second = emit(std::get<Size::Operation>(node));
  return entry->second;
}

Expr Sizes::emit(const Size::Operation &operation) {
  Expr lhs = emit(operation.lhs), rhs = emit(operation.rhs);
  switch (operation.op) {
  case Size::Operator::Add:
    return lhs + rhs;
  case Size::Operator::Subtract:
    return lhs - rhs;
  case Size::Operator::Multiply:
    return lhs * rhs;
  case Size::Operator::Divide:
    return lhs / rhs;
  case Size::Operator::CeilDivide:
    return lhs.ceilDiv(rhs);
  case Size::Operator::Min:
    return lhs.min(rhs);
  case Size::Operator::Max:
    return lhs.max(rhs);
  case Size::Operator::ShiftLeft:
    return lhs << rhs;
  case Size::Operator::BitWidth:
    return lhs.bitWidth();
  }
  llvm_unreachable("unknown operator");
}

size_t Buffers::find(const Buffer::Name &name) const {
  auto isNamed = [&](const Buffer &buffer) { return buffer.name == name; };
  return llvm::find_if(declared, isNamed) - declared.begin();
}

Buffers::Placed &Buffers::place(size_t position) {
  assert(position < declared.size() && "the model declares no such buffer");
  if (placed.empty())
    end = sizes.e.index(0);
  while (placed.size() <= position) {
    const Buffer &buffer = declared[placed.size()];
    Expr count = sizes.emit(buffer.count),
         next =
             buffer.reusedBytes ? end - sizes.emit(*buffer.reusedBytes) : end;
    placed.push_back({reserve(next, buffer.element, count), count});
    end = buffer.reusedBytes ? end.max(next) : next;
  }
  return placed[position];
}

Expr Buffers::getBytes() {
  if (empty())
    return sizes.e.index(0);
  place(declared.size() - 1);
  return end;
}

void Buffers::placeIn(Value bytes) {
  memory = bytes;
  viewAll();
}

void Buffers::viewAll() {
  for (const Buffer &buffer : declared)
    view(buffer.name);
}

Array Buffers::createView(Expr offset, Type element, Expr count) {
  Emitter &e = sizes.e;
  Attribute space;
  if (!memory)
    space = e.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
  auto getType = [&](Type of) {
    return MemRefType::get(ShapedType::kDynamic, of, AffineMap(), space);
  };
  Value bytes = memory;
  if (!bytes)
    bytes = gpu::DynamicSharedMemoryOp::create(e, getType(e.getI8Type()));
  return {e, memref::ViewOp::create(e, getType(element), bytes, offset,
                                    Value(count))};
}

Array Buffers::view(const Buffer::Name &name) {
  size_t position = find(name);
  Placed &buffer = place(position);
  if (!Value(buffer.view))
    buffer.view =
        createView(buffer.offset, declared[position].element, buffer.count);
  return buffer.view;
}

Array Buffers::viewAs(const Buffer::Name &name, Type element) {
  size_t position = find(name);
  Placed &buffer = place(position);
  int64_t ratio =
      getStorageBytes(declared[position].element) / getStorageBytes(element);
  assert(ratio > 0 && "a wider element may not be aligned");
  return createView(buffer.offset, element, buffer.count * ratio);
}

bool Buffers::areAllViewed() const {
  return placed.size() == declared.size() &&
         llvm::all_of(placed, [](const Placed &buffer) {
           return Value(buffer.view) != nullptr;
         });
}

SmallVector<Requirement, 2> histo::requireScratch(Emitter &e, TargetAttr target,
                                                  Expr bytes, StringRef what) {
  int64_t limit = target.getScratchLimit();
  // The first test is implied by the second, but folds if the size is static.
  return {{(bytes <= limit) & (e.emit<HeldScratchOp>() + bytes <= limit),
           llvm::formatv("{0} would pass the scratch limit of {1} bytes", what,
                         limit)},
          {e.emit<HasScratchOp>(),
           "the device has no memory pools; pass scratch memory"}};
}
