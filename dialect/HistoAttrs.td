//===- HistoAttrs.td - Enums and attributes -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTOATTRS_TD
#define HISTOATTRS_TD

include "HistoBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Histo_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::histo";
  let underlyingType = "uint8_t";
}

class Histo_Attr<string name, string attrMnemonic>
    : AttrDef<Histo_Dialect, name> {
  let mnemonic = attrMnemonic;
}

//===----------------------------------------------------------------------===//
// What a histogram means
//===----------------------------------------------------------------------===//

def Histo_Rule : Histo_Enum<"Rule", "how even bins are computed", [
  I32EnumAttrCase<"Edges", 0, "edges">,
  I32EnumAttrCase<"Exact", 1, "exact">,
  I32EnumAttrCase<"Histc", 2, "histc">,
  I32EnumAttrCase<"Scale", 3, "scale">]>;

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

def Histo_GroupAttr : Histo_Attr<"Group", "group"> {
  let summary = "Outputs that share a bin";
  let description = [{
    The map sends the index space to the leading, *batch*, dimensions of the
    group's outputs; their other dimensions are *binned*. The group takes as
    many of the op's outputs as it has combiners (`add`, `min` or `max`).

    ```mlir
    #histo.group<(row, column) -> (column), add, max>
    ```
  }];
  let parameters = (ins "AffineMap":$batchMap,
                        ArrayRefParameter<"Combiner">:$combiners);
  let hasCustomAssemblyFormat = 1;
}

//===----------------------------------------------------------------------===//
// How it is computed
//===----------------------------------------------------------------------===//

def Histo_Tier : Histo_Enum<"Tier", "where the counters live", [
  I32EnumAttrCase<"Shared", 0, "shared">,
  I32EnumAttrCase<"Global", 1, "global">,
  I32EnumAttrCase<"Private", 2, "private">,
  I32EnumAttrCase<"Cached", 3, "cached">,
  I32EnumAttrCase<"Register", 4, "register">,
  I32EnumAttrCase<"Values", 5, "values">,
  I32EnumAttrCase<"Sliced", 6, "sliced">,
  I32EnumAttrCase<"Packed", 7, "packed">,
  I32EnumAttrCase<"Partitioned", 8, "partitioned">]>;

def Histo_Mapping : Histo_Enum<"Mapping", "who counts a batch entry", [
  I32EnumAttrCase<"Flat", 0, "flat">,
  I32EnumAttrCase<"Block", 1, "block">,
  I32EnumAttrCase<"Warp", 2, "warp">,
  I32EnumAttrCase<"Thread", 3, "thread">,
  I32EnumAttrCase<"Columns", 4, "columns">]>;

def Histo_Hold : Histo_Enum<"Hold", "what a thread keeps in registers", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Hot", 1, "hot">]>;

def Histo_Launch : Histo_Enum<"Launch", "how a variant is launched", [
  I32EnumAttrCase<"SingleBlock", 0, "single_block">,
  I32EnumAttrCase<"Cooperative", 1, "cooperative">,
  I32EnumAttrCase<"Plain", 2, "plain">]>;

def Histo_Cache : Histo_Enum<"Cache", "how a bin finds a slot", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Single", 1, "single">,
  I32EnumAttrCase<"Cuckoo", 2, "cuckoo">]>;

def Histo_Aggregate : Histo_Enum<"Aggregate", "how misses are merged", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Run", 1, "run">,
  I32EnumAttrCase<"Warp", 2, "warp">]>;

def Histo_Spill : Histo_Enum<"Spill", "where misses are counted", [
  I32EnumAttrCase<"Output", 0, "output">,
  I32EnumAttrCase<"Private", 1, "private">]>;

def Histo_Memory : Histo_Enum<"Memory", "where a table is read from", [
  I32EnumAttrCase<"Shared", 0, "shared">,
  I32EnumAttrCase<"Global", 1, "global">]>;

def Histo_PlanAttr : Histo_Attr<"Plan", "plan"> {
  let summary = "How a histogram runs on a GPU";
  let description = [{
    A list of variants. A call takes the first whose guards hold and which the
    device can launch; the last has no guards. The planning passes fill in the
    fields that are not set, and keep those that are.

    | Field | Values |
    |---|---|
    | `tier` | `register`, `shared`, `values`, `sliced`, `packed`, `partitioned`, `cached`, `private`, `global` |
    | `mapping` | who counts a batch entry: a `block`, a `warp`, a `thread`, or one of a row of threads, `columns`; `flat`, the default, makes the entry part of the bin |
    | `window` | with `columns`, the threads side by side: a power of two that divides `threads` |
    | `width` | with `columns`, in the `register` tier: the columns that one load reads, 1 by default |
    | `launch` | `single_block` (one for each batch entry), `cooperative`, `plain` |
    | `threads` | threads per block: a multiple of 32, up to 1024 |
    | `items` | samples of each input that a thread has in flight: whole loads |
    | `blocks_per_sm` | the most blocks to place on one SM |
    | `replicas` | copies of each shared counter: a power of two, up to 32 |
    | `slice` | the most bins that a block holds in the `values`, `sliced`, `packed` and `partitioned` tiers; a power of two in the last |
    | `bits` | the width of a `packed` counter: 4 or 8 |
    | `hold` | `hot` keeps the totals of a bin that repeats in registers; `none` is the default |
    | `cache` | in the `cached` tier: `none`, `single` (one probe), `cuckoo` (two) |
    | `slots` | the cache's size for each group: a power of two, from 32 |
    | `aggregate` | how misses merge: `none`, `run` (in a thread), `warp` |
    | `spill` | where misses go: `output`, `private` (a copy for each block) |
    | `edges` | where explicit edges are read from: `shared`, `global` |
    | `cells` | the most cells in the table that finds a sample's edges |
    | `max_samples`, `max_bins`, `max_entries` | guards: skip the variant above this size; samples and bins are those of one entry, unless the mapping is `flat` |
    | `max_repeats` | a guard that the kernel checks: the percentage of sampled pairs of nearby samples that may share a bin |

    ```mlir
    #histo.plan<{tier = shared, max_bins = 4096}, {tier = global}>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"Variant">:$variants);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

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
    the femtoseconds that reading a byte takes, and a cost for each of the tiers
    `cached`, `sliced`, `packed` and `partitioned`.
  }];
  let parameters = (ins "int64_t":$version, StringRefParameter<>:$chip,
                        "int64_t":$byte_fs, ArrayRefParameter<"CostAttr">:$costs);
  let assemblyFormat = [{
    `<` `version` $version `,` `chip` `=` $chip `,` `byte_fs` `=` $byte_fs `,`
    `[` $costs `]` `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Null if there is none.
    CostAttr getCost(Tier tier) const;
  }];
}

def Histo_TargetAttr : Histo_Attr<"Target", "target"> {
  let summary = "The GPU to plan for";
  let description = [{
    Attached to a module as `histo.target`. It names a row of the table of
    chips, `sm_75` to `sm_121`. No call takes more than `scratch_limit` bytes of
    scratch memory, 256 MiB unless it is set. Without a `tuning`, the planner uses
    that of an H100.

    ```mlir
    module attributes {histo.target = #histo.target<chip = "sm_90">} {}
    ```
  }];
  let parameters = (ins StringRefParameter<>:$chip,
      DefaultValuedParameter<"int64_t", "kDefaultScratchLimit">:$scratch_limit,
      OptionalParameter<"TuningAttr">:$tuning);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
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
