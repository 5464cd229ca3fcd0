//===- Source.cpp - The IR and the arguments of each job ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Source.h"

#include "llvm/Support/FormatVariadic.h"

using namespace bench;
using namespace mlir::histo;
using llvm::formatv;

static const char *getTypeName(const Job &job) {
  return job.type == SampleType::U8 ? "ui8" : getName(job.type);
}

static std::string getImageSource(const Job &job) {
  return formatv(R"(
    !image = memref<?x?x4x{0}, strided<[?, 4, 1]>>
    !red = memref<?x?x{0}, strided<[?, 4]>>
    !green = memref<?x?x{0}, strided<[?, 4], offset: 1>>
    !blue = memref<?x?x{0}, strided<[?, 4], offset: 2>>
    !counts = memref<{1}xi32>
    #pixel = affine_map<(y, x) -> (y, x)>
    #all = #histo.group<(y, x) -> (), add>
    func.func @bench(%image: !image, %reds: !counts, %greens: !counts, %blues: !counts) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      %true = arith.constant true
      %h = memref.dim %image, %c0 : !image
      %w = memref.dim %image, %c1 : !image
      %red = memref.subview %image[0, 0, 0][%h, %w, 1][1, 1, 1] : !image to !red
      %green = memref.subview %image[0, 0, 1][%h, %w, 1][1, 1, 1] : !image to !green
      %blue = memref.subview %image[0, 0, 2][%h, %w, 1][1, 1, 1] : !image to !blue
      histo.generic overwrite maps [#pixel, #pixel, #pixel] groups [#all, #all, #all]
          ins(%red, %green, %blue : !red, !green, !blue)
          outs(%reds, %greens, %blues : !counts, !counts, !counts) {{
      ^bb0(%r: i{2}, %g: i{2}, %b: i{2}):
        %i = arith.{3} %r : i{2} to index
        %j = arith.{3} %g : i{2} to index
        %k = arith.{3} %b : i{2} to index
        histo.yield bin[%i] if %true with(%one : i32), bin[%j] if %true with(%one : i32),
                    bin[%k] if %true with(%one : i32)
      }
      return
    })",
                 getTypeName(job), job.bins, 8 * getSampleBytes(job),
                 job.type == SampleType::U8 ? "index_castui" : "index_cast");
}

static std::string getBinning(const Job &job) {
  if (job.binning == Binning::Range)
    return "edges(%edges : !edges)";
  if (job.binning == Binning::Id || job.binning == Binning::NonZero)
    return "";
  return formatv("range(%lo, %hi : f64) rule {0}",
                 job.binning == Binning::Edges ? "edges" : "histc");
}

static std::string getNamedSource(const Job &job) {
  static constexpr const char *ops[] = {"bincount", "even", "even", "range",
                                        "count_nonzero"};
  std::string clauses = job.weights ? "weights(%w : !weights) " : "";
  if (job.isBatched())
    clauses += formatv("axes [{0}] ", job.axis);
  return formatv(
      R"(
    !samples = memref<{0}?x{1}>
    !edges = memref<?x{1}>
    !weights = memref<?x{3}>
    !counts = memref<{0}{2}{3}>
    func.func @bench(%x: !samples, %counts: !counts, %lo: f64, %hi: f64, %edges: !edges,
                     %w: !weights) {{
      histo.{4} overwrite {5} ins(%x : !samples) {6} outs(%counts : !counts)
      return
    })",
      job.isBatched() ? "?x" : "", getTypeName(job),
      job.binning == Binning::NonZero ? ""
      : job.hasDynamicBins            ? "?x"
                                      : std::to_string(job.bins) + "x",
      (job.weights ? "f" : "i") + std::to_string(8 * job.countBytes),
      ops[static_cast<int>(job.binning)],
      job.isDeterministic ? "deterministic" : "", clauses + getBinning(job));
}

static std::string getMagnitudeSource(const Job &job) {
  return formatv(R"(
    !samples = tensor<?x{0}>
    !counts = tensor<{1}xi32>
    func.func @bench(%x: !samples, %init: !counts, %lo: f64, %hi: f64) -> !counts {{
      %sizes = math.absf %x : !samples
      %counts = histo.even overwrite ins(%sizes : !samples) {2} outs(%init : !counts) -> !counts
      return %counts : !counts
    })",
                 getTypeName(job), job.bins, getBinning(job));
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
  Argument input{buffers.input.get(), {job.elements}};
  if (job.isBatched())
    input.shape = {job.elements / job.columns, job.columns};

  if (job.spelling == Spelling::Scatter)
    input.shape.push_back(1);

  if (job.spelling != Spelling::Op)
    return job.weights ? std::vector{input, getWeights(0), getCounts(0)}
                       : std::vector{input, getCounts(0)};
  if (job.isImage())
    return {{input.data,
             {job.getRows(), job.width, kLanes},
             {job.pitch * kLanes, kLanes, 1}},
            getCounts(0),
            getCounts(1),
            getCounts(2)};
  if (job.form == Form::Magnitudes)
    return {input, getCounts(0), {&zero}, {&hi}};
  if (job.form == Form::Pairs)
    return {
        {input.data, {job.elements / 2}},
        {get<int64_t>(buffers.input) + job.elements / 2, {job.elements / 2}},
        {buffers.counts.get(), {kClasses, kClasses}}};
  if (job.weights == 2)
    return {input, getWeights(0), getWeights(1), getCounts(0), getCounts(1)};
  return {input,
          getCounts(0),
          {&lo},
          {&hi},
          {buffers.edges.get(), {buffers.edges ? job.bins + 1 : 0}},
          job.weights ? getWeights(0) : Argument{nullptr, {0}}};
}
