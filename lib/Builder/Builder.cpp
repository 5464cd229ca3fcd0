//===- Builder.cpp - The IR of a request ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder.h"

#include "FunctionBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The text by which the caches know a function. A structured binding has to
/// name every field, so none can be forgotten here.
struct Key {
  template <typename... Fields>
  void addAll(const Fields &...fields) {
    (add(fields), ...);
  }
  void add(int64_t number) { text += std::to_string(number) + ' '; }
  void add(const std::string &string) {
    add(string.size());
    text += string;
  }
  template <typename Element>
  void add(const std::vector<Element> &elements) {
    add(elements.size());
    for (const Element &element : elements)
      add(element);
  }

  void add(const Binning &binning) {
    const auto &[a, b, c, d, e, f, g, h, i, j, k, l] = binning;
    addAll(a, b, c, d, e, f, g, h, i, j, k, l);
  }
  void add(Indices indices) { add(llvm::to_underlying(indices)); }
  void add(const Step &step) {
    const auto &[a, b, c, d] = step;
    addAll(a, b, c, llvm::bit_cast<int64_t>(d));
  }
  void add(const RowInput &input) {
    const auto &[a, b] = input;
    addAll(a.has_value(), a.value_or(Indices::Dropped), b);
  }
  void add(const Samples &samples) {
    const auto &[a, b, c, d, e] = samples;
    addAll(a, b, c, d, e);
  }
  void add(const CountRequest &request) {
    const auto &[a, b, c, d, e, f, g, h, i, j, k, l, m, n] = request;
    addAll(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  }
  void add(const LocateRequest &request) {
    const auto &[a, b, c] = request;
    addAll(a, b, c);
  }
  void add(const ExtremesRequest &request) {
    const auto &[a, b] = request;
    addAll(a, b);
  }
  void add(const EdgesRequest &request) {
    const auto &[binning] = request;
    add(binning);
  }
  void add(const RowsRequest &request) {
    const auto &[a, b, c, d, e, f, g, h, i] = request;
    addAll(a, b, c, d, e, f, g, h, i);
  }
  void add(const OrderRequest &request) {
    const auto &[a, b, c, d, e, f] = request;
    addAll(a, b, c, d, e, f);
  }
  void add(const SelectRequest &request) {
    const auto &[a, b, c, d, e, f, g, h, i] = request;
    addAll(a, b, c, d, e, f, g, h, i);
  }
  void add(const Form &form) {
    const auto &[a, b, c, d] = form;
    addAll(a, b, c, d);
  }
  void add(const Forms &forms) {
    const auto &[a, b, c, d, e] = forms;
    addAll(a, b, c, d, e);
  }

  /// No IR starts with this, whether as text or as bytecode.
  std::string text = "\x01";
};
} // namespace

Source histo::getSource(const Request &request, const Forms &forms) {
  Key key;
  std::visit([&](const auto &own) { key.addAll(request.index(), own, forms); },
             request);
  return {key.text, [=](ModuleOp module) {
            module.getContext()
                ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                              math::MathDialect, func::FuncDialect,
                              HistoDialect, linalg::LinalgDialect,
                              memref::MemRefDialect, scf::SCFDialect>();
            FunctionBuilder builder(module, forms);
            return succeeded(std::visit(
                [&](const auto &own) { return build(builder, own); }, request));
          }};
}

std::string histo::print(const Source &source) {
  if (!source.build)
    return source.text;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (source.build(*module))
    module->getBody()->front().print(
        stream, OpPrintingFlags().printNameLocAsPrefix().useLocalScope());
  return text;
}

std::string histo::printRequest(const Request &request, const Forms &forms) {
  return print(getSource(request, forms));
}
