//===- DiskCache.cpp - Compiled code that outlasts a process --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An entry is a file that starts with the digest of its name and its contents.

#include "DiskCache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/HashBuilder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>
#include <unistd.h>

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

static std::optional<StringRef> findDanger(const sys::fs::file_status &file) {
  if (file.getUser() != geteuid())
    return "belongs to another user";
  if (file.permissions() & (sys::fs::group_write | sys::fs::others_write))
    return "can be written by other users";
  return std::nullopt;
}

std::optional<StringRef>
mlir::histo::findCacheDanger(const std::string &directory) {
  sys::fs::file_status folder;
  return sys::fs::status(directory, folder) ? std::nullopt : findDanger(folder);
}

DiskCache::DiskCache(const std::string &source, const CompileOptions &options)
    : directory(findCacheDanger(options.cacheDirectory)
                    ? ""
                    : options.cacheDirectory),
      key(directory.empty() ? "" : getCacheKey(source, options)) {}

std::string DiskCache::getPath(StringRef part) const {
  // LLVM prunes only files with this prefix.
  return directory + "/llvmcache-" + digest(key, part);
}

std::optional<std::string> DiskCache::read(StringRef part) const {
  if (directory.empty())
    return std::nullopt;
  int descriptor;
  if (sys::fs::openFileForRead(getPath(part), descriptor))
    return std::nullopt;
  scope_exit closer([&] { close(descriptor); });
  // The open file is checked, since its folder may have been swapped by now.
  sys::fs::file_status status;
  if (sys::fs::status(descriptor, status) || findDanger(status))
    return std::nullopt;
  auto file = MemoryBuffer::getOpenFile(descriptor, part, status.getSize(),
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
  Expected<sys::fs::TempFile> temporary = sys::fs::TempFile::create(
      getPath(part) + "-%%%%%%", sys::fs::owner_read | sys::fs::owner_write);
  if (!temporary)
    return consumeError(temporary.takeError());
  raw_fd_ostream os(temporary->FD, /*shouldClose=*/false);
  os << digest(key, part, contents) << '\n' << contents;
  os.flush();
  consumeError(os.has_error() ? temporary->discard()
                              : temporary->keep(getPath(part)));
  // Left set, an error such as a full disk would end the process.
  os.clear_error();
}
