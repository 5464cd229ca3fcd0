//===- RunCase.cpp - Time and check one case ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RunCase.h"

#include "llvm/Support/ThreadPool.h"

using namespace bench;
using namespace llvm;

namespace {
struct Peer {
  const char *name;
  Work (*prepare)(const Job &, const Buffers &);
};
} // namespace

static const Peer kPeers[] = {{"cub", prepareCub},
#ifdef HISTO_HAS_NEWEST_CUB
                              {"newest_cub", prepareNewestCub},
#endif
#ifdef HISTO_HAS_RAFT
                              {"raft", prepareRaft},
#endif
                              {"atomic", prepareAtomic}};

Error bench::checkPeers(ArrayRef<std::string> names) {
  for (const std::string &name : names)
    if (name != "none" &&
        none_of(kPeers, [&](const Peer &peer) { return peer.name == name; }))
      return createStringError("this build has no peer '" + name + "'");
  return Error::success();
}

/// The plans that the default one is compared with. Not all suit the job.
static std::vector<std::string> getTierPlans(const Job &job) {
  std::vector<std::string> plans{
      "tier=shared",      "tier=values", "tier=sliced", "tier=exchange",
      "tier=partitioned", "tier=cached", "tier=global"};
  if (job.isBatched())
    plans.emplace_back("tier=sliced,mapping=block");
  if (job.isBatched())
    for (const char *mapping : {"flat", "block", "warp", "thread", "columns"})
      plans.push_back(std::string("tier=shared,mapping=") + mapping);
  if (job.weights == 0 || job.countBytes == sizeof(double))
    return plans;
  // A plan that lets sums drift would be no rival.
  erase_if(plans, [](StringRef plan) {
    return plan == "tier=global" || plan == "tier=cached";
  });
  plans.emplace_back("tier=cached,spill=wide");
  for (std::string &plan : plans)
    plan += ",sums=wide";
  return plans;
}

void bench::preload(ArrayRef<Result> cases, const RunOptions &options,
                    HistoPrograms &programs) {
  Memory unread = allocate(1);
  DefaultThreadPool pool;
  auto add = [&](const Job &job, ArrayRef<std::string> plans) {
    for (const std::string &plan : plans)
      pool.async([=, &programs] { programs.preload(job, plan); });
  };
  for (const Result &result : cases) {
    add(result.cell.job, options.plans);
    // Asking for the size of its scratch memory reads no array.
    if (result.cell.isThroughCub && is_contained(options.plans, ""))
      pool.async([&] {
        prepareDeviceHistogram(result.cell.job, {unread, unread, unread});
      });
    if (result.cell.hasYardstick)
      add(getPlainIds(result.cell.job), {""});
    if (options.triesTiers)
      add(result.cell.job, getTierPlans(result.cell.job));
  }
}

/// Times `work` on an output full of garbage, and checks what it leaves there.
static std::pair<double, bool> measureAndCheck(const Work &work,
                                               const Case &cell,
                                               const Buffers &buffers,
                                               const Memory &reference) {
  const Job &job = cell.job;
  check(cudaMemset(buffers.counts.get(), 0xa5, getOutputBytes(job)));
  double microseconds;
  {
    // Loading a kernel may wait for the device, so the first call runs alone.
    if (cell.heldPercentage != 0)
      work(nullptr);
    check(cudaDeviceSynchronize());
    std::shared_ptr<void> rival =
        holdSMs(countSMs() * cell.heldPercentage / 100);
    microseconds = measure(work, cell.fromGraph);
  }
  return {microseconds, matches(job, buffers, reference)};
}

/// The slower of the case's floor, and of as many plain ids.
static double measureYardstick(const Case &cell, HistoPrograms &programs) {
  int64_t bytes = getInputBytes(cell.job) + getOutputBytes(cell.job);
  double floor = measureRead(allocate(bytes), bytes, cell.fromGraph);
  Job ids = getPlainIds(cell.job);
  Buffers buffers = makeBuffers(ids);
  fillInput(ids, Aim(), buffers);
  std::optional<PreparedHisto> histo = programs.prepare(ids, "", buffers);
  if (!histo)
    std::exit(EXIT_FAILURE);
  return std::max(floor, measure(histo->work, cell.fromGraph));
}

static void timePeers(Result &result, const RunOptions &options,
                      const Buffers &buffers, const Memory &expected) {
  const Job &job = result.cell.job;
  // Ids have the same bins by every rule.
  Memory ofPeers = job.binning == Binning::Id ? expected : nullptr;
  for (const Peer &peer : kPeers) {
    if (!options.peers.empty() && !is_contained(options.peers, peer.name))
      continue;
    Work work = peer.prepare(job, buffers);
    if (!work)
      continue;
    if (!ofPeers)
      ofPeers = computeReference(job, buffers, /*asCub=*/true);
    auto [microseconds, correct] =
        measureAndCheck(work, result.cell, buffers, ofPeers);
    result.peers.push_back({peer.name, microseconds, correct});
  }
}

bool bench::runCase(Result result, const RunOptions &options,
                    HistoPrograms &programs, std::vector<Result> &results) {
  const Case &cell = result.cell;
  Buffers buffers = makeBuffers(cell.job);
  std::vector<std::pair<std::string, PreparedHisto>> calls;
  for (const std::string &plan : options.plans)
    if (std::optional<PreparedHisto> histo =
            programs.prepare(cell.job, plan, buffers))
      calls.emplace_back(plan, *histo);
  if (calls.empty())
    return false;
  fillInput(cell.job, calls.front().second.getAim(cell.job), buffers);

  result.read =
      measureRead(buffers.input, getInputBytes(cell.job), cell.fromGraph);
  if (cell.hasYardstick)
    result.yardstick = measureYardstick(cell, programs);
  Memory expected = computeReference(cell.job, buffers, /*asCub=*/false);
  timePeers(result, options, buffers, expected);
  if (options.triesTiers) {
    for (const std::string &plan : getTierPlans(cell.job)) {
      if (!programs.preload(cell.job, plan))
        continue;
      auto [microseconds, correct] =
          measureAndCheck(programs.prepare(cell.job, plan, buffers)->work, cell,
                          buffers, expected);
      result.tiers.push_back({plan, microseconds, correct});
    }
  }

  for (const auto &[plan, histo] : calls) {
    // CUB's interface has no way to force a plan.
    Work work = cell.isThroughCub && plan.empty()
                    ? prepareDeviceHistogram(cell.job, buffers)
                    : histo.work;
    std::tie(result.histo, result.correct) =
        measureAndCheck(work, cell, buffers, expected);
    result.correct &= all_of(result.tiers, std::mem_fn(&PeerResult::correct));
    result.forced = plan;
    result.plan = histo.variant;
    result.scratchBytes = histo.scratchBytes;
    results.push_back(result);
  }
  return calls.size() == options.plans.size();
}
