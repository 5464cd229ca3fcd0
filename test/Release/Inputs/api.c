// Calls each function of the C API, on the CPU.

#include "histo-c/Histo.h"

#include <stdio.h>

static const char kSource[] =
    "func.func @f(%ids: tensor<?xi32>, %n: index) -> tensor<?xi64> {\n"
    "  %init = tensor.empty(%n) : tensor<?xi64>\n"
    "  %0 = histo.bincount overwrite ins(%ids : tensor<?xi32>)\n"
    "      outs(%init : tensor<?xi64>) -> tensor<?xi64>\n"
    "  return %0 : tensor<?xi64>\n"
    "}";

static void diagnose(void *errors, HistoSeverity severity, const char *text) {
  *(int *)errors += severity == HistoError && *text;
}

static void runSource(const HistoOptions *options) {
  HistoProgram *program;
  printf("compile %d\n", histoCompile(kSource, options, &program));
  int32_t count, ids[] = {2, 0, 2, 7};
  const HistoParameter *parameters = histoGetParameters(program, &count);
  for (int32_t i = 0; i < count; ++i)
    printf("parameter %d %d %d %d %d\n", parameters[i].type,
           parameters[i].isScalar, parameters[i].rank, parameters[i].isResult,
           parameters[i].output);

  int64_t samples = 4, bins = 3, size, counts[3];
  HistoArgument arguments[] = {{ids, 1, &samples, NULL},
                               {&bins, 0, NULL, NULL},
                               {counts, 1, &size, NULL}};
  HistoCall call = {0};
  call.threads = 2;
  HistoQuery query;
  histoGetResultShapes(program, arguments, 2, &size, &call);
  histoQuery(program, arguments, 3, &query, &call);
  histoRun(program, arguments, 3, &call);
  printf("run %d %d %ld: %ld %ld %ld\n", call.status,
         histoIsDeterministic(program), query.scratchBytes, counts[0],
         counts[1], counts[2]);
  printf("too few %d\n", histoRun(program, arguments, 2, &call));
  printf("source %.9s\n", histoGetSource(program));
  histoDestroy(program);
}

// As histo/DeviceHistogram.h does it: the bounds have the samples' sign.
static void runDescriptor(const HistoOptions *options) {
  HistoDescriptor descriptor = {0};
  descriptor.binning = HistoEven;
  descriptor.sampleType = HistoU64;
  descriptor.totalType = HistoI32;
  descriptor.boundType = HistoI64;
  descriptor.rule = HistoRuleExact;
  descriptor.upperOpen = 1;
  descriptor.channels = descriptor.activeChannels = 1;
  HistoProgram *program;
  histoCompileDescriptor(&descriptor, options, &program);

  uint64_t samples[] = {1, UINT64_MAX - 1, UINT64_MAX - 2};
  int64_t shape[] = {3, 1}, lo = 0, hi = -1, bins = 2;
  int32_t counts[2];
  HistoArgument arguments[] = {{samples, 2, shape, NULL},
                               {&lo, 0, NULL, NULL},
                               {&hi, 0, NULL, NULL},
                               {counts, 1, &bins, NULL}};
  HistoCall call = {0};
  histoRun(program, arguments, 4, &call);
  printf("descriptor %d: %d %d\n", call.status, counts[0], counts[1]);
  histoDestroy(program);
}

int main(void) {
  int errors = 0;
  HistoOptions options = {0};
  options.chip = "cpu";
  options.plan = "tier=global";
  options.scratchLimit = 1 << 20;
  options.raise = 1;
  options.cacheDirectory = "";
  options.diagnose = diagnose;
  options.diagnoseData = &errors;
  runSource(&options);
  runDescriptor(&options);

  HistoProgram *program;
  HistoStatus status = histoCompile("nonsense", &options, &program);
  printf("nonsense %d %d %d\n", status, errors > 0, program == NULL);
  histoClearMemoryCache();
  return 0;
}
