//===- FlatView.h - A strided memref in one dimension -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_FLATVIEW_H
#define HISTO_LIB_CONVERSION_COMMON_FLATVIEW_H

#include "Common/Emitter.h"

namespace mlir::histo {

/// All the elements that a memref spans, from the lowest address on.
struct FlatView {
  FlatView() = default;
  /// If the memref is `lane` of an array of pixels, the view has all `lanes`.
  FlatView(Emitter &e, Value memref, int64_t lane = 0, int64_t lanes = 1);

  Array elements;
  /// Of the first of `elements`, in bytes.
  Expr address;
  /// Where the memref's first element, or pixel, is among `elements`.
  Expr origin;
  /// For each dimension of the memref. They may be negative.
  SmallVector<Expr> strides;
};

/// A memref as rows, each of which has its elements in row-major order.
class RowMajor {
public:
  /// The first `numOuter` dimensions number the rows. With none, there is one.
  RowMajor(Emitter &e, Value memref, unsigned numOuter = 0);
  static RowMajor byLastDim(Emitter &e, Value memref) {
    return {e, memref,
            static_cast<unsigned>(cast<MemRefType>(memref.getType()).getRank() -
                                  1)};
  }

  /// These give places in `view`. With no row, they are for the first.
  Expr locate(Expr row, Expr column) const {
    return columnDims.advance(rowDims.advance(view.origin, row), column);
  }
  Expr locate(Expr column) const {
    return columnDims.advance(view.origin, column);
  }

  Expr load(Expr row, Expr column) const {
    return view.elements.load(locate(row, column));
  }
  Expr load(Expr column) const { return view.elements.load(locate(column)); }
  /// An integer is converted as a signed one.
  void store(Expr row, Expr column, Expr value) const {
    storeAt(locate(row, column), value);
  }
  void store(Expr column, Expr value) const { storeAt(locate(column), value); }

  FlatView view;
  Expr rows, columns;

private:
  void storeAt(Expr place, Expr value) const {
    view.elements.store(
        place, value.to(view.elements.getElementType(), /*isSigned=*/true));
  }

  struct Dims {
    Expr advance(Expr place, Expr index) const;

    /// Innermost first, with neighbours in a dense array as one.
    SmallVector<Expr> sizes, strides;
  };
  Dims rowDims, columnDims;
};

/// The address of an element of a strided memref, in bytes.
Expr getAddress(Emitter &e, Value memref, ValueRange indices);

/// Adds room for `count` elements to `bytes`, and returns where they start.
Expr reserve(Expr &bytes, Type element, Expr count);

/// Splits `index` into digits, the least significant first. The last digit has
/// no bound, so the last of `radices` is not used.
SmallVector<Expr> delinearize(Expr index, ArrayRef<Expr> radices);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_FLATVIEW_H
