//===- Torch.h - PyTorch's dispatcher, without its headers ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// PyTorch's stable ABI can neither pass a Scalar nor call the kernel that one
// replaces, and its headers would tie the wheel to one release. So this mirrors
// the few types of a boxed call, and finds the functions by name. It holds for
// the releases that histo/_pytorch/private.py lists.
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_TORCH_H
#define HISTO_PYTHON_SRC_TORCH_H

#include <nanobind/nanobind.h>

#include <functional>
#include <vector>

namespace histo::python::pytorch {

/// A c10::IValue.
struct Value {
  bool isTensor() const { return tag == 1; }

  void *payload;
  uint32_t tag;
};

/// A call's arguments are the last of these.
using Stack = std::vector<Value>;

/// A c10::BoxedKernel.
struct Kernel {
  using Function = void(void *functor, const void *op, uint64_t keys, Stack *);

  void *functor;
  Function *function;
};

/// The kernel of what `torch.library.get_kernel` gave, which must outlive it.
const Kernel &getKernel(nanobind::handle found);

/// Registers a kernel with the C++ half of a `torch.library.Library`.
void addKernel(nanobind::handle library, const char *op,
               Kernel::Function *function);

// The rest need no GIL, but one of the above must have been called.

int64_t countElements(const Value &tensor);
/// A tensor that is copied on write gets memory of its own if it `isWritten`.
void *getAddress(const Value &tensor, bool isWritten);
/// Releases so many values, and takes them off the stack.
void drop(Stack &stack, size_t count);

using WordUser = std::function<void(uint64_t)>;
/// Hands `use` the form of a tensor, and a hash of any other value. It throws
/// for one that has no hash, such as a complex number.
void describe(const Value &value, bool isList, const WordUser &use);
/// The same for the global modes that change what an op does.
void describeModes(const WordUser &use);

} // namespace histo::python::pytorch

#endif // HISTO_PYTHON_SRC_TORCH_H
