//===- Helpers.cpp - Inline a front end's small functions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::histo;

/// A short file can double its size with each level of calls.
static constexpr int64_t kMostOpsInHelper = 2000, kMostOpsInlined = 200000;
static constexpr int kDeepestCall = 32;

static bool isKnown(Operation *op) {
  return isSimpleStableHLO(op) || isa<func::ReturnOp>(op) ||
         llvm::is_contained(
             {"chlo.scan", "chlo.top_k", "stablehlo.dynamic_update_slice",
              "stablehlo.reduce_window", "stablehlo.return",
              "stablehlo.scatter", "stablehlo.sort", "stablehlo.while"},
             op->getName().getStringRef());
}

/// `histo-prepare` gives every function the attributes of bufferization.
static bool hasAttributes(ArrayAttr ofEach) {
  return ofEach &&
         llvm::any_of(ofEach.getAsRange<DictionaryAttr>(),
                      [](DictionaryAttr own) {
                        return llvm::any_of(own, [](NamedAttribute attribute) {
                          return !attribute.getName().strref().starts_with(
                              "bufferization.");
                        });
                      });
}

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  void inlineWithin(Operation *root);

  SetVector<Operation *> inlined;

private:
  /// The ops that a call would become, or nothing if it has to stay.
  std::optional<int64_t> measure(func::CallOp call, int depth);

  SymbolTable symbols;
  DenseMap<Operation *, std::optional<int64_t>> sizes;
  int64_t budget = kMostOpsInlined;
};
} // namespace

std::optional<int64_t> Inliner::measure(func::CallOp call, int depth) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  // Attributes may say how to shard a call or where to run it.
  if (!callee || !callee.getBody().hasOneBlock() || depth > kDeepestCall ||
      hasAttributes(callee.getArgAttrsAttr()) ||
      hasAttributes(callee.getResAttrsAttr()) || callee.getNoInline() ||
      call.getNoInline() || !call->getDiscardableAttrDictionary().empty())
    return std::nullopt;
  // A function that calls itself finds the empty entry.
  if (auto [entry, isNew] = sizes.try_emplace(callee); !isNew)
    return entry->second;
  int64_t size = 0;
  WalkResult walk = callee.front().walk([&](Operation *op) {
    auto nested = dyn_cast<func::CallOp>(op);
    if (!nested && !isKnown(op))
      return WalkResult::interrupt();
    size += 1 + (nested ? measure(nested, depth + 1).value_or(kMostOpsInHelper)
                        : 0);
    return size > kMostOpsInHelper ? WalkResult::interrupt()
                                   : WalkResult::advance();
  });
  return walk.wasInterrupted() ? std::nullopt : sizes[callee] = size;
}

void Inliner::inlineWithin(Operation *root) {
  SmallVector<func::CallOp> calls;
  auto collect = [&](func::CallOp call) { calls.push_back(call); };
  root->walk(collect);
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    std::optional<int64_t> size = measure(call, /*depth=*/0);
    if (!size || *size > budget)
      continue;
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    OpBuilder builder(call);
    IRMapping values;
    values.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator()) {
      Operation *copy = builder.clone(op, values);
      copy->setLoc(CallSiteLoc::get(op.getLoc(), call.getLoc()));
      copy->walk(collect);
      --budget;
    }
    for (auto [result, returned] : llvm::zip(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(values.lookupOrDefault(returned));
    call.erase();
    inlined.insert(callee);
  }
}

void histo::inlineHelpers(Operation *root) {
  auto module = dyn_cast<ModuleOp>(root);
  // A pass on one function may not read the others, which may be changing.
  if (!module || !containsOp(module, isStableHLO))
    return;
  Inliner inliner(module);
  for (auto function : module.getOps<func::FuncOp>())
    inliner.inlineWithin(function);

  // Other dialects name functions too, as in a composite's decomposition.
  DenseSet<StringAttr> named;
  AttrTypeWalker walker;
  walker.addWalk([&](FlatSymbolRefAttr name) { named.insert(name.getAttr()); });
  module.walk([&](Operation *op) {
    walker.walk(op->getAttrDictionary());
    if (Attribute properties = op->getPropertiesAsAttribute())
      walker.walk(properties);
  });
  for (Operation *helper : inliner.inlined)
    if (cast<func::FuncOp>(helper).isPrivate() &&
        !named.contains(SymbolTable::getSymbolName(helper)))
      helper->erase();
}
