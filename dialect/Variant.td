//===- Variant.td - The fields of a plan ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is generated apart from the other attributes, so that a new tier or field
// rebuilds only the code that reads plans.
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_VARIANT_TD
#define HISTO_VARIANT_TD

include "HistoBase.td"

def Histo_Tier : Histo_Enum<"Tier", "where the counters live", [
  I32EnumAttrCase<"Shared", 0, "shared">,
  I32EnumAttrCase<"Global", 1, "global">,
  I32EnumAttrCase<"Private", 2, "private">,
  I32EnumAttrCase<"Cached", 3, "cached">,
  I32EnumAttrCase<"Register", 4, "register">,
  I32EnumAttrCase<"Values", 5, "values">,
  I32EnumAttrCase<"Sliced", 6, "sliced">,
  I32EnumAttrCase<"Packed", 7, "packed">,
  I32EnumAttrCase<"Partitioned", 8, "partitioned">,
  I32EnumAttrCase<"Exchange", 9, "exchange">]>;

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
  I32EnumAttrCase<"Plain", 2, "plain">,
  I32EnumAttrCase<"RollCall", 3, "roll_call">]>;

def Histo_Spread : Histo_Enum<"Spread", "how bins lie in the memory banks", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Hashed", 1, "hashed">]>;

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
  I32EnumAttrCase<"Private", 1, "private">,
  I32EnumAttrCase<"Wide", 2, "wide">]>;

def Histo_Sums : Histo_Enum<"Sums", "the type of partial sums of f32", [
  I32EnumAttrCase<"Narrow", 0, "narrow">,
  I32EnumAttrCase<"Wide", 1, "wide">]>;

def Histo_Memory : Histo_Enum<"Memory", "where a table is read from", [
  I32EnumAttrCase<"Shared", 0, "shared">,
  I32EnumAttrCase<"Global", 1, "global">]>;

//===----------------------------------------------------------------------===//
// Fields
//===----------------------------------------------------------------------===//

class Histo_Field<string fieldName, string valueType, string text,
                  string memberName = fieldName>
    : OptionalParameter<"std::optional<" # valueType # ">", text> {
  string name = fieldName;
  string member = memberName;
  let parser = "parseField<" # valueType # ">($_parser, \"" # name # "\")";
  let printer = "$_printer << printField(*$_self)";
}

class Histo_Number<string name, string text, string member = name>
    : Histo_Field<name, "int64_t", text, member>;

class Histo_Choice<string name, I32EnumAttr choices, string text>
    : Histo_Field<name, choices.className, text # ": " # !interleave(
          !foreach(choice, choices.enumerants, "`" # choice.str # "`"), ", ")>;

// In the order in which they are printed.
defvar histoFields = [
  Histo_Choice<"tier", Histo_Tier, "where the counters live">,
  Histo_Choice<"mapping", Histo_Mapping,
    "who counts a batch entry; by default it is part of the bin">,
  Histo_Number<"window", "with `mapping = columns`, the threads side by side: "
    "a power of two that divides `threads`">,
  Histo_Number<"width", "with `mapping = columns`, the columns that one load "
    "reads; 1 by default">,
  Histo_Choice<"launch", Histo_Launch,
    "how the kernel starts; a single block is one for each batch entry">,
  Histo_Number<"fill", "the most blocks to launch, as a percentage of those that "
    "can run at once; 100 by default, and more only for a plain launch">,
  Histo_Number<"threads", "threads per block: a multiple of 32, up to 1024">,
  Histo_Number<"items",
    "samples of each input that a thread has in flight: whole loads">,
  Histo_Number<"blocks_per_sm", "the most blocks to place on one SM",
    "blocksPerSM">,
  Histo_Number<"replicas",
    "copies of each shared counter: a power of two, up to 32">,
  Histo_Number<"slice", "the most bins that a block holds at a time">,
  Histo_Number<"bits", "the width of a narrow counter: 4 or 8">,
  Histo_Choice<"spread", Histo_Spread, "whether counters are shuffled, so that no "
    "stride keeps to one bank; by default they are not">,
  Histo_Choice<"hold", Histo_Hold, "whether a thread keeps the totals of a bin "
    "that repeats in registers; by default it does not">,
  Histo_Choice<"cache", Histo_Cache,
    "whether a bin tries no slot of a cache, one or two">,
  Histo_Number<"slots",
    "the cache's size for each group: a power of two, from 32">,
  Histo_Choice<"aggregate", Histo_Aggregate,
    "whether misses merge in a thread's run, or in a warp">,
  Histo_Choice<"spill", Histo_Spill,
    "whether misses go to the output, to a copy for each block, or to one copy "
    "of the f32 sums in f64">,
  Histo_Choice<"sums", Histo_Sums, "whether a block keeps its part of an f32 "
    "sum in f64; by default it does not">,
  Histo_Choice<"edges", Histo_Memory, "where explicit edges are read from">,
  Histo_Number<"cells",
    "the most cells in the table that finds a sample's edges">,
  Histo_Number<"max_samples", "a guard on the samples: those of one entry, "
    "unless the mapping is `flat`", "maxSamples">,
  Histo_Number<"max_bins", "the same on the bins", "maxBins">,
  Histo_Number<"min_bins", "a guard that there are so many bins", "minBins">,
  Histo_Number<"min_samples_per_bin", "a guard that there are so many samples "
    "for each bin, on average", "minSamplesPerBin">,
  Histo_Number<"max_points", "a guard on the samples of all entries together",
    "maxPoints">,
  Histo_Number<"max_entries", "a guard on the batch entries", "maxEntries">,
  Histo_Number<"max_repeats", "a guard that the kernel checks: the percentage "
    "of sampled pairs of nearby samples that may share a bin", "maxRepeats">];

def Histo_VariantAttr : Histo_Attr<"Variant", "variant"> {
  let summary = "One way to run a histogram on a GPU";
  let description = [{
    An element of a [plan](#planattr). Each field is optional, and a tier has
    only those that mean something to it. A call whose sizes pass a guard's limit
    skips the variant.

    ```mlir
    #histo.plan<{tier = cached, threads = 512, slots = 4096}>
    ```
  }];
  let parameters = !dag(ins, histoFields, !foreach(f, histoFields, f.name));
  let assemblyFormat = "`{` struct(params) `}`";

  // The planner works on a struct of the same fields.
  defvar members = !interleave(!foreach(f, histoFields, f.member), ", ");
  let extraClassDeclaration = [{
    struct Values {
      }] # !interleave(!foreach(f, histoFields,
               f.cppType # " " # f.member # ";"), "\n") # [{

      auto tie() const { return std::tie(}] # members # [{); }

      /// Calls `visit(name, member)` for each field.
      template <typename Visitor>
      static void forEachField(Visitor visit) {
        }] # !interleave(!foreach(f, histoFields,
                 "visit(\"" # f.name # "\", &Values::" # f.member # ");"),
                 "\n") # [{
      }
    };
    Values getValues() const;
  }];
  let extraClassDefinition = [{
    $cppClass::Values $cppClass::getValues() const {
      return std::apply([](auto... fields) { return Values{fields...}; },
                        getImpl()->getAsKey());
    }
  }];
}

#endif // HISTO_VARIANT_TD
