//===- HostCode.h - Compile and load code for this CPU ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_HOSTCODE_H
#define HISTO_LIB_COMPILER_HOSTCODE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::histo {

/// Registers the target of this CPU, if that has not been done.
void initializeHost();

/// With `isPortable`, its code runs on any CPU of this architecture.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createHostMachine(bool isPortable,
                  llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default);

void optimizeHostCode(llvm::Module &module, llvm::TargetMachine &machine);

/// Makes the functions so far internal, before entry points are added.
void hideFunctions(llvm::Module &module);

/// Optimizes `module`, and gives its object file.
llvm::Expected<std::string>
emitObject(llvm::Module &module, bool isPortable,
           llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default);

/// An object file in this process, linked to the runtime.
class LoadedObject {
public:
  static llvm::Expected<std::unique_ptr<LoadedObject>>
  load(llvm::StringRef object);
  ~LoadedObject();

  llvm::Expected<void *> lookup(llvm::StringRef name);

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_HOSTCODE_H
