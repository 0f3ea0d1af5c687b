// Prime fields in machine words. Every field reduces only when it must, and counts bounds in multiples of p:
//
//   kHeadroom               the largest bound that a value may have
//   times(a, w)             takes any value, and leaves kSmall
//   butterfly(a, b)         takes b up to kSmall, and leaves both at a's bound plus kSmall
//   shrink<kFrom, kTo>(a)   lowers a bound. The cheapest step down from the headroom leads to kShrunk
//   from_caller, to_caller  convert from and to a word under p
#pragma once

#include "codelets/fields/multipliers.hpp"

namespace wb {

// Values are under bound * p, and kHeadroomMultiple * p fits the word.
template <class Multiplier, int kHeadroomMultiple>
struct LazyField : Multiplier {
  using Word = typename Multiplier::Word;
  using Value = Word;
  static constexpr bool kFillsWord = false;
  static constexpr int kHeadroom = kHeadroomMultiple;
  static constexpr int kShrunk = kHeadroom / 2;
  static constexpr int kSmall = Multiplier::kProduct < kShrunk ? Multiplier::kProduct : kShrunk;
  static_assert(Multiplier::kProduct <= kHeadroom && kHeadroom <= 16);

  // 2p, 4p and 8p. Given only p, the compiler would multiply afresh at every use.
  alignas(16) Word doublings[3];

  WB_INLINE Value from_caller(Word word) const { return word; }

  template <int kFrom>
  WB_INLINE Word to_caller(Value a) const {
    return shrink<kFrom, 1>(a);
  }

  // Each subtraction takes the bound to the next lower power of two.
  template <int kFrom, int kTo>
  WB_INLINE Value shrink(Value a) const {
    if constexpr (kFrom <= kTo) {
      return a;
    } else {
      constexpr int kHalf = kFrom > 8 ? 8 : kFrom > 4 ? 4 : kFrom > 2 ? 2 : 1;
      return shrink<kHalf, kTo>(take_away(a, multiple<kHalf>()));
    }
  }

  WB_INLINE Value times(Value a, const typename Multiplier::Factor& w) const {
    return shrink<Multiplier::kProduct, kSmall>(this->multiply(a, w));
  }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    const Value sum = a + b;
    b = a + multiple<kSmall>() - b;
    a = sum;
  }

 private:
  template <int kCount>
  WB_INLINE Word multiple() const {
    return kCount == 1 ? this->p : doublings[kCount / 4];
  }
};

// For a prime that fills its word. Values are always under p, whatever their bound says.
template <class Multiplier>
struct StrictField : Multiplier {
  using Word = typename Multiplier::Word;
  using Value = Word;
  static constexpr bool kFillsWord = true;
  static constexpr int kHeadroom = 2;
  static constexpr int kShrunk = 1;
  static constexpr int kSmall = 1;
  static_assert(Multiplier::kProduct == 1);

  WB_INLINE Value from_caller(Word word) const { return word; }

  template <int kFrom>
  WB_INLINE Word to_caller(Value a) const {
    return a;
  }

  template <int kFrom, int kTo>
  WB_INLINE Value shrink(Value a) const {
    return a;
  }

  WB_INLINE Value times(Value a, const typename Multiplier::Factor& w) const { return this->multiply(a, w); }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    const Value sum = difference(a, this->p - b);
    b = difference(a, b);
    a = sum;
  }

 private:
  WB_INLINE Word difference(Word a, Word b) const {
    return difference_modulo(static_cast<const Multiplier&>(*this), a, b);
  }
};

}  // namespace wb
