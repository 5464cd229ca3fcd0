#include "histo/IR/HistoDialect.h"

int main() {
  mlir::MLIRContext context;
  context.loadDialect<mlir::histo::HistoDialect>();
  for (auto op : context.getRegisteredOperations())
    llvm::outs() << op << '\n';
}
