// Shared memory in which each 128-byte row is permuted by its own number, so that a column spreads over the banks.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

// Pieces of 2^kPieceBits bytes stay together, and no access is wider than that.
template <class Scalar, int kStart, int kPieceBits>
struct Swizzled : Shared<Scalar, kStart> {
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE Pack<Scalar, kCount> read(const Cursor& cursor, long long shift) {
    return load_shared<Pack<Scalar, kCount>>(moved(Swizzled::template byte<Offset>(cursor, shift)));
  }

  template <class Offset, class Cursor, int kCount>
  static WB_INLINE void write(const Cursor& cursor, long long shift, const Pack<Scalar, kCount>& pack) {
    store_shared(moved(Swizzled::template byte<Offset>(cursor, shift)), pack);
  }

 private:
  // Folding the row's higher bits in serves strides of several rows too.
  static WB_INLINE int moved(int byte) {
    constexpr int kRowBits = 7;
    constexpr int kPlaceBits = kRowBits - kPieceBits;
    const int row = byte >> kRowBits;
    const int folded = row ^ row >> kPlaceBits ^ row >> 2 * kPlaceBits;
    return byte ^ (folded & ((1 << kPlaceBits) - 1)) << kPieceBits;
  }
};

}  // namespace wb
