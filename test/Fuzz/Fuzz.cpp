//===- Fuzz.cpp - libFuzzer's way into the parsers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// $HISTO_FUZZ names the target: npy, inline, plan, tuning, cache, import or ir.
//
//===----------------------------------------------------------------------===//

#include "Compiler/DiskCache.h"
#include "Compiler/Signature.h"
#include "Tools/HostArray.h"
#include "histo/Compiler/AheadOfTime.h"
#include "histo/Compiler/Frontends.h"
#include "histo/Planning/Variant.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fstream>
#include <random>

using namespace llvm;
using namespace mlir::histo;

static constexpr const char *kBincount = R"(
  func.func @f(%x: memref<?xi32>, %out: memref<300000xi32>) {
    histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<300000xi32>)
    return
  })";

static void require(bool holds, const char *promise) {
  if (!holds)
    report_fatal_error(promise);
}

static StringRef getTarget() {
  static StringRef target = std::getenv("HISTO_FUZZ");
  return target;
}

/// Beside the fuzzer's other files, since a crash leaves it behind.
static std::string getScratchPath() {
  static std::string program = sys::fs::getMainExecutable("", nullptr);
  return program + "-" + getTarget().str();
}

static void compile(const std::string &source, CompileOptions options,
                    bool isOnGpu) {
  bool hasError = false;
  options.chip = isOnGpu ? "sm_90" : "";
  options.diagnose = [&](CompileOptions::Severity severity, const auto &) {
    hasError |= severity == CompileOptions::Severity::Error;
  };
  bool compiles = isOnGpu ? compileToPTX(source, options).has_value()
                          : Program::compile(source, options) != nullptr;
  require(compiles != hasError, "a source compiles, or else gets an error");
}

static void fuzzNpy(StringRef input) {
  auto file = WritableMemoryBuffer::getNewUninitMemBuffer(input.size());
  copy(input, file->getBufferStart());
  if (auto array = expectedToOptional(readNpy(std::move(file))))
    require(cantFail(HostArray::getBytes(array->type, array->shape)) ==
                static_cast<int64_t>(array->bytes.size()),
            "an array has the bytes that its shape says");
}

static void fuzzInline(StringRef input) {
  Parameter parameter;
  parameter.shape = {2, 3};
  for (auto kind : {ElementType::Signed, ElementType::Float}) {
    parameter.type = {kind, 4};
    if (auto array = expectedToOptional(readInline(input, parameter)))
      require(array->bytes.size() == 24, "an array fits its parameter");
  }
}

static void fuzzPlan(StringRef input) {
  if (!expectedToOptional(Variant::parse(input)))
    return;
  CompileOptions options;
  options.plan = input;
  compile(kBincount, options, /*isOnGpu=*/true);
}

static void fuzzTuning(StringRef input) {
  CompileOptions options;
  options.tuning = getScratchPath();
  std::ofstream(options.tuning, std::ios::binary) << input.str();
  compile(kBincount, options, /*isOnGpu=*/true);
}

static void fuzzCache(StringRef input) {
  consumeError(Signature::deserialize(input.split('\n').first).takeError());
  CompileOptions options;
  options.cacheDirectory = getScratchPath();
  DiskCache cache(kBincount, options);
  cache.write("part", input);
  require(cache.read("part") == input, "an entry is read as it was written");
  std::error_code error;
  for (sys::fs::directory_iterator file(options.cacheDirectory, error), end;
       file != end; file.increment(error))
    if (StringRef(file->path()).contains("llvmcache-"))
      std::ofstream(file->path(), std::ios::binary) << input.str();
  require(!cache.read("part"), "a damaged entry is not read");
}

static void fuzzIR(StringRef input) {
  CompileOptions options;
  options.raise = true;
  for (bool isOnGpu : {false, true})
    compile(input.str(), options, isOnGpu);
}

/// This stops before the kernels, and so tries far more inputs in a given time.
static void fuzzImport(StringRef input) {
  CompileOptions options;
  options.raise = true;
  if (std::optional<std::string> imported = importSource(input.str(), options))
    require(importSource(*imported, options).has_value(),
            "imported IR is valid");
  (void)cutForXla(input.str(), options, /*kept=*/{}, /*isPartitioned=*/false);
}

/// Replaces a word, once or everywhere, so that the text often stays valid.
static std::string swapWord(StringRef text, std::mt19937 &random) {
  static const std::vector<std::vector<StringRef>> kinds = {
      {"0", "1", "2", "3", "31", "1024", "65537", "2147483647", "4294967296",
       "4611686018427387904", "9223372036854775807", "-1", "?"},
      {"i1", "i7", "i8", "ui8", "si16", "i32", "ui32", "i64", "ui64", "i128",
       "index", "f16", "bf16", "f32", "f64", "f80"},
      {"add", "min", "max"},
      {"tensor", "memref"},
      {"LT", "LE", "GT", "GE", "EQ", "NE"},
      {"overwrite", "deterministic", "overwrite deterministic"},
      {"register", "shared", "values", "sliced", "packed", "partitioned",
       "cached", "private", "global"}};
  auto pick = [&](const auto &all) { return all[random() % all.size()]; };
  SmallVector<std::pair<StringRef, StringRef>> swaps;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.substr(at);
    if (at != 0 && !StringRef("x<[( =,").contains(text[at - 1]))
      continue;
    StringRef word = rest.take_while(isDigit(rest.front()) ? isDigit : isAlnum);
    word = rest.starts_with("?") ? rest.take_front() : word;
    for (const auto &kind : kinds)
      if (is_contained(kind, word) ||
          (&kind == kinds.data() && isDigit(rest[0])))
        swaps.emplace_back(word, pick(kind));
  }
  if (swaps.empty())
    return text.str();
  auto [chosen, replacement] = pick(swaps);
  bool isEverywhere = random() % 4 != 0;
  std::string swapped = text.str();
  for (StringRef word : reverse(make_first_range(swaps)))
    if (word.data() == chosen.data() || (isEverywhere && word == chosen))
      swapped.replace(word.data() - text.data(), word.size(), replacement);
  return swapped;
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

extern "C" HISTO_EXPORT size_t LLVMFuzzerCustomMutator(uint8_t *data,
                                                       size_t size, size_t room,
                                                       unsigned seed) {
  std::mt19937 random(seed);
  if (getTarget() == "npy" || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, room);
  std::string text = swapWord(toStringRef(ArrayRef(data, size)), random);
  return text.copy(reinterpret_cast<char *>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const StringMap<void (*)(StringRef)> targets = {
      {"npy", fuzzNpy},       {"inline", fuzzInline}, {"plan", fuzzPlan},
      {"tuning", fuzzTuning}, {"cache", fuzzCache},   {"ir", fuzzIR},
      {"import", fuzzImport}};
  require(targets.contains(getTarget()), "HISTO_FUZZ names a target");
  targets.at(getTarget())(toStringRef(ArrayRef(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
