//===- Torch.cpp - PyTorch's dispatcher, without its headers --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch.h"

#include <dlfcn.h>
#include <memory>
#include <optional>
#include <typeindex>

namespace nb = nanobind;
using namespace histo::python;
using namespace histo::python::pytorch;

// Only the names of these two matter, by which pybind11 knows its classes.
namespace c10 {
struct SafeKernelFunction {
  Kernel kernel;
};
} // namespace c10
namespace torch {
struct Library {};
} // namespace torch

/// The C++ object inside one of PyTorch's, by pybind11's protocol for that.
template <typename Class>
static Class &unwrap(nb::handle object) {
  nb::object capsule = object.attr("_pybind11_conduit_v1_")(
      nb::bytes("system_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_1"),
      nb::capsule(&typeid(Class), typeid(std::type_info).name()),
      nb::bytes("raw_pointer_ephemeral"));
  if (capsule.is_none())
    throw nb::import_error("this PyTorch was built with another C++ ABI");
  return *static_cast<Class *>(nb::cast<nb::capsule>(capsule).data());
}

namespace {
/// A c10::KernelFunction that has no unboxed forms.
struct KernelFunction {
  Kernel boxed;
  void *unboxed = nullptr, *unboxedWithSymbols = nullptr;
  std::unique_ptr<char> tokens = nullptr;
};

/// Room for a torch::CppFunction.
struct alignas(std::max_align_t) CppFunction {
  std::byte bytes[256];
};

template <typename Signature>
struct Symbol;

/// One of PyTorch's functions. A method takes its object first.
template <typename Result, typename... Parameters>
struct Symbol<Result(Parameters...)> {
  explicit Symbol(const char *name) {
    static void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    call = reinterpret_cast<decltype(call)>(dlsym(library, name));
    if (!call)
      throw nb::import_error("this PyTorch lacks a function of its dispatcher");
  }
  Result operator()(Parameters... arguments) const {
    return call(std::forward<Parameters>(arguments)...);
  }

  Result (*call)(Parameters...);
};

/// The stable ABI's way to read a tensor. Its handle is a Value's address.
template <typename Result>
struct Getter : Symbol<int32_t(const Value &, Result *)> {
  using Symbol<int32_t(const Value &, Result *)>::Symbol;

  Result operator()(const Value &tensor) const {
    Result result;
    if (this->call(tensor, &result) != 0)
      throw std::runtime_error("a tensor has no plain form");
    return result;
  }
};

struct Functions {
  Getter<bool> isDefined{"aoti_torch_is_defined"};
  Getter<int32_t> getType{"aoti_torch_get_dtype"},
      getDeviceType{"aoti_torch_get_device_type"},
      getDevice{"aoti_torch_get_device_index"};
  Getter<int64_t> countElements{"aoti_torch_get_numel"},
      getRank{"aoti_torch_get_dim"};
  Getter<int64_t *> getSizes{"aoti_torch_get_sizes"},
      getStrides{"aoti_torch_get_strides"};
  Getter<void *> getReadAddress{"torch_get_const_data_ptr"},
      getWrittenAddress{"torch_get_mutable_data_ptr"};
  Symbol<int32_t(Value *)> deleteValue{"aoti_torch_delete_c10_value_object"};
  Symbol<bool()> hasGradients{"aoti_torch_grad_mode_is_enabled"};

  Symbol<bool(void *)> requiresGradient{
      "_ZNK3c1010TensorImpl13requires_gradEv"};
  Symbol<void *()> getContext{"_ZN2at13globalContextEv"};
  Symbol<bool(void *)> isDeterministic{
      "_ZNK2at7Context23deterministicAlgorithmsEv"};
  Symbol<size_t(const Value &)> hash{"_ZN3c106IValue4hashERKS0_"};
  Symbol<void(const Value &, const std::function<bool(const Value &)> &)> visit{
      "_ZNK3c106IValue5visitERKSt8functionIFbRKS0_EE"};

  Symbol<void(CppFunction &, KernelFunction, std::optional<std::type_index>,
              std::unique_ptr<char>)>
      makeFunction{"_ZN5torch11CppFunctionC1EN3c1014KernelFunctionESt8optional"
                   "INS1_4impl12CppSignatureEESt10unique_ptrINS1_"
                   "14FunctionSchemaESt14default_deleteIS8_EE"};
  Symbol<void(CppFunction &)> destroyFunction{"_ZN5torch11CppFunctionD1Ev"};
  Symbol<void *(torch::Library &, const char *, CppFunction &,
                int onlyVerifies)>
      implement{"_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_"
                "17_RegisterOrVerifyE"};
};
} // namespace

static const Functions &getFunctions() {
  static const Functions functions;
  return functions;
}

const Kernel &pytorch::getKernel(nb::handle found) {
  return unwrap<c10::SafeKernelFunction>(found).kernel;
}

void pytorch::addKernel(nb::handle library, const char *op,
                        Kernel::Function *function) {
  const Functions &functions = getFunctions();
  torch::Library &unwrapped = unwrap<torch::Library>(library);
  CppFunction made;
  functions.makeFunction(made, {{nullptr, function}}, std::nullopt, nullptr);
  functions.implement(unwrapped, op, made, /*onlyVerifies=*/0);
  functions.destroyFunction(made);
}

int64_t pytorch::countElements(const Value &tensor) {
  return getFunctions().countElements(tensor);
}

void *pytorch::getAddress(const Value &tensor, bool isWritten) {
  const Functions &functions = getFunctions();
  return (isWritten ? functions.getWrittenAddress
                    : functions.getReadAddress)(tensor);
}

void pytorch::drop(Stack &stack, size_t count) {
  // PyTorch exports a value's destructor only as part of `delete`.
  for (; count != 0; --count) {
    getFunctions().deleteValue(std::make_unique<Value>(stack.back()).release());
    stack.pop_back();
  }
}

static void describeTensor(const Value &tensor, const WordUser &use) {
  const Functions &functions = getFunctions();
  if (!functions.isDefined(tensor))
    return;
  int64_t rank = functions.getRank(tensor);
  use(rank);
  for (const int64_t *words :
       {functions.getSizes(tensor), functions.getStrides(tensor)})
    for (int64_t axis = 0; axis < rank; ++axis)
      use(words[axis]);
  use(functions.getType(tensor));
  use(functions.getDeviceType(tensor));
  use(functions.getDevice(tensor));
  use(functions.requiresGradient(tensor.payload));
}

void pytorch::describe(const Value &value, bool isList, const WordUser &use) {
  use(value.tag);
  if (value.isTensor())
    return describeTensor(value, use);
  if (!isList)
    return use(getFunctions().hash(value));
  getFunctions().visit(value, [&](const Value &element) {
    if (&element != &value)
      describe(element, /*isList=*/false, use);
    return false;
  });
}

void pytorch::describeModes(const WordUser &use) {
  const Functions &functions = getFunctions();
  use(functions.isDeterministic(functions.getContext()));
  use(functions.hasGradients());
}
