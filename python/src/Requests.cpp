//===- Requests.cpp - What a call from Python asks for --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <tuple>

namespace nb = nanobind;
using namespace histo::python;
using namespace mlir::histo;

namespace {
/// Reads the fields of a Python object by their names.
struct Fields {
  bool has(const char *name) const { return nb::cast<bool>(object.attr(name)); }
  std::string getText(const char *name) const {
    return nb::cast<std::string>(object.attr(name));
  }
  HistoType getType(const char *name = "dtype") const {
    return histo::python::getType(getText(name));
  }
  template <typename Enum>
  Enum
  choose(const char *name,
         std::initializer_list<std::pair<const char *, Enum>> choices) const {
    for (const auto &[word, choice] : choices)
      if (getText(name) == word)
        return choice;
    throw std::invalid_argument(std::string("a request has an unknown ") +
                                name);
  }

  nb::object object;
};
} // namespace

static Binning toBinning(const Fields &given, HistoOutliers outliers) {
  Binning binning;
  std::tie(binning.kind, binning.rule) =
      given.choose<std::pair<HistoBinning, HistoRule>>(
          "rule", {{"ids", {HistoIds, HistoDefaultRule}},
                   {"nonzero", {HistoNonZero, HistoDefaultRule}},
                   {"digits", {HistoDigits, HistoDefaultRule}},
                   {"table", {HistoEdges, HistoDefaultRule}},
                   {"edges", {HistoEven, HistoRuleEdges}},
                   {"narrow_edges", {HistoEven, HistoRuleNarrowEdges}},
                   {"histc", {HistoEven, HistoRuleHistc}}});
  binning.bounds =
      given.choose<HistoBounds>("bounds", {{"numbers", HistoScalarBounds},
                                           {"arrays", HistoArrayBounds},
                                           {"found", HistoAutoBounds}});
  binning.outliers = outliers;
  binning.hasExactBounds = given.has("has_exact_bounds");
  binning.roundsSamples = given.has("rounds_samples");
  binning.precision = given.getType("precision");
  binning.fit =
      binning.rule == HistoRuleHistc || binning.bounds != HistoScalarBounds;
  binning.perEntry = given.has("per_entry");
  binning.edges = given.getType("edges");
  return binning;
}

static std::vector<Binning> toBinnings(const Fields &given) {
  auto outliers = given.choose<HistoOutliers>(
      "outliers",
      {{"drop", HistoDrop}, {"clamp", HistoClamp}, {"flow", HistoFlow}});
  std::vector<Binning> binnings;
  for (nb::handle binning : given.object.attr("binnings"))
    binnings.push_back(toBinning({nb::borrow(binning)}, outliers));
  return binnings;
}

static std::vector<Step> toSteps(const Fields &given) {
  std::vector<Step> steps;
  for (nb::handle step : given.object.attr("producer")) {
    Fields own{nb::borrow(step)};
    steps.push_back({own.getText("op"), own.getType(),
                     nb::cast<std::vector<int32_t>>(step.attr("operands")),
                     nb::cast<double>(step.attr("number"))});
  }
  return steps;
}

static Indices toIndices(const Fields &given, const char *name = "indices") {
  return given.choose<Indices>(name, {{"drop", Indices::Dropped},
                                      {"check", Indices::Checked},
                                      {"wrap", Indices::Wrapped}});
}

static std::vector<RowInput> toRowInputs(const Fields &given) {
  std::vector<RowInput> inputs;
  for (nb::handle input : given.object.attr("get_inputs")()) {
    inputs.push_back({std::nullopt, nb::cast<int64_t>(input.attr("repeats"))});
    if (!input.attr("gather").is_none())
      inputs.back().gather = toIndices({nb::borrow(input)}, "gather");
  }
  return inputs;
}

static Samples toSamples(const Fields &given) {
  return {given.has("where"), given.has("skips"), given.has("in_pieces"),
          /*producer=*/"", toSteps(given)};
}

static HistoCombiner toCombiner(const Fields &given) {
  return given.choose<HistoCombiner>(
      "combiner", {{"sum", HistoSum}, {"min", HistoMin}, {"max", HistoMax}});
}

Request histo::python::toRequest(nb::handle request) {
  Fields given{nb::borrow(request)};
  std::string kind = nb::type_name(request.type()).c_str();
  kind.erase(0, kind.rfind('.') + 1);
  HistoType type = given.getType();
  if (kind == "Count")
    return CountRequest{
        toBinnings(given),          type,
        toSamples(given),           nb::cast<int32_t>(request.attr("weights")),
        given.has("is_stacked"),    toCombiner(given),
        given.has("deterministic"), given.getType("counter"),
        given.has("density"),       toIndices(given)};
  if (kind == "Locate")
    return LocateRequest{toBinnings(given), type, toSamples(given)};
  if (kind == "Extremes")
    return ExtremesRequest{type, toSamples(given)};
  if (kind == "Edges") {
    Binning binning = toBinning({request.attr("binning")}, HistoDrop);
    binning.edges = type;
    return EdgesRequest{binning};
  }
  if (kind == "Rows")
    return RowsRequest{type,
                       toCombiner(given),
                       toRowInputs(given),
                       toSteps(given),
                       given.has("deterministic"),
                       given.has("ordered"),
                       given.getType("counter"),
                       toIndices(given),
                       given.has("saves_memory")};
  if (kind == "Select")
    return SelectRequest{type,
                         given.getText("method"),
                         given.getText("nans"),
                         toSamples(given),
                         given.has("has_ids"),
                         given.has("has_weights"),
                         given.has("in_percent"),
                         given.has("saves_memory"),
                         given.has("locates")};
  auto has = [&](const char *part) {
    return nb::cast<bool>(request.attr("parts").attr("__contains__")(part));
  };
  return OrderRequest{type,         has("counts"),   has("offsets"),
                      has("order"), has("position"), has("tile_bins")};
}

static bool isListOf(size_t size, nb::handle value) {
  return (PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr())) &&
         nb::len(value) == size;
}

/// NaN for other types, such as NumPy's, which bring their own arithmetic.
static double toNumber(nb::handle value) {
  double number;
  bool isOwn =
      PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr());
  return isOwn && nb::try_cast(value, number) ? number : NAN;
}

nb::object histo::python::readRanges(nb::handle bins, nb::handle ranges,
                                     const nb::tuple &roundings) {
  if (!isListOf(roundings.size(), ranges))
    return nb::none();
  nb::list sizes, bounds;
  for (size_t i = 0, end = roundings.size(); i < end; ++i) {
    nb::object size = isListOf(end, bins) ? bins[i] : nb::borrow(bins),
               range = ranges[i];
    if (!PyLong_CheckExact(size.ptr()) || !isListOf(2, range))
      return nb::none();
    double count = toNumber(size), lo = toNumber(range[0]),
           hi = toNumber(range[1]), largest = std::max(-lo, hi),
           least = std::max(1e-30, largest * nb::cast<double>(roundings[i]));
    bool isWide = (hi - lo) / count > least;
    if (!isWide || count < 1 || count > INT32_MAX || largest >= 0x1p53)
      return nb::none();
    sizes.append(size);
    bounds += range;
  }
  return nb::make_tuple(sizes, bounds);
}
