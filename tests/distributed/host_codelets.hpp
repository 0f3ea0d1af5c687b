// The distributed codelets, compiled for the host with plain memory accesses.
#pragma once

#include <cstring>

#define WB_INLINE inline
#define WB_UNROLL

#include "codelets/basics.hpp"

namespace wb {

inline constexpr int kWidestAccess = 16;

template <Caching kCaching, class T>
T load_global(const T* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <Caching kCaching, int kBytes, class T>
T load_in_pieces(const T* address) {
  return load_global<kCaching>(address);
}

template <Caching kCaching, class T>
void store_global(T* address, const T& value) {
  std::memcpy(address, &value, sizeof(T));
}

}  // namespace wb

#include "codelets/distributed/route.hpp"
