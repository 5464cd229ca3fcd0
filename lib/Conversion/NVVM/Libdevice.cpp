//===- Libdevice.cpp - NVIDIA's math library ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NVVM/NVVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

// It is part of the library, so that running needs no CUDA toolkit.
asm(".pushsection .rodata\n.balign 4\n"
    "histoLibdeviceBegin: .incbin \"" HISTO_LIBDEVICE "\"\n"
    "histoLibdeviceEnd:\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char histoLibdeviceBegin[],
    histoLibdeviceEnd[];

StringRef mlir::histo::getLibdevice() {
  return toStringRef(ArrayRef(histoLibdeviceBegin, histoLibdeviceEnd));
}

static void internalize(Module &module, const StringSet<> &linked) {
  for (GlobalValue &global : module.global_values())
    if (!global.isDeclaration() && linked.contains(global.getName()))
      global.setLinkage(GlobalValue::InternalLinkage);
  // A PTX module then has no function but its kernel.
  for (Function &function : module) {
    if (!function.hasLocalLinkage())
      continue;
    function.removeFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::AlwaysInline);
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallBase>(user))
        call->removeFnAttr(Attribute::NoInline);
  }
}

bool mlir::histo::linkLibdevice(Module &module) {
  if (none_of(module, [](Function &callee) {
        return callee.getName().starts_with("__nv_");
      }))
    return true;
  std::optional<std::unique_ptr<Module>> library = expectedToOptional(
      getLazyBitcodeModule({getLibdevice(), "libdevice"}, module.getContext()));
  if (!library)
    return false;
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  return !Linker::linkModules(module, std::move(*library),
                              Linker::LinkOnlyNeeded, internalize);
}
