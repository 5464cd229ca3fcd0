// What a host compiler writes. It only has to compile.

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Planning/Passes.h"
#include "histo/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::histo;

void buildOps(ImplicitLocOpBuilder &b, Value x, Value lo, Value hi, Value out) {
  Type type = out.getType();
  BincountOp::create(b, type, x, /*weights=*/nullptr, /*mask=*/nullptr, out,
                     /*axes=*/nullptr, /*overwrite=*/true,
                     /*deterministic=*/false, /*hint=*/nullptr,
                     /*plan=*/nullptr);
  auto even = EvenOp::create(
      b, type, x, lo, hi, /*weights=*/nullptr, /*mask=*/nullptr, out,
      /*axes=*/nullptr, /*overwrite=*/true, /*deterministic=*/false,
      /*hint=*/nullptr, /*plan=*/nullptr, /*rule=*/nullptr,
      /*precision=*/nullptr, /*fit=*/false, Upper::Open, Outliers::Flow);
  even.setRule(Rule::Histc);
  even.setHint(Hint::Skewed);
  auto bin = EvenBinOp::create(b, x, lo, hi, out, /*is_unsigned=*/false,
                               even.getRuleAttr(), even.getPrecisionAttr(),
                               /*fit=*/false, Upper::Closed, Outliers::Drop);
  YieldOp::create(b, ArrayRef<ValueRange>{bin.getBin()}, bin.getKeep(),
                  ArrayRef<ValueRange>{x});
  AffineMap each = b.getMultiDimIdentityMap(1);
  GenericOp::create(b, type, x, ValueRange(), out,
                    b.getAffineMapArrayAttr(each),
                    b.getArrayAttr(b.getAttr<GroupAttr>(each, Combiner::Add)),
                    /*overwrite=*/true, /*deterministic=*/false,
                    /*hint=*/nullptr, /*plan=*/nullptr);
}

void buildPipelines(DialectRegistry &registry, OpPassManager &pm) {
  registerDialects(registry);
  registerPasses();
  LowerToNVVMOptions options;
  options.chip = "sm_90";
  options.plan = "tier=global";
  options.scratchLimit = 0;
  options.tuning = "";
  options.explain = options.front = options.embedPTX = false;
  pm.addPass(createHistoRaisePass({true, true}));
  pm.addPass(createHistoConfigurePass({"sm_90", "", -1, ""}));
  pm.addPass(createHistoSelectTierPass({false}));
  buildFrontPipeline(pm);
  buildKernelPipeline(pm, options);
  buildLoopsPipeline(pm);
  buildThreadsPipeline(pm);
  buildLowerToNVVMPipeline(pm, options);
  pm.addPass(createHistoToRuntimePass());
  buildHostToLLVMPipeline(pm);
}
