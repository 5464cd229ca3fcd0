//===- Report.cpp - Results as JSON lines and as a table ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>
#include <map>

using namespace bench;
using namespace llvm;

std::string bench::getLabel(const Case &cell) {
  return formatv("{0}/{1}/{2}/{3}/{4}", cell.name, getName(cell.job.type),
                 cell.job.bins, cell.job.elements, getShapeName(cell.job));
}

void bench::printJSONLine(raw_ostream &os, const Result &result) {
  const Job &job = result.cell.job;
  json::Object times{{"histo", result.histo},
                     {"read", result.read},
                     {"cub", nullptr},
                     {"raft", nullptr},
                     {"atomic", nullptr}};
  std::optional<bool> cubCorrect;
  json::Array wrongPeers;
  for (const PeerResult &peer : result.peers) {
    times[peer.name] = peer.microseconds;
    if (peer.name == "cub")
      cubCorrect = peer.correct;
    if (!peer.correct)
      wrongPeers.push_back(peer.name);
  }
  if (result.yardstick)
    times["reference"] = *result.yardstick;
  json::Object tiers;
  for (const PeerResult &tier : result.tiers) {
    tiers[tier.name] = tier.microseconds;
    if (!tier.correct)
      wrongPeers.push_back(tier.name);
  }
  os << json::Object{{"suite", result.suite},
                     {"case", result.cell.name},
                     {"dtype", getName(job.type)},
                     {"bins", job.bins},
                     {"shape", getShapeName(job)},
                     {"elements", job.elements},
                     {"gpu", result.gpu},
                     {"plan", result.plan},
                     {"forced", result.forced},
                     {"correct", result.correct},
                     {"cub_correct", cubCorrect},
                     {"wrong_peers", std::move(wrongPeers)},
                     {"scratch_bytes", result.scratchBytes},
                     {"tiers_us", std::move(tiers)},
                     {"us", std::move(times)}}
     << '\n';
}

/// The time of the fastest peer; infinite if there is none.
static double getBestPeer(const Result &result) {
  double best = INFINITY;
  for (const PeerResult &peer : result.peers)
    best = std::min(best, peer.microseconds);
  return best;
}

using Row = std::vector<const Result *>;
using Figure = function_ref<double(const Result &)>;

/// The least and the greatest value of a figure over the shapes of a row.
static std::string getRange(const Row &row, int digits, Figure figure) {
  auto [least, most] = std::minmax_element(
      row.begin(), row.end(), [&](const Result *a, const Result *b) {
        return figure(*a) < figure(*b);
      });
  std::string text;
  raw_string_ostream(text) << format("%.*f-%.*f", digits, figure(**least),
                                     digits, figure(**most));
  return text;
}

static void printLine(raw_ostream &os, ArrayRef<std::string> cells) {
  static constexpr unsigned widths[] = {17, 8, 10, 15, 17, 15, 11, 13, 7};
  for (auto [cell, width] : zip(cells, widths))
    os << "| " << right_justify(cell, width) << ' ';
  os << "|";
}

static void printRow(raw_ostream &os, const Row &row) {
  const Result &first = *row.front();
  const Job &job = first.cell.job;
  int digits = first.cell.fromGraph ? 2 : 0;
  double logs = 0;
  for (const Result *result : row)
    logs += std::log(getBestPeer(*result) / result->histo);
  auto ifPeer = [&](const std::string &text) {
    return !first.peers.empty() ? text : "-";
  };
  printLine(
      os,
      {first.cell.name + " " + getName(job.type), std::to_string(job.bins),
       std::to_string(job.elements),
       getRange(row, digits, [](auto &r) { return r.histo; }),
       ifPeer(getRange(row, digits, [](auto &r) { return getBestPeer(r); })),
       getRange(row, digits, [](auto &r) { return r.read; }),
       getRange(row, 3, [](auto &r) { return r.read / r.histo; }),
       ifPeer(
           getRange(row, 2, [](auto &r) { return getBestPeer(r) / r.histo; })),
       ifPeer(formatv("{0:F2}",
                      std::exp(logs / static_cast<double>(row.size()))))});
  if (!all_of(row, [](const Result *result) { return result->correct; }))
    os << " WRONG";
  os << (first.forced.empty() ? "" : " ") << first.forced << '\n';
}

static double getTimesYardstick(const Result &result) {
  return result.histo / *result.yardstick;
}

static void printWorstFirst(raw_ostream &os, Row results) {
  sort(results, [](const Result *a, const Result *b) {
    return getTimesYardstick(*a) > getTimesYardstick(*b);
  });
  os << '\n'
     << results.front()->suite << " on " << results.front()->gpu
     << "; the slowest first\n\n"
     << "| case | histo us | times its reference | times the best peer | times "
        "the best forced tier | plan |\n|---|--:|--:|--:|--:|---|\n";
  double logs = 0;
  for (const Result *result : results) {
    logs += std::log(getTimesYardstick(*result));
    auto compare = [&](ArrayRef<PeerResult> rivals) -> std::string {
      if (rivals.empty())
        return "-";
      const PeerResult &best =
          *min_element(rivals, [](const PeerResult &a, const PeerResult &b) {
            return a.microseconds < b.microseconds;
          });
      return formatv("{0:F2} {1}", result->histo / best.microseconds,
                     best.name);
    };
    os << formatv("| {0} | {1:F1} | {2:F2} | {3} | {4} | {5} |{6}\n",
                  getLabel(result->cell), result->histo,
                  getTimesYardstick(*result), compare(result->peers),
                  compare(result->tiers),
                  StringRef(result->plan).split(",launch").first,
                  result->correct ? "" : " WRONG");
  }
  os << formatv("\nThe geometric mean of time over reference is {0:F2}.\n",
                std::exp(logs / static_cast<double>(results.size())));
}

void bench::printTables(raw_ostream &os, ArrayRef<Result> results) {
  MapVector<std::string, Row, std::map<std::string, unsigned>> rows;
  Row withYardstick;
  for (const Result &result : results) {
    const Job &job = result.cell.job;
    if (result.yardstick) {
      withYardstick.push_back(&result);
      continue;
    }
    rows[formatv("{0} {1} {2} {3} {4} {5}", result.suite, result.cell.name,
                 getName(job.type), job.bins, job.elements, result.forced)]
        .push_back(&result);
  }
  StringRef suite;
  for (const Row &row : make_second_range(rows)) {
    if (row.front()->suite != suite) {
      suite = row.front()->suite;
      os << '\n'
         << suite << " on " << row.front()->gpu
         << "; ranges are over the shapes\n\n";
      printLine(os, {"case", "bins", "elements", "histo us", "best peer us",
                     "read us", "of read", "times peer", "geomean"});
      os << "\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n";
    }
    printRow(os, row);
  }
  if (!withYardstick.empty())
    printWorstFirst(os, withYardstick);
}
