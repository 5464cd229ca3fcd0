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

  Values arguments, dynamicSizes;

private:
  llvm::Value *load(llvm::Type *type) {
    llvm::Value *word = b.CreateConstGEP1_64(b.getInt64Ty(), words, next++);
    return type->isIntegerTy(1)
               ? b.CreateIsNotNull(b.CreateLoad(b.getInt8Ty(), word))
               : b.CreateLoad(type, word);
  }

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

static Values callSizes(IRBuilder<> &b, llvm::Function *function,
                        const Values &inputs) {
  llvm::Value *result = b.CreateCall(function, inputs);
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
  IRBuilder<> b(module.getContext());
  llvm::Function *body = startFunction(module, b, name, b.getVoidTy(),
                                       {b.getPtrTy(), b.getPtrTy()});
  llvm::Value *call = body->getArg(1);
  auto returnUnless = [&](llvm::Value *holds, StringRef fault = "") {
    auto *rest = BasicBlock::Create(module.getContext(), "", body);
    auto *stop = BasicBlock::Create(module.getContext(), "", body);
    b.CreateCondBr(holds, rest, stop);
    b.SetInsertPoint(stop);
    if (!fault.empty())
      callRuntime(b, "histoFail", b.getVoidTy(),
                  {call, b.getInt32(HistoInvalidArgument),
                   b.CreateGlobalString(fault)});
    b.CreateRetVoid();
    b.SetInsertPoint(rest);
  };

  Unpacker unpacker(b, body->getArg(0), callee);
  unpacker.unpack(signature.getInputs(), call);
  Values inputs = unpacker.arguments;
  unpacker.dynamicSizes.clear();
  unpacker.unpack(signature.getAllocatedResults(), call);
  returnUnless(
      b.CreateIsNull(callRuntime(b, "histoGetStatus", b.getInt32Ty(), {call})));
  if (auto *sizes = module.getFunction(getSizesFunctionName(signature.name)))
    for (auto [implied, given] :
         llvm::zip(callSizes(b, sizes, inputs), unpacker.dynamicSizes))
      returnUnless(b.CreateICmpEQ(implied, given),
                   "a result does not have the shape that the arguments imply");

  // A function with no host op does not take the call.
  if (callee->arg_size() > unpacker.arguments.size())
    unpacker.arguments.push_back(call);
  b.CreateCall(callee, unpacker.arguments);
  b.CreateRetVoid();
  return body;
}

llvm::Function *histo::addSizesBody(llvm::Module &module,
                                    const Signature &signature,
                                    const Twine &name) {
  llvm::Function *callee =
      module.getFunction(getSizesFunctionName(signature.name));
  if (!callee)
    return nullptr;
  IRBuilder<> b(module.getContext());
  llvm::Function *body = startFunction(module, b, name, b.getVoidTy(),
                                       {b.getPtrTy(), b.getPtrTy()});
  Unpacker unpacker(b, body->getArg(0), callee);
  unpacker.unpack(signature.getInputs());
  for (auto [i, size] :
       llvm::enumerate(callSizes(b, callee, unpacker.arguments)))
    b.CreateStore(size,
                  b.CreateConstGEP1_64(b.getInt64Ty(), body->getArg(1), i));
  b.CreateRetVoid();
  return body;
}

/// Starts a function with a C parameter for each word, and then a pointer.
/// Returns the words, and that pointer.
static std::pair<llvm::Value *, llvm::Value *>
startCFunction(llvm::Module &module, IRBuilder<> &b, const Twine &name,
               llvm::Type *result, ArrayRef<Parameter> parameters) {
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
  types.push_back(b.getPtrTy());
  llvm::Function *function = startFunction(module, b, name, result, types);
  llvm::Value *words = b.CreateAlloca(b.getInt64Ty(), b.getInt32(count));
  for (unsigned i : llvm::seq(count))
    b.CreateStore(function->getArg(i),
                  b.CreateConstGEP1_64(b.getInt64Ty(), words, i));
  return {words, function->getArg(count)};
}

void histo::addCFunctions(llvm::Module &module, const Signature &signature,
                          ArrayRef<Entry> entries, llvm::Function *sizes) {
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
  auto [words, call] = startCFunction(module, b, signature.name, b.getInt32Ty(),
                                      signature.parameters);
  b.CreateRet(callRuntime(b, "histoInvoke", b.getInt32Ty(),
                          {call, global, b.getInt32(records.size()), words}));
  if (!sizes)
    return;
  auto [inputs, out] = startCFunction(module, b, signature.getCSizesName(),
                                      b.getVoidTy(), signature.getInputs());
  b.CreateCall(sizes, {inputs, out});
  b.CreateRetVoid();
}
