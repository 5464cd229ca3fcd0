//===- Source.cpp - The IR and the arguments of each job ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Source.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace bench;
using namespace mlir::histo;
using llvm::formatv;

static bool isUnsigned(const Job &job) { return job.type <= SampleType::U16; }

static std::string getSignlessName(const Job &job) {
  return isUnsigned(job) ? formatv("i{0}", 8 * getSampleBytes(job)).str()
                         : getName(job.type);
}

static std::string getTypeName(const Job &job) {
  return (isUnsigned(job) ? "u" : "") + getSignlessName(job);
}

/// The aliases, and the start of a function whose last arguments say how to
/// bin.
static std::string getHeader(const Job &job, const std::string &arrays) {
  std::string constants;
  if (job.hasStaticBounds && job.hasIntegers())
    constants = formatv("%lo = arith.constant {0} : i64\n"
                        "%hi = arith.constant {1} : i64",
                        job.origin, job.origin + job.span);
  else if (job.hasStaticBounds)
    constants = formatv("%lo = arith.constant {0:f} : f64\n"
                        "%hi = arith.constant {1:f} : f64",
                        kLo, kHi);
  return formatv(R"(
    !bound = {0}
    !edges = memref<?x{1}>
    !counts = memref<{2}{3}{4}{5}>
    func.func @bench({6}, %{7}lo: !bound, %{7}hi: !bound, %edges: !edges) {{
      {8})",
                 job.hasIntegers() ? "i64" : "f64", getTypeName(job),
                 job.isBatched() ? "?x" : "",
                 job.binning == Binning::NonZero ? ""
                 : job.hasDynamicBins ? "?x"
                                      : std::to_string(job.bins) + "x",
                 job.weights ? "f" : "i", 8 * job.countBytes, arrays,
                 job.hasStaticBounds ? "unused_" : "", constants);
}

static std::string getBinOptions(const Job &job) {
  std::string upper = job.isOpen ? " upper open" : "";
  return job.binning == Binning::Range
             ? upper
             : std::string(" rule ") + getName(job.binning) + upper;
}

/// The ops that find %bin{lane} and %keep{lane}.
static std::string getChannelBin(const Job &job, int64_t lane) {
  if (job.binning == Binning::Id)
    return formatv("%bin{0} = arith.index_cast{1} %x{0} : {2} to index\n"
                   "%keep{0} = arith.constant true\n",
                   lane, isUnsigned(job) ? "ui" : "", getSignlessName(job));
  bool hasEdges = job.binning == Binning::Range;
  return formatv(
      "%bin{0}, %keep{0} = histo.{1}_bin {2} %x{0} {3}{4} : {5}, {6}\n", lane,
      hasEdges ? "range" : "even", isUnsigned(job) ? "unsigned" : "",
      hasEdges ? formatv("edges(%e{0})", lane).str()
               : formatv("range(%lo, %hi) bins(%bins{0})", lane).str(),
      getBinOptions(job), getSignlessName(job), hasEdges ? "!edges" : "!bound");
}

static std::string getImageSource(const Job &job) {
  bool hasRows = job.getRows() > 1;
  auto ifRows = [&](const char *text) { return hasRows ? text : ""; };
  auto list = [&](llvm::function_ref<std::string(int64_t)> getItem,
                  const char *separator = ", ") {
    return llvm::join(llvm::map_to_vector(llvm::seq(job.activeLanes), getItem),
                      separator);
  };
  auto each = [&](const char *format, const char *separator = ", ") {
    return list(
        [&](int64_t lane) {
          return formatv(/*Validate=*/false, format, lane).str();
        },
        separator);
  };
  auto getChannelType = [&](int64_t lane) -> std::string {
    return formatv(
        "!channel{0} = memref<{1}?x{2}, strided<[{3}{4}], offset: {0}>>", lane,
        ifRows("?x"), getTypeName(job), ifRows("?, "), job.lanes);
  };
  auto getChannel = [&](int64_t lane) -> std::string {
    return formatv(
        "%channel{0} = memref.subview %image[{1}0, {0}][{2}%w, 1][{3}1, 1]"
        " : !image to !channel{0}\n"
        "%bins{0} = memref.dim %counts{0}, %c0 : !counts",
        lane, ifRows("0, "), ifRows("%h, "), ifRows("1, "));
  };
  std::string edges, edgeArguments;
  if (job.binning == Binning::Range) {
    edges = "params(" + each("%edges") + " : " + each("!edges") + ")";
    edgeArguments = ", " + each("%e{0}: !edges");
  }
  std::string aliases =
      formatv(R"(
    !image = memref<{0}?x{1}x{2}, strided<[{3}{1}, 1]>>
    !sample = {4}
    #pixel = affine_map<({5}x) -> ({5}x)>
    #all = #histo.group<({5}x) -> (), add>
    {6})",
              ifRows("?x"), job.lanes, getTypeName(job), ifRows("?, "),
              getSignlessName(job), ifRows("y, "), list(getChannelType, "\n"));
  return aliases +
         getHeader(job, "%image: !image, " + each("%counts{0}: !counts")) +
         formatv(
             R"(
      %c0 = arith.constant 0 : index
      %inner = arith.constant {0} : index
      %one = arith.constant 1 : i{1}
      %h = memref.dim %image, %c0 : !image
      %w = memref.dim %image, %inner : !image
      {2}
      histo.generic overwrite maps [{3}] groups [{4}] ins({5} : {6}) {7} outs({8} : {9}) {{
      ^bb0({10}{11}):
        {12}
        histo.yield {13}
      }
      return
    })",
             int{hasRows}, 8 * job.countBytes, list(getChannel, "\n"),
             each("#pixel"), each("#all"), each("%channel{0}"),
             each("!channel{0}"), edges, each("%counts{0}"), each("!counts"),
             each("%x{0}: !sample"), edgeArguments,
             list([&](int64_t lane) { return getChannelBin(job, lane); }, ""),
             list([&](int64_t lane) -> std::string {
               return formatv("bin[%bin{0}] if %keep{0} with(%one : i{1})",
                              lane, 8 * job.countBytes);
             }))
             .str();
}

static std::string getNamedSource(const Job &job) {
  const char *op = "even";
  std::string clauses = job.weights ? "weights(%w : !weights) " : "";
  if (job.isMasked)
    clauses += "mask(%mask : !mask) ";
  if (job.isBatched())
    clauses += formatv("axes [{0}] ", job.axis);
  if (job.binning == Binning::Id) {
    op = "bincount";
  } else if (job.binning == Binning::NonZero) {
    op = "count_nonzero";
  } else if (job.binning == Binning::Range) {
    op = "range";
    clauses += "edges(%edges : !edges)" + getBinOptions(job);
  } else {
    clauses += "range(%lo, %hi : !bound)" + getBinOptions(job);
  }
  std::string aliases =
      formatv(R"(
    !samples = memref<{0}?x{1}{2}>
    !weights = memref<{0}?xf{3}>
    !mask = memref<{0}?xi1>)",
              job.isBatched() ? "?x" : "", getTypeName(job),
              job.lanes != 1 ? ", strided<[?]>" : "", 8 * job.countBytes);
  return aliases +
         getHeader(
             job,
             "%x: !samples, %w: !weights, %mask: !mask, %counts: !counts") +
         formatv(R"(
      histo.{0} overwrite {1} ins(%x : !samples) {2} outs(%counts : !counts)
      return
    })",
                 op, job.isDeterministic ? "deterministic" : "", clauses)
             .str();
}

static std::string getMagnitudeSource(const Job &job) {
  return formatv(R"(
    !samples = tensor<?x{0}>
    !counts = tensor<{1}xi32>
    func.func @bench(%x: !samples, %init: !counts, %lo: f64, %hi: f64) -> !counts {{
      %sizes = math.absf %x : !samples
      %counts = histo.even overwrite ins(%sizes : !samples) range(%lo, %hi : f64) {2}
          outs(%init : !counts) -> !counts
      return %counts : !counts
    })",
                 getTypeName(job), job.bins, getBinOptions(job));
}

static std::string getPairSource(const Job &job) {
  return formatv(R"(
    !labels = memref<?xi64>
    !counts = memref<{0}x{0}xi32>
    #each = affine_map<(i) -> (i)>
    func.func @bench(%truth: !labels, %guess: !labels, %counts: !counts) {{
      %one = arith.constant 1 : i32
      %ignored = arith.constant 255 : i64
      histo.generic overwrite maps [#each, #each] groups [#histo.group<(i) -> (), add>]
          ins(%truth, %guess : !labels, !labels) outs(%counts : !counts) {{
      ^bb0(%a: i64, %b: i64):
        %row = arith.index_cast %a : i64 to index
        %column = arith.index_cast %b : i64 to index
        %keep = arith.cmpi ne, %a, %ignored : i64
        histo.yield bin[%row, %column] if %keep with(%one : i32)
      }
      return
    })",
                 kClasses);
}

static std::string getTreeSource(const Job &job) {
  return formatv(R"(
    !features = memref<?x?xui8>
    !weights = memref<?xf32>
    !sums = memref<?x{0}xf32>
    #row = affine_map<(i, j) -> (i)>
    func.func @bench(%x: !features, %g: !weights, %h: !weights, %gs: !sums, %hs: !sums) {{
      %true = arith.constant true
      histo.generic overwrite {1} maps [affine_map<(i, j) -> (i, j)>, #row, #row]
          groups [#histo.group<(i, j) -> (j), add, add>]
          ins(%x, %g, %h : !features, !weights, !weights) outs(%gs, %hs : !sums, !sums) {{
      ^bb0(%id: i8, %gradient: f32, %hessian: f32):
        %bin = arith.index_castui %id : i8 to index
        histo.yield bin[%bin] if %true with(%gradient, %hessian : f32, f32)
      }
      return
    })",
                 job.bins, job.isDeterministic ? "deterministic" : "");
}

static std::string getScatterSource(const Job &job) {
  const char *ones = R"(
      %updates = "stablehlo.constant"() <{value = dense<1> : !updates}> : () -> !updates)";
  return formatv(R"(
    !total = tensor<{2}>
    !totals = tensor<{1}x{2}>
    !updates = tensor<{0}x{2}>
    func.func @bench(%ids: tensor<{0}x1xi32> {3}) -> !totals {{
      %zeros = "stablehlo.constant"() <{{value = dense<0{4}> : !totals}> : () -> !totals
      {5}
      %totals = "stablehlo.scatter"(%zeros, %ids, %updates) <{{scatter_dimension_numbers =
          #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
                             index_vector_dim = 1>}> ({{
      ^bb0(%old: !total, %update: !total):
        %sum = "stablehlo.add"(%old, %update) : (!total, !total) -> !total
        "stablehlo.return"(%sum) : (!total) -> ()
      }) : (!totals, tensor<{0}x1xi32>, !updates) -> !totals
      return %totals : !totals
    })",
                 job.elements, job.bins, job.weights ? "f32" : "i32",
                 job.weights ? ", %updates: !updates" : "",
                 job.weights ? ".0" : "", job.weights ? "" : ones);
}

static std::string getLoopSource(const Job &job) {
  return formatv(R"(
    !counts = tensor<{0}xi32>
    func.func @bench(%ids: tensor<?xi32>) -> !counts {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      %zeros = arith.constant dense<0> : !counts
      %size = tensor.dim %ids, %c0 : tensor<?xi32>
      %counts = scf.for %i = %c0 to %size step %c1 iter_args(%before = %zeros) -> !counts {{
        %id = tensor.extract %ids[%i] : tensor<?xi32>
        %bin = arith.index_cast %id : i32 to index
        %old = tensor.extract %before[%bin] : !counts
        %new = arith.addi %old, %one : i32
        %after = tensor.insert %new into %before[%bin] : !counts
        scf.yield %after : !counts
      }
      return %counts : !counts
    })",
                 job.bins);
}

std::string bench::getSource(const Job &job) {
  if (job.spelling != Spelling::Op)
    return job.spelling == Spelling::Scatter ? getScatterSource(job)
                                             : getLoopSource(job);
  if (job.isImage())
    return getImageSource(job);
  if (job.form == Form::Magnitudes)
    return getMagnitudeSource(job);
  if (job.form == Form::Pairs)
    return getPairSource(job);
  return job.weights == 2 ? getTreeSource(job) : getNamedSource(job);
}

std::vector<Argument> bench::getArguments(const Job &job,
                                          const Buffers &buffers) {
  static double zero = 0, lo = kLo, hi = kHi;
  // A scalar is passed by its address, so it has to outlive the call.
  thread_local std::map<int64_t, int64_t> integers;
  auto getInteger = [](int64_t value) { return &(integers[value] = value); };
  auto getCounts = [&](int64_t output) {
    Argument counts{get<char>(buffers.counts) +
                    output * job.getKeys() * job.countBytes};
    if (job.isBatched())
      counts.shape.push_back(job.getEntries());
    if (job.binning != Binning::NonZero)
      counts.shape.push_back(job.bins);
    return counts;
  };
  auto getWeights = [&](int64_t output) {
    return Argument{buffers.getWeights(job, output), {job.getWeightsEach()}};
  };
  Argument input{buffers.input.get(), {job.elements / job.lanes}};
  if (job.isBatched())
    input.shape = {job.elements / job.columns, job.columns};

  if (job.spelling == Spelling::Scatter)
    input.shape.push_back(1);

  if (job.spelling != Spelling::Op)
    return job.weights ? std::vector{input, getWeights(0), getCounts(0)}
                       : std::vector{input, getCounts(0)};
  if (job.form == Form::Magnitudes)
    return {input, getCounts(0), {&zero}, {&hi}};
  if (job.form == Form::Pairs)
    return {
        {input.data, {job.elements / 2}},
        {get<int64_t>(buffers.input) + job.elements / 2, {job.elements / 2}},
        {buffers.counts.get(), {kClasses, kClasses}}};
  if (job.weights == 2)
    return {input, getWeights(0), getWeights(1), getCounts(0), getCounts(1)};

  std::vector<Argument> arguments;
  if (!job.isImage()) {
    Argument none{nullptr, mlir::histo::Shape(input.shape.size(), 0)};
    arguments = {
        input,
        job.weights ? Argument{buffers.getWeights(job), input.shape} : none,
        job.isMasked ? Argument{buffers.getMask(job), input.shape} : none};
    if (job.lanes != 1)
      arguments.front().strides = {job.lanes};
  } else if (job.getRows() > 1) {
    arguments = {{input.data,
                  {job.getRows(), job.width, job.lanes},
                  {job.pitch * job.lanes, job.lanes, 1}}};
  } else {
    arguments = {{input.data, {job.width, job.lanes}}};
  }
  for (int64_t output : llvm::seq(job.getOutputs()))
    arguments.push_back(getCounts(output));
  if (job.hasIntegers())
    arguments.insert(arguments.end(), {{getInteger(job.origin)},
                                       {getInteger(job.origin + job.span)}});
  else
    arguments.insert(arguments.end(), {{&lo}, {&hi}});
  arguments.push_back(
      {buffers.edges.get(), {buffers.edges ? job.bins + 1 : 0}});
  return arguments;
}
