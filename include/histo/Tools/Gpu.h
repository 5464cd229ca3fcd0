//===- Gpu.h - The GPU that tools and tests run on ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_GPU_H
#define HISTO_TOOLS_GPU_H

#include "histo/Runtime/Driver.h"

#include <memory>
#include <optional>

namespace mlir::histo {

/// The first GPU, with its primary context current on the calling thread.
class HISTO_EXPORT Gpu {
public:
  using Memory = std::shared_ptr<void>;

  /// Fails `call` if there is no driver, no device, or only one that is too
  /// old.
  static std::optional<Gpu> open(HistoCall &call);

  /// These do nothing once `call` has failed. Copies wait for earlier kernels
  /// on the default stream.
  Memory allocate(size_t bytes, HistoCall &call) const;
  void upload(void *to, const void *from, size_t bytes, HistoCall &call) const;
  void download(void *to, const void *from, size_t bytes,
                HistoCall &call) const;

  std::string name;
  /// The chip to compile for.
  std::string chip;

private:
  const cuda::Driver *driver = nullptr;
};

} // namespace mlir::histo

#endif // HISTO_TOOLS_GPU_H
