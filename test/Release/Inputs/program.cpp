// Uses the compiler's own C++ classes, on the CPU.

#include "histo/Compiler/AheadOfTime.h"

#include <iostream>

using namespace mlir::histo;

int main() {
  std::string source = R"(
    func.func @f(%ids: tensor<?xi32>) -> tensor<2xi64> {
      %init = tensor.empty() : tensor<2xi64>
      %0 = histo.bincount overwrite ins(%ids : tensor<?xi32>)
          outs(%init : tensor<2xi64>) -> tensor<2xi64>
      return %0 : tensor<2xi64>
    })";
  CompileOptions options{"f.mlir",
                         "",
                         "tier=global",
                         1 << 20,
                         "",
                         "f",
                         true,
                         "",
                         false,
                         [](CompileOptions::Severity, const std::string &text) {
                           std::cout << text;
                         }};
  std::unique_ptr<Program> program = Program::compile(source, options);

  int32_t ids[] = {1, 0, 1};
  int64_t counts[2];
  std::vector<Argument> arguments{{ids, {3}}};
  HistoCall call{};
  program->appendResults(arguments, call);
  arguments[program->getOutputs().front()].data = counts;
  program->run(arguments, call);
  std::cout << "program " << program->getParameters().front().str() << ' '
            << program->isDeterministic() << ": " << counts[0] << ' '
            << counts[1] << '\n';

  options.chip = "sm_80";
  Library library{{"sm_75", "sm_90"}, "count"};
  std::cout << "ahead of time " << compileToPTX(source, options).has_value()
            << compileToObject(source, options, library).has_value()
            << compileToHeader(source, options, library).has_value() << '\n';
}
