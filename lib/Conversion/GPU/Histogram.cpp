//===- Histogram.cpp - What the host knows of an op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Histogram.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Histogram::Output::Output(Emitter &e, Value memref) : view(e, memref) {
  auto type = cast<MemRefType>(memref.getType());
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    if (!strides.empty() && type.getLayout().isIdentity())
      break;
    sizes.push_back(Array(e, memref).size(dim));
    strides.push_back(view.strides[dim]);
  }
}

Expr Histogram::Output::locate(Expr key) const {
  Expr element = view.origin;
  for (auto [index, stride] :
       llvm::zip(delinearize(key.to(element.getType()), sizes), strides))
    element = element + index * stride;
  return element;
}

void Histogram::Group::mergeInto(Expr key, const State &state) const {
  for (auto [index, output] : llvm::enumerate(outputs))
    totals.mergeInto(index, Scope::Device, output.view.elements,
                     output.locate(key), state[index]);
}

void Histogram::Group::mergeUnlessEmpty(Expr key, const State &state) const {
  for (size_t index : llvm::seq(outputs.size())) {
    const Output &output = outputs[index];
    e.when(state[index] != totals.getIdentity(index, state[index].getType()),
           [&] {
             totals.mergeInto(index, Scope::Device, output.view.elements,
                              output.locate(key), state[index]);
           });
  }
}

Histogram::Histogram(Emitter &e, GenericOp op, const Workload &workload)
    : overwrite(op.getOverwrite()), space(e, op), bins(e.index(0)), keys(bins),
      binner(e, op), requirements(space.requirements) {
  llvm::append_range(requirements, binner.setUpScalars());
  for (auto [index, outputs] : llvm::enumerate(op.getOutputGroups())) {
    Group &group =
        groups.emplace_back(Group{e,
                                  Totals(e, workload.groups[index].totals),
                                  {},
                                  llvm::to_vector(binner.getBinShape(index)),
                                  e.index(1),
                                  {}});
    for (Value memref : outputs.outputs)
      group.outputs.emplace_back(e, memref);
    for (Expr size : group.binShape)
      group.bins = group.bins * size;
    group.keys = group.bins;
    for (unsigned dim : llvm::seq(outputs.getNumBatchDims()))
      group.keys = group.keys * Array(e, outputs.outputs.front()).size(dim);
    if (outputs.getNumBatchDims() != 0)
      requirements.push_back(
          {group.keys <= kMaxBins,
           "on a GPU, an output has at most 2147483647 elements"});
    bins = bins + group.bins;
    keys = keys + group.keys;
  }
  statusWord = {e, StatusWordOp::create(e, MemRefType::get(ShapedType::kDynamic,
                                                           e.getI32Type()))};
}
