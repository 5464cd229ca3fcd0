//===- AheadOfTime.cpp - Compile to files ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Compiler/AheadOfTime.h"

#include "EntryPoints.h"
#include "HostCode.h"
#include "Session.h"
#include "histo/Compiler/Frontends.h"
#include "histo/IR/Chips.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

#include <map>

using namespace mlir;
using namespace mlir::histo;

std::optional<std::string> histo::compileToPTX(const std::string &source,
                                               const CompileOptions &options) {
  Session session(options);
  if (failed(session.read({source})) || failed(session.raise()) ||
      failed(session.run({Stage::Import, Stage::Front, Stage::Device})))
    return std::nullopt;
  for (auto kernels : session.module->getOps<gpu::GPUModuleOp>())
    if (hasTarget(kernels))
      return session.compileKernels(kernels);
  session.emitError() << options.sourceName
                      << " has no op on arrays whose result is used";
  return std::nullopt;
}

/// The chips by their compute capability, newest first.
using Chips = std::map<int, std::string, std::greater<>>;

static FailureOr<Chips> getChips(const CompileOptions &options,
                                 const Library &library) {
  Chips chips;
  for (const std::string &name : library.chips) {
    const Chip *chip = lookupChip(name);
    if (!chip && !name.empty())
      return Session(options).emitError()
             << "unknown chip '" << name << "'; use cpu, or those from "
             << getChips().front().name << " to " << getChips().back().name;
    chips[chip ? chip->getComputeCapability() : 0] =
        chip ? chip->name.str() : "";
  }
  if (chips.empty() || (chips.count(0) && chips.size() > 1))
    return Session(options).emitError() << "name the CPU, or one or more GPUs";
  return chips;
}

/// Takes `source` through the front, if C can call its functions.
static FailureOr<std::vector<Signature>>
prepare(Session &session, StringRef source, const Library &library) {
  auto functions =
      session.import({source.str()}, /*onlyOne=*/!library.name.empty());
  if (failed(functions))
    return failure();
  for (func::FuncOp function : *functions) {
    if (!library.name.empty())
      function.setName(library.name);
    if (std::optional<StringRef> fault = findFaultInName(function.getName()))
      return function.emitError("the name ")
             << function.getNameAttr() << ' ' << *fault
             << " in C or C++; rename the function, or use --name";
  }
  auto signatures = session.runFront(*functions);
  if (failed(signatures))
    return failure();
  for (const Signature &signature : *signatures)
    if (signature.countResultSizes() != 0 &&
        session.module->lookupSymbol(signature.getCSizesName()))
      return session.emitError()
             << "the name '" << signature.getCSizesName()
             << "' is needed for the sizes of results; rename that function";
  return signatures;
}

std::optional<std::string> histo::compileToHeader(const std::string &source,
                                                  const CompileOptions &options,
                                                  const Library &library) {
  FailureOr<Chips> chips = ::getChips(options, library);
  if (failed(chips))
    return std::nullopt;
  Session session(options);
  auto signatures = prepare(session, source, library);
  if (failed(signatures))
    return std::nullopt;
  std::vector<std::string> names;
  for (const std::string &name : llvm::make_second_range(*chips))
    names.push_back(name.empty() ? "the CPU" : name);
  std::string header;
  llvm::raw_string_ostream stream(header);
  printHeader(stream, *signatures, names);
  return header;
}

static std::string getBodyName(const Signature &signature, int capability) {
  return signature.name + ".body." + std::to_string(capability);
}

static std::string getSizesName(const Signature &signature, int capability) {
  return getBodyName(signature, capability) + ".sizes";
}

/// Hides the definitions of `module`, and frees their names.
static void internalize(llvm::Module &module) {
  for (llvm::GlobalObject &global : module.global_objects()) {
    if (global.isDeclaration() || global.hasLocalLinkage() ||
        global.getName().contains(".body."))
      continue;
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
    global.setName(global.getName() + ".local");
  }
}

std::optional<std::string> histo::compileToObject(const std::string &source,
                                                  const CompileOptions &options,
                                                  const Library &library) {
  FailureOr<Chips> chips = ::getChips(options, library);
  if (failed(chips))
    return std::nullopt;
  // Each chip has its own plans, and so its own host code.
  llvm::LLVMContext context;
  llvm::Module linked("histo", context);
  FailureOr<std::vector<Signature>> signatures;
  for (const auto &[capability, chip] : *chips) {
    CompileOptions forChip = options;
    forChip.chip = chip;
    Session session(forChip);
    signatures = prepare(session, source, library);
    if (failed(signatures) || failed(session.lowerForDevice(*signatures)) ||
        failed(session.run(Stage::Kernels)))
      return std::nullopt;
    std::unique_ptr<llvm::Module> host = session.translateHost(context);
    if (!host)
      return std::nullopt;
    for (const Signature &signature : *signatures) {
      addBody(*host, signature, getBodyName(signature, capability));
      addSizesBody(*host, signature, getSizesName(signature, capability));
    }
    internalize(*host);
    llvm::Linker::linkModules(linked, std::move(host));
  }

  hideFunctions(linked);
  for (const Signature &signature : *signatures) {
    SmallVector<Entry> entries, sizes;
    for (int capability : llvm::make_first_range(*chips)) {
      entries.emplace_back(
          capability, linked.getFunction(getBodyName(signature, capability)));
      sizes.emplace_back(
          capability, linked.getFunction(getSizesName(signature, capability)));
    }
    addCFunctions(linked, signature, entries, sizes);
  }
  llvm::Expected<std::string> object = emitObject(linked, /*isPortable=*/true);
  if (object)
    return std::move(*object);
  Session(options).emitError() << llvm::toString(object.takeError());
  return std::nullopt;
}

std::optional<std::string> histo::importSource(const std::string &source,
                                               const CompileOptions &options) {
  Session session(options);
  if (failed(session.import({source}, /*onlyOne=*/true)))
    return std::nullopt;
  // The front end's own attributes would need its dialects to be parsed again.
  auto dropForeign = [&](DictionaryAttr attributes) {
    return DictionaryAttr::get(
        &session.context,
        llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
          return attribute.getNameDialect() &&
                 !isa<OpaqueAttr>(attribute.getValue());
        }));
  };
  ModuleOp module = *session.module;
  module->setDiscardableAttrs(
      dropForeign(module->getDiscardableAttrDictionary()));
  for (auto function : module.getOps<func::FuncOp>()) {
    function.removeResAttrsAttr();
    for (unsigned position : llvm::seq(function.getNumArguments()))
      if (DictionaryAttr attributes = function.getArgAttrDict(position))
        function.setArgAttrs(position, dropForeign(attributes));
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text;
}
