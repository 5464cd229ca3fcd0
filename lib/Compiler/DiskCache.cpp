//===- DiskCache.cpp - Compiled code that outlasts a process --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An entry is a file that starts with the digest of its name and its contents.

#include "DiskCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/HashBuilder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace llvm;
using namespace mlir::histo;

static constexpr uint64_t kMostBytes = uint64_t{1} << 30;

template <typename... Parts>
static std::string digest(const Parts &...parts) {
  HashBuilder<BLAKE3, endianness::little> builder;
  (builder.add(parts), ...);
  return toHex(builder.final(), /*LowerCase=*/true);
}

/// Tells apart the builds of one version, and the CPUs that share a home.
static std::string describeCompiler() {
  Dl_info library{};
  sys::fs::file_status file;
  if (dladdr(reinterpret_cast<void *>(describeCompiler), &library))
    std::ignore = sys::fs::status(library.dli_fname, file);
  std::vector<std::string> features;
  for (const auto &feature : sys::getHostCPUFeatures())
    if (feature.second)
      features.push_back(feature.first().str());
  sort(features);
  return digest(StringRef(HISTO_VERSION), file.getSize(),
                file.getLastModificationTime().time_since_epoch().count(),
                sys::getHostCPUName(), join(features, ","));
}

std::string mlir::histo::getCacheKey(const std::string &source,
                                     const CompileOptions &options) {
  static const std::string compiler = describeCompiler();
  auto tuning = MemoryBuffer::getFile(options.tuning);
  return digest(compiler, source, options.chip, options.plan,
                options.scratchLimit.value_or(UINT64_MAX),
                options.scratchLimit.has_value(), options.tuning,
                tuning ? (*tuning)->getBuffer() : "", options.function,
                options.raise, options.raiseOptions,
                options.translateKernel != nullptr);
}

DiskCache::DiskCache(const std::string &source, const CompileOptions &options)
    : directory(options.cacheDirectory),
      key(directory.empty() ? "" : getCacheKey(source, options)) {}

std::string DiskCache::getPath(StringRef part) const {
  // LLVM prunes only files with this prefix.
  return directory + "/llvmcache-" + digest(key, part);
}

std::optional<std::string> DiskCache::read(StringRef part) const {
  if (directory.empty())
    return std::nullopt;
  auto file = MemoryBuffer::getFile(getPath(part), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false,
                                    /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  auto [check, contents] = (*file)->getBuffer().split('\n');
  if (check != digest(key, part, contents))
    return std::nullopt;
  return contents.str();
}

void DiskCache::write(StringRef part, StringRef contents) const {
  // Entries are run, so no one else may write them.
  if (directory.empty() ||
      sys::fs::create_directories(directory, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all))
    return;
  CachePruningPolicy policy;
  policy.MaxSizeBytes = kMostBytes;
  policy.MaxSizePercentageOfAvailableSpace = 0;
  pruneCache(directory, policy);
  consumeError(writeToOutput(getPath(part), [&](raw_ostream &os) {
    os << digest(key, part, contents) << '\n' << contents;
    // Left set, an error such as a full disk would end the process.
    auto &file = static_cast<raw_fd_ostream &>(os);
    file.flush();
    std::error_code error = file.error();
    file.clear_error();
    return errorCodeToError(error);
  }));
}
