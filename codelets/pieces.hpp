// Global accesses to values that are larger than one instruction moves, or than their address is aligned to.
#pragma once

#include "codelets/hardware.hpp"

namespace wb {

inline constexpr int kWidestAccess = 16;
inline constexpr int kCallersAlignment = 8;  // The most that a caller's pointer has to have.

template <class T, int kBytes>
struct Pieces {
  static constexpr int kCount = sizeof(T) / kBytes;
  Pack<unsigned, kBytes / 4> piece[kCount];
};

template <Caching kCaching, int kBytes, class T>
WB_INLINE T load_in_pieces(const T* address) {
  if constexpr (sizeof(T) <= kBytes) {
    return load_global<kCaching>(address);
  } else {
    Pieces<T, kBytes> pieces;
    WB_UNROLL
    for (int i = 0; i < pieces.kCount; ++i) {
      pieces.piece[i] = load_global<kCaching>(reinterpret_cast<const Pack<unsigned, kBytes / 4>*>(address) + i);
    }
    return bit_cast<T>(pieces);
  }
}

template <Caching kCaching, int kBytes, class T>
WB_INLINE void store_in_pieces(T* address, const T& value) {
  if constexpr (sizeof(T) <= kBytes) {
    store_global<kCaching>(address, value);
  } else {
    const auto pieces = bit_cast<Pieces<T, kBytes>>(value);
    WB_UNROLL
    for (int i = 0; i < pieces.kCount; ++i) {
      store_global<kCaching>(reinterpret_cast<Pack<unsigned, kBytes / 4>*>(address) + i, pieces.piece[i]);
    }
  }
}

}  // namespace wb
