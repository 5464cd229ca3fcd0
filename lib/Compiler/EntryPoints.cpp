//===- EntryPoints.cpp - How compiled functions are called ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EntryPoints.h"

#include "histo/Transforms/Passes.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using llvm::BasicBlock;
using llvm::IRBuilder;
using namespace mlir;
using namespace mlir::histo;

using Values = SmallVector<llvm::Value *>;

static llvm::Function *startFunction(llvm::Module &module, IRBuilder<> &b,
                                     const Twine &name, llvm::Type *result,
                                     ArrayRef<llvm::Type *> parameters) {
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(result, parameters, /*isVarArg=*/false),
      llvm::Function::ExternalLinkage, name, module);
  b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  return function;
}

static llvm::Value *callRuntime(IRBuilder<> &b, StringRef name,
                                llvm::Type *result, const Values &arguments) {
  auto types = llvm::map_to_vector(
      arguments, [](llvm::Value *argument) { return argument->getType(); });
  return b.CreateCall(
      b.GetInsertBlock()->getModule()->getOrInsertFunction(
          name, llvm::FunctionType::get(result, types, /*isVarArg=*/false)),
      arguments);
}

namespace {
/// Turns words into the arguments of a function in MLIR's calling convention.
class Unpacker {
public:
  Unpacker(IRBuilder<> &b, llvm::Value *words, llvm::Function *callee)
      : b(b), words(words), callee(callee) {}

  /// With a `call`, it checks arrays too.
  void unpack(ArrayRef<Parameter> parameters, llvm::Value *call = nullptr) {
    for (const Parameter &parameter : parameters) {
      if (parameter.isScalar)
        arguments.push_back(load(callee->getArg(arguments.size())->getType()));
      else
        unpackArray(parameter, call);
      ++position;
    }
  }

  llvm::Value *load(llvm::Type *type) {
    llvm::Value *word = b.CreateConstGEP1_64(b.getInt64Ty(), words, next++);
    return type->isIntegerTy(1)
               ? b.CreateIsNotNull(b.CreateLoad(b.getInt8Ty(), word))
               : b.CreateLoad(type, word);
  }

  Values arguments, dynamicSizes;

private:
  llvm::Value *getOrLoad(int64_t number) {
    return number == Parameter::kDynamic ? load(b.getInt64Ty())
                                         : b.getInt64(number);
  }

  void unpackArray(const Parameter &parameter, llvm::Value *call) {
    llvm::Value *data = load(b.getPtrTy()), *least = b.getInt64(1);
    Values sizes, strides;
    for (int64_t size : parameter.shape) {
      sizes.push_back(getOrLoad(size));
      least =
          b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, least, sizes.back());
      if (size == Parameter::kDynamic)
        dynamicSizes.push_back(sizes.back());
    }
    for (int64_t stride : parameter.strides)
      strides.push_back(getOrLoad(stride));
    if (strides.empty()) {
      strides.assign(sizes.size(), b.getInt64(1));
      for (size_t dim = sizes.size(); dim-- > 1;)
        strides[dim - 1] = b.CreateMul(strides[dim], sizes[dim]);
    }
    if (call)
      callRuntime(b, "histoCheckArray", b.getVoidTy(),
                  {call, b.getInt32(position), data,
                   b.getInt32(parameter.type.bytes), least});

    // A memref is two pointers, an offset, the sizes and the strides.
    llvm::Value *base = b.CreatePtrAdd(
        data, b.getInt64(-parameter.offset * parameter.type.bytes));
    arguments.append({base, base, b.getInt64(parameter.offset)});
    arguments.append(sizes);
    arguments.append(strides);
  }

  IRBuilder<> &b;
  llvm::Value *words;
  llvm::Function *callee;
  unsigned next = 0, position = 0;
};
} // namespace

namespace {
/// Builds a HistoBody.
class BodyBuilder : public IRBuilder<> {
public:
  BodyBuilder(llvm::Module &module, const Twine &name)
      : IRBuilder(module.getContext()),
        body(startFunction(module, *this, name, getVoidTy(),
                           {getPtrTy(), getPtrTy()})),
        words(body->getArg(0)), call(body->getArg(1)) {}

  void returnUnless(llvm::Value *holds, StringRef fault = "") {
    auto *rest = BasicBlock::Create(getContext(), "", body);
    auto *stop = BasicBlock::Create(getContext(), "", body);
    CreateCondBr(holds, rest, stop);
    SetInsertPoint(stop);
    if (!fault.empty())
      callRuntime(
          *this, "histoFail", getVoidTy(),
          {call, getInt32(HistoInvalidArgument), CreateGlobalString(fault)});
    CreateRetVoid();
    SetInsertPoint(rest);
  }
  void returnIfFailed() {
    returnUnless(CreateIsNull(
        callRuntime(*this, "histoGetStatus", getInt32Ty(), {call})));
  }

  /// Returns the body or, if that waits, one that runs it so.
  llvm::Function *finish(bool waits) {
    CreateRetVoid();
    if (!waits)
      return body;
    std::string name = body->getName().str();
    body->setName(name + ".waiting");
    BodyBuilder outer(*body->getParent(), name);
    callRuntime(outer, "histoRunWaiting", getVoidTy(),
                {outer.call, body, outer.words});
    return outer.finish(/*waits=*/false);
  }

  llvm::Function *body;
  llvm::Value *words, *call;
};
} // namespace

/// Returns the function's results. One with no host op does not take `call`.
static Values callLowered(IRBuilder<> &b, llvm::Function *function,
                          Values arguments, llvm::Value *call) {
  if (function->arg_size() > arguments.size())
    arguments.push_back(call);
  llvm::Value *result = b.CreateCall(function, arguments);
  auto *several = dyn_cast<llvm::StructType>(result->getType());
  if (!several)
    return {result};
  return llvm::map_to_vector(
      llvm::seq(several->getNumElements()),
      [&](unsigned i) { return b.CreateExtractValue(result, i); });
}

llvm::Function *histo::addBody(llvm::Module &module, const Signature &signature,
                               const Twine &name) {
  llvm::Function *callee = module.getFunction(signature.name);
  BodyBuilder b(module, name);
  Unpacker unpacker(b, b.words, callee);
  unpacker.unpack(signature.getInputs(), b.call);
  Values inputs = unpacker.arguments;
  unpacker.dynamicSizes.clear();
  unpacker.unpack(signature.getAllocatedResults(), b.call);
  b.returnIfFailed();

  llvm::Function *sizes =
      module.getFunction(getSizesFunctionName(signature.name));
  // To measure again would be to wait again. The ops check their own sizes.
  if (sizes && !signature.measures)
    for (auto [implied, given] : llvm::zip(
             callLowered(b, sizes, inputs, b.call), unpacker.dynamicSizes))
      b.returnUnless(
          b.CreateICmpEQ(implied, given),
          "a result does not have the shape that the arguments imply");
  callLowered(b, callee, unpacker.arguments, b.call);
  return b.finish(signature.waits);
}

llvm::Function *histo::addSizesBody(llvm::Module &module,
                                    const Signature &signature,
                                    const Twine &name) {
  llvm::Function *callee =
      module.getFunction(getSizesFunctionName(signature.name));
  if (!callee)
    return nullptr;
  BodyBuilder b(module, name);
  Unpacker unpacker(b, b.words, callee);
  unpacker.unpack(signature.getInputs(), signature.measures ? b.call : nullptr);
  llvm::Value *sizes = unpacker.load(b.getPtrTy());
  if (signature.measures)
    b.returnIfFailed();
  for (auto [i, size] :
       llvm::enumerate(callLowered(b, callee, unpacker.arguments, b.call)))
    b.CreateStore(size, b.CreateConstGEP1_64(b.getInt64Ty(), sizes, i));
  return b.finish(signature.sizesWait);
}

/// Starts a function with a C parameter for each word, and returns the words.
/// It also takes a call and gives a status, unless it cannot fail.
static llvm::Value *startCFunction(llvm::Module &module, IRBuilder<> &b,
                                   const Twine &name,
                                   ArrayRef<Parameter> parameters,
                                   bool mayFail) {
  SmallVector<llvm::Type *> types;
  for (const Parameter &parameter : parameters) {
    ElementType type = parameter.type;
    if (!parameter.isScalar)
      types.push_back(b.getPtrTy());
    else if (type.kind == ElementType::Float && type.bytes >= 4)
      types.push_back(type.bytes == 4 ? b.getFloatTy() : b.getDoubleTy());
    else
      types.push_back(b.getIntNTy(8 * type.bytes));
    types.append(llvm::count(parameter.shape, Parameter::kDynamic) +
                     llvm::count(parameter.strides, Parameter::kDynamic),
                 b.getInt64Ty());
  }
  unsigned count = types.size();
  if (mayFail)
    types.push_back(b.getPtrTy());
  llvm::Function *function = startFunction(
      module, b, name, mayFail ? b.getInt32Ty() : b.getVoidTy(), types);
  llvm::Value *words = b.CreateAlloca(b.getInt64Ty(), b.getInt32(count));
  for (unsigned i : llvm::seq(count))
    b.CreateStore(function->getArg(i),
                  b.CreateConstGEP1_64(b.getInt64Ty(), words, i));
  return words;
}

static void addInvoker(llvm::Module &module, const Twine &name,
                       ArrayRef<Parameter> parameters,
                       ArrayRef<Entry> entries) {
  IRBuilder<> b(module.getContext());
  auto records = llvm::map_to_vector(entries, [&](const Entry &entry) {
    return llvm::ConstantStruct::getAnon(
        {b.getInt32(entry.first), entry.second});
  });
  llvm::Constant *table = llvm::ConstantArray::get(
      llvm::ArrayType::get(records.front()->getType(), records.size()),
      records);
  auto *global =
      new llvm::GlobalVariable(module, table->getType(), /*isConstant=*/true,
                               llvm::GlobalValue::PrivateLinkage, table);
  llvm::Value *words =
      startCFunction(module, b, name, parameters, /*mayFail=*/true);
  llvm::Value *call = std::prev(b.GetInsertBlock()->getParent()->arg_end());
  b.CreateRet(callRuntime(b, "histoInvoke", b.getInt32Ty(),
                          {call, global, b.getInt32(records.size()), words}));
}

void histo::addCFunctions(llvm::Module &module, const Signature &signature,
                          ArrayRef<Entry> entries, ArrayRef<Entry> sizes) {
  addInvoker(module, signature.name, signature.parameters, entries);
  if (!sizes.front().second)
    return;
  if (signature.measures)
    return addInvoker(module, signature.getCSizesName(),
                      signature.getSizesParameters(), sizes);
  IRBuilder<> b(module.getContext());
  llvm::Value *words =
      startCFunction(module, b, signature.getCSizesName(),
                     signature.getSizesParameters(), /*mayFail=*/false);
  b.CreateCall(sizes.front().second,
               {words, llvm::ConstantPointerNull::get(b.getPtrTy())});
  b.CreateRetVoid();
}
