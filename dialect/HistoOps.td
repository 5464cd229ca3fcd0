//===- HistoOps.td - The generic op and its region ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOOPS_TD
#define HISTOOPS_TD

include "HistoAttrs.td"
include "HistoInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An op that reads arrays, and writes its outputs.
class Histo_ArrayOp<string mnemonic, list<Trait> traits = []>
    : Histo_Op<mnemonic, traits # [
        DestinationStyleOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes"]>]> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      getHistogramEffects(*this, getOverwrite(), effects);
    }
    LogicalResult $cppClass::reifyResultShapes(
        OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      for (Value output : DestinationStyleOpInterface(*this).getDpsInits()
               .take_front((*this)->getNumResults()))
        shapes.push_back(tensor::getMixedSizes(builder, getLoc(), output));
      return success();
    }
  }];
}

// The operands and the clauses that every StructuredOp starts with.
defvar Histo_ReadOperands = (ins
    Arg<Variadic<Histo_ArrayOf<Histo_Sample>>,
        "arrays read an element at a time">:$inputs,
    Arg<Variadic<Histo_ArrayOf<Histo_Sample>>,
        "arrays that the region sees whole">:$params);
defvar Histo_ReadFormat = [{
  `ins` `(` $inputs `:` type($inputs) `)`
  (`params` `(` $params^ `:` type($params) `)`)?
}];
defvar Histo_StructuredTraits =
    [AttrSizedOperandSegments, SingleBlock, Histo_StructuredOpInterface];
def Histo_InStructuredOp : ParentOneOf<
    ["GenericOp", "GenericQuantileOp", "GenericScanOp", "GenericSortOp"]>;

// What the generic histogram and the named ones have in common.
class Histo_HistogramOp<string mnemonic, list<Trait> traits = []>
    : Histo_ArrayOp<mnemonic, traits> {
  dag histogramAttrs = (ins UnitAttr:$overwrite, UnitAttr:$deterministic,
                            OptionalAttr<Histo_Hint>:$hint,
                            OptionalAttr<Histo_PlanAttr>:$plan);
}

// What happens at and beyond the ends of a range.
defvar Histo_EndAttrs = (ins
    DefaultValuedAttr<Histo_Upper, "Upper::Closed">:$upper,
    DefaultValuedAttr<Histo_Outliers, "Outliers::Drop">:$outliers);

defvar Histo_EvenAttrs = !con(
    (ins OptionalAttr<Histo_Rule>:$rule,
         OptionalAttr<TypeAttrOf<AnyTypeOf<[F32, F64]>>>:$precision,
         UnitAttr:$fit),
    Histo_EndAttrs);

//===----------------------------------------------------------------------===//
// The generic op
//===----------------------------------------------------------------------===//

def Histo_GenericOp : Histo_HistogramOp<"generic", Histo_StructuredTraits> {
  let summary = "Any histogram, described by a region";
  let description = [{
    Walks an index space and reads each input through its map, a projected
    permutation. At each point the region takes one element of each input,
    followed by each parameter whole. For each group of outputs it yields a bin,
    whether to keep the sample, and one update per output. A bin outside the
    output is dropped.

    Updates combine with what the outputs hold or, with `overwrite`, with the
    combiner's identity. Integer sums wrap in the output's type. `min` and `max`
    propagate NaN. Outputs must not overlap each other or any other operand.

    If the op has one group, in which whole rows go to one bin, its outputs may be
    `f16` or `bf16`. Their updates are `f32`, and each total is rounded once.

    Float sums are added in any order. With `deterministic`, each depends only
    on the set of its updates, and has the same bits on every device.

    A `hint` after the outputs says that the samples are `flat`, `skewed` or
    `sorted`, so that kernels need not find out. A wrong one costs only time.

    The region has no effect other than reading parameters. It may use scalars
    from outside, and sees integer elements as signless. Math functions such as
    `math.log` may round differently on a GPU than on a CPU.

    A histogram of `|x|` for each row:

    ```mlir
    %counts = histo.generic overwrite
        maps [affine_map<(row, column) -> (row, column)>]
        groups [#histo.group<(row, column) -> (row), add>]
        ins(%x : tensor<8x?xf32>) outs(%init : tensor<8x64xi32>) {
    ^bb0(%sample: f32):
      %size = math.absf %sample : f32
      %bin, %keep = histo.even_bin %size range(%lo, %hi) bins(%c64) : f32, f64
      histo.yield bin[%bin] if %keep with(%one : i32)
    } -> tensor<8x64xi32>
    ```
  }];
  let arguments = !con(Histo_ReadOperands, (ins
      Arg<Variadic<Histo_ArrayOf<Histo_RowTotal>>,
          "the histograms, in the order of their groups">:$outputs,
      AffineMapArrayAttr:$maps,
      TypedArrayAttrBase<Histo_GroupAttr, "array of groups">:$groups),
    histogramAttrs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = !strconcat([{
    (`overwrite` $overwrite^)? (`deterministic` $deterministic^)?
    `maps` $maps `groups` $groups
  }], Histo_ReadFormat, [{
    `outs` `(` $outputs `:` type($outputs) `)`
    (`hint` $hint^)? (`plan` qualified($plan)^)? attr-dict-with-keyword
    $region (`->` type($results)^)?
  }]);
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }

    SmallVector<OutputGroup> getOutputGroups();
    bool isOrdered() { return false; }
    bool hasHalfOutput();
    /// The interface, which has the queries on loops and on the region.
    StructuredOp getStructure() { return *this; }
  }];
}

def Histo_YieldOp : Histo_Op<"yield",
    [Pure, Terminator, Histo_InStructuredOp, AttrSizedOperandSegments]> {
  let summary = "The bins and updates of one sample";
  let description = [{
    Has one clause for each group: an index for each binned dimension, whether
    to keep the sample, and an update for each output.

    ```mlir
    histo.yield bin[%i, %j] if %keep with(%one, %weight : i64, f32),
                bin[%k] if %true with(%one : i64)
    ```
  }];
  let arguments = (ins VariadicOfVariadic<Index, "bin_counts">:$bins,
                       Variadic<I1>:$keeps,
                       VariadicOfVariadic<AnyType, "update_counts">:$updates,
                       DenseI32ArrayAttr:$bin_counts,
                       DenseI32ArrayAttr:$update_counts);
  let hasCustomAssemblyFormat = 1;
}

def Histo_EntryOp : Histo_Op<"entry", [Pure, HasParent<"GenericOp">]> {
  let summary = "The batch entry of the current sample";
  let description = [{
    Numbers the entries of a group's batch dimensions in row-major order, so
    that the region can look up a table that has a row for each.

    ```mlir
    %row = histo.entry group 0
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$group);
  let results = (outs Index:$entry);
  let assemblyFormat = "`group` $group attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Binning
//===----------------------------------------------------------------------===//

def Histo_EvenBinOp : Histo_Op<"even_bin",
    [Pure, Histo_InStructuredOp, AllTypesMatch<["lo", "hi"]>]> {
  let summary = "The bin of a sample among bins of equal width";
  let description = [{
    Splits the range from `lo` to `hi` into `n` bins. Libraries disagree near
    the edges, so `rule` says whose arithmetic to follow:

    | `rule` | Bin of an `x` in range | Agrees with |
    |---|---|---|
    | `edges` | the last `i < n` with `e[i] <= x`, where `e[i] = i * ((hi - lo) / n) + lo` is computed in f64 and rounded to the precision | `numpy.histogram` |
    | `narrow_edges` | the same, with the bounds rounded to f32 and `e[i]` computed in f32 | `numpy.histogram` with float32 bounds |
    | `exact` | `min(n - 1, floor((x - lo) * n / (hi - lo)))` with no overflow or rounding | CUB on integers |
    | `histc` | `min(n - 1, trunc((x - lo) * n / (hi - lo)))` in the precision | `torch.histc` |
    | `scale` | `min(n - 1, trunc((x - lo) * (n / (hi - lo))))` in the precision | CUB on floats |

    `exact` takes integer samples and integer bounds at least as wide, and is
    the default for them. `unsigned` marks an unsigned sample. Signless bounds
    of the sample's width have its signedness, and wider ones are signed; those
    of a type such as `si64` or `ui32` have their own.

    The other rules take float bounds, and `edges` is their default. Their
    precision is f32 for f16, bf16 and f32 samples, and otherwise f64;
    `precision f64` widens it, and `precision f32` narrows it for integers. The
    sample and the bounds are converted to it before they are compared.

    `upper open` makes `hi` itself an outlier. Outliers and NaN are dropped:
    `keep` is false and `bin` is unspecified. `outliers clamp` puts outliers in
    the end bins. `outliers flow` keeps everything, in `n + 3` bins: underflow
    first, then the `n` bins, then overflow, then NaN.

    `fit` says that the bounds are what `histo.minmax` found. Equal bounds then
    move apart by 0.5 each or, under `histc`, by 1 and at least to the next
    float. Those of no samples become 0 and 1. If 0.5 cannot move equal bounds in
    the type that edges are computed in, their samples go to the last bin.

    The range must be finite and not empty in the precision, and `n` from 1 to
    2^31 - 1. Otherwise constants are an error and run-time values fail the call.

    ```mlir
    %bin, %keep = histo.even_bin %x range(%lo, %hi) bins(%n) rule histc : f32, f32
    ```
  }];
  let arguments = !con((ins Arg<Histo_Scalar, "the value to bin">:$sample,
                            Arg<Histo_Sample, "the lower bound">:$lo,
                            Arg<Histo_Sample, "the upper bound">:$hi,
                            Arg<Index, "the number of bins">:$bins,
                            UnitAttr:$is_unsigned),
                       Histo_EvenAttrs);
  let results = (outs Index:$bin, I1:$keep);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $sample
    `range` `(` $lo `,` $hi `)` `bins` `(` $bins `)`
    oilist(`fit` $fit | `rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
    attr-dict `:` type($sample) `,` type($lo)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    EvenBinning getBinning();
  }];
}

def Histo_RangeBinOp : Histo_Op<"range_bin", [Histo_InStructuredOp]> {
  let summary = "The bin of a sample among explicit edges";
  let description = [{
    Bin `i` holds the samples with `edges[i] <= x < edges[i + 1]`, and the last
    bin holds the last edge too, unless `upper open`. Outliers, NaN and
    `unsigned` are as in `histo.even_bin`. Samples and edges may be of any two
    types, and are compared exactly.

    The edges are a parameter of the op round it. There are at least two or,
    with `bins`, exactly one more than that value, which is defined outside the
    region. They may repeat or be infinite, but must not decrease or be NaN.
    Constants that do are an error. Other edges that do fail the call on the
    CPU; on a GPU they set the status word, or else the outputs are marked.

    ```mlir
    %bin, %keep = histo.range_bin %x edges(%edges) : f32, tensor<101xf64>
    ```
  }];
  let arguments = !con((ins
      Arg<Histo_Scalar, "the value to bin">:$sample,
      Arg<Histo_ArrayOf<Histo_Sample>, "the edges", [MemRead]>:$edges,
      Arg<Optional<Index>, "the number of bins">:$bins,
      UnitAttr:$is_unsigned), Histo_EndAttrs);
  let results = (outs Index:$bin, I1:$keep);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $sample `edges` `(` $edges `)`
    (`bins` `(` $bins^ `)`)? oilist(`upper` $upper | `outliers` $outliers)
    attr-dict `:` type($sample) `,` type($edges)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The operand of the generic op that the edges stand for, or null.
    Value getParam();
  }];
}

#endif // HISTOOPS_TD
