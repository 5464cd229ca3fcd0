//===- HistoOps.td - The ops that programs contain ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOOPS_TD
#define HISTOOPS_TD

include "HistoAttrs.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// What the generic op and the named ops have in common.
class Histo_HistogramOp<string mnemonic, list<Trait> traits = []>
    : Histo_Op<mnemonic, traits # [
        DestinationStyleOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  dag histogramAttrs = (ins UnitAttr:$overwrite,
                            OptionalAttr<Histo_PlanAttr>:$plan);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      getHistogramEffects(*this, getOverwrite(), effects);
    }
  }];
}

// What happens at and beyond the ends of a range.
defvar Histo_EndAttrs = (ins
    DefaultValuedAttr<Histo_Upper, "Upper::Closed">:$upper,
    DefaultValuedAttr<Histo_Outliers, "Outliers::Drop">:$outliers);

defvar Histo_EvenAttrs = !con(
    (ins OptionalAttr<Histo_Rule>:$rule,
         OptionalAttr<TypeAttrOf<AnyTypeOf<[F32, F64]>>>:$precision),
    Histo_EndAttrs);

//===----------------------------------------------------------------------===//
// The generic op
//===----------------------------------------------------------------------===//

def Histo_GenericOp : Histo_HistogramOp<"generic",
    [AttrSizedOperandSegments, SingleBlock]> {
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

    The region has no effect other than reading parameters. It may use scalars
    from outside, and sees integer elements as signless.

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
  let arguments = !con((ins
      Arg<Variadic<Histo_ArrayOf<Histo_Sample>>,
          "arrays read an element at a time">:$inputs,
      Arg<Variadic<Histo_ArrayOf<Histo_Sample>>,
          "arrays that the region sees whole">:$params,
      Arg<Variadic<Histo_ArrayOf<Histo_Total>>,
          "the histograms, in the order of their groups">:$outputs,
      AffineMapArrayAttr:$maps,
      TypedArrayAttrBase<Histo_GroupAttr, "array of groups">:$groups),
    histogramAttrs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`overwrite` $overwrite^)? `maps` $maps `groups` $groups
    `ins` `(` $inputs `:` type($inputs) `)`
    (`params` `(` $params^ `:` type($params) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)`
    (`plan` qualified($plan)^)? attr-dict-with-keyword
    $region (`->` type($results)^)?
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }

    /// The rank of the index space.
    unsigned getNumLoops();
    SmallVector<OutputGroup> getOutputGroups();
    /// The inputs and then the outputs, each with the map that indexes it.
    SmallVector<std::pair<Value, AffineMap>> getIndexedArrays();

    Block::BlockArgListType getSampleArguments() {
      return getBody()->getArguments().take_front(getInputs().size());
    }
    Block::BlockArgListType getParamArguments() {
      return getBody()->getArguments().drop_front(getInputs().size());
    }
    YieldOp getYield();
  }];
}

def Histo_YieldOp : Histo_Op<"yield",
    [Pure, Terminator, HasParent<"GenericOp">, AttrSizedOperandSegments]> {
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

//===----------------------------------------------------------------------===//
// Binning
//===----------------------------------------------------------------------===//

def Histo_EvenBinOp : Histo_Op<"even_bin",
    [Pure, HasParent<"GenericOp">, AllTypesMatch<["lo", "hi"]>]> {
  let summary = "The bin of a sample among bins of equal width";
  let description = [{
    Splits the range from `lo` to `hi` into `n` bins. Libraries disagree near
    the edges, so `rule` says whose arithmetic to follow:

    | `rule` | Bin of an `x` in range | Agrees with |
    |---|---|---|
    | `edges` | the last `i < n` with `e[i] <= x`, where `e[i] = i * ((hi - lo) / n) + lo` is computed in f64 and rounded to the precision | `numpy.histogram` |
    | `exact` | `min(n - 1, floor((x - lo) * n / (hi - lo)))` with no overflow or rounding | CUB on integers |
    | `histc` | `min(n - 1, trunc((x - lo) * n / (hi - lo)))` in the precision | `torch.histc` |
    | `scale` | `min(n - 1, trunc((x - lo) * (n / (hi - lo))))` in the precision | CUB on floats |

    `exact` takes integer samples and integer bounds at least as wide, and is
    the default for them. Bounds of the sample's width have its signedness;
    wider ones are signed. `unsigned` marks an unsigned sample.

    The other rules take float bounds, and `edges` is their default. Their
    precision is f32 for f16, bf16 and f32 samples, and otherwise f64;
    `precision f64` widens it. The sample and the bounds are converted to it
    before they are compared.

    `upper open` makes `hi` itself an outlier. Outliers are dropped or, with
    `outliers clamp`, put in the end bins. NaN is always dropped. If the sample
    is dropped, `keep` is false and `bin` is unspecified.

    The range must be finite and not empty in the precision, and `n` from 1 to
    2^31 - 1. Otherwise constants are an error and run-time values fail the call.

    ```mlir
    %bin, %keep = histo.even_bin %x range(%lo, %hi) bins(%n) rule histc : f32, f32
    ```
  }];
  let arguments = !con((ins Arg<Histo_Scalar, "the value to bin">:$sample,
                            Arg<Histo_Scalar, "the lower bound">:$lo,
                            Arg<Histo_Scalar, "the upper bound">:$hi,
                            Arg<Index, "the number of bins">:$bins,
                            UnitAttr:$is_unsigned),
                       Histo_EvenAttrs);
  let results = (outs Index:$bin, I1:$keep);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $sample
    `range` `(` $lo `,` $hi `)` `bins` `(` $bins `)`
    oilist(`rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
    attr-dict `:` type($sample) `,` type($lo)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    EvenBinning getBinning();
  }];
}

def Histo_RangeBinOp : Histo_Op<"range_bin", [HasParent<"GenericOp">]> {
  let summary = "The bin of a sample among explicit edges";
  let description = [{
    Bin `i` holds the samples with `edges[i] <= x < edges[i + 1]`, and the last
    bin holds the last edge too, unless `upper open`. Outliers, NaN and
    `unsigned` are as in `histo.even_bin`. Samples and edges may be of any two
    types, and are compared exactly.

    The edges are a parameter of the `histo.generic`. There are at least two or,
    with `bins`, exactly one more than that value, which is defined outside the
    region. They may repeat or be infinite, but must not decrease or be NaN.
    Constants that do are an error. Other edges that do fail the call on the
    CPU; on a GPU they set the status word, and leave the counts unspecified.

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

//===----------------------------------------------------------------------===//
// Named ops
//===----------------------------------------------------------------------===//

class Histo_NamedOp<string mnemonic, list<Trait> traits = []>
    : Histo_HistogramOp<mnemonic, traits> {
  dag namedOutput = (ins
      Arg<Histo_ArrayOf<Histo_Count>, "one count per bin">:$output);
  let results = (outs Optional<AnyRankedTensor>:$result);
  string inputFormat = [{
    (`overwrite` $overwrite^)? `ins` `(` $input `:` type($input) `)`
  }];
  string outputFormat = [{
    `outs` `(` $output `:` type($output) `)`
    (`plan` qualified($plan)^)? attr-dict (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

def Histo_BincountOp : Histo_NamedOp<"bincount"> {
  let summary = "Counts how often each id occurs";
  let description = [{
    Adds one to `output[id]` for every element of the input, whatever its rank.
    Ids that are negative or past the output's end are dropped. With
    `overwrite`, the counts start from zero.

    ```mlir
    %counts = histo.bincount overwrite ins(%ids : tensor<?xui8>)
        outs(%init : tensor<256xi64>) -> tensor<256xi64>
    ```
  }];
  let arguments = !con((ins Arg<Histo_ArrayOf<Histo_Id>, "the ids">:$input),
                       namedOutput, histogramAttrs);
  let assemblyFormat = inputFormat # outputFormat;
}

def Histo_Bound : AnyTypeOf<[Histo_Scalar, Histo_ArrayOf<Histo_Scalar>],
    "signless scalar, or rank-0 tensor or memref of one">;

def Histo_EvenOp : Histo_NamedOp<"even", [AllTypesMatch<["lo", "hi"]>]> {
  let summary = "Counts samples in bins of equal width";
  let description = [{
    Counts every element of the input, whatever its rank, in the bin that
    `histo.even_bin` gives it. There are as many bins as the output has
    elements. With `overwrite`, the counts start from zero.

    Bounds given as rank-0 arrays are read where the histogram runs, so on a GPU
    they need no trip to the host.

    ```mlir
    %counts = histo.even overwrite ins(%x : tensor<?xf32>)
        range(%lo, %hi : f32) rule histc outliers clamp
        outs(%init : tensor<100xi32>) -> tensor<100xi32>
    ```
  }];
  let arguments = !con(
      (ins Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
           Arg<Histo_Bound, "the lower bound">:$lo,
           Arg<Histo_Bound, "the upper bound">:$hi),
      namedOutput, Histo_EvenAttrs, histogramAttrs);
  let assemblyFormat = inputFormat # [{
    `range` `(` $lo `,` $hi `:` type($lo) `)`
    oilist(`rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
  }] # outputFormat;
}

def Histo_RangeOp : Histo_NamedOp<"range"> {
  let summary = "Counts samples between explicit edges";
  let description = [{
    Counts every element of the input, whatever its rank, in the bin that
    `histo.range_bin` gives it. There is one more edge than the output has
    elements. With `overwrite`, the counts start from zero.

    ```mlir
    %counts = histo.range overwrite ins(%x : tensor<?xf32>)
        edges(%edges : tensor<101xf32>) upper open
        outs(%init : tensor<100xi32>) -> tensor<100xi32>
    ```
  }];
  let arguments = !con(
      (ins Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
           Arg<Histo_ArrayOf<Histo_Sample>, "the edges">:$edges),
      namedOutput, Histo_EndAttrs, histogramAttrs);
  let assemblyFormat = inputFormat # [{
    `edges` `(` $edges `:` type($edges) `)`
    oilist(`upper` $upper | `outliers` $outliers)
  }] # outputFormat;
}

#endif // HISTOOPS_TD
