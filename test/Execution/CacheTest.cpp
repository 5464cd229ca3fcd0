//===- CacheTest.cpp - Compiled code on disk ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <fstream>
#include <map>

using namespace test;
using namespace mlir::histo;
namespace fs = std::filesystem;

namespace {
struct Cache : testing::Test {
  void SetUp() override {
    llvm::SmallString<128> path;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("histo-cache", path));
    directory = options.cacheDirectory = path.str();
    fs::permissions(directory, fs::perms::owner_all);
  }
  void TearDown() override { fs::remove_all(directory); }

  /// Compiles as a new process would, and checks the result.
  void run(const std::string &bins = "3") {
    Function function(
        "func.func @f(%x: memref<?xi32>, %out: memref<" + bins +
            "xi32>) {\nhisto.bincount overwrite ins(%x : memref<?xi32>) "
            "outs(%out : memref<" +
            bins + "xi32>)\nreturn\n}",
        options);
    EXPECT_EQ(function.run({{kI32, {2, 0, 2}}, {kI32, {7, 7, 7}}}).values(),
              (Values{1, 0, 2}));
  }

  /// An entry that is written again is another file.
  std::map<fs::path, llvm::sys::fs::UniqueID> getEntries() const {
    std::map<fs::path, llvm::sys::fs::UniqueID> entries;
    for (const fs::path &path : fs::directory_iterator(directory))
      if (path.filename() != "llvmcache.timestamp")
        EXPECT_FALSE(llvm::sys::fs::getUniqueID(path.string(), entries[path]));
    return entries;
  }

  fs::path directory;
  CompileOptions options = getOptions();
};
} // namespace

TEST_F(Cache, ASecondProgramCompilesNothing) {
  run();
  auto entries = getEntries();
  EXPECT_EQ(entries.size(), getGpu() ? 2U : 1U);
  run();
  EXPECT_EQ(getEntries(), entries);
}

TEST_F(Cache, TheKeyHasTheSourceAndTheOptions) {
  size_t entries = 0;
  auto expectMore = [&](const char *bins = "3") {
    run(bins);
    EXPECT_LT(std::exchange(entries, getEntries().size()), getEntries().size());
  };
  expectMore();
  expectMore("?");
  options.plan = "tier=global";
  expectMore();
  options.scratchLimit = 0;
  expectMore();
  options.chip = getGpu() ? "sm_75" : "";
  options.function = getGpu() ? "" : "f";
  expectMore();
}

TEST_F(Cache, ADamagedEntryIsReplaced) {
  run();
  for (const auto &entry : getEntries()) {
    const fs::path &path = entry.first;
    size_t size = fs::file_size(path);
    for (size_t cut : {size_t{0}, size_t{10}, size / 2}) {
      fs::resize_file(path, cut);
      run();
      EXPECT_EQ(fs::file_size(path), size);
    }
    auto before = getEntries();
    std::fstream(path).seekp(size / 2).write("damage", 6);
    run();
    EXPECT_NE(getEntries()[path], before[path]);
  }
}

TEST_F(Cache, ADirectoryThatCannotBeMadeIsNoError) {
  std::ofstream(directory / "file") << "text";
  options.cacheDirectory = directory / "file" / "cache";
  run();
}

TEST_F(Cache, AKernelThatFailsToCompileLaterSaysWhy) {
  if (!getGpu())
    GTEST_SKIP() << "needs a GPU or the simulator";
  options.tuning = directory / "mine.tuning";
  std::ofstream(options.tuning) << "#histo.tuning<version 1, chip = \""
                                << options.chip << R"(", byte_fs = 1, [
    <plan = <{tier=cached}>, start_ns = 1, bin_fs = 1, flat_fs = 1, hot_fs = 1>,
    <plan = <{tier=sliced}>, start_ns = 1, bin_fs = 1, flat_fs = 1, hot_fs = 1>,
    <plan = <{tier=packed, bits=8}>, start_ns = 1, bin_fs = 1, flat_fs = 1, hot_fs = 1>,
    <plan = <{tier=partitioned}>, start_ns = 1, bin_fs = 1, flat_fs = 1, hot_fs = 1>]>)";
  // The second finds the host code, and plans only when it needs a kernel.
  std::string source = NamedOp({kI32, 3}).source;
  ASSERT_TRUE(Program::compile(source, options));
  std::unique_ptr<Program> program = Program::compile(source, options);
  fs::remove(options.tuning);

  HistoCall call{};
  call.queryOnly = true;
  EXPECT_EQ(program->run({{nullptr, {5}}, {nullptr, {3}}}, call),
            HistoCompileError);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot read the tuning file",
                      call.message);
}

TEST_F(Cache, NothingThatOthersCanWriteIsUsed) {
  run();
  auto entries = getEntries();
  for (const auto &[path, id] : entries)
    fs::permissions(path, fs::perms::group_write, fs::perm_options::add);
  run();
  for (const auto &[path, id] : getEntries())
    EXPECT_NE(id, entries[path]) << "it should have been compiled again";

  for (const auto &[path, id] : entries)
    fs::remove(path);
  fs::permissions(directory, fs::perms::all);
  run();
  EXPECT_TRUE(getEntries().empty());
}
