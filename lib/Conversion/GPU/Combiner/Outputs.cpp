//===- Outputs.cpp - The arrays that a group's totals end in --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/Outputs.h"

using namespace mlir;
using namespace mlir::histo;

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
    const RowMajor &output = outputs[index];
    e.when(state[index] != totals.getIdentity(index, state[index].getType()),
           [&] {
             totals.mergeInto(index, Scope::Device, output.view.elements,
                              output.locate(key), state[index]);
           });
  }
}
