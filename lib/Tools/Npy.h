//===- Npy.h - NumPy's .npy format ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_NPY_H
#define HISTO_LIB_TOOLS_NPY_H

#include "HostArray.h"

namespace mlir::histo {

bool isNpy(llvm::StringRef contents);

/// Reads versions 1 to 3, in either byte order and either element order.
llvm::Expected<HostArray>
readNpy(std::unique_ptr<llvm::WritableMemoryBuffer> file);

void writeNpy(llvm::raw_ostream &os, const HostArray &array);

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_NPY_H
