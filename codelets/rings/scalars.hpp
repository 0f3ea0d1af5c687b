// Conversions between the scalars that memory holds and those that rings compute in.
#pragma once

#include "codelets/hardware.hpp"

namespace wb {

template <class To>
struct Convert {
  template <class From>
  static WB_INLINE To from(From value) {
    return static_cast<To>(value);
  }
  static WB_INLINE To from(Half value) { return to_float(value); }
  static WB_INLINE To from(BFloat value) { return to_float(value); }
};

template <>
struct Convert<Half> {
  static WB_INLINE Half from(Half value) { return value; }
  template <class From>
  static WB_INLINE Half from(From value) {
    return to_half(static_cast<float>(value));
  }
  static WB_INLINE Pack<Half, 2> pair(Half a, Half b) { return {{a, b}}; }
  template <class From>
  static WB_INLINE Pack<Half, 2> pair(From a, From b) {
    return to_halves(static_cast<float>(a), static_cast<float>(b));
  }
};

template <>
struct Convert<BFloat> {
  template <class From>
  static WB_INLINE BFloat from(From value) {
    return to_bfloat(static_cast<float>(value));
  }
  template <class From>
  static WB_INLINE Pack<BFloat, 2> pair(From a, From b) {
    return to_bfloats(static_cast<float>(a), static_cast<float>(b));
  }
};

// 16-bit floats are narrowed two to an instruction.
template <class To, class From, int kCount>
WB_INLINE Pack<To, kCount> convert_all(const From (&values)[kCount]) {
  Pack<To, kCount> pack;
  constexpr int kStep = sizeof(To) == 2 && kCount % 2 == 0 ? 2 : 1;
  WB_UNROLL
  for (int i = 0; i < kCount; i += kStep) {
    if constexpr (kStep == 2) {
      const Pack<To, 2> pair = Convert<To>::pair(values[i], values[i + 1]);
      pack.part[i] = pair.part[0];
      pack.part[i + 1] = pair.part[1];
    } else {
      pack.part[i] = Convert<To>::from(values[i]);
    }
  }
  return pack;
}

}  // namespace wb
