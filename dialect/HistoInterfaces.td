//===- HistoInterfaces.td - What the generic ops have in common -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOINTERFACES_TD
#define HISTOINTERFACES_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"

def Histo_StructuredOpInterface
    : OpInterface<"StructuredOp", [DestinationStyleOpInterface]> {
  let cppNamespace = "::mlir::histo";
  let description = [{
    An op that walks an index space, reads each input through a map, and computes
    each sample in a region. Fusion, planning and the lowerings know an op only
    through this, so they serve histograms, scans, sorts and quantiles alike.
  }];
  let methods = [
    InterfaceMethod<"The arrays that are read an element at a time.",
                    "OperandRange", "getInputs">,
    InterfaceMethod<"", "MutableOperandRange", "getInputsMutable">,
    InterfaceMethod<"The arrays that the region sees whole.",
                    "OperandRange", "getParams">,
    InterfaceMethod<"", "MutableOperandRange", "getParamsMutable">,
    InterfaceMethod<"A map from the index space to each input.",
                    "ArrayAttr", "getMaps">,
    InterfaceMethod<"", "void", "setMapsAttr", (ins "ArrayAttr":$maps)>,
    InterfaceMethod<"The region's block.", "Block *", "getBody">,
    InterfaceMethod<"One for each clause of the region's `histo.yield`.",
                    "SmallVector<OutputGroup>", "getOutputGroups">,
    InterfaceMethod<[{
      Whether the results depend on the row-major order of the samples. If they
      do not, the samples may be read in the order of memory.
    }], "bool", "isOrdered">];
  let extraClassDeclaration = [{
    /// The rank of the index space.
    unsigned getNumLoops();
    /// The inputs and then the outputs, each with the map that indexes it. A
    /// binned dimension has the constant 0 there.
    SmallVector<std::pair<Value, AffineMap>> getIndexedArrays();
    /// Each dimension of those arrays that runs along a loop.
    SmallVector<IndexedDim> getIndexedDims();
    /// The loops that every group keeps as batch dimensions, or nothing if the
    /// groups differ in that.
    std::optional<llvm::SmallBitVector> getBatchLoops();

    Block::BlockArgListType getSampleArguments();
    Block::BlockArgListType getParamArguments();
    YieldOp getYield();

    /// The loops along which any of `values` of the region may change.
    llvm::SmallBitVector getVaryingLoops(ValueRange values);
    /// Whether the op combines whole rows: it has one group, whose outputs have
    /// row dimensions, and all the elements of a row have the same bin.
    bool combinesRows();
  }];
}

#endif // HISTOINTERFACES_TD
