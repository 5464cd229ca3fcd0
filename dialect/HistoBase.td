//===- HistoBase.td - The dialect and its type constraints ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOBASE_TD
#define HISTOBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Histo_Dialect : Dialect {
  let name = "histo";
  let cppNamespace = "::mlir::histo";
  let summary = "Histograms on tensors and memrefs";
  let description = [{
    `histo.generic` is to histograms what `linalg.generic` is to loops: the
    named histograms are rewritten to it. Scans, sorts and quantiles each have such
    a generic op too, and everything after that rewriting knows only those four.

    An array's element type states its signedness: `uiN` and `i1` are unsigned,
    `iN` and `siN` are signed. Scalars are signless, as in `arith`, though a
    bound may state its sign.

    The kernel ops and the host ops are what the generic ops are lowered to.
    Programs do not normally contain them.
  }];
  let dependentDialects = ["arith::ArithDialect", "tensor::TensorDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasCanonicalizer = 1;
  let hasOperationAttrVerify = 1;
  let discardableAttrs = (ins "::mlir::histo::TargetAttr":$target);
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
    /// Makes bytecode record the dialect's version, and refuses a newer one.
    void registerBytecodeVersion();

  public:
  }];
}

class Histo_Op<string mnemonic, list<Trait> traits = []>
    : Op<Histo_Dialect, mnemonic, traits>;

class Histo_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::histo";
  let underlyingType = "uint8_t";
}

class Histo_Attr<string name, string attrMnemonic>
    : AttrDef<Histo_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Histo_Sample : AnyTypeOf<
    [I1, AnyI8, AnyI16, AnyI32, AnyI64, F16, BF16, F32, F64],
    "i1, 8/16/32/64-bit integer, f16, bf16, f32 or f64">;
def Histo_Scalar : AnyTypeOf<
    [I1, I8, I16, I32, I64, F16, BF16, F32, F64],
    "i1, i8, i16, i32, i64, f16, bf16, f32 or f64">;
def Histo_Id : AnyTypeOf<
    [I1, AnyI8, AnyI16, AnyI32, AnyI64], "i1 or 8/16/32/64-bit integer">;
def Histo_Count : AnyTypeOf<[I32, I64], "i32 or i64">;
def Histo_Total : AnyTypeOf<
    [AnyI8, AnyI16, AnyI32, AnyI64, F32, F64],
    "8/16/32/64-bit integer, f32 or f64">;
def Histo_RowTotal : AnyTypeOf<[Histo_Total, F16, BF16]>;

class Histo_ArrayOf<Type element> : AnyTypeOf<
    [RankedTensorOf<[element]>, StridedMemRefOf<[element]>],
    "ranked tensor or strided memref of " # element.summary,
    "::mlir::ShapedType">;

#endif // HISTOBASE_TD
