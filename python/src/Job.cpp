//===- Job.cpp - From a job and its operands to a call --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Job.h"

#include "Program.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace nb = nanobind;
using namespace histo::python;

static constexpr size_t kMostAxes = 8;

/// The fields of a histo._job.Job.
static constexpr int kOperation = 0, kRules = 1, kBins = 2, kBatch = 3,
                     kDtype = 4, kFlow = 5, kDeterministic = 6, kOptions = 7,
                     kProducer = 8;

nb::object histo::python::replaceBins(nb::handle job, nb::handle bins) {
  nb::list fields(job);
  fields[kBins] = bins;
  return nb::tuple(fields);
}

static bool consume(std::string_view &text, std::string_view prefix) {
  bool isThere = text.substr(0, prefix.size()) == prefix;
  text.remove_prefix(isThere ? prefix.size() : 0);
  return isThere;
}

/// Each is in the order of its enum in C.
static constexpr std::string_view kOperations[] = {"count",    "locate",
                                                   "extremes", "edges",
                                                   "order",    "rows",
                                                   "quantiles"},
                                  kParts[] = {"counts", "offsets", "order",
                                              "position"},
                                  kMethods[] = {"linear",
                                                "midpoint",
                                                "mean",
                                                "averaged_inverted_cdf",
                                                "interpolated_inverted_cdf",
                                                "hazen",
                                                "weibull",
                                                "median_unbiased",
                                                "normal_unbiased",
                                                "lower",
                                                "higher",
                                                "nearest",
                                                "inverted_cdf",
                                                "closest_observation",
                                                "rank"};

template <size_t Size>
static size_t findIn(const std::string_view (&names)[Size],
                     std::string_view name) {
  size_t position = std::find(names, names + Size, name) - names;
  if (position == Size)
    throw nb::value_error("histo has no such job");
  return position;
}

static void setRule(HistoDescriptor &d, std::string_view rule) {
  d.bounds = consume(rule, "each-") ? HistoArrayBounds : HistoScalarBounds;
  if (rule == "ids" || rule == "nonzero") {
    d.binning = rule == "ids" ? HistoIds : HistoNonZero;
  } else if (rule == "digits") {
    d.binning = HistoDigits;
  } else if (rule == "explicit" || rule == "rounded") {
    d.binning = HistoEdges;
    d.roundSamples = rule == "rounded";
  } else {
    d.binning = HistoEven;
    d.exactBounds = consume(rule, "within");
    d.rule = consume(rule, "histc") ? HistoRuleHistc : HistoRuleEdges;
    consume(rule, "edges");
    if (rule != "32" && rule != "64")
      throw nb::value_error("histo has no such rule");
    d.narrow = rule == "32";
    d.widen = rule == "64";
    d.fit = d.rule == HistoRuleHistc || d.bounds == HistoArrayBounds;
  }
}

static size_t countBoundArrays(const HistoDescriptor &d) {
  return d.bounds != HistoArrayBounds ? 0 : d.exactBounds ? 4 : 2;
}

/// All that the job says without its operands.
static std::vector<HistoDescriptor> describe(nb::handle job) {
  auto getText = [&](int field) {
    return nb::cast<std::string_view>(job[field]);
  };
  std::vector<HistoDescriptor> descriptors(
      std::max<size_t>(nb::len(nb::handle(job[kRules])), 1));
  HistoDescriptor &d = descriptors.front();
  bool hasNext = false;
  std::string_view task = getText(kOperation);
  d.product = static_cast<HistoProduct>(findIn(kOperations, task));
  d.totalType = getType(getText(kDtype));
  d.deterministic = nb::cast<bool>(job[kDeterministic]);
  HistoOutliers outliers = nb::cast<bool>(job[kFlow]) ? HistoFlow : HistoDrop;
  for (nb::handle item : job[kOptions]) {
    auto option = nb::cast<std::string_view>(item);
    d.masked |= option == "where";
    d.skipped |= option == "masked";
    d.stackedWeights |= option == "stacked";
    d.inPieces |= option == "pieces";
    hasNext |= option == "ids" || option == "gather" || option == "scale";
    if (option == "omit" || option == "last")
      d.omitsNans = option == "omit" ? HistoNansOmit : HistoNansLast;
    if (option == "tiles")
      d.product = HistoTiledOrder;
    d.checkedSums |= option == "checked";
    d.inPercent |= option == "percent";
    if (consume(option, "gives-"))
      d.sampleType = getType(option);
    if (consume(option, "no-"))
      d.omitted |= 1 << findIn(kParts, option);
    if (consume(option, "method-"))
      d.method = findIn(kMethods, option);
    if (option == "clamp")
      outliers = HistoClamp;
    if (option == "min" || option == "max")
      d.combiner = option == "min" ? HistoMin : HistoMax;
  }
  HistoDescriptor *dimension = &d;
  for (nb::handle rule : job[kRules]) {
    dimension->outliers = outliers;
    setRule(*dimension++, nb::cast<std::string_view>(rule));
  }
  descriptors.resize(descriptors.size() + hasNext);
  return descriptors;
}

std::string Launch::getKind() const {
  std::string kind(reinterpret_cast<const char *>(descriptors.data()),
                   descriptors.size() * sizeof(HistoDescriptor));
  return producer.empty() ? kind : kind + producer + '\0' + kProducerMark;
}

void Launch::pass(const Layout &array) {
  words.insert(words.end(), array.shape.begin(), array.shape.end());
  words.insert(words.end(), array.strides.begin(), array.strides.end());
}

HistoType Launch::passOther(const Layout &array) {
  descriptors.front().stridedRest |= classify(array) != HistoContiguous;
  pass(array);
  return array.type;
}

void Launch::passNumber(double number) {
  std::memcpy(&words.emplace_back(), &number, sizeof(number));
}

void Launch::describeOrder(const Layout &ids, int64_t bins, int64_t align) {
  HistoDescriptor &d = descriptors.front();
  d.sampleType = ids.type;
  d.layout = classify(ids);
  pass(ids);
  words.insert(words.end(), {bins, align});
  int64_t samples = ids.shape.at(0), places = samples + bins * (align - 1),
          part = 1,
          size =
              d.product == HistoTiledOrder ? (places + align - 1) / align : 0;
  for (int64_t length : {bins, bins + 1, places, samples})
    size += d.omitted & std::exchange(part, part * 2) ? 0 : length;
  order = {0};
  resultShape = {size};
}

void Launch::describeRows(const std::vector<Layout> &operands, bool gathers,
                          int64_t bins) {
  HistoDescriptor &d = descriptors.front();
  const Layout &rows = operands.at(0);
  d.weightType = rows.type;
  d.layout = classify(rows);
  pass(rows);
  d.sampleType = passOther(operands.at(1));
  if (gathers)
    descriptors.back().sampleType = passOther(operands.at(2));
  if (operands.size() > 2U + gathers)
    descriptors.back().weightType = passOther(operands.back());
  order.resize(operands.size());
  std::iota(order.begin(), order.end(), 0);
  resultShape = {bins, rows.shape.at(1)};
}

static int64_t multiply(const Sizes &sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1},
                         std::multiplies());
}

Launch::Launch(nb::handle job, std::vector<Layout> operands, size_t tables,
               nb::handle bounds, bool accumulates)
    : descriptors(describe(job)),
      producer(nb::cast<std::string_view>(job[kProducer])) {
  HistoDescriptor &d = descriptors.front();
  d.accumulate = accumulates;
  words.reserve(32);
  auto bins = nb::cast<Sizes>(job[kBins]);
  bool sorts = d.product == HistoOrder || d.product == HistoTiledOrder;
  if (sorts)
    describeOrder(operands.at(0), bins.at(0), bins.at(1));
  else if (d.product == HistoRows)
    describeRows(operands,
                 nb::cast<bool>(job[kOptions].attr("__contains__")("gather")),
                 bins.at(0));
  else
    describeBatch(std::move(operands), tables, nb::cast<Sizes>(job[kBatch]),
                  bins, nb::cast<std::vector<double>>(bounds));
  if (sorts || d.product == HistoRows)
    pass(Layout::dense(d.totalType, resultShape));
}

void Launch::describeBatch(std::vector<Layout> operands, size_t tables,
                           const Sizes &batch, const Sizes &bins,
                           const std::vector<double> &numbers) {
  HistoDescriptor &d = descriptors.front();
  bool makesEdges = d.product == HistoEvenEdges,
       locates = d.product == HistoBinNumbers,
       selects = d.product == HistoQuantiles;
  bool hasIds = selects && descriptors.size() > 1;
  size_t arrays = operands.size() - tables,
         samples = makesEdges ? 0 : descriptors.size();
  size_t boundArrays = 0;
  for (const HistoDescriptor &dimension : descriptors)
    boundArrays += countBoundArrays(dimension);
  if (!producer.empty())
    samples = arrays - boundArrays;
  size_t others = samples + d.masked + d.skipped + boundArrays;
  if (arrays < others)
    throw nb::value_error("the job lacks an array");
  size_t inputs = arrays - boundArrays, weights = arrays - others;
  d.weightType = weights ? operands[samples].type : HistoNoType;
  d.stackedWeights *= static_cast<int32_t>(weights);
  std::vector<Layout> edges(operands.end() - tables, operands.end());
  operands.resize(arrays);

  // The result has the axes that are kept, and then all its bins in one.
  Sizes shape = arrays ? operands.front().shape : Sizes();
  for (int64_t axis : batch)
    resultShape.push_back(shape.at(axis));
  bool hasBins = !locates && (!bins.empty() || selects);
  int64_t totals = hasBins ? multiply(bins) : 1;
  Layout result{d.totalType, shape, Sizes(shape.size())};
  uint64_t kept = 0;
  for (int64_t stride = totals, i = batch.size(); i-- != 0;) {
    result.strides[batch[i]] = stride;
    stride *= std::max<int64_t>(resultShape[i], 1);
    kept |= uint64_t{1} << batch[i];
  }
  if (hasBins)
    resultShape.insert(resultShape.end(), bins.begin(), bins.end());

  bool isEmpty = std::count(shape.begin(), shape.end(), 0) != 0;
  for (size_t i = 0; i < arrays; ++i) {
    if (isEmpty && i < inputs)
      operands[i] = Layout::dense(operands[i].type, shape);
    broadcast(operands[i], shape);
  }
  operands.push_back(result);
  Space space(shape, kept, operands);
  // A lone sample has its place in the result too.
  space.axes.front().isKept |= locates;
  d.rank = static_cast<int32_t>(space.axes.size());
  Layout out = space.get(result, /*onlyKept=*/true);
  if (std::max(space.axes.size(), out.shape.size() + hasBins + hasIds) >
      kMostAxes)
    throw nb::value_error(
        "`axis` and the strides of the samples leave more than 8 "
        "axes that cannot be merged; make the counted axes contiguous");
  for (size_t axis = 0; axis < space.axes.size(); ++axis)
    d.batchAxes |= static_cast<uint32_t>(space.axes[axis].isKept) << axis;

  for (size_t i = 0; i < inputs; ++i) {
    Layout array = space.get(operands[i], /*onlyKept=*/false);
    d.layout = std::max(d.layout, classify(array));
    if (i < samples && producer.empty())
      descriptors[i].sampleType = array.type;
    order.push_back(i);
    pass(array);
  }

  if (d.inPieces) {
    size_t memory = tables - 3;
    d.sampleType = passOther(edges.at(memory));
    for (size_t offsets : {memory + 1, memory + 2})
      passOther(space.get(edges[offsets], /*onlyKept=*/true));
    order.resize(4);
    std::iota(order.begin() + 1, order.end(), arrays + memory);
  }

  if (selects) {
    d.fractions = numbers.size();
    for (double fraction : numbers)
      passNumber(fraction);
    if (numbers.empty()) {
      order.push_back(arrays);
      d.boundType = passOther(edges.at(0));
    }
  }
  size_t nextArray = inputs, nextTable = 0, nextNumber = 0;
  for (size_t i = 0; i < descriptors.size(); ++i) {
    HistoDescriptor &dimension = descriptors[i];
    if (dimension.binning == HistoEdges) {
      order.push_back(arrays + nextTable);
      dimension.boundType = passOther(edges.at(nextTable++));
    } else if (dimension.bounds == HistoArrayBounds) {
      dimension.boundType = operands[nextArray].type;
      for (size_t bound = 0; bound < countBoundArrays(dimension); ++bound) {
        order.push_back(nextArray);
        passOther(space.get(operands[nextArray++], /*onlyKept=*/true));
      }
    } else if (dimension.binning == HistoEven) {
      dimension.boundType = HistoF64;
      for (int bound = 0; bound < 2; ++bound)
        passNumber(numbers.at(nextNumber++));
      for (int bound = 0; bound < 2 * dimension.exactBounds;
           ++bound, nextNumber += 2)
        words.push_back(
            static_cast<uint64_t>(static_cast<int64_t>(numbers.at(nextNumber)))
                << 32 |
            static_cast<uint64_t>(numbers.at(nextNumber + 1)));
    }
    if ((descriptors.size() > 1 && !selects) || locates)
      words.push_back(bins.at(i));
  }
  if (hasIds) {
    totals = bins.at(1);
    out.shape.push_back(bins.at(0));
    out.strides.push_back(totals);
  }
  if (hasBins) {
    out.shape.push_back(totals);
    out.strides.push_back(1);
  }
  passOther(out);
}
