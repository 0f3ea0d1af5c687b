// IEEE half precision in portable code. It follows codelets/basics.hpp.
#pragma once

namespace wb::emulated {

// Nearest even. Every NaN becomes the one that the GPU gives.
inline Half round_to_half(double value) {
  if (__builtin_isnan(value) != 0) return {0x7fff};
  const int sign = __builtin_signbit(value) != 0 ? 0x8000 : 0;
  const double magnitude = __builtin_fabs(value);
  if (magnitude >= 65520) return {static_cast<unsigned short>(sign | 0x7c00)};
  const int exponent = magnitude < 0x1p-14 ? -14 : __builtin_ilogb(magnitude);
  // The leading one, and any carry from rounding, add into the exponent's field.
  const auto significand = static_cast<int>(__builtin_rint(__builtin_ldexp(magnitude, 10 - exponent)));
  return {static_cast<unsigned short>(sign | (((exponent + 14) << 10) + significand))};
}

// Takes the low 16 bits.
inline double widen(unsigned bits) {
  const auto field = static_cast<int>((bits >> 10) & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  double magnitude = field == 0 ? fraction * 0x1p-24 : __builtin_ldexp(1024 + fraction, field - 25);
  if (field == 31) magnitude = fraction == 0 ? __builtin_inf() : __builtin_nan("");
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

inline double first(HalfPair pair) { return widen(pair.bits); }
inline double second(HalfPair pair) { return widen(pair.bits >> 16); }

// A double holds a sum or product of halves exactly, and a·b + c closely enough that this is the only rounding to show.
inline HalfPair round_to_pair(double low, double high) {
  return {round_to_half(low).bits | (static_cast<unsigned>(round_to_half(high).bits) << 16)};
}

}  // namespace wb::emulated
