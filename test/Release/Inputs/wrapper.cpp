// Uses the C++ wrapper of the C API, on the CPU.

#include "histo/Histo.h"

#include <iostream>

int main() {
  HistoDescriptor descriptor{};
  descriptor.binning = HistoEven;
  descriptor.sampleType = histo::getType<float>();
  descriptor.totalType = descriptor.boundType = HistoF64;
  descriptor.weightType = HistoI16;
  descriptor.rule = HistoRuleScale;
  descriptor.outliers = HistoClamp;
  descriptor.layout = HistoPaddedRows;
  descriptor.hint = HistoSkewed;
  descriptor.widen = descriptor.masked = true;
  descriptor.accumulate = descriptor.deterministic = true;
  descriptor.bins = descriptor.rank = 2;
  descriptor.batchAxes = 1;
  HistoOptions options{};
  options.chip = "cpu";
  histo::Program program;
  if (histo::Status status = program.compile(descriptor, options); !status)
    std::cout << status.message;

  float x[] = {-1, 0.75, 9, 0.25, 0.5, 9};
  int16_t weights[] = {1, 2, 3, 4};
  bool mask[] = {true, true, false, true};
  double lo = 0, hi = 1, sums[] = {10, 10, 10, 10};
  std::vector<histo::Argument> arguments{
      {x, {2, 2}, {3, 1}}, {weights, {2, 2}}, {mask, {2, 2}}, lo, hi,
      {sums, {2, 2}}};
  HistoQuery query;
  std::cout << "wrapper " << program.query(arguments, query).code
            << program.run(arguments).code << program.isDeterministic()
            << (program.get() != nullptr);
  for (double sum : sums)
    std::cout << ' ' << sum;
  std::cout << '\n' << program.run({{weights, {2, 2}}}).message << '\n';
}
