//===- Session.h - A module on its way through the compiler ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_SESSION_H
#define HISTO_LIB_COMPILER_SESSION_H

#include "Signature.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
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

  /// Builds or parses `source`, and chooses its function.
  LogicalResult read(const Source &source);
  /// Raises the module, if the options say so.
  LogicalResult raise();
  /// Runs these stages on the module.
  LogicalResult run(ArrayRef<Stage> stages);
  LogicalResult run(Operation *op,
                    function_ref<void(OpPassManager &)> buildPipeline,
                    bool verifies = true);

  /// Takes `source` as far as the front, and gives its public functions, which
  /// must be all that is left.
  FailureOr<SmallVector<func::FuncOp>> import(const Source &source,
                                              bool onlyOne);
  /// Runs the front, and describes the functions.
  FailureOr<std::vector<Signature>> runFront(ArrayRef<func::FuncOp> functions);
  /// Goes on to calls of the runtime, and completes the descriptions.
  LogicalResult lowerForDevice(MutableArrayRef<Signature> signatures);
  /// Follows that, once the kernels are embedded or taken out. Null on failure.
  std::unique_ptr<llvm::Module> translateHost(llvm::LLVMContext &llvmContext);
  /// Lowers a module of kernels in place, and compiles it.
  FailureOr<std::string> compileKernels(Operation *kernels);

  InFlightDiagnostic emitError();
  /// Gives a diagnostic straight to the options' handler.
  void report(Diagnostic &diagnostic);

  const CompileOptions options;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  /// Without its location. Empty if there has been none.
  std::string lastError;

private:
  LogicalResult parse(StringRef source);

  llvm::SourceMgr sources;
};

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_SESSION_H
