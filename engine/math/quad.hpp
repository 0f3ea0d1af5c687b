// Floats of 113 bits, in which constants for double words are computed before they are rounded once.
#pragma once

#include <array>
#include <cfloat>
#include <cmath>

namespace wingbeat::engine {

#if LDBL_MANT_DIG >= 113
using Quad = long double;
#else
using Quad = __float128;
#endif

// The high limb, then the low one.
template <class Float, class Wide>
std::array<Float, 2> two_limbs(Wide value) {
  const auto high = static_cast<Float>(value);
  return {high, static_cast<Float>(value - high)};
}

// These two are written out because libquadmath belongs to one compiler and some processors.
inline Quad quad_sqrt(Quad square) {
  const Quad estimate = std::sqrt(static_cast<long double>(square));
  return estimate + (square - estimate * estimate) / (2 * estimate);
}

// The cosine and the sine of pi * turn, for a turn of at most 1/4.
inline std::array<Quad, 2> quad_cosine_and_sine(Quad turn) {
  constexpr int kTerms = 15;
  const Quad angle = (Quad(0x1.921fb54442d18p+1) + 0x1.1a62633145c07p-53 - 0x1.f1976b7ed8fbcp-109) * turn;
  const Quad square = angle * angle;
  Quad cosine = 1;
  Quad sine = 1;
  for (int n = 2 * kTerms; n > 0; n -= 2) {
    cosine = 1 - cosine * square / (n * (n - 1));
    sine = 1 - sine * square / (n * (n + 1));
  }
  return {cosine, sine * angle};
}

}  // namespace wingbeat::engine
