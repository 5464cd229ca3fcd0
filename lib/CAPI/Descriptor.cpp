//===- Descriptor.cpp - The IR that a descriptor stands for ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Descriptor.h"

#include "histo/IR/HistoDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;
using llvm::join;

using Strings = SmallVector<std::string>;

// Each is in the order of its enum.
static constexpr StringLiteral kTypes[] = {
    "",     "i1",   "i8",   "i16", "i32",  "i64", "ui8",
    "ui16", "ui32", "ui64", "f16", "bf16", "f32", "f64"};
static constexpr StringLiteral kOps[] = {"bincount", "even", "range",
                                         "count_nonzero"};
static constexpr StringLiteral kRules[] = {"", "rule edges", "rule exact",
                                           "rule histc", "rule scale"};
static constexpr StringLiteral kOutliers[] = {"drop", "clamp", "flow"};
static constexpr StringLiteral kHints[] = {"", "hint flat", "hint skewed",
                                           "hint sorted"};

HistoType histo::toHistoType(ElementType type) {
  return static_cast<HistoType>(llvm::find(kTypes, type.str()) - kTypes);
}

static StringRef getScalarType(HistoType type) {
  return kTypes[type].ltrim('u');
}

static std::string getArrayType(int rank, const Twine &element,
                                const Twine &layout = "") {
  return formatv("memref<{0}{1}{2}>", llvm::fmt_repeat("?x", rank), element,
                 layout);
}

namespace {
class Writer {
public:
  explicit Writer(const HistoDescriptor &d) : d(d), rank(d.rank ? d.rank : 1) {}

  std::string write() {
    std::string body = d.channels ? writeChannels() : writeNamedOp();
    return formatv("func.func @histogram({0}) {{\n{1}\n  return\n}\n",
                   join(parameters, ", "), body);
  }

private:
  /// Returns `%name : type`.
  std::string declare(const Twine &name, const Twine &type) {
    return parameters.emplace_back(formatv("%{0} : {1}", name, type));
  }

  /// The strides of the samples' own dimensions.
  std::string getStrides() const {
    Strings strides(rank, "?");
    if (d.layout != HistoStrided)
      strides.back() = std::to_string(std::max(d.channels, 1));
    return join(strides, ", ");
  }
  std::string getInputType(HistoType element) const {
    return getArrayType(
        rank, kTypes[element],
        d.layout == HistoContiguous ? "" : ", strided<[" + getStrides() + "]>");
  }
  std::string getOutputType() const {
    std::string bins = d.binning == HistoNonZero ? ""
                       : d.bins                  ? std::to_string(d.bins) + "x"
                                                 : "?x";
    return getArrayType(llvm::popcount(d.batchAxes),
                        bins + kTypes[d.totalType]);
  }
  std::string getBinClauses() const {
    std::string ends =
        formatv("upper {0} outliers {1}", d.upperOpen ? "open" : "closed",
                kOutliers[d.outliers]);
    if (d.binning == HistoEdges)
      return ends;
    return formatv("{0} {1} {2}", kRules[d.rule],
                   d.widen    ? "precision f64"
                   : d.narrow ? "precision f32"
                              : "",
                   ends);
  }
  std::string getBoundType() const {
    if (!d.typedBounds || d.boundType < HistoI8 || d.boundType > HistoU64)
      return getScalarType(d.boundType).str();
    return (Twine(d.boundType < HistoU8 ? "s" : "") + kTypes[d.boundType])
        .str();
  }
  std::string getFlags() const {
    return formatv("{0} {1}", d.accumulate ? "" : "overwrite",
                   d.deterministic ? "deterministic" : "");
  }

  std::string writeNamedOp();
  std::string writeBin(int channel, Strings &params);
  std::string writeChannels();
  std::string writeRounding(int channel) const;

  const HistoDescriptor &d;
  int rank;
  Strings parameters;
};
} // namespace

std::string Writer::writeNamedOp() {
  std::string op =
      formatv("  histo.{0} {1} ins({2})", kOps[d.binning], getFlags(),
              declare("samples", getInputType(d.sampleType)));
  if (d.weightType)
    op += " weights(" + declare("weights", getInputType(d.weightType)) + ")";
  if (d.masked)
    op += " mask(" + declare("mask", getInputType(HistoBool)) + ")";
  Strings counted;
  for (int axis : llvm::seq(rank))
    if (!(d.batchAxes >> axis & 1))
      counted.push_back(std::to_string(axis));
  op += " axes [" + join(counted, ", ") + "]\n     ";

  if (d.binning == HistoEdges) {
    op += " edges(" + declare("edges", getArrayType(1, kTypes[d.boundType])) +
          ") ";
  } else if (d.binning == HistoEven && d.bounds == HistoAutoBounds) {
    op += " range(auto) ";
  } else if (d.binning == HistoEven) {
    std::string type = getBoundType();
    if (d.bounds == HistoArrayBounds)
      type = getArrayType(llvm::popcount(d.batchAxes), type);
    declare("lo", type);
    op += " range(%lo, " + declare("hi", type) + ") ";
  }
  if (d.binning == HistoEven || d.binning == HistoEdges)
    op += getBinClauses();
  return formatv("{0} outs({1}) {2}", op, declare("out", getOutputType()),
                 kHints[d.hint]);
}

/// The ops of the region that give one channel's bin.
std::string Writer::writeBin(int channel, Strings &params) {
  StringRef sample = getScalarType(d.sampleType);
  bool isUnsigned = d.sampleType == HistoBool || sample != kTypes[d.sampleType];
  if (d.binning == HistoIds)
    return formatv("    %bin{0} = arith.index_cast{1} %x{0} : {2} to index\n"
                   "    %keep{0} = arith.constant true\n",
                   channel, isUnsigned ? "ui" : "", sample);
  std::string type = getBoundType(), operands;
  if (d.binning == HistoEven) {
    declare("lo" + Twine(channel), type);
    declare("hi" + Twine(channel), type);
    operands = formatv("range(%lo{0}, %hi{0})", channel);
  } else {
    type = getArrayType(1, kTypes[d.boundType]);
    params.push_back(type);
    declare("edges" + Twine(channel), type);
    operands = formatv("edges(%e{0})", channel);
  }
  return formatv("    %bin{0}, %keep{0} = histo.{1}_bin {2} %x{0} {3} "
                 "bins(%bins{0}) {4} : {5}, {6}\n",
                 channel, kOps[d.binning], isUnsigned ? "unsigned" : "",
                 operands, getBinClauses(), sample, type);
}

/// Turns one channel's integer counts into floats.
std::string Writer::writeRounding(int channel) const {
  return formatv(R"(
  histo.generic {0} maps [affine_map<(i) -> (i)>]
      groups [#histo.group<(i) -> (i), add>]
      ins(%counts{1} : memref<?xi64>) outs(%out{1} : {2}) {{
  ^bb0(%count : i64):
    %always = arith.constant true
    %rounded = arith.uitofp %count : i64 to {3}
    histo.yield bin[] if %always with(%rounded : {3})
  })",
                 d.accumulate ? "" : "overwrite", channel, getOutputType(),
                 kTypes[d.totalType]);
}

std::string Writer::writeChannels() {
  // A float stops counting once one is less than its precision.
  bool rounds = d.totalType == HistoF32 || d.totalType == HistoF64;
  StringRef sample = kTypes[d.sampleType],
            total = rounds ? "i64" : getScalarType(d.totalType);
  std::string image = getArrayType(rank, Twine(d.channels) + "x" + sample,
                                   ", strided<[" + getStrides() + ", 1]>");
  declare("samples", image);
  std::string setUp = formatv("  %one = arith.constant 1 : {0}\n"
                              "  %flow = arith.constant {1} : index\n",
                              total, d.outliers == HistoFlow ? kFlowBins : 0);
  Strings loops, sizes, views, viewTypes, arguments, params, yields;
  for (int dim : llvm::seq(rank)) {
    setUp += formatv("  %d{0} = arith.constant {0} : index\n"
                     "  %size{0} = memref.dim %samples, %d{0} : {1}\n",
                     dim, image);
    loops.push_back(formatv("d{0}", dim));
    sizes.push_back(formatv("%size{0}", dim));
  }
  std::string region;
  for (int c : llvm::seq(d.activeChannels)) {
    views.push_back(formatv("%channel{0}", c));
    viewTypes.push_back(getArrayType(
        rank, sample,
        formatv(", strided<[{0}], offset: {1}>", getStrides(), c)));
    setUp += formatv(
        "  {0} = memref.subview %samples[{1}{2}][{3}, 1][{4}1] : {5} to {6}\n"
        "  %all{2} = memref.dim %out{2}, %d0 : {7}\n"
        "  %bins{2} = arith.subi %all{2}, %flow : index\n",
        views.back(), llvm::fmt_repeat("0, ", rank), c, join(sizes, ", "),
        llvm::fmt_repeat("1, ", rank), image, viewTypes.back(),
        getOutputType());
    arguments.push_back(formatv("%x{0} : {1}", c, getScalarType(d.sampleType)));
    region += writeBin(c, params);
    yields.push_back(
        formatv("bin[%bin{0}] if %keep{0} with(%one : {1})", c, total));
  }
  Strings edges, outputs;
  for (auto [c, type] : llvm::enumerate(params)) {
    edges.push_back(formatv("%edges{0}", c));
    arguments.push_back(formatv("%e{0} : {1}", c, type));
  }
  std::string ending;
  for (int c : llvm::seq(d.activeChannels)) {
    declare("out" + Twine(c), getOutputType());
    outputs.push_back(formatv(rounds ? "%counts{0}" : "%out{0}", c));
    if (!rounds)
      continue;
    setUp +=
        formatv("  %counts{0} = memref.alloc(%all{0}) : memref<?xi64>\n", c);
    ending += writeRounding(c);
  }

  auto forEach = [&](const std::string &text) {
    return join(Strings(d.activeChannels, text), ", ");
  };
  std::string space = "(" + join(loops, ", ") + ")";
  return formatv("{0}  histo.generic {1} maps [{2}] groups [{3}]\n"
                 "      ins({4} : {5}) {6} outs({7} : {8}) {9} {{\n"
                 "  ^bb0({10}):\n{11}    histo.yield {12}\n  }{13}",
                 setUp, rounds ? "overwrite" : getFlags(),
                 forEach("affine_map<" + space + " -> " + space + ">"),
                 forEach("#histo.group<" + space + " -> (), add>"),
                 join(views, ", "), join(viewTypes, ", "),
                 edges.empty() ? ""
                               : "params(" + join(edges, ", ") + " : " +
                                     join(params, ", ") + ")",
                 join(outputs, ", "),
                 forEach(rounds ? "memref<?xi64>" : getOutputType()),
                 kHints[d.hint], join(arguments, ", "), region,
                 join(yields, ", "), ending);
}

llvm::Expected<std::string> histo::getSource(const HistoDescriptor &d) {
  bool hasBounds = d.binning == HistoEdges ||
                   (d.binning == HistoEven && d.bounds != HistoAutoBounds);
  struct Field {
    StringRef name;
    int64_t value, least, most;
  };
  for (const Field &field : {
           Field{"binning", d.binning, 0,
                 d.channels ? HistoEdges : HistoNonZero},
           {"sampleType", d.sampleType, 1, HistoF64},
           {"totalType", d.totalType, 1, HistoF64},
           {"bins", d.bins, 0, kMaxBins},
           {"boundType", d.boundType, hasBounds, HistoF64},
           {"bounds", d.bounds, 0, d.channels ? 0 : HistoAutoBounds},
           {"rule", d.rule, 0, HistoRuleScale},
           {"narrow", d.narrow != 0, 0, d.widen == 0},
           {"typedBounds", d.typedBounds != 0, 0,
            d.bounds == HistoScalarBounds},
           {"outliers", d.outliers, 0,
            d.binning == HistoEven || d.binning == HistoEdges ? HistoFlow : 0},
           {"weightType", d.weightType, 0, d.channels ? 0 : HistoF64},
           {"masked", d.masked != 0, 0, d.channels == 0},
           {"hint", d.hint, 0, HistoSorted},
           {"rank", d.rank, 0, kMaxRank},
           {"batchAxes", d.batchAxes, 0,
            d.channels ? 0 : (1 << std::clamp<int>(d.rank, 1, kMaxRank)) - 1},
           {"layout", d.layout, 0, HistoStrided},
           {"channels", d.channels, 0, kMaxArrays},
           {"activeChannels", d.activeChannels, d.channels != 0, d.channels},
       })
    if (field.value < field.least || field.value > field.most)
      return llvm::createStringError(
          formatv("the descriptor's {0} is {1}, but with its other fields must "
                  "be from {2} to {3}",
                  field.name, field.value, field.least, field.most));
  return Writer(d).write();
}
