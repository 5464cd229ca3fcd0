//===- NamedOps.td - The histograms that people write ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NAMEDOPS_TD
#define NAMEDOPS_TD

include "HistoOps.td"

defvar Histo_Axes = (ins OptionalAttr<DenseI64ArrayAttr>:$axes);

class Histo_NamedOp<string mnemonic>
    : Histo_HistogramOp<mnemonic, [AttrSizedOperandSegments]> {
  dag namedOperands = !con((ins
      Arg<Optional<Histo_ArrayOf<Histo_Sample>>,
          "what each sample adds, in place of one">:$weights,
      Arg<Optional<Histo_ArrayOf<I1>>, "the samples to keep">:$mask,
      Arg<Histo_ArrayOf<Histo_Total>, "the histograms">:$output),
    Histo_Axes, histogramAttrs);
  let results = (outs Optional<AnyRankedTensor>:$result);

  string inputFormat = [{
    (`overwrite` $overwrite^)? (`deterministic` $deterministic^)?
    `ins` `(` $input `:` type($input) `)`
    (`weights` `(` $weights^ `:` type($weights) `)`)?
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`axes` $axes^)?
  }];
  string outputFormat = [{
    `outs` `(` $output `:` type($output) `)`
    (`hint` $hint^)? (`plan` qualified($plan)^)? attr-dict
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

def Histo_BincountOp : Histo_NamedOp<"bincount"> {
  let summary = "Counts how often each id occurs";
  let description = [{
    Adds one to `output[id]` for every element of the input. Ids that are
    negative or past the output's end are dropped. With `overwrite`, the counts
    start from zero.

    ```mlir
    %counts = histo.bincount overwrite ins(%ids : tensor<?xui8>)
        outs(%init : tensor<256xi64>) -> tensor<256xi64>
    ```

    The other named ops share these clauses:

    - `axes` lists the axes to count over, all by default; negative ones count
      from the end. The output has the other axes, in order, and then the bins.
    - `weights` and `mask` have the input's shape. Weights are converted to the
      output's type and summed in it. Counts are i32 or i64.
    - `deterministic` and `hint` are as in `histo.generic`.

    ```mlir
    %sums = histo.bincount overwrite ins(%ids : tensor<8x?xi32>)
        weights(%w : tensor<8x?xbf16>) axes [1]
        outs(%init : tensor<8x256xf32>) -> tensor<8x256xf32>
    ```
  }];
  let arguments = !con((ins Arg<Histo_ArrayOf<Histo_Id>, "the ids">:$input),
                       namedOperands);
  let assemblyFormat = inputFormat # outputFormat;
}

def Histo_CountNonzeroOp : Histo_NamedOp<"count_nonzero"> {
  let summary = "Counts the elements that are not zero";
  let description = [{
    NaN is not zero, and negative zero is. The output has no bins: it has the
    axes that are not counted over or, if it has the input's rank, all of them,
    with size 1 for those in `axes`.

    ```mlir
    %counts = histo.count_nonzero overwrite ins(%x : tensor<?x64xf32>) axes [0]
        outs(%init : tensor<64xi64>) -> tensor<64xi64>
    ```
  }];
  let arguments = !con(
      (ins Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input),
      namedOperands);
  let assemblyFormat = inputFormat # outputFormat;
}

def Histo_MinMaxOp : Histo_HistogramOp<"minmax",
    [AllElementTypesMatch<["lo", "hi"]>]> {
  let summary = "Finds the least and the greatest sample";
  let description = [{
    Gives bounds for a `fit`. `mask` and `axes` are as in `histo.bincount`, and
    the outputs have the axes that are left. NaN propagates. With `overwrite`,
    no samples give infinity and its negative.

    ```mlir
    %lo, %hi = histo.minmax overwrite ins(%x : tensor<?xf16>)
        outs(%a, %b : tensor<f32>, tensor<f32>) -> tensor<f32>, tensor<f32>
    ```
  }];
  let arguments = !con((ins
      Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
      Arg<Optional<Histo_ArrayOf<I1>>, "the samples to keep">:$mask,
      Arg<Histo_ArrayOf<AnyTypeOf<[F32, F64]>>, "the least">:$lo,
      Arg<Histo_ArrayOf<AnyTypeOf<[F32, F64]>>, "the greatest">:$hi),
    Histo_Axes, histogramAttrs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    (`overwrite` $overwrite^)? `ins` `(` $input `:` type($input) `)`
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`axes` $axes^)?
    `outs` `(` $lo `,` $hi `:` type($lo) `,` type($hi) `)`
    (`hint` $hint^)? (`plan` qualified($plan)^)? attr-dict
    (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return {*this, getLoMutable().getOperandNumber(), 2};
    }
  }];
}

def Histo_Bound : AnyTypeOf<[Histo_Sample, Histo_ArrayOf<Histo_Scalar>],
    "scalar, or tensor or memref of signless scalars">;

def Histo_EvenOp : Histo_NamedOp<"even"> {
  let summary = "Counts samples in bins of equal width";
  let description = [{
    Counts each sample in the bin that `histo.even_bin` gives it. The output's
    last dimension holds the bins, flow bins included.

    Bounds that are arrays are read where the histogram runs, so on a GPU they
    need no trip to the host. They have rank 0, or an element for each batch
    entry. `range(auto)` is a `fit` to the `histo.minmax` of each entry; samples
    that are not finite then fail the call, or set its status word.

    ```mlir
    %counts = histo.even overwrite ins(%x : tensor<?xf32>)
        range(%lo, %hi : f32) rule histc outliers clamp
        outs(%init : tensor<100xi32>) -> tensor<100xi32>
    ```
  }];
  let arguments = !con(
      (ins Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
           Arg<Optional<Histo_Bound>, "the lower bound">:$lo,
           Arg<Optional<Histo_Bound>, "the upper bound">:$hi),
      namedOperands, Histo_EvenAttrs);
  let assemblyFormat = inputFormat # [{
    `range` `(` custom<Bounds>($lo, $hi, type($lo), type($hi)) `)`
    oilist(`fit` $fit | `rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
  }] # outputFormat;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    EvenBinning getBinning();
  }];
}

def Histo_RangeOp : Histo_NamedOp<"range"> {
  let summary = "Counts samples between explicit edges";
  let description = [{
    Counts each sample in the bin that `histo.range_bin` gives it. The output's
    last dimension holds the bins, flow bins included.

    ```mlir
    %counts = histo.range overwrite ins(%x : tensor<?xf32>)
        edges(%edges : tensor<101xf32>) upper open
        outs(%init : tensor<100xi32>) -> tensor<100xi32>
    ```
  }];
  let arguments = !con(
      (ins Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
           Arg<Histo_ArrayOf<Histo_Sample>, "the edges">:$edges),
      namedOperands, Histo_EndAttrs);
  let assemblyFormat = inputFormat # [{
    `edges` `(` $edges `:` type($edges) `)`
    oilist(`upper` $upper | `outliers` $outliers)
  }] # outputFormat;
}

def Histo_SegmentOp : Histo_ArrayOp<"segment"> {
  let summary = "Combines the rows that have the same id";
  let description = [{
    Combines row `i` of `rows` into row `ids[i]` of the output, element by element,
    in the output's type, or in `f32` if that is a narrower float. Ids that are
    negative or past its end are dropped. The combiners, `overwrite` and
    `deterministic` are those of `histo.generic`, which it becomes, with a group
    that has `row_dims = 1`.

    ```mlir
    %sums = histo.segment add overwrite ins(%rows : tensor<?x64xbf16>)
        ids(%ids : tensor<?xi64>) outs(%init : tensor<1000x64xf32>)
        -> tensor<1000x64xf32>
    ```
  }];
  let arguments = (ins Histo_Combiner:$combiner,
      Arg<Histo_ArrayOf<Histo_Sample>, "the rows">:$rows,
      Arg<Histo_ArrayOf<Histo_Id>, "an id for each">:$ids,
      Arg<Histo_ArrayOf<Histo_RowTotal>, "a row for each bin">:$output,
      UnitAttr:$overwrite, UnitAttr:$deterministic,
      Histo_PlanOrWord<Histo_SegmentPlan>:$plan);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    $combiner (`overwrite` $overwrite^)? (`deterministic` $deterministic^)?
    `ins` `(` $rows `:` type($rows) `)` `ids` `(` $ids `:` type($ids) `)`
    `outs` `(` $output `:` type($output) `)`
    (`plan` custom<SegmentPlan>($plan)^)? attr-dict
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

#endif // NAMEDOPS_TD
