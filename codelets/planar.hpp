// Shared memory for scalars that fill a whole access. Side by side, the two parts of a complex number would each reach
// only half of the banks, so the odd scalars lie in a plane of their own, kPlane scalars on. Zero means one plane.
#pragma once

#include "codelets/memory.hpp"

namespace wb {

template <class Scalar, int kStart, int kPlane>
struct Planar : Shared<Scalar, kStart> {
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE Pack<Scalar, kCount> read(const Cursor& cursor, long long shift) {
    Pack<Scalar, kCount> pack;
    WB_UNROLL
    for (int i = 0; i < kCount; ++i) pack.part[i] = load_shared<Scalar>(place<kCount, Offset>(cursor, shift, i));
    return pack;
  }

  template <class Offset, class Cursor, int kCount>
  static WB_INLINE void write(const Cursor& cursor, long long shift, const Pack<Scalar, kCount>& pack) {
    WB_UNROLL
    for (int i = 0; i < kCount; ++i) store_shared(place<kCount, Offset>(cursor, shift, i), pack.part[i]);
  }

 private:
  static constexpr int kBytes = sizeof(Scalar);

  // A pair starts on an even scalar.
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE int place(const Cursor& cursor, long long shift, int part) {
    const int index = kStart + Offset::at(cursor) + static_cast<int>(shift);
    if constexpr (kPlane == 0) return (index + part) * kBytes;
    if constexpr (kCount == 2) return index * (kBytes / 2) + part * kPlane * kBytes;
    return ((index >> 1) + (index & 1) * kPlane) * kBytes;
  }
};

}  // namespace wb
