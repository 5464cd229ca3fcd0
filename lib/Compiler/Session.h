//===- Session.h - A module on its way through the compiler ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_SESSION_H
#define HISTO_LIB_COMPILER_SESSION_H

#include "Signature.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::histo {

/// Owns a context and a module, and sends diagnostics to the options' handler.
class Session {
public:
  explicit Session(CompileOptions options);

  /// Parses `source`, and raises it if the options say so.
  LogicalResult read(StringRef source);
  /// The same, and then inlines calls and refuses ops that histo does not know.
  LogicalResult parse(StringRef source);

  /// The public functions, which must be all that is left.
  FailureOr<SmallVector<func::FuncOp>> getFunctions(bool onlyOne);
  /// Runs the front pipeline. The second also describes the functions.
  LogicalResult bufferize();
  FailureOr<std::vector<Signature>> runFront(ArrayRef<func::FuncOp> functions);
  /// Leaves loops, or kernels and calls of the runtime. Follows the front.
  LogicalResult lowerForDevice(MutableArrayRef<Signature> signatures);
  /// Follows that, once the kernels are embedded or taken out. Null on failure.
  std::unique_ptr<llvm::Module> translateHost(llvm::LLVMContext &llvmContext);

  LogicalResult run(Operation *op,
                    function_ref<void(OpPassManager &)> buildPipeline);
  /// Turns the ops into kernels for the options' chip. Follows the front.
  LogicalResult lowerToKernels();
  /// Lowers a module of kernels in place, and compiles it.
  FailureOr<std::string> compileKernels(Operation *kernels);

  InFlightDiagnostic emitError();

  const CompileOptions options;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  /// Without its location. Empty if there has been none.
  std::string lastError;

private:
  LogicalResult raise();
  void report(Diagnostic &diagnostic);

  llvm::SourceMgr sources;
};

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_SESSION_H
