// What one thread of an instrumented kernel has seen, and how a block adds that to the record.
//
// The installed Tally defines every count, but is too long to run for every operation. So each is first screened on the
// bits of its magnitudes, and an ordinary one only changes a few registers.
#pragma once

#include "codelets/index.hpp"
#include "include/wingbeat/tally.hpp"

namespace wb {

using namespace wingbeat::detail::counting;
using wingbeat::FloatFormat;

// Integers in the order of the magnitudes, zero only for zero, and with the exponent on top.
template <class Float>
struct Keys {
  static constexpr bool kIsFloat = sizeof(Float) == sizeof(float);
  static constexpr int kShift = kIsFloat ? 24 : 21;
  static constexpr int kBias = kIsFloat ? 127 : 1023;
  static constexpr unsigned kInfinity = (2U * kBias + 1) << kShift;

  static WB_INLINE unsigned of(Float value) {
    const auto words = bit_cast<Pack<unsigned, sizeof(Float) / 4>>(value);
    return 2 * words.part[kIsFloat ? 0 : 1] + (!kIsFloat && words.part[0] != 0 ? 1 : 0);
  }
  static WB_INLINE unsigned of_exponent(int exponent) { return static_cast<unsigned>(exponent + kBias) << kShift; }
  static WB_INLINE int exponent(unsigned key) { return static_cast<int>(key >> kShift) - kBias; }
};

// `below` is the smallest key less one, so that zero wraps around and drops out.
struct KeyRange {
  unsigned below = ~0U;
  unsigned largest = 0;

  WB_INLINE void take(unsigned key) { take({key - 1, key}); }
  WB_INLINE void take(KeyRange other) {
    below = other.below < below ? other.below : below;
    largest = other.largest > largest ? other.largest : largest;
  }
};

template <class Real>
struct Screened {
  KeyRange operands;
  KeyRange results;
  int partial_cancellations = 0;

  static WB_INLINE Real leading(Real value) { return value; }
  WB_INLINE bool screen_limbs(Limits /*limits*/, Real /*value*/) const { return false; }
  WB_INLINE void hand_over_limbs(Tally& /*tally*/) const {}

  WB_INLINE void take(const Screened& other) {
    operands.take(other.operands);
    results.take(other.results);
    partial_cancellations += other.partial_cancellations;
  }
};

template <class Float, wingbeat::Accuracy kAccuracy>
struct Screened<wingbeat::DoubleWord<Float, kAccuracy>> : Screened<Float> {
  using Real = wingbeat::DoubleWord<Float, kAccuracy>;
  int smallest_gap = neutral(kLimbGaps);
  int largest_gap = neutral(kLimbGaps + 1);
  int overlaps = 0;

  static WB_INLINE auto leading(Real value) { return value.high + value.low; }

  // Returns whether the limbs need a closer look.
  WB_INLINE bool screen_limbs(Limits limits, Real value) {
    using Key = Keys<Float>;
    const unsigned high = Key::of(value.high);
    const unsigned low = Key::of(value.low);
    if (low == 0) return false;
    const int gap = Key::exponent(high) - Key::exponent(low) - limits.limb_digits;
    smallest_gap = merged(Merge::smallest, smallest_gap, gap);
    largest_gap = merged(Merge::largest, largest_gap, gap);
    overlaps += gap < 0 ? 1 : 0;
    return low >= high || low < Key::of_exponent(limits.smallest_exponent);
  }

  WB_INLINE void hand_over_limbs(Tally& tally) const {
    tally.words[kOverlappingLimbs] += overlaps;
    if (smallest_gap > largest_gap) return;
    tally.widen(kLimbGaps, smallest_gap);
    tally.widen(kLimbGaps, largest_gap);
  }

  WB_INLINE void take(const Screened& other) {
    Screened<Float>::take(other);
    smallest_gap = merged(Merge::smallest, smallest_gap, other.smallest_gap);
    largest_gap = merged(Merge::largest, largest_gap, other.largest_gap);
    overlaps += other.overlaps;
  }
};

template <class Real>
using KeysOf = Keys<decltype(Screened<Real>::leading(Real{}))>;

template <Word kOperation>
inline constexpr int kOperandCount = kOperation == kConversions         ? 1
                                     : kOperation == kFusedMultiplyAdds ? 3
                                                                        : 2;

// An operation's result, then its operands.
template <Word kOperation, class Real>
struct Observed {
  static constexpr Word kKind = kOperation;
  Real value[1 + kOperandCount<kOperation>];

  WB_INLINE Real operand(int index) const { return index < kOperandCount<kOperation> ? value[1 + index] : Real{}; }
};

// The list of a single operation.
template <Word kOperation>
struct One {
  template <class Visit, class Real, class... Operands>
  WB_INLINE void operator()(Visit visit, Real result, Operands... operands) const {
    visit(Observed<kOperation, Real>{{result, operands...}});
  }
};

// The keys of an operation that tell whether it cancels or vanishes.
struct Outcome {
  unsigned result = ~0U;
  unsigned term = 0;    // The larger term of a sum, or the addend of an fma.
  unsigned factor = 0;  // The smaller one of a product.

  WB_INLINE bool vanishes() const { return result == 0 && (term | factor) != 0; }

  // Several operations together can cancel or vanish only if their worst keys do.
  WB_INLINE void take_worst(Outcome other) {
    result = merged(Merge::smallest, result, other.result);
    term = merged(Merge::largest, term, other.term);
    factor = merged(Merge::largest, factor, other.factor);
  }
};

template <class Real>
WB_INLINE unsigned key_of(Real value) {
  return KeysOf<Real>::of(Screened<Real>::leading(value));
}

template <Word kOperation, class Real>
WB_INLINE Outcome outcome_of(const Observed<kOperation, Real>& observed) {
  const unsigned result = key_of(observed.value[0]);
  const unsigned a = key_of(observed.operand(0));
  const unsigned b = key_of(observed.operand(1));
  if constexpr (kOperation == kConversions) return {result, 0, a};
  if constexpr (kOperation == kMultiplications || kOperation == kFusedMultiplyAdds)
    return {result, key_of(observed.operand(2)), merged(Merge::smallest, a, b)};
  return {result, merged(Merge::largest, a, b)};
}

template <class Real>
WB_INLINE bool cancels(Outcome outcome, Limits limits) {
  return KeysOf<Real>::exponent(outcome.term) - KeysOf<Real>::exponent(outcome.result) > limits.digits / 2;
}

// Returns whether the operation's limbs need a closer look.
template <Word kOperation, class Real>
WB_INLINE bool widen_ranges(Screened<Real>& seen, Limits limits, const Observed<kOperation, Real>& observed) {
  seen.results.take(key_of(observed.value[0]));
  // Gathered apart, so that the compiler sees when two operations have the same operands.
  KeyRange operands;
  WB_UNROLL
  for (int i = 0; i < kOperandCount<kOperation>; ++i) operands.take(key_of(observed.operand(i)));
  seen.operands.take(operands);
  bool is_odd = false;
  WB_UNROLL
  for (const Real& value : observed.value) is_odd |= seen.screen_limbs(limits, value);
  return is_odd;
}

template <class Real>
WB_INLINE bool leaves_normal_range(const Screened<Real>& seen, Limits limits) {
  KeyRange all = seen.operands;
  all.take(seen.results);
  return all.below < KeysOf<Real>::of_exponent(limits.smallest_exponent) - 1 || all.largest >= KeysOf<Real>::kInfinity;
}

// For operations that failed the screen together. Most are innocent, and in 16 bits such failures are common.
template <Word kOperation, class Real>
WB_OUTLINE Screened<Real> screened_alone(Screened<Real> seen, Tally& tally, Limits limits,
                                         Observed<kOperation, Real> observed) {
  Screened<Real> own;
  const Outcome outcome = outcome_of(observed);
  if (widen_ranges(own, limits, observed) || leaves_normal_range(own, limits) || outcome.vanishes()) {
    tally.inspect(kOperation, limits, limbs_of(observed.value[0]), limbs_of(observed.operand(0)),
                  limbs_of(observed.operand(1)), limbs_of(observed.operand(2)));
    return seen;
  }
  own.partial_cancellations = cancels<Real>(outcome, limits) ? 1 : 0;
  seen.take(own);
  return seen;
}

// A call, because a copy for each operation would take a minute to compile and overflow the instruction cache.
// `list(visit, values...)` visits the operations among the values, which lets several share the call and their keys.
template <class Real, class List, class... Values>
WB_OUTLINE Screened<Real> screened(Screened<Real> seen, Tally& tally, Limits limits, List list, Values... values) {
  Screened<Real> own;
  Outcome worst;
  bool is_odd = false;
  list([&](const auto& observed) { is_odd |= widen_ranges(own, limits, observed); }, values...);
  list([&](const auto& observed) { worst.take_worst(outcome_of(observed)); }, values...);
  is_odd |= leaves_normal_range(own, limits);
  if (is_odd || cancels<Real>(worst, limits) || worst.vanishes()) {
    const auto look_at = [&](const auto& observed) {
      own.partial_cancellations += cancels<Real>(outcome_of(observed), limits) ? 1 : 0;
      is_odd |= outcome_of(observed).vanishes();
    };
    list(look_at, values...);
    if (is_odd) {
      list([&](const auto& observed) { seen = screened_alone(seen, tally, limits, observed); }, values...);
      return seen;
    }
  }
  seen.take(own);
  return seen;
}

// What stays in registers. It adds itself to the tally when it goes, and a copy starts afresh.
template <class Real>
class Counts {
 public:
  WB_INLINE Counts(Tally& tally, Limits own) : limits(own), tally_(tally) {}
  WB_INLINE Counts(const Counts& other) : Counts(other.tally_, other.limits) {}

  WB_INLINE ~Counts() {
    WB_UNROLL
    for (int word = kAdditions; word < kFullCancellations; ++word) tally_.words[word] += operations_[word];
    tally_.words[kPartialCancellations] += seen_.partial_cancellations;
    hand_over(seen_.operands, kOperandExponents);
    hand_over(seen_.results, kResultExponents);
    seen_.hand_over_limbs(tally_);
  }

  // A tile may overhang the data, and what it computes there does not count.
  WB_INLINE void set_live(int round, bool is_live) {
    const unsigned long long bit = 1ULL << round % 64;
    live_rounds_[round / 64] = (live_rounds_[round / 64] & ~bit) | (is_live ? bit : 0);
  }
  WB_INLINE void begin_round(int round) { is_live_ = (live_rounds_[round / 64] >> round % 64 & 1) != 0; }

  WB_INLINE void count(Word operation, int times) { operations_[operation] += is_live_ ? times : 0; }

  template <class List, class... Values>
  WB_INLINE void note(List list, Values... values) {
    note_within(limits, list, values...);
  }

  // A narrowing is judged by the range of the narrower type.
  template <class List, class... Values>
  WB_INLINE void note_within(Limits range, List list, Values... values) {
    list([&](const auto& observed) { count(observed.kKind, 1); }, values...);
    if (is_live_) seen_ = screened(seen_, tally_, range, list, values...);
  }

  WB_INLINE void note_load(double stored) {
    count(kConversions, 1);
    const double size = stored < 0 ? -stored : stored;
    if (is_live_ && size != 0 && (size < 0x1p-126 || size > 0x1p127))
      tally_.inspect(kConversions, limits, limbs_of(Real(stored)), limbs_of(stored), {}, {});
  }

  const Limits limits;

 private:
  WB_INLINE void hand_over(KeyRange keys, int range) {
    if (keys.largest == 0) return;
    tally_.widen(range, KeysOf<Real>::exponent(keys.below + 1));
    tally_.widen(range, KeysOf<Real>::exponent(keys.largest));
  }

  Tally& tally_;
  Screened<Real> seen_;
  int operations_[kFullCancellations] = {};
  unsigned long long live_rounds_[4] = {};  // A thread has 256 registers for its rounds.
  bool is_live_ = false;
};

// Every thread of the block calls this last. It takes over the start of shared memory.
WB_INLINE void add_to_record(const Arguments& arguments, int threads, const Tally& tally) {
  barrier();
  for (int word = thread_index(); word < kWords; word += threads) store_shared(4 * word, neutral(word));
  barrier();
  WB_UNROLL
  for (int word = 0; word < kWords; ++word) {
    if (tally.words[word] != neutral(word)) combine_shared(Combine(merge_of(word)), 4 * word, tally.words[word]);
  }
  barrier();
  auto* const record = static_cast<long long*>(arguments.statistics);
  for (int word = thread_index(); word < kWords; word += threads) {
    const int total = load_shared<int>(4 * word);
    if (total != neutral(word)) combine_global(Combine(merge_of(word)), record + word, total);
  }
}

// A call opens with one block of its first kernel that does only this.
WB_INLINE void reset_record(const Arguments& arguments, int threads) {
  for (int word = thread_index(); word < kRecordWords; word += threads) {
    store_global<Caching::normal>(static_cast<long long*>(arguments.statistics) + word, initial(word));
  }
}

}  // namespace wb
