//===- AfterCountOps.td - Histograms with one more step -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef AFTERCOUNTOPS_TD
#define AFTERCOUNTOPS_TD

include "NamedOps.td"

def Histo_ScanOp : Histo_ArrayOp<"scan"> {
  let summary = "Running sums along the bins";
  let description = [{
    Overwrites element `j` of each row of the output with the sum of that row of
    the input up to `j`: with it, or if `exclusive`, without it. A row is the last
    dimension. An exclusive scan may have one more element, which gets the total.

    The output's type is the input's or a wider one of its kind, and integers wrap.
    Floats are added in `f64`, in an order that depends only on the device and the
    shape. The arrays must not overlap.

    The offset of each of 8 bins, and then the total:

    ```mlir
    %offsets = histo.scan exclusive ins(%counts : tensor<8xi32>)
        outs(%init : tensor<9xi64>) -> tensor<9xi64>
    ```
  }];
  let arguments = (ins Arg<Histo_ArrayOf<Histo_Total>, "the totals">:$input,
                       Arg<Histo_ArrayOf<Histo_Total>, "their sums">:$output,
                       UnitAttr:$exclusive);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    (`exclusive` $exclusive^)? `ins` `(` $input `:` type($input) `)`
    `outs` `(` $output `:` type($output) `)` attr-dict (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool getOverwrite() { return true; }
  }];
}

def Histo_SortByBinOp : Histo_ArrayOp<"sort_by_bin", [AttrSizedOperandSegments]> {
  let summary = "A stable counting sort";
  let description = [{
    Puts the samples in the order of their bins, and those of one bin in their own
    order. A sample's index is its row-major place in the input. It overwrites
    whichever outputs it has, and a result that is not used is removed:

    | Output | Elements | Holds |
    |---|---|---|
    | `counts` | `bins` | The samples of each bin |
    | `offsets` | `bins + 1` | Where each bin starts in `order`, and where the last ends. Each is a multiple of `align` |
    | `order` | At least `samples + bins * (align - 1)` | The samples' indices, and -1 elsewhere |
    | `position` | The input's shape | Each sample's place in `order`, or -1 if it is dropped |

    The input holds ids, as for `histo.bincount`, unless there is a `range`, as for
    `histo.even`, or `edges`, as for `histo.range`. `bins` includes any flow bins.
    `order`'s least size must be under 2^31.

    ```mlir
    %offsets, %order = histo.sort_by_bin ins(%experts : tensor<512x8xi32>)
        bins(%c64) align(%c16) offsets(%a : tensor<65xi32>)
        order(%b : tensor<5056xi32>) -> tensor<65xi32>, tensor<5056xi32>
    ```
  }];
  let arguments = !con((ins
      Arg<Histo_ArrayOf<Histo_Sample>, "the ids or samples">:$input,
      Arg<Optional<Histo_Sample>, "the lower bound">:$lo,
      Arg<Optional<Histo_Sample>, "the upper bound">:$hi,
      Arg<Optional<Histo_ArrayOf<Histo_Sample>>, "the edges">:$edges,
      Arg<Index, "the number of bins">:$bins,
      Arg<Optional<Index>, "what each bin is padded to a multiple of">:$align,
      Optional<Histo_ArrayOf<Histo_Count>>:$counts,
      Optional<Histo_ArrayOf<Histo_Count>>:$offsets,
      Optional<Histo_ArrayOf<Histo_Count>>:$order,
      Optional<Histo_ArrayOf<Histo_Count>>:$position,
      OptionalAttr<Histo_SortPlan>:$plan,
      OptionalAttr<Histo_Rule>:$rule,
      OptionalAttr<TypeAttrOf<AnyTypeOf<[F32, F64]>>>:$precision),
    Histo_EndAttrs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    `ins` `(` $input `:` type($input) `)`
    (`range` `(` custom<Bounds>($lo, $hi, type($lo), type($hi))^ `)`)?
    (`edges` `(` $edges^ `:` type($edges) `)`)?
    oilist(`rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
    `bins` `(` $bins `)` (`align` `(` $align^ `)`)?
    (`counts` `(` $counts^ `:` type($counts) `)`)?
    (`offsets` `(` $offsets^ `:` type($offsets) `)`)?
    (`order` `(` $order^ `:` type($order) `)`)?
    (`position` `(` $position^ `:` type($position) `)`)?
    (`plan` $plan^)? attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable();
    bool getOverwrite() { return true; }
    bool takesIds() { return !getLo() && !getEdges(); }
  }];
}

def Histo_SegmentOp : Histo_ArrayOp<"segment"> {
  let summary = "Combines the rows that have the same id";
  let description = [{
    Combines row `i` of `rows` into row `ids[i]` of the output, element by element,
    in the output's type. Ids that are negative or past its end are dropped. The
    combiners, `overwrite` and `deterministic` are those of `histo.generic`.

    ```mlir
    %sums = histo.segment add overwrite ins(%rows : tensor<?x64xbf16>)
        ids(%ids : tensor<?xi64>) outs(%init : tensor<1000x64xf32>)
        -> tensor<1000x64xf32>
    ```
  }];
  let arguments = (ins Histo_Combiner:$combiner,
      Arg<Histo_ArrayOf<Histo_Sample>, "the rows">:$rows,
      Arg<Histo_ArrayOf<Histo_Id>, "an id for each">:$ids,
      Arg<Histo_ArrayOf<Histo_Total>, "a row for each bin">:$output,
      UnitAttr:$overwrite, UnitAttr:$deterministic,
      OptionalAttr<Histo_SegmentPlan>:$plan);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    $combiner (`overwrite` $overwrite^)? (`deterministic` $deterministic^)?
    `ins` `(` $rows `:` type($rows) `)` `ids` `(` $ids `:` type($ids) `)`
    `outs` `(` $output `:` type($output) `)` (`plan` $plan^)? attr-dict
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
  }];
}

def Histo_QuantileOp : Histo_ArrayOp<"quantile"> {
  let summary = "Exact quantiles, by counting digits";
  let description = [{
    `axes` is as in `histo.bincount`. The output has the other axes, and then an
    element for each fraction. Those are `f64` scalars or one array, from 0 to 1.

    The method is one of `numpy.quantile`'s, with its arithmetic, but the difference
    of two integers does not wrap. There are two more: `mean` is `midpoint` as
    `numpy.median` computes it, and under `rank` a fraction is a place in the sorted
    samples, from 0.

    A NaN among the samples gives NaN, unless `nans omit` leaves it out or
    `nans last` ranks it above all numbers. No samples give NaN too, or fail the call
    if the output has integers. The output has the samples' type, or `f32` or `f64`.

    With `locate`, the method must pick one sample, and the output gets the row-major
    place, along `axes`, of the first that has its bits.

    ```mlir
    %clip = histo.quantile linear ins(%x : tensor<8x?xf32>) axes [1]
        at(%low, %high : f64, f64) outs(%init : tensor<8x2xf32>) -> tensor<8x2xf32>
    ```
  }];
  let arguments = !con((ins Histo_QuantileMethod:$method,
      Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
      Variadic<AnyTypeOf<[F64, Histo_ArrayOf<AnyTypeOf<[F32, F64]>>]>>:$fractions,
      Arg<Histo_ArrayOf<Histo_Sample>, "the quantiles">:$output,
      DefaultValuedAttr<Histo_Nans, "Nans::Propagate">:$nans, UnitAttr:$locate,
      OptionalAttr<Histo_QuantilePlan>:$plan), Histo_Axes);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    $method (`locate` $locate^)? `ins` `(` $input `:` type($input) `)`
    (`axes` $axes^)? `at` `(` $fractions `:` type($fractions) `)` (`nans` $nans^)?
    `outs` `(` $output `:` type($output) `)` (`plan` $plan^)? attr-dict
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool getOverwrite() { return true; }
    /// Whether a quantile may lie between two samples.
    bool interpolates() { return getMethod() < QuantileMethod::Lower; }
  }];
}

#endif // AFTERCOUNTOPS_TD
