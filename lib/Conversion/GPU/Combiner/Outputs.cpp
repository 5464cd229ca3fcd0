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

void GroupOutputs::mergeInto(size_t output, Expr key, Expr value) const {
  totals.mergeInto(output, Scope::Device, outputs[output].view.elements,
                   outputs[output].locate(key), value);
}

void GroupOutputs::mergeInto(Expr key, const State &state) const {
  for (auto [output, value] : llvm::enumerate(state))
    mergeInto(output, key, value);
}

void GroupOutputs::mergeUnlessEmpty(Expr key, const State &state) const {
  for (size_t output : llvm::seq(outputs.size()))
    e.when(state[output] != totals.getIdentity(output, state[output].getType()),
           [&] { mergeInto(output, key, state[output]); });
}
