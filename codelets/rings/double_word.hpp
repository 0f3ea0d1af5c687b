// Double words as rings. The arithmetic is the installed header's.
#pragma once

#include "codelets/rings/complex.hpp"
#include "include/wingbeat/double_word.hpp"

namespace wb {

using wingbeat::Accuracy;
using wingbeat::DoubleWord;
using wingbeat::F32x2;
using wingbeat::F64x2;

// Memory holds each level's limbs as they are.
template <class Float, Accuracy kAccuracy>
struct Convert<DoubleWord<Float, kAccuracy>> {
  using To = DoubleWord<Float, kAccuracy>;

  template <class From>
  static WB_INLINE To from(From value) {
    return static_cast<To>(value);
  }
  template <Accuracy kOther>
  static WB_INLINE To from(DoubleWord<Float, kOther> value) {
    return {value.high, value.low};
  }
  static WB_INLINE To from(Half value) { return to_float(value); }
  static WB_INLINE To from(BFloat value) { return to_float(value); }
};

template <class Word>
struct DoubleWordRing : ComplexRing<Word> {
  using Value = typename ComplexRing<Word>::Value;
  using ComplexRing<Word>::add_turned;

  // No compiler may drop a product by one from the exact steps.
  WB_INLINE Value add_turned(Value a, int sign, Value b) const {
    return sign > 0 ? this->add(a, {-b.im, b.re}) : this->subtract(a, {-b.im, b.re});
  }
};

// What `Root` is to the other rings.
template <class Word>
struct WideRoot {
  Word cosine;
  Word sine;
  Word slope;
};

}  // namespace wb
