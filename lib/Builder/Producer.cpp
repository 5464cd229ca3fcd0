//===- Producer.cpp - The function that makes the samples -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "histo/IR/HistoOps.h"
#include "histo/IR/Source.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::histo;

static bool isSigned(Type type) {
  return type.isIntOrFloat() && !isUnsignedElement(type) &&
         isSampleArray(MemRefType::get({}, type));
}

static std::string findFault(func::FuncOp producer) {
  if (!producer.getBody().hasOneBlock())
    return "it must have one block";
  if (producer.getNumResults() != 1 || !isSigned(producer.getResultTypes()[0]))
    return "its one result must be a float or a signed integer";
  if (producer.getNumArguments() - 1 >= kMaxArrays ||
      !llvm::all_of(producer.getArgumentTypes(), isSigned))
    return "it must take from 1 to 16 floats or signed integers";
  for (Operation &op : producer.front().without_terminator())
    if (!runsOnGpu(&op) || op.getNumRegions() != 0)
      return ("it cannot have a '" + op.getName().getStringRef() + "'").str();
  return "";
}

/// It gives null, and sets `fault`, if the text is no producer.
static OwningOpRef<func::FuncOp> parse(StringRef text, MLIRContext *context,
                                       std::string &fault) {
  context->loadDialect<math::MathDialect>();
  ScopedDiagnosticHandler keepFirst(context, [&](Diagnostic &diagnostic) {
    fault = fault.empty() ? diagnostic.str() : fault;
  });
  Block parsed;
  if (llvm::Expected<StringRef> source = normalizeSource(text))
    (void)parseSourceString(*source, &parsed, context);
  else
    fault = llvm::toString(source.takeError());
  auto producer = llvm::hasSingleElement(parsed)
                      ? dyn_cast<func::FuncOp>(parsed.front())
                      : nullptr;
  if (fault.empty())
    fault = producer ? findFault(producer) : "it must be one func.func";
  if (!fault.empty())
    return nullptr;
  producer->remove();
  return producer;
}

OwningOpRef<func::FuncOp> histo::parseProducer(StringRef text,
                                               MLIRContext *context) {
  std::string fault;
  OwningOpRef<func::FuncOp> producer = parse(text, context, fault);
  if (!producer)
    emitError(UnknownLoc::get(context), "the producer is wrong: ") << fault;
  return producer;
}

Value histo::inlineProducer(OpBuilder &builder, func::FuncOp producer,
                            ValueRange arguments) {
  IRMapping values;
  values.map(producer.getArguments(), arguments);
  for (Operation &op : producer.front().without_terminator())
    builder.clone(op, values);
  return values.lookup(producer.front().getTerminator()->getOperand(0));
}
