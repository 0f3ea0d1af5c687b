// Rings that count. Each result is the plain ring's own, so the bits cannot differ.
#pragma once

#include "codelets/counts.hpp"
#include "codelets/rings/scalars.hpp"

namespace wb {

using wingbeat::detail::counting::limits_of;
WB_INLINE Limits limits_of(Half /*kind*/) { return limits_of(FloatFormat{5, 10}); }
WB_INLINE Limits limits_of(BFloat /*kind*/) { return limits_of(FloatFormat{8, 7}); }

template <class Real>
struct TwoReals {
  Real re;
  Real im;
};

// A pair of floats is as large as a double, and holds less.
template <class From, class To>
inline constexpr bool kNarrows = sizeof(To) < sizeof(From) ||
                                 (sizeof(To) == sizeof(From) && __is_class(To) && !__is_class(From));

// More lists of operations.
template <class List>
struct OnBoth {
  template <class Visit, class... Parts>
  WB_INLINE void operator()(Visit visit, Parts... values) const {
    List{}(visit, values.re...);
    List{}(visit, values.im...);
  }
};

struct BothSigns {
  template <class Visit, class Real>
  WB_INLINE void operator()(Visit visit, Real sum, Real difference, Real a, Real b) const {
    One<kAdditions>{}(visit, sum, a, b);
    One<kSubtractions>{}(visit, difference, a, b);
  }
};

struct ComplexProduct {
  template <class Visit, class Parts>
  WB_INLINE void operator()(Visit visit, Parts result, Parts scaled, Parts a, Parts w) const {
    OnBoth<One<kMultiplications>>{}(visit, scaled, a, Parts{w.re, w.re});
    OnBoth<One<kFusedMultiplyAdds>>{}(visit, result, Parts{w.im, w.im}, Parts{-a.im, a.re}, scaled);
  }
};

template <bool kTurns>
struct ShearedButterfly {
  template <class Visit, class Parts, class Real>
  WB_INLINE void operator()(Visit visit, Parts plus, Parts minus, Parts sheared, Parts u, Parts v, Real slope,
                            Real c) const {
    const OnBoth<One<kFusedMultiplyAdds>> fused{};
    const Parts term = kTurns ? Parts{-sheared.im, sheared.re} : sheared;
    fused(visit, sheared, Parts{slope, slope}, Parts{-v.im, v.re}, v);
    fused(visit, plus, Parts{c, c}, term, u);
    fused(visit, minus, Parts{-c, -c}, term, u);
  }
};

template <class Plain>
struct CountedRing : Plain {
  using Real = typename Plain::Real;
  using IsCounted = void;
  mutable Counts<Real> counts;

  WB_INLINE CountedRing(const Plain& plain, Tally& tally, Limits limits) : Plain(plain), counts(tally, limits) {}

  WB_INLINE void begin_round(int round) const { counts.begin_round(round); }

  template <Word kOperation, class... Operands>
  WB_INLINE Real noted(Real result, Operands... operands) const {
    counts.note(One<kOperation>{}, result, operands...);
    return result;
  }

  WB_INLINE Real product(Real a, Real b) const { return noted<kMultiplications>(Plain::product(a, b), a, b); }

  // The one load that narrows is of doubles into pairs of floats. Those in range are seen at their first use.
  template <class Scalar, int kCount>
  WB_INLINE void note_loads([[maybe_unused]] const Scalar (&stored)[kCount]) const {
    if constexpr (kNarrows<Scalar, Real>) {
      WB_UNROLL
      for (const Scalar value : stored) counts.note_load(value);
    }
  }

  // Two to a call, where they pair off.
  template <class From, class To, int kCount>
  WB_INLINE void note_conversions(const From (&from)[kCount], const To (&to)[kCount]) const {
    const auto two = [](const auto* values) {
      return TwoReals<Real>{Convert<Real>::from(values[0]), Convert<Real>::from(values[1])};
    };
    if constexpr (kNarrows<From, To> && kCount == 1) {
      counts.note_within(limits_of(To{}), One<kConversions>{}, Convert<Real>::from(to[0]),
                         Convert<Real>::from(from[0]));
    } else if constexpr (kNarrows<From, To>) {
      WB_UNROLL
      for (int i = 0; i < kCount; i += 2)
        counts.note_within(limits_of(To{}), OnBoth<One<kConversions>>{}, two(to + i), two(from + i));
    }
  }
};

template <class Plain>
struct CountedComplexRing : CountedRing<Plain> {
  using CountedRing<Plain>::CountedRing;
  using Real = typename Plain::Real;
  using Value = typename Plain::Value;

  WB_INLINE Value add(Value a, Value b) const { return both<kAdditions>(Plain::add(a, b), parts(a), parts(b)); }
  WB_INLINE Value subtract(Value a, Value b) const {
    return both<kSubtractions>(Plain::subtract(a, b), parts(a), parts(b));
  }
  WB_INLINE Value scale(Value a, Real c) const {
    return both<kMultiplications>(Plain::scale(a, c), parts(a), Parts{c, c});
  }
  WB_INLINE Value amplify(Value a, Real c) const {
    return both<kMultiplications>(Plain::amplify(a, c), parts(a), Parts{c, c});
  }
  WB_INLINE Value add_scaled(Value a, Real c, Value b) const {
    return both<kFusedMultiplyAdds>(Plain::add_scaled(a, c, b), Parts{c, c}, parts(b), parts(a));
  }
  WB_INLINE Value add_turned(Value a, Real c, Value b) const {
    return both<kFusedMultiplyAdds>(Plain::add_turned(a, c, b), Parts{c, c}, turned(b), parts(a));
  }
  WB_INLINE Value add_turned(Value a, int sign, Value b) const {
    const Value result = Plain::add_turned(a, sign, b);
    return sign > 0 ? both<kAdditions>(result, parts(a), turned(b)) : both<kSubtractions>(result, parts(a), turned(b));
  }
  WB_INLINE Value multiply(Value a, Value w) const {
    const Value result = Plain::multiply(a, w);
    this->counts.note(ComplexProduct{}, parts(result), parts(Plain::scale(a, parts(w).re)), parts(a), parts(w));
    return result;
  }

  // u + v and u - v, or with a turn u - i v and u + i v.
  WB_INLINE void butterfly(Value& u, Value& v, bool turns = false) const {
    const Value sum = turns ? Plain::add_turned(u, 1, v) : Plain::add(u, v);
    const Value difference = turns ? Plain::add_turned(u, -1, v) : Plain::subtract(u, v);
    this->counts.note(OnBoth<BothSigns>{}, parts(sum), parts(difference), parts(u), turns ? turned(v) : parts(v));
    u = turns ? difference : sum;
    v = turns ? sum : difference;
  }

  // u + t and u - t, where t is c (v + i slope v), or with a turn i times that.
  template <bool kTurns>
  WB_INLINE void sheared_butterfly(Value& u, Value& v, Real slope, Real c) const {
    const Value sheared = Plain::add_turned(v, slope, v);
    const Value plus = kTurns ? Plain::add_turned(u, c, sheared) : Plain::add_scaled(u, c, sheared);
    const Value minus = kTurns ? Plain::add_turned(u, -c, sheared) : Plain::add_scaled(u, -c, sheared);
    this->counts.note(ShearedButterfly<kTurns>{}, parts(plus), parts(minus), parts(sheared), parts(u), parts(v), slope,
                      c);
    u = plus;
    v = minus;
  }

 private:
  using Parts = TwoReals<Real>;

  WB_INLINE Parts parts(Value a) const {
    return {Convert<Real>::from(this->real(a)), Convert<Real>::from(this->imaginary(a))};
  }
  WB_INLINE Parts turned(Value a) const { return {-parts(a).im, parts(a).re}; }

  template <Word kOperation, class... Operands>
  WB_INLINE Value both(Value result, Operands... operands) const {
    this->counts.note(OnBoth<One<kOperation>>{}, parts(result), operands...);
    return result;
  }
};

// The steps of GaussRing's product are its own, so they are followed here one by one.
template <class Plain>
struct CountedGaussRing : CountedComplexRing<Plain> {
  using CountedComplexRing<Plain>::CountedComplexRing;
  using Real = typename Plain::Real;
  using Value = typename Plain::Value;

  WB_INLINE Value multiply(Value a, Value w) const {
    const auto sum = [&](Real x, Real y) { return this->template noted<kAdditions>(x + y, x, y); };
    const Real common = this->product(w.re, sum(a.re, a.im));
    const Value result = Plain::multiply(a, w);
    this->template noted<kFusedMultiplyAdds>(result.re, -a.im, sum(w.re, w.im), common);
    this->template noted<kFusedMultiplyAdds>(result.im, a.re, sum(w.im, -w.re), common);
    return result;
  }
};

template <class Plain, class AfterButterfly>
struct CountedRealRing : CountedRing<Plain> {
  using CountedRing<Plain>::CountedRing;
  using Value = typename Plain::Value;

  WB_INLINE Value add(Value a, Value b) const { return this->template noted<kAdditions>(Plain::add(a, b), a, b); }
  WB_INLINE Value subtract(Value a, Value b) const {
    return this->template noted<kSubtractions>(Plain::subtract(a, b), a, b);
  }
  WB_INLINE Value add_scaled(Value a, Value c, Value b) const {
    return this->template noted<kFusedMultiplyAdds>(Plain::add_scaled(a, c, b), c, b, a);
  }
  WB_INLINE Value scale(Value a, Value c) const {
    return this->template noted<kMultiplications>(Plain::scale(a, c), a, c);
  }
  WB_INLINE void butterfly(Value& u, Value& v) const {
    const Value sum = Plain::add(u, v);
    const Value difference = Plain::subtract(u, v);
    this->counts.note(BothSigns{}, sum, difference, u, v);
    u = sum;
    v = difference;
  }
  WB_INLINE Value settle(Value a) const {
    const Value from[] = {a};
    const AfterButterfly to[] = {Convert<AfterButterfly>::from(a)};
    this->note_conversions(from, to);
    return Plain::settle(a);
  }
};

// Opens each stage.
template <class... Bounds, class Block, class Value, class Layout>
WB_INLINE void mark_live(const Block& block, const Registers<Value, Layout>& registers) {
  WB_UNROLL
  for (int round = 0; round < Layout::kRounds; ++round) {
    [[maybe_unused]] const Cursor<Block, Layout, true> cursor{block, registers.thread, round, 0};
    block.ring.counts.set_live(round, (true && ... && Bounds::holds(cursor)));
  }
}

// The tensor cores show nothing of their steps, so those are only counted.
template <int kTerms, class Block, class Value, class Layout>
WB_INLINE void count_tensor_sums(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [&](const auto&, Value(&line)[Layout::kRadix]) {
    block.ring.counts.count(kFusedMultiplyAdds, kTerms * Layout::kRadix);
  });
}

}  // namespace wb
