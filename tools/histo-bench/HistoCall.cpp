//===- HistoCall.cpp - Call histo as a program would ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HistoCall.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace bench;
using namespace mlir::histo;
using llvm::formatv;

static const char *getTypeName(const Job &job) {
  return job.type == SampleType::U8 ? "ui8" : getName(job.type);
}

/// The image's size and pitch are run-time values.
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

/// The input's size, the bounds and the edges are run-time values.
static std::string getSource(const Job &job) {
  if (job.isImage())
    return getImageSource(job);
  std::string op = "bincount", binning;
  if (job.binning == Binning::Range) {
    op = "range";
    binning = "edges(%edges : !edges)";
  } else if (job.binning != Binning::Id) {
    op = "even";
    binning = formatv("range(%lo, %hi : f64) rule {0}",
                      job.binning == Binning::Edges ? "edges" : "histc");
  }
  return formatv(R"(
    !samples = memref<?x{0}>
    !edges = memref<?x{0}>
    !counts = memref<{1}xi{2}>
    func.func @bench(%x: !samples, %counts: !counts, %lo: f64, %hi: f64, %edges: !edges) {{
      histo.{3} overwrite ins(%x : !samples) {4} outs(%counts : !counts)
      return
    })",
                 getTypeName(job), job.bins, 8 * job.countBytes, op, binning);
}

static std::vector<Argument> getArguments(const Job &job,
                                          const Buffers &buffers) {
  static double lo = kLo, hi = kHi;
  if (!job.isImage())
    return {{buffers.input.get(), {job.elements}},
            {buffers.counts.get(), {job.bins}},
            {&lo},
            {&hi},
            {buffers.edges.get(), {buffers.edges ? job.bins + 1 : 0}}};
  std::vector<Argument> arguments{{buffers.input.get(),
                                   {job.getRows(), job.width, kLanes},
                                   {job.pitch * kLanes, kLanes, 1}}};
  for (int lane = 0; lane < kActiveLanes; ++lane)
    arguments.push_back(
        {get<int32_t>(buffers.counts) + lane * job.bins, {job.bins}});
  return arguments;
}

Aim PreparedHisto::getAim(const Job &job) const {
  llvm::StringMap<llvm::StringRef> fields;
  for (llvm::StringRef field : llvm::split(variant, ','))
    fields.insert(field.split('='));
  Aim aim;
  int64_t blocksPerSM = 1;
  llvm::to_integer(fields["slots"], aim.slots);
  llvm::to_integer(fields["blocks_per_sm"], blocksPerSM);
  aim.probes = fields["cache"] == "cuckoo" ? 2 : 1;
  // Blocks get equal shares of what one load of a warp reads.
  int64_t perLoad = 32 * 16 / getSampleBytes(job);
  aim.stretch =
      llvm::divideCeil(job.elements, perLoad * blocksPerSM * countSMs()) *
      perLoad;
  return aim;
}

std::optional<PreparedHisto> HistoPrograms::prepare(const Job &job,
                                                    const std::string &plan,
                                                    const Buffers &buffers) {
  std::string source = getSource(job);
  auto [entry, isNew] = programs.try_emplace(plan + source);
  if (isNew) {
    options.plan = plan;
    options.diagnose = [](auto, const std::string &text) {
      llvm::errs() << text;
    };
    entry->second = Program::compile(source, options);
  }
  const Program *program = entry->second.get();
  if (!program)
    return std::nullopt;

  PreparedHisto prepared;
  std::vector<Argument> arguments = getArguments(job, buffers);
  HistoCall query{};
  query.queryOnly = true;
  query.explainData = &prepared.variant;
  query.explain = [](void *data, const char *tried, const char *) {
    *static_cast<std::string *>(data) = tried;
  };
  if (program->run(arguments, query) != HistoSuccess) {
    llvm::WithColor::error() << query.message << '\n';
    return std::nullopt;
  }

  int64_t bytes = prepared.scratchBytes = query.scratchNeeded;
  prepared.work = [=, scratch = allocate(bytes)](cudaStream_t stream) {
    HistoCall call{};
    call.stream = stream;
    call.scratch = scratch.get();
    call.scratchBytes = bytes;
    if (program->run(arguments, call) != HistoSuccess) {
      llvm::WithColor::error() << call.message << '\n';
      std::exit(EXIT_FAILURE);
    }
  };
  return prepared;
}
