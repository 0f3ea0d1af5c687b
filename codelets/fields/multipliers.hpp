// Ways to multiply by a known residue modulo p. Each is its constants, as the plan's tables hold them. `multiply`
// takes any word and a `Factor`, the residue as the tables prepared it, and gives less than kProduct * p.
// B is the word's range.
#pragma once

#include "codelets/fields/words.hpp"

namespace wb {

// A factor is w and floor(w B / p). The quotient that it gives is short by one at most.
template <class WordType>
struct Shoup {
  using Word = WordType;
  using Factor = Pack<Word, 2>;
  static constexpr int kProduct = 2;
  Word p;
  Word minus_p;

  WB_INLINE Word multiply(Word a, Factor w) const { return remainder(a, w.part[0], multiply_high(a, w.part[1])); }

  WB_INLINE U32 remainder(U32 a, U32 w, U32 quotient) const { return a * w + quotient * minus_p; }
  WB_INLINE U64 remainder(U64 a, U64 w, U64 quotient) const {
    const U64 lows = multiply_wide(low(a), low(w));
    Carry carry;
    const U32 lower = carry.add_low_product(low(quotient), low(minus_p), low(lows), false);
    U32 upper = carry.add_high_product(low(quotient), low(minus_p), high(lows));
    upper = multiply_low(low(a), high(w), upper);
    upper = multiply_low(high(a), low(w), upper);
    upper = multiply_low(low(quotient), high(minus_p), upper);
    return joined(lower, multiply_low(high(quotient), low(minus_p), upper));
  }
};

// Drops the lowest partial product, so the quotient is short by two at most. Bounds are powers of two: 3p counts as 4p.
struct RoughShoup : Shoup<U64> {
  static constexpr int kProduct = 4;

  WB_INLINE U64 multiply(U64 a, Factor w) const {
    const U64 ratio = w.part[1];
    const U64 cross = multiply_wide(low(a), high(ratio));
    Carry carry;
    carry.add_low_product(high(a), low(ratio), low(cross), false);
    const U32 middle = carry.add_high_product(high(a), low(ratio), high(cross));
    const U32 top = carry.add(0, 0, true);
    const U32 lower = carry.add_low_product(high(a), high(ratio), middle, false);
    const U64 quotient = joined(lower, carry.add_high_product(high(a), high(ratio), top));
    return remainder(a, w.part[0], quotient);
  }
};

// A factor is w B mod p. Both high halves below are under p, so their difference is within p of zero.
template <class WordType, bool kIsLazy>
struct Montgomery {
  using Word = WordType;
  using Factor = Word;
  static constexpr int kProduct = kIsLazy ? 2 : 1;
  Word p;
  Word inverse;  // Of p, modulo B.

  WB_INLINE Word multiply(Word a, Factor w) const {
    const Product<Word> product = full_product(a, w);
    const Word excess = multiply_high(product.low * inverse, p);
    return kIsLazy ? product.high - excess + p : wrapped_difference(product.high, excess, p);
  }
};

// Division by a stored reciprocal, in Moller and Granlund's form, which serves every p. A factor is w << shift.
template <class WordType>
struct Barrett {
  using Word = WordType;
  using Factor = Word;
  static constexpr int kProduct = 1;
  Word p;
  Word shift;       // Brings p's highest bit to the top of the word.
  Word divisor;     // p << shift
  Word reciprocal;  // floor((B^2 - 1) / divisor) - B

  WB_INLINE Word multiply(Word a, Factor w) const {
    const Product<Word> product = full_product(a, w);
    const Product<Word> estimate = full_product(product.high, reciprocal);
    const Word fraction = estimate.low + product.low;
    const Word quotient = estimate.high + product.high + (fraction < product.low ? 2 : 1);
    Word rest = product.low - quotient * divisor;
    rest += rest > fraction ? divisor : 0;
    return (rest >= divisor ? rest - divisor : rest) >> static_cast<U32>(shift);
  }
};

// p = 2^64 - 2^32 + 1 and its inverse modulo 2^64, 2^32 + 1, are so sparse that reducing takes only additions.
// A factor is w B mod p.
struct Goldilocks {
  using Word = U64;
  using Factor = U64;
  static constexpr int kProduct = 1;
  U64 p;

  WB_INLINE U64 multiply(U64 a, Factor w) const {
    const Product<U64> product = full_product(a, w);
    // With m = product.low / p modulo B, the high half of m p is m - floor(m / 2^32) - the carry out of m.
    Carry carry;
    const U32 m_high = carry.add(high(product.low), low(product.low), false);
    const U32 overflow = carry.add(0, 0, true);
    return difference(product.high, joined(low(product.low), m_high) - m_high - overflow);
  }

  // Adding p is taking away 2^32 - 1.
  static WB_INLINE U64 difference(U64 a, U64 b) {
    const Borrowed<U64> result = subtract_with_mask(a, b);
    return result.difference - result.mask;
  }
};

template <class Multiplier, class Word>
WB_INLINE Word difference_modulo(const Multiplier& multiplier, Word a, Word b) {
  return wrapped_difference(a, b, multiplier.p);
}
WB_INLINE U64 difference_modulo(const Goldilocks&, U64 a, U64 b) { return Goldilocks::difference(a, b); }

}  // namespace wb
