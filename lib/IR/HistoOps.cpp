//===- HistoOps.cpp - What the generated ops need -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static void
getHistogramEffects(DestinationStyleOpInterface op, bool overwrite,
                    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    bool isOutput = op.isDpsInit(&operand);
    if (!isOutput || !overwrite)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isOutput)
      effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                           /*effectOnFullRegion=*/overwrite);
  }
}

static ParseResult
parseBounds(OpAsmParser &parser,
            std::optional<OpAsmParser::UnresolvedOperand> &lo,
            std::optional<OpAsmParser::UnresolvedOperand> &hi, Type &loType,
            Type &hiType) {
  if (succeeded(parser.parseOptionalKeyword("auto")))
    return success();
  if (parser.parseOperand(lo.emplace()) || parser.parseComma() ||
      parser.parseOperand(hi.emplace()) || parser.parseColonType(loType))
    return failure();
  hiType = loType;
  return success();
}

static void printBounds(OpAsmPrinter &printer, Operation *, Value lo, Value hi,
                        Type type, Type) {
  if (lo)
    printer << lo << ", " << hi << " : " << type;
  else
    printer << "auto";
}

/// Parses a plan, or one of the `Words` that are short for one.
template <typename Words>
static ParseResult parsePlanOrWord(OpAsmParser &parser, Attribute &plan) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (failed(parser.parseOptionalKeyword(&word)))
    return parser.parseAttribute(plan);
  std::optional<Words> known = symbolizeEnum<Words>(word);
  if (!known)
    return parser.emitError(loc, "this op has no plan '") << word << "'";
  plan = parser.getBuilder().getI32IntegerAttr(llvm::to_underlying(*known));
  return success();
}

template <typename Words>
static void printPlanOrWord(OpAsmPrinter &printer, Operation *,
                            Attribute plan) {
  if (auto number = dyn_cast<IntegerAttr>(plan))
    printer << stringifyEnum(static_cast<Words>(number.getInt()));
  else
    printer << plan;
}

static constexpr StringLiteral kQuantileArrays[] = {"weights", "mask", "ids"};

static ParseResult
parseQuantileOperands(OpAsmParser &parser,
                      SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
                      SmallVectorImpl<Type> &types, UnitAttr &hasWeights,
                      UnitAttr &hasMask, UnitAttr &hasIds,
                      DenseI64ArrayAttr &axes) {
  for (auto [keyword, isThere] :
       llvm::zip(kQuantileArrays, std::array{&hasWeights, &hasMask, &hasIds})) {
    if (failed(parser.parseOptionalKeyword(keyword)))
      continue;
    *isThere = parser.getBuilder().getUnitAttr();
    if (parser.parseLParen() || parser.parseOperand(operands.emplace_back()) ||
        parser.parseColonType(types.emplace_back()) || parser.parseRParen())
      return failure();
  }
  return failure((succeeded(parser.parseOptionalKeyword("axes")) &&
                  parser.parseCustomAttributeWithFallback(axes)) ||
                 parser.parseKeyword("at") || parser.parseLParen() ||
                 parser.parseOperandList(operands) ||
                 parser.parseColonTypeList(types) || parser.parseRParen());
}

static void printQuantileOperands(OpAsmPrinter &printer, QuantileOp op,
                                  OperandRange, TypeRange, UnitAttr, UnitAttr,
                                  UnitAttr, DenseI64ArrayAttr axes) {
  for (auto [keyword, array] :
       llvm::zip(kQuantileArrays,
                 std::array{op.getWeights(), op.getMask(), op.getIds()}))
    if (array)
      printer << keyword << '(' << array << " : " << array.getType() << ") ";
  if (axes)
    printer << "axes [" << axes.asArrayRef() << "] ";
  printer << "at(" << op.getFractions() << " : " << op.getFractions().getTypes()
          << ')';
}

static constexpr auto parseQuantilePlan = parsePlanOrWord<QuantilePlan>,
                      parseSegmentPlan = parsePlanOrWord<SegmentPlan>,
                      parseSortPlan = parsePlanOrWord<SortPlan>;
static constexpr auto printQuantilePlan = printPlanOrWord<QuantilePlan>,
                      printSegmentPlan = printPlanOrWord<SegmentPlan>,
                      printSortPlan = printPlanOrWord<SortPlan>;

PlanAttr histo::expandPlan(Operation *op) {
  auto word = op->getAttrOfType<IntegerAttr>("plan");
  if (!word)
    return op->getAttrOfType<PlanAttr>("plan");
  // The tier, and perhaps one more field, in the order of each op's words.
  using Fields = std::array<StringRef, 3>;
  static constexpr Fields sort[] = {{"block_sort"},
                                    {"radix_sort", "tiles", "small"},
                                    {"radix_sort", "tiles", "large"}},
                          segment[] = {{"gather"},
                                       {"shared", "sums", "wide"},
                                       {"atomics"}},
                          quantile[] = {{"select", "mapping", "thread"},
                                        {"select", "mapping", "warp"},
                                        {"select", "mapping", "block"},
                                        {"grid_select"}};
  auto [tier, name, value] = (isa<SortByBinOp>(op) ? sort
                              : isa<SegmentOp>(op) ? segment
                                                   : quantile)[word.getInt()];
  Builder b(op);
  SmallVector<NamedAttribute> fields{{"tier", b.getStringAttr(tier)}};
  if (!name.empty())
    fields.emplace_back(name, b.getStringAttr(value));
  return b.getAttr<PlanAttr>(b.getAttr<VariantAttr>(fields));
}

#define GET_OP_CLASSES
#include "histo/HistoOps.cpp.inc"

Type histo::getUpdateType(Value output) {
  Type element = getElementTypeOrSelf(output);
  return isHalfFloat(element) ? Float32Type::get(output.getContext())
                              : getSignlessType(element);
}

bool histo::isSampleArray(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!(memref ? memref.isStrided() : isa<RankedTensorType>(type)) ||
      cast<ShapedType>(type).getRank() > kMaxRank)
    return false;
  Type element = getElementTypeOrSelf(type);
  if (element.isInteger())
    return element.isSignlessInteger(1) ||
           llvm::is_contained({8U, 16U, 32U, 64U},
                              element.getIntOrFloatBitWidth());
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
}
