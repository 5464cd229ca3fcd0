// Loads histo through MLIR's C API, as a language's bindings do. It lowers the
// IR of its argument for a GPU, and prints the result.

#include <histo-c/Dialect.h>
#include <mlir-c/Pass.h>
#include <stdio.h>

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__histo__(), context);
  mlirRegisterHistoPasses();

  MlirModule module = mlirModuleCreateParse(
      context, mlirStringRefCreateFromCString(argv[argc - 1]));
  if (mlirModuleIsNull(module))
    return 1;
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirStringRef pipeline = mlirStringRefCreateFromCString(
      "builtin.module(histo-raise,histo-lower-to-nvvm{chip=sm_90})");
  if (mlirLogicalResultIsFailure(
          mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                pipeline, print, stderr)) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, root)))
    return 1;
  mlirOperationPrint(root, print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
