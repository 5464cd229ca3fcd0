//===- Job.h - From a job and its operands to a call ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_JOB_H
#define HISTO_PYTHON_SRC_JOB_H

#include "Layout.h"

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

namespace histo::python {

/// What a histo._job.Job comes to for operands of certain layouts.
struct Launch {
  /// `operands` are the job's arrays, and then its `tables`. With
  /// `accumulates`, the program adds to a dense result.
  Launch(nanobind::handle job, std::vector<Layout> operands, size_t tables,
         nanobind::handle bounds, bool accumulates);

  /// See Source. It says nothing of sizes, so it names the kind of call.
  std::string getKind() const;

  /// One for each dimension, not yet linked.
  std::vector<HistoDescriptor> descriptors;
  std::string producer;
  /// See CallWords.
  Sizes words;
  /// The operand that each of the program's arrays is, but for the result.
  std::vector<size_t> order;
  Sizes resultShape;

private:
  void pass(const Layout &array);
  /// For an array whose layout is not that of the samples. Returns its type.
  HistoType passOther(const Layout &array);
  void passNumber(double number);
  void describeOrder(const Layout &ids, int64_t bins, int64_t align);
  void describeRows(const std::vector<Layout> &operands, bool gathers,
                    int64_t bins);
  /// For a job whose arrays have one shape.
  void describeBatch(std::vector<Layout> operands, size_t tables,
                     const Sizes &batch, const Sizes &bins,
                     const std::vector<double> &numbers);
};

/// A tuple with the fields of `job`, but for its bins.
nanobind::object replaceBins(nanobind::handle job, nanobind::handle bins);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_JOB_H
