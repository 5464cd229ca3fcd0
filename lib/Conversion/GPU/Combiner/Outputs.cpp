//===- Outputs.cpp - The arrays that a group's totals end in --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/Outputs.h"

using namespace mlir;
using namespace mlir::histo;

Output::Output(Emitter &e, Value memref) : view(e, memref) {
  auto type = cast<MemRefType>(memref.getType());
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    if (!strides.empty() && type.getLayout().isIdentity())
      break;
    sizes.push_back(Array(e, memref).size(dim));
    strides.push_back(view.strides[dim]);
  }
}

Expr Output::locate(Expr key) const {
  Expr element = view.origin;
  for (auto [index, stride] :
       llvm::zip(delinearize(key.to(element.getType()), sizes), strides))
    element = element + index * stride;
  return element;
}

void GroupOutputs::store(Expr key, const State &state) const {
  for (auto [output, value] : llvm::zip(outputs, state)) {
    Array elements = output.view.elements;
    Expr element = output.locate(key);
    elements.store(element, value.to(elements.getElementType()));
  }
}

void GroupOutputs::mergeInto(Expr key, const State &state) const {
  for (auto [index, output] : llvm::enumerate(outputs))
    totals.mergeInto(index, Scope::Device, output.view.elements,
                     output.locate(key), state[index]);
}

void GroupOutputs::mergeUnlessEmpty(Expr key, const State &state) const {
  for (size_t index : llvm::seq(outputs.size())) {
    const Output &output = outputs[index];
    e.when(state[index] != totals.getIdentity(index, state[index].getType()),
           [&] {
             totals.mergeInto(index, Scope::Device, output.view.elements,
                              output.locate(key), state[index]);
           });
  }
}
