//===- HistoAttrs.td - Enums and attributes -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOATTRS_TD
#define HISTOATTRS_TD

include "HistoBase.td"

//===----------------------------------------------------------------------===//
// What a histogram means
//===----------------------------------------------------------------------===//

def Histo_Rule : Histo_Enum<"Rule", "how even bins are computed", [
  I32EnumAttrCase<"Edges", 0, "edges">,
  I32EnumAttrCase<"Exact", 1, "exact">,
  I32EnumAttrCase<"Histc", 2, "histc">,
  I32EnumAttrCase<"Scale", 3, "scale">,
  I32EnumAttrCase<"NarrowEdges", 4, "narrow_edges">]>;

def Histo_Upper : Histo_Enum<"Upper", "whether the upper bound is counted", [
  I32EnumAttrCase<"Closed", 0, "closed">,
  I32EnumAttrCase<"Open", 1, "open">]>;

def Histo_Outliers : Histo_Enum<"Outliers", "where samples out of range go", [
  I32EnumAttrCase<"Drop", 0, "drop">,
  I32EnumAttrCase<"Clamp", 1, "clamp">,
  I32EnumAttrCase<"Flow", 2, "flow">]>;

def Histo_Combiner : Histo_Enum<"Combiner", "how updates to a bin combine", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Min", 1, "min">,
  I32EnumAttrCase<"Max", 2, "max">]>;

def Histo_Hint : Histo_Enum<"Hint", "how the samples spread over the bins", [
  I32EnumAttrCase<"Flat", 0, "flat">,
  I32EnumAttrCase<"Skewed", 1, "skewed">,
  I32EnumAttrCase<"Sorted", 2, "sorted">]>;

// From `lower` on, each picks one sample.
def Histo_QuantileMethod : Histo_Enum<"QuantileMethod", "how a quantile is estimated", [
  I32EnumAttrCase<"Linear", 0, "linear">,
  I32EnumAttrCase<"Midpoint", 1, "midpoint">,
  I32EnumAttrCase<"Mean", 2, "mean">,
  I32EnumAttrCase<"AveragedInvertedCdf", 3, "averaged_inverted_cdf">,
  I32EnumAttrCase<"InterpolatedInvertedCdf", 4, "interpolated_inverted_cdf">,
  I32EnumAttrCase<"Hazen", 5, "hazen">,
  I32EnumAttrCase<"Weibull", 6, "weibull">,
  I32EnumAttrCase<"MedianUnbiased", 7, "median_unbiased">,
  I32EnumAttrCase<"NormalUnbiased", 8, "normal_unbiased">,
  I32EnumAttrCase<"Lower", 9, "lower">,
  I32EnumAttrCase<"Higher", 10, "higher">,
  I32EnumAttrCase<"Nearest", 11, "nearest">,
  I32EnumAttrCase<"InvertedCdf", 12, "inverted_cdf">,
  I32EnumAttrCase<"ClosestObservation", 13, "closest_observation">,
  I32EnumAttrCase<"Rank", 14, "rank">]>;

def Histo_Nans : Histo_Enum<"Nans", "what NaN does to a quantile", [
  I32EnumAttrCase<"Propagate", 0, "propagate">,
  I32EnumAttrCase<"Omit", 1, "omit">,
  I32EnumAttrCase<"Last", 2, "last">]>;

def Histo_GroupAttr : Histo_Attr<"Group", "group"> {
  let summary = "Outputs that share a bin";
  let description = [{
    The map sends the index space to the leading, *batch*, dimensions of the
    group's outputs; their other dimensions are *binned*. The group takes as
    many of the op's outputs as it has combiners (`add`, `min` or `max`).

    With `row_dims`, so many of the batch dimensions come last, after the bins.
    Each bin then holds a *row*, and there may be no bins at all.

    ```mlir
    #histo.group<(row, column) -> (column), add, max>
    #histo.group<(row, column) -> (column), add, row_dims = 1>
    ```
  }];
  let parameters = (ins "AffineMap":$batchMap,
                        ArrayRefParameter<"Combiner">:$combiners,
                        "unsigned":$numRowDims);
  let hasCustomAssemblyFormat = 1;
}

//===----------------------------------------------------------------------===//
// How it is computed
//===----------------------------------------------------------------------===//

def Histo_VariantAttr : Histo_Attr<"Variant", "variant"> {
  let summary = "One way to run an op on a GPU";
  let description = [{
    An element of a [plan](#planattr): fields that each hold a word or a number.
    `tier` names the algorithm, and each algorithm defines its own fields.
    [Tiers and dispatch](../tiers.md#fields) lists them.

    ```mlir
    #histo.plan<{tier = cached, threads = 512, slots = 4096}>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"NamedAttribute">:$fields);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The value of a field, or null if it is not set.
    Attribute lookup(StringRef name) const;
  }];
}

def Histo_PlanAttr : Histo_Attr<"Plan", "plan"> {
  let summary = "How an op runs on a GPU";
  let description = [{
    A list of [variants](#variantattr). A call takes the first whose guards hold
    and which the device can launch; the last has no guards. The planning passes
    fill in the fields that are not set, and keep those that are.

    ```mlir
    #histo.plan<{tier = shared, max_bins = 4096}, {tier = global}>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"VariantAttr">:$variants);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Rewrites a plan that an older release wrote to one that means the same.
    static void upgrade(SmallVectorImpl<VariantAttr> &variants);
  }];
}

// A named op may give one of these words in place of a plan; see `expandPlan`.
def Histo_SortPlan : Histo_Enum<"SortPlan", "how a GPU sorts", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"SmallTiles", 1, "small_tiles">,
  I32EnumAttrCase<"LargeTiles", 2, "large_tiles">]>;

def Histo_SegmentPlan : Histo_Enum<"SegmentPlan", "how a GPU combines rows", [
  I32EnumAttrCase<"Gather", 0, "gather">,
  I32EnumAttrCase<"Shared", 1, "shared">,
  I32EnumAttrCase<"Atomics", 2, "atomics">]>;

def Histo_QuantilePlan : Histo_Enum<"QuantilePlan", "who selects from an entry", [
  I32EnumAttrCase<"Thread", 0, "thread">,
  I32EnumAttrCase<"Warp", 1, "warp">,
  I32EnumAttrCase<"Block", 2, "block">,
  I32EnumAttrCase<"Grid", 3, "grid">]>;

class Histo_PlanOrWord<I32EnumAttr words>
    : OptionalAttr<AnyAttrOf<[Histo_PlanAttr, words]>>;

def Histo_CostAttr : Histo_Attr<"Cost", "cost"> {
  let summary = "What one tier for many bins takes on a GPU";
  let description = [{
    The plan has the tier and the fields that suit it best. A call takes
    `start_ns`, and femtoseconds for each bin and for each visit of a block to a
    sample: `flat_fs` on a bell curve, where no bin is hot, and `hot_fs` on sorted data, where one
    bin is hot at a time.
  }];
  let parameters = (ins "PlanAttr":$plan, "int64_t":$start_ns, "int64_t":$bin_fs,
                        "int64_t":$flat_fs, "int64_t":$hot_fs);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Histo_TuningAttr : Histo_Attr<"Tuning", "tuning"> {
  let summary = "The costs that the planner weighs tiers by";
  let description = [{
    A tuning file, as `histo-bench --tune` writes it, holds one of these. It has
    the femtoseconds that reading a byte takes, and a cost for each tier that the
    planner weighs against others.
  }];
  let parameters = (ins "int64_t":$version, StringRefParameter<>:$chip,
                        "int64_t":$byte_fs, ArrayRefParameter<"CostAttr">:$costs);
  let assemblyFormat = [{
    `<` `version` $version `,` `chip` `=` $chip `,` `byte_fs` `=` $byte_fs `,`
    `[` $costs `]` `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The cost of the tier with that name, or null.
    CostAttr getCost(StringRef tier) const;
  }];
}

def Histo_Feature : I32BitEnumAttr<"Feature", "what a GPU may be able to do", [
  I32BitEnumAttrCaseNone<"None", "none">,
  I32BitEnumAttrCaseBit<"CooperativeLaunch", 0, "cooperative_launch">]> {
  let cppNamespace = "::mlir::histo";
  let genSpecializedAttr = 0;
}

def Histo_TargetAttr : Histo_Attr<"Target", "target"> {
  let summary = "The GPU to plan for";
  let description = [{
    Attached to a module as `histo.target`. `chip` names a row of the table of
    chips, `sm_75` to `sm_121`. The other fields are optional.

    | Field | Meaning | Default |
    |---|---|---|
    | `scratch_limit` | the most bytes of scratch memory that a call takes | 256 MiB |
    | `tuning` | the costs of the tiers | those of an H100 |
    | `sms` | the device's SMs. They bound the number of slices, and scale the built-in costs of counting | checked at run time; for costs, those of a common card |
    | `shared_bytes` | the shared memory of an SM | the chip's |
    | `l2_bytes` | the L2 cache, through which slices share their loads. Rows whose sums outgrow it may be sorted | enough for slices, and 50 MiB for rows |
    | `features` | `cooperative_launch`, or `none` | the chip's |
    | `bandwidth` | the gigabytes that its memory delivers in a second, which scale the built-in costs of reading and clearing | that of a common card |

    ```mlir
    module attributes {histo.target = #histo.target<chip = "sm_90", sms = 16>} {}
    ```
  }];
  let parameters = (ins StringRefParameter<>:$chip,
      DefaultValuedParameter<"int64_t", "kDefaultScratchLimit">:$scratch_limit,
      OptionalParameter<"TuningAttr">:$tuning,
      OptionalParameter<"std::optional<int64_t>">:$sms,
      OptionalParameter<"std::optional<int64_t>">:$shared_bytes,
      OptionalParameter<"std::optional<int64_t>">:$l2_bytes,
      OptionalParameter<"std::optional<Feature>">:$features,
      OptionalParameter<"std::optional<int64_t>">:$bandwidth);
  let builders = [AttrBuilder<(ins "StringRef":$chip, "int64_t":$scratchLimit,
                                   "TuningAttr":$tuning), [{
    return $_get($_ctxt, chip, scratchLimit, tuning, std::optional<int64_t>(),
                 std::optional<int64_t>(), std::optional<int64_t>(),
                 std::optional<Feature>(), std::optional<int64_t>());
  }]>];
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The chip's row of the table, with what this target says of the device.
    Chip getDevice() const;
  }];
}

//===----------------------------------------------------------------------===//
// Attributes of the kernel and host ops
//===----------------------------------------------------------------------===//

def Histo_Scope : Histo_Enum<"Scope", "the threads that an atomic is among", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"Device", 1, "device">]>;

// The values are those of HistoStatus.
def Histo_Status : Histo_Enum<"Status", "the outcome of a call", [
  I32EnumAttrCase<"InvalidArgument", 1, "invalid_argument">,
  I32EnumAttrCase<"Unsupported", 2, "unsupported">,
  I32EnumAttrCase<"OutOfMemory", 5, "out_of_memory">]>;

#endif // HISTOATTRS_TD
