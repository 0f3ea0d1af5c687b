// A prime field in machine words, reduced only when it must be.
//
// Each value carries a bound. Once loops are unrolled the bounds are constants, so they cost nothing and the compiler
// keeps just the reductions that they call for.
#pragma once

#include "codelets/fields/multipliers.hpp"

namespace wb {

// How far a value is reduced while it is in memory.
enum class Form {
  callers,  // Under p.
  product,  // No larger than a multiplication leaves it.
  any,
};

template <class Number>
struct Bounded {
  Number number;
  int bound;
};

// Shrinks a and b until their sum and difference fit. A shrunk value takes half the headroom at most.
template <class Field, class Value>
WB_INLINE void make_room(const Field& field, Value& a, Value& b) {
  const bool shrinks_a = a.bound >= b.bound;
  if (a.bound + b.bound > Field::kHeadroom && shrinks_a) a = field.shrink(a);
  if (a.bound + b.bound > Field::kHeadroom && b.bound >= a.bound) b = field.shrink(b);
  if (a.bound + b.bound > Field::kHeadroom) a = field.shrink(a);
}

// Values are under bound * p, and kHeadroomMultiple * p fits the word.
template <class Multiplier, int kHeadroomMultiple>
struct LazyField : Multiplier {
  using Word = typename Multiplier::Word;
  using Value = Bounded<Word>;
  static constexpr int kHeadroom = kHeadroomMultiple;
  static_assert(Multiplier::kProduct <= kHeadroom && kHeadroom <= 16);
  // 2p, 4p and 8p. Given only p, the compiler would multiply afresh at every use.
  alignas(16) Word doublings[3];

  template <Form kForm>
  static constexpr int kBound = kForm == Form::callers   ? 1
                                : kForm == Form::product ? Multiplier::kProduct
                                                         : kHeadroom;

  template <Form kForm>
  WB_INLINE Value enter(Word word) const {
    return {word, kBound<kForm>};
  }

  template <Form kForm>
  WB_INLINE Word leave(Value a) const {
    WB_UNROLL
    for (int half = kHeadroom / 2; half >= kBound<kForm>; half /= 2) {
      if (a.bound > half) a = shrink(a);
    }
    return a.number;
  }

  WB_INLINE Value shrink(Value a) const {
    const int half = power_of_two_from(a.bound) / 2;
    return {take_away(a.number, multiple(half)), half};
  }

  WB_INLINE Value times(Value a, const typename Multiplier::Factor& w) const {
    return {this->multiply(a.number, w), Multiplier::kProduct};
  }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    b.bound = power_of_two_from(b.bound);
    make_room(*this, a, b);
    const Value sum{a.number + b.number, a.bound + b.bound};
    b = {a.number + multiple(b.bound) - b.number, sum.bound};
    a = sum;
  }

 private:
  static WB_INLINE int power_of_two_from(int n) { return n > 8 ? 16 : n > 4 ? 8 : n > 2 ? 4 : n; }
  WB_INLINE Word multiple(int count) const { return count == 1 ? this->p : doublings[count / 4]; }
};

// For a prime that fills its word, values are always under p. A bound of 2 marks a caller's word that may not be.
template <class Multiplier, bool kTakesAnyWord = false>
struct StrictField : Multiplier {
  using Word = typename Multiplier::Word;
  using Value = Bounded<Word>;
  static_assert(Multiplier::kProduct == 1);

  template <Form kForm>
  WB_INLINE Value enter(Word word) const {
    return {word, kTakesAnyWord && kForm == Form::callers ? 2 : 1};
  }

  template <Form kForm>
  WB_INLINE Word leave(Value a) const {
    return a.bound > 1 ? difference(a.number, this->p) : a.number;
  }

  WB_INLINE Value times(Value a, const typename Multiplier::Factor& w) const {
    return {this->multiply(a.number, w), 1};
  }

  WB_INLINE void butterfly(Value& a, Value& b) const {
    const Word x = leave<Form::any>(a);
    const Word y = leave<Form::any>(b);
    a = {difference(x, this->p - y), 1};
    b = {difference(x, y), 1};
  }

 private:
  WB_INLINE Word difference(Word a, Word b) const {
    return difference_modulo(static_cast<const Multiplier&>(*this), a, b);
  }
};

}  // namespace wb
