//===- NamedOp.cpp - Check a named op against the reference ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace test;
using llvm::formatv;

/// The sample's own type if it holds the bounds, or else the widest.
static Type getBoundType(const Histogram &histogram) {
  if (histogram.rule != "exact")
    return kF64;
  Type type = histogram.type;
  return histogram.lo >= type.lowest() && histogram.hi <= type.highest() ? type
                                                                         : kI64;
}

static std::string getSource(const Histogram &histogram, const Form &form) {
  std::string samples = formatv("memref<?x{0}>", histogram.type.name);
  std::string counts =
      formatv("memref<{0}x{1}>",
              form.dynamicBins ? "?" : std::to_string(histogram.bins),
              form.countType.name);
  std::string name = "bincount", parameters, constants, binning;
  std::string ends =
      formatv("upper {0} outliers {1}", histogram.open ? "open" : "closed",
              histogram.clamp ? "clamp" : "drop");
  if (!histogram.edges.empty()) {
    name = "range";
    std::string edges =
        formatv("%edges: memref<?x{0}>", histogram.edgeType.name);
    parameters = edges + ", ";
    binning = "edges(" + edges + ") " + ends;
  } else if (!histogram.rule.empty()) {
    name = "even";
    Type type = getBoundType(histogram);
    std::string bound = type.signless();
    if (form.bounds == Form::Array)
      bound = "memref<" + bound + ">";
    for (auto [operand, value] :
         {std::pair("%lo", histogram.lo), {"%hi", histogram.hi}}) {
      uint64_t bits = toBits(type, value) & llvm::maxUIntN(type.bits);
      if (form.bounds == Form::Constant)
        constants +=
            formatv("{0} = arith.constant {1:x} : {2}\n", operand, bits, bound);
      else
        parameters += formatv("{0}: {1}, ", operand, bound);
    }
    binning =
        formatv("range(%lo, %hi : {0}) rule {1} {2} {3}", bound, histogram.rule,
                ends, histogram.widenToF64 ? "precision f64" : "");
  }
  return formatv("func.func @f(%x: {0}, {1}%counts: {2}) {{\n{3}"
                 "histo.{4} {5} ins(%x : {0}) {6} outs(%counts : {2})\n"
                 "return\n}\n",
                 samples, parameters, counts, constants, name,
                 form.overwrite ? "overwrite" : "", binning);
}

NamedOp::NamedOp(const Histogram &histogram, Form form)
    : histogram(histogram), form(std::move(form)),
      source(getSource(histogram, this->form)),
      function(source, this->form.plan, this->form.scratchLimit) {}

std::vector<Data> NamedOp::getArguments(Data samples) const {
  std::vector<Data> arguments;
  arguments.push_back(std::move(samples));
  if (!histogram.edges.empty())
    arguments.emplace_back(histogram.edgeType, histogram.edges);
  if (!histogram.rule.empty() && form.bounds != Form::Constant)
    for (Number bound : {histogram.lo, histogram.hi})
      arguments.push_back(Data::scalar(getBoundType(histogram), bound));
  arguments.push_back(
      Data::filled(form.countType, histogram.bins, form.overwrite ? 0x5a : 0));
  return arguments;
}

Counts NamedOp::count(Data samples) const {
  return function.run(getArguments(std::move(samples))).counts();
}

void NamedOp::check(const std::vector<Number> &samples,
                    int misalignment) const {
  Data data(histogram.type, samples);
  data.misalignment = misalignment;
  EXPECT_EQ(count(data), histogram.count(samples))
      << samples.size() << " samples at offset " << misalignment << ", "
      << histogram.bins << " bins on " << histogram.lo << " to " << histogram.hi
      << ", plan '" << form.plan << "'\n"
      << source;
}

void test::checkPlan(const std::string &plan, Type type, int64_t bins,
                     Type countType, bool overwrite) {
  NamedOp op({type, bins}, {Form::Constant, false, overwrite, countType, plan});
  for (int64_t length : {0, 37, 70001})
    op.check(getRandomIds(length, bins), /*misalignment=*/1);
}
