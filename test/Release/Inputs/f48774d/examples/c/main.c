// Compiles a histogram from a descriptor, and runs it on the CPU. For a GPU,
// leave `chip` null, pass device memory, and set the call's stream.

#include "histo-c/Histo.h"

#include <stdio.h>

static void print(void *file, HistoSeverity severity, const char *text) {
  fputs(text, file);
}

int main(void) {
  HistoDescriptor descriptor = {.binning = HistoEven,
                                .sampleType = HistoF32,
                                .boundType = HistoF64,
                                .totalType = HistoI32};
  HistoOptions options = {
      .chip = "cpu", .diagnose = print, .diagnoseData = stderr};
  HistoProgram *program;
  if (histoCompileDescriptor(&descriptor, &options, &program) != HistoSuccess)
    return 1;

  float samples[] = {0, 0.1F, 0.5F, 0.9F, 1, 1, 7};
  double lo = 0, hi = 1;
  int32_t counts[4];
  int64_t size = 7, bins = 4;
  HistoArgument arguments[] = {{.data = samples, .rank = 1, .shape = &size},
                               {.data = &lo},
                               {.data = &hi},
                               {.data = counts, .rank = 1, .shape = &bins}};
  HistoCall call = {0};
  if (histoRun(program, arguments, 4, &call) == HistoSuccess)
    printf("%d %d %d %d\n", counts[0], counts[1], counts[2], counts[3]);
  else
    puts(call.message);
  histoDestroy(program);
  return call.status;
}
