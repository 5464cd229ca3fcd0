//===- OrderOps.td - Scans, sorts and quantiles ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ORDEROPS_TD
#define ORDEROPS_TD

include "NamedOps.td"

// The generic form of one of the ops below.
class Histo_OrderOp<string mnemonic>
    : Histo_ArrayOp<mnemonic, Histo_StructuredTraits> {
  dag commonAttrs = (ins AffineMapArrayAttr:$maps,
                         OptionalAttr<Histo_PlanAttr>:$plan);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasRegionVerifier = 1;
  string readFormat = !strconcat("`maps` $maps", Histo_ReadFormat);
  string regionFormat = [{
    (`plan` qualified($plan)^)? attr-dict-with-keyword $region
    (`->` type($results)^)?
  }];
  code commonDeclarations = [{
    SmallVector<OutputGroup> getOutputGroups();
    bool getOverwrite() { return true; }
  }];
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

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
                       UnitAttr:$exclusive,
                       OptionalAttr<Histo_PlanAttr>:$plan);
  let useCustomPropertiesEncoding = 1;
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    (`exclusive` $exclusive^)? `ins` `(` $input `:` type($input) `)`
    `outs` `(` $output `:` type($output) `)` (`plan` qualified($plan)^)?
    attr-dict (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool getOverwrite() { return true; }
  }];
}

def Histo_GenericScanOp : Histo_OrderOp<"generic_scan"> {
  let summary = "A scan of samples that a region computes";
  let description = [{
    `histo.scan`, with the maps, the parameters and the region of `histo.generic`.
    The first loops run along the output's leading dimensions, and the others
    along a row. The region yields an addend of the output's type; one that is not
    kept adds nothing.

    ```mlir
    %sums = histo.generic_scan maps [affine_map<(i) -> (i)>]
        ins(%x : tensor<8xf32>) outs(%init : tensor<8xf32>) {
    ^bb0(%sample: f32):
      %size = math.absf %sample : f32
      histo.yield bin[] if %true with(%size : f32)
    } -> tensor<8xf32>
    ```
  }];
  let arguments = !con(Histo_ReadOperands,
      (ins Arg<Histo_ArrayOf<Histo_Total>, "the sums">:$output,
           UnitAttr:$exclusive), commonAttrs);
  let assemblyFormat = "(`exclusive` $exclusive^)?" # readFormat #
      "`outs` `(` $output `:` type($output) `)`" # regionFormat;
  let extraClassDeclaration = commonDeclarations # [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool isOrdered() { return true; }
  }];
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

defvar Histo_SortOperands = (ins
    Arg<Index, "the number of bins">:$bins,
    Arg<Optional<Index>, "what each bin is padded to a multiple of">:$align,
    Optional<Histo_ArrayOf<Histo_Count>>:$counts,
    Optional<Histo_ArrayOf<Histo_Count>>:$offsets,
    Optional<Histo_ArrayOf<Histo_Count>>:$order,
    Optional<Histo_ArrayOf<Histo_Count>>:$position,
    Optional<Histo_ArrayOf<Histo_Count>>:$tile_bins);
defvar Histo_SortFormat = [{
  `bins` `(` $bins `)` (`align` `(` $align^ `)`)?
  (`counts` `(` $counts^ `:` type($counts) `)`)?
  (`offsets` `(` $offsets^ `:` type($offsets) `)`)?
  (`order` `(` $order^ `:` type($order) `)`)?
  (`position` `(` $position^ `:` type($position) `)`)?
  (`tile_bins` `(` $tile_bins^ `:` type($tile_bins) `)`)?
}];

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
    | `tile_bins` | At least `order`'s least size over `align`, rounded up | The bin of each `align` places of `order`, and -1 after the last bin |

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
      Arg<Optional<Histo_ArrayOf<Histo_Sample>>, "the edges">:$edges),
    Histo_SortOperands, (ins
      Histo_PlanOrWord<Histo_SortPlan>:$plan,
      OptionalAttr<Histo_Rule>:$rule,
      OptionalAttr<TypeAttrOf<AnyTypeOf<[F32, F64]>>>:$precision),
    Histo_EndAttrs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = !strconcat([{
    `ins` `(` $input `:` type($input) `)`
    (`range` `(` custom<Bounds>($lo, $hi, type($lo), type($hi))^ `)`)?
    (`edges` `(` $edges^ `:` type($edges) `)`)?
    oilist(`rule` $rule | `precision` $precision | `upper` $upper |
           `outliers` $outliers)
  }], Histo_SortFormat, [{
    (`plan` custom<SortPlan>($plan)^)? attr-dict (`->` type($results)^)?
  }]);
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable();
    bool getOverwrite() { return true; }
    bool takesIds() { return !getLo() && !getEdges(); }
    /// Reads the operands' segment sizes, in place of upstream's function.
    static LogicalResult convertFromAttribute(
        MutableArrayRef<int32_t> sizes, Attribute stored,
        function_ref<InFlightDiagnostic()> emitError);
  }];
}

def Histo_GenericSortOp : Histo_OrderOp<"generic_sort"> {
  let summary = "A sort by bins that a region computes";
  let description = [{
    `histo.sort_by_bin`, with the maps, the parameters and the region of
    `histo.generic`. The region yields a bin and no update. A sample's index is its
    row-major place in the index space, whose shape `position` has.

    ```mlir
    %order = histo.generic_sort maps [affine_map<(i) -> (i)>]
        ins(%ids : tensor<8xi32>) bins(%c4) order(%init : tensor<8xi32>) {
    ^bb0(%id: i32):
      %bin = arith.index_cast %id : i32 to index
      histo.yield bin[%bin] if %true
    } -> tensor<8xi32>
    ```
  }];
  let arguments = !con(Histo_ReadOperands, Histo_SortOperands, commonAttrs);
  let assemblyFormat = !strconcat(readFormat, Histo_SortFormat, regionFormat);
  let extraClassDeclaration = commonDeclarations # [{
    MutableOperandRange getDpsInitsMutable();
    bool isOrdered() { return true; }
  }];
}

//===----------------------------------------------------------------------===//
// Quantiles
//===----------------------------------------------------------------------===//

defvar Histo_QuantileResults = (ins
    Arg<Histo_ArrayOf<Histo_Sample>, "the quantiles">:$output,
    DefaultValuedAttr<Histo_Nans, "Nans::Propagate">:$nans, UnitAttr:$locate);
defvar Histo_QuantileFormat = [{
  (`nans` $nans^)? `outs` `(` $output `:` type($output) `)`
}];

def Histo_QuantileOp : Histo_ArrayOp<"quantile"> {
  let summary = "Exact quantiles, by counting";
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
    place, along `axes`, of the first that has its bits. A NaN that propagates gives
    the place of the first NaN; with `weights`, that is an error.

    ```mlir
    %clip = histo.quantile linear ins(%x : tensor<8x?xf32>) axes [1]
        at(%low, %high : f64, f64) outs(%init : tensor<8x2xf32>) -> tensor<8x2xf32>
    ```

    Three more arrays may come before `axes`. Each has the input's shape.

    - `weights` need the method `inverted_cdf`. The quantile is the least sample up to
      which the weights reach that fraction of their sum. None may be negative, and
      their sum must be finite and positive. Integer weights are exact up to 2^53 in
      all; any other is rounded up by at most 2^-60 of the sum.
    - `mask` has the samples to keep.
    - `ids` give each sample a bin, as in `histo.bincount`. The output then has the
      bins before the fractions. An empty bin gets NaN, or the least integer. They go
      with neither `weights` nor `locate`.

    ```mlir
    %medians = histo.quantile mean ins(%x : tensor<?xf32>) ids(%ids : tensor<?xi32>)
        at(%half : f64) outs(%init : tensor<100x1xf32>) -> tensor<100x1xf32>
    ```
  }];
  // The optional arrays share a list with the fractions, because the stored forms
  // of earlier releases have no segment sizes.
  let arguments = !con((ins Histo_QuantileMethod:$method,
      Arg<Histo_ArrayOf<Histo_Sample>, "the samples">:$input,
      Arg<Variadic<AnyTypeOf<[F64, Histo_ArrayOf<Histo_Sample>]>>,
          "any weights, mask and ids, and then the fractions">:$others),
    Histo_QuantileResults,
    (ins Histo_PlanOrWord<Histo_QuantilePlan>:$plan), Histo_Axes,
    (ins UnitAttr:$has_weights, UnitAttr:$has_mask, UnitAttr:$has_ids));
  let useCustomPropertiesEncoding = 1;
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = !strconcat([{
    $method (`locate` $locate^)? `ins` `(` $input `:` type($input) `)`
    custom<QuantileOperands>($others, type($others), $has_weights, $has_mask,
                             $has_ids, $axes)
  }], Histo_QuantileFormat, [{
    (`plan` custom<QuantilePlan>($plan)^)? attr-dict (`->` type($result)^)?
  }]);
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool getOverwrite() { return true; }

    /// These three may be null.
    Value getWeights() { return getHasWeights() ? getOthers()[0] : nullptr; }
    Value getMask() { return getHasMask() ? getOthers()[getHasWeights()] : nullptr; }
    Value getIds() { return getHasIds() ? getOthers()[countArrays() - 1] : nullptr; }
    OperandRange getFractions() { return getOthers().drop_front(countArrays()); }
    size_t countArrays() { return getHasWeights() + getHasMask() + getHasIds(); }
  }];
}

def Histo_GenericQuantileOp : Histo_OrderOp<"generic_quantile"> {
  let summary = "Quantiles of samples that a region computes";
  let description = [{
    `histo.quantile`, with the maps, the parameters and the region of
    `histo.generic`. The first loops run along the output's leading dimensions.
    The region yields the sample, which is an unsigned integer if the op says so,
    and then any weight, as an `f64`. If the op is `binned`, it also yields a bin.
    A sample that is not kept is left out.

    ```mlir
    %clip = histo.generic_quantile linear maps [affine_map<(i) -> (i)>]
        ins(%x : tensor<?xf32>) at(%q : f64) outs(%init : tensor<1xf32>) {
    ^bb0(%sample: f32):
      %size = math.absf %sample : f32
      histo.yield bin[] if %true with(%size : f32)
    } -> tensor<1xf32>
    ```
  }];
  let arguments = !con((ins Histo_QuantileMethod:$method), Histo_ReadOperands,
      (ins Variadic<AnyTypeOf<[F64, Histo_ArrayOf<AnyTypeOf<[F32, F64]>>]>>:$fractions),
      Histo_QuantileResults, (ins UnitAttr:$is_unsigned, UnitAttr:$binned),
      commonAttrs);
  let assemblyFormat = !strconcat([{
    $method (`locate` $locate^)? (`unsigned` $is_unsigned^)? (`binned` $binned^)?
  }], readFormat, "`at` `(` $fractions `:` type($fractions) `)`",
      Histo_QuantileFormat, regionFormat);
  let extraClassDeclaration = commonDeclarations # [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool isOrdered() { return getLocate(); }
    /// The type of what the region yields, with its signedness.
    Type getSampleType();
    bool isWeighted();
    /// Whether the region may leave out a sample.
    bool mayDropSamples();
  }];
}

#endif // ORDEROPS_TD
