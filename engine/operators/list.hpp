// The one list of operators. The C++ API's enumerators follow its order, so a new one goes last.
#pragma once

#include "engine/operators/transform.hpp"

// clang-format off
#define WINGBEAT_OPERATORS(X)                                       \
  X(fft) X(rfft)                                                    \
  X(dct1) X(dct2) X(dct3) X(dct4) X(dst1) X(dst2) X(dst3) X(dst4)   \
  X(hadamard) X(subset_zeta) X(superset_zeta) X(structured)         \
  X(ntt)                                                            \
  X(convolve)                                                       \
  X(dht)                                                            \
  X(circle)                                                         \
  X(roundtrip) X(overlap_add)
// clang-format on

namespace wingbeat::engine {

#define WINGBEAT_DECLARE(name) const Transform& name##_operator();
WINGBEAT_OPERATORS(WINGBEAT_DECLARE)
#undef WINGBEAT_DECLARE

}  // namespace wingbeat::engine
