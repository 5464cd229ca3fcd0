//===- LoadedObject.cpp - Link an object file into this process -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostCode.h"
#include "histo-c/Runtime.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace llvm;
using namespace mlir::histo;

LoadedObject::~LoadedObject() = default;

Expected<std::unique_ptr<LoadedObject>> LoadedObject::load(StringRef object) {
  initializeHost();
  auto loaded = std::make_unique<LoadedObject>();
  std::unique_ptr<orc::LLJIT> &jit = loaded->jit;
  if (Error error = orc::LLJITBuilder()
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .create()
                        .moveInto(jit))
    return error;

  // The process may have loaded the runtime with its symbols kept local.
  orc::SymbolMap runtime;
#define HISTO_LINK(name)                                                       \
  runtime[jit->mangleAndIntern(#name)] = {orc::ExecutorAddr::fromPtr(name),    \
                                          JITSymbolFlags::Exported}
  HISTO_LINK(histoAcquireScratch);
  HISTO_LINK(histoCheckArray);
  HISTO_LINK(histoCountSMs);
  HISTO_LINK(histoExplain);
  HISTO_LINK(histoFail);
  HISTO_LINK(histoGetHeldScratch);
  HISTO_LINK(histoGetResidentBlocks);
  HISTO_LINK(histoGetStatus);
  HISTO_LINK(histoGetStatusWord);
  HISTO_LINK(histoGetThreadCount);
  HISTO_LINK(histoHasScratch);
  HISTO_LINK(histoLaunch);
  HISTO_LINK(histoMarksFaults);
  HISTO_LINK(histoPoll);
  HISTO_LINK(histoReadBack);
  HISTO_LINK(histoReleaseScratch);
  HISTO_LINK(histoRewindScratch);
  HISTO_LINK(histoRunTasks);
  HISTO_LINK(histoRunWaiting);
#undef HISTO_LINK
  if (Error error =
          jit->getMainJITDylib().define(orc::absoluteSymbols(runtime)))
    return error;
  if (Error error = jit->addObjectFile(MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return loaded;
}

Expected<void *> LoadedObject::lookup(StringRef name) {
  Expected<orc::ExecutorAddr> address = jit->lookup(name);
  if (!address)
    return address.takeError();
  return address->toPtr<void *>();
}
