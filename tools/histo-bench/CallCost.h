//===- CallCost.h - The host's time for a call ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_CALLCOST_H
#define HISTO_TOOLS_HISTO_BENCH_CALLCOST_H

namespace bench {

/// Prints a table of calls through the C API beside bare launches. Returns
/// false, after a message, if a call fails or counts wrongly.
bool printCallCosts();

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CALLCOST_H
