// Double words as rings. The arithmetic is the installed header's.
#pragma once

#include "codelets/rings/complex.hpp"
#include "include/wingbeat/double_word.hpp"

namespace wb {

using wingbeat::Accuracy;
using wingbeat::DoubleWord;
using wingbeat::F32x2;
using wingbeat::F64x2;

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
