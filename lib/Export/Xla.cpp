//===- Xla.cpp - Histograms as XLA's custom calls -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each raised op, with its producers, is cut out of the model and fused. A
// custom call takes its place. histo's Python package weighs each call, shards
// it, and gives it the attributes that XLA needs. It reads these fields of
// `cut`:
//
//   source           the function, which returns the result of one generic op
//   numbers, names   the ops of the model that it stands for; the root's first
//   kind             the histogram's combiner, or else what the op is
//   loops            the sizes of that op's loops
//   fixed_loops      those that `resizeCut` cannot change
//   operand_loops    for each dimension of each operand, its loop or -1
//   result_loops     the same for the result
//   in_place         the operand that becomes the result, or -1
//   bins             those of a sort
//   counts, gathers  whether it adds a constant, and whether it gathers rows
//   searches         the number of edges of each search that is fused into it
//   temporaries      the other ops that make arrays, and `temporary_bytes`
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Export.h"
#include "Import/StableHLO/StableHLO.h"
#include "Transforms/Fusion/Fusion.h"
#include "histo/Compiler/Frontends.h"
#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kNoLoop = -1;

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text;
}

/// The op whose result a cut returns, or null.
static StructuredOp getRoot(func::FuncOp function) {
  Operation *end = function.isExternal() ? nullptr : &function.front().back();
  return end && end->getNumOperands() == 1
             ? end->getOperand(0).getDefiningOp<StructuredOp>()
             : nullptr;
}

static Dims getLoopSizes(StructuredOp root) {
  Dims sizes(root.getNumLoops(), 1);
  for (const IndexedDim &dim : root.getIndexedDims())
    sizes[dim.loop] = dim.getSize();
  return sizes;
}

/// For each dimension of `array`, the loop that runs along it.
static Dims getLoops(StructuredOp root, Value array) {
  Dims loops(getShape(array).size(), kNoLoop);
  for (const IndexedDim &dim : root.getIndexedDims())
    if (dim.array == array)
      loops[dim.dim] = dim.loop;
  return loops;
}

/// Whether a shard can have part of this loop just by having smaller arrays.
static bool canResize(StructuredOp root, unsigned loop) {
  // An entry's number would start again in each shard.
  if (!root.getBody()->getOps<EntryOp>().empty() &&
      root.getOutputGroups().front().batchMap.isFunctionOfDim(loop))
    return false;
  return llvm::all_of(root.getIndexedDims(), [&](IndexedDim dim) {
    return dim.loop != loop || (dim.array.hasOneUse() &&
                                (isa<BlockArgument>(dim.array) ||
                                 dim.array.getDefiningOp<tensor::EmptyOp>()));
  });
}

static StringRef getKind(StructuredOp root) {
  return TypeSwitch<Operation *, StringRef>(root)
      .Case([](GenericOp op) {
        return isElementwiseHistogram(op)
                   ? "search"
                   : stringifyCombiner(op.getOutputGroups()[0].combiners[0]);
      })
      .Case([](GenericQuantileOp) { return "quantile"; })
      .Case([](GenericSortOp) { return "sort"; })
      .Default(StringRef("scan"));
}

/// The number of edges of each search in the region.
static Dims listSearches(StructuredOp root) {
  Dims edges;
  for (Operation &op : *root.getBody()) {
    if (auto rule = dyn_cast<RangeBinOp>(op))
      edges.push_back(getShape(rule.getEdges()).front());
    else if (isa<scf::ForOp>(op))
      op.walk([&](tensor::ExtractOp load) {
        edges.push_back(getShape(load.getTensor()).back());
      });
  }
  return edges;
}

static NamedAttrList describe(func::FuncOp function, StructuredOp root) {
  Builder b(function);
  int64_t temporaries = 0, temporaryBytes = 0;
  for (Operation &op : function.front()) {
    if (&op == root || !isa<DestinationStyleOpInterface, tensor::ConcatOp>(op))
      continue;
    ++temporaries;
    for (Value result : op.getResults())
      temporaryBytes += llvm::product_of(getShape(result)) *
                        getStorageBytes(getElementTypeOrSelf(result));
  }
  Dims fixed = llvm::filter_to_vector(
      llvm::seq<int64_t>(root.getNumLoops()),
      [&](int64_t loop) { return !canResize(root, loop); });
  auto operands = llvm::map_to_vector(
      function.getArguments(), [&](Value argument) -> Attribute {
        return b.getDenseI64ArrayAttr(getLoops(root, argument));
      });
  bool counts = llvm::all_of(root.getYield().getUpdates()[0], [](Value update) {
    return matchPattern(update, m_Constant());
  });
  auto sort = dyn_cast<GenericSortOp>(*root);
  return NamedAttrList({
      {"kind", b.getStringAttr(getKind(root))},
      {"loops", b.getDenseI64ArrayAttr(getLoopSizes(root))},
      {"fixed_loops", b.getDenseI64ArrayAttr(fixed)},
      {"operand_loops", b.getArrayAttr(operands)},
      {"result_loops",
       b.getDenseI64ArrayAttr(getLoops(root, root.getDpsInits()[0]))},
      {"bins", b.getI64IntegerAttr(
                   sort ? getConstantIntValue(sort.getBins()).value_or(0) : 0)},
      {"counts", b.getBoolAttr(counts)},
      {"gathers",
       b.getBoolAttr(root.combinesRows() && !root.getParams().empty())},
      {"searches", b.getDenseI64ArrayAttr(listSearches(root))},
      {"temporaries", b.getI64IntegerAttr(temporaries)},
      {"temporary_bytes", b.getI64IntegerAttr(temporaryBytes)},
  });
}

/// Lets the function update its output in place, if that is an argument which
/// it does not otherwise read. Returns its position, or -1.
static int64_t updateInPlace(func::FuncOp function, StructuredOp root) {
  auto output = dyn_cast<BlockArgument>(root.getDpsInits()[0]);
  int64_t position =
      output && output.hasOneUse() ? int64_t{output.getArgNumber()} : -1;
  for (int64_t argument : llvm::seq<int64_t>(function.getNumArguments()))
    function.setArgAttr(
        argument, bufferization::BufferizationDialect::kWritableAttrName,
        BoolAttr::get(function.getContext(), argument == position));
  return position;
}

static LogicalResult replace(Session &session, const Model &model,
                             Operation *op, bool takesViews) {
  session.module = ModuleOp::create(op->getLoc());
  Cut cut = Cut::create(op, *session.module, "cut", takesViews);
  if (!cut.isStatic() || op->getNumResults() != 1)
    return emitError(op->getLoc(), "its shapes are not static");
  if (failed(session.run(Stage::Import)) ||
      failed(session.run(*session.module, [](OpPassManager &pm) {
        pm.addPass(createHistoGeneralizePass());
        pm.addPass(createHistoFusePass());
      })))
    return failure();
  StructuredOp root = getRoot(cut.function);
  if (!root)
    return emitError(op->getLoc(), "it has nothing to count");

  NamedAttrList description = describe(cut.function, root);
  // A view that does not fuse needs a copy of the samples, which XLA may not.
  if (takesViews &&
      cast<IntegerAttr>(description.get("temporary_bytes")).getInt() >=
          llvm::product_of(getLoopSizes(root)))
    return replace(session, model, op, /*takesViews=*/false);

  StableHLOBuilder b(op);
  description.set("in_place",
                  b.getI64IntegerAttr(updateInPlace(cut.function, root)));
  description.set("source", b.getStringAttr(print(*session.module)));
  SetVector<int64_t> numbers;
  for (Operation *copied : cut.ops)
    if (standsForStableHLO(copied))
      numbers.insert(*model.getOriginNumber(copied));
  description.set("numbers", b.getDenseI64ArrayAttr(numbers.getArrayRef()));
  description.set(
      "names",
      b.getStrArrayAttr(llvm::map_to_vector(numbers, [&](int64_t number) {
        return model.getOrigin(number)->getName().stripDialect();
      })));
  op->replaceAllUsesWith(
      b.createOp("custom_call", op->getResultTypes(), cut.arguments,
                 {{"call_target_name", b.getStringAttr("histo")},
                  {"cut", description.getDictionary(b.getContext())}}));
  eraseWithProducers(op);
  return success();
}

std::optional<std::string> histo::cutForXla(const std::string &source,
                                            const CompileOptions &options,
                                            const std::vector<int64_t> &kept,
                                            bool isPartitioned) {
  Session session(options);
  if (failed(session.read({source})))
    return std::nullopt;
  Model model(session);
  model.read();
  for (int64_t number : kept)
    model.keep(number);
  return model.rewrite(
      [&](Operation *op) {
        return replace(session, model, op, /*takesViews=*/!isPartitioned);
      },
      /*finish=*/[](ModuleOp) {}, /*printsLocations=*/true);
}

std::optional<std::string> histo::resizeCut(const std::string &source,
                                            const CompileOptions &options,
                                            const Shape &loops) {
  Session session(options);
  if (failed(session.read({source})))
    return std::nullopt;
  auto function = session.module->lookupSymbol<func::FuncOp>("cut");
  StructuredOp root = function ? getRoot(function) : nullptr;
  if (!root || root.getNumLoops() != loops.size()) {
    session.emitError() << "this is no cut with " << loops.size() << " loops";
    return std::nullopt;
  }
  for (IndexedDim dim : root.getIndexedDims()) {
    Dims shape(getShape(dim.array));
    shape[dim.dim] = loops[dim.loop];
    dim.array.setType(cast<ShapedType>(dim.array.getType()).clone(shape));
  }
  root->getResult(0).setType(root.getDpsInits()[0].getType());
  function.setType(FunctionType::get(&session.context,
                                     function.front().getArgumentTypes(),
                                     root->getResultTypes()));
  return print(*session.module);
}
