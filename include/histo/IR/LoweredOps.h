//===- LoweredOps.h - The ops of kernels and of host functions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_LOWEREDOPS_H
#define HISTO_IR_LOWEREDOPS_H

#include "histo/IR/HistoDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "histo/LoweredOps.h.inc"

#endif // HISTO_IR_LOWEREDOPS_H
