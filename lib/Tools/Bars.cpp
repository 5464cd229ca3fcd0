//===- Bars.cpp - Draw a histogram in the terminal ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace llvm;
using namespace mlir::histo;

static constexpr int64_t kMostSingleBars = 128;
static constexpr int64_t kMergedBars = 64;
static constexpr int64_t kMostEmptyBars = 3;
static constexpr int64_t kMostCharts = 8;

namespace {
struct Bar {
  std::string label;
  /// Holds any 64-bit count exactly.
  long double value;
  std::string number;
};
} // namespace

static long double getElement(const HostArray &array, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &array.bytes[index * array.type.bytes], array.type.bytes);
  if (array.type.kind == ElementType::Signed)
    return SignExtend64(bits, 8 * array.type.bytes);
  if (const fltSemantics *semantics = getSemantics(array.type))
    return APFloat(*semantics, APInt(8 * array.type.bytes, bits))
        .convertToDouble();
  return bits;
}

static std::vector<Bar> collectBars(const HostArray &array, int64_t start,
                                    int64_t bins) {
  int64_t first = 0, end = bins;
  while (first < end && getElement(array, start + first) == 0)
    ++first;
  while (first < end && getElement(array, start + end - 1) == 0)
    --end;
  int64_t span = end - first;
  int64_t width = span > kMostSingleBars ? divideCeil(span, kMergedBars) : 1;

  std::vector<Bar> bars;
  for (int64_t last; first < end; first = last + 1) {
    int64_t empty = 0;
    while (getElement(array, start + first + empty) == 0)
      ++empty;
    int64_t emptyBars = empty / width;
    int64_t taken = emptyBars > kMostEmptyBars ? emptyBars * width : width;
    last = std::min(first + taken, end) - 1;
    Bar bar{itostr(first) + (last > first ? "-" + itostr(last) : ""), 0, ""};
    for (int64_t bin : seq_inclusive(first, last))
      bar.value += getElement(array, start + bin);
    raw_string_ostream(bar.number)
        << format(getSemantics(array.type) ? "%Lg" : "%.0Lf", bar.value);
    bars.push_back(bar);
  }
  return bars;
}

static void drawChart(raw_ostream &os, ArrayRef<Bar> bars, unsigned columns) {
  if (bars.empty())
    os << "every bin is 0\n";
  size_t labelWidth = 0, numberWidth = 0;
  long double longest = 0;
  for (const Bar &bar : bars) {
    labelWidth = std::max(labelWidth, bar.label.size());
    numberWidth = std::max(numberWidth, bar.number.size());
    if (std::isfinite(bar.value))
      longest = std::max(longest, std::abs(bar.value));
  }
  int64_t room = std::max<int64_t>(10, columns - labelWidth - numberWidth - 4);
  for (const Bar &bar : bars) {
    os << right_justify(bar.label, labelWidth) << "  "
       << right_justify(bar.number, numberWidth);
    if (bar.value != 0 && std::isfinite(bar.value)) {
      os << ' ';
      for (int64_t cells =
               std::llround(std::ceil(std::abs(bar.value) / longest * room));
           cells > 0; --cells)
        os << "\u2588";
    }
    os << '\n';
  }
}

void mlir::histo::drawBars(raw_ostream &os, const HostArray &array,
                           unsigned columns) {
  int64_t bins = array.shape.empty() ? 1 : array.shape.back();
  int64_t charts = bins ? array.bytes.size() / array.type.bytes / bins : 0;
  for (int64_t chart : seq(std::min(charts, kMostCharts))) {
    if (array.shape.size() > 1)
      os << "row " << chart << ":\n";
    drawChart(os, collectBars(array, chart * bins, bins), columns);
  }
  if (charts > kMostCharts)
    os << "and " << charts - kMostCharts
       << " more rows; use --output for all\n";
}
