// What one thread of an instrumented kernel has seen, and how a block adds that to the record.
//
// The installed Tally defines every count, but is too long to run for every operation. So each is first screened on the
// bits of its magnitudes, and one that can hold no event only widens some ranges in registers.
#pragma once

#include "codelets/index.hpp"
#include "include/wingbeat/tally.hpp"

namespace wb {

using namespace wingbeat::counting;
using wingbeat::FloatFormat;

// Integers in the order of the magnitudes, zero only for zero, and with the exponent on top.
template <class Float>
struct Keys {
  static constexpr bool kIsFloat = sizeof(Float) == sizeof(float);
  static constexpr int kShift = kIsFloat ? 23 : 20;
  static constexpr int kBias = kIsFloat ? 127 : 1023;
  static constexpr unsigned kInfinity = (2 * kBias + 1) << kShift;

  static WB_INLINE unsigned of(Float value) {
    const auto words = bit_cast<Pack<unsigned, sizeof(Float) / 4>>(value);
    return kIsFloat ? words.part[0] & ~0U >> 1 : (words.part[1 - kIsFloat] & ~0U >> 1) | (words.part[0] != 0 ? 1 : 0);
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

struct Screened {
  KeyRange operands;
  KeyRange results;
  int smallest_gap = neutral(kLimbGaps);
  int largest_gap = neutral(kLimbGaps + 1);
  int overlaps = 0;
};

template <class Float>
WB_INLINE Float leading(Float value) {
  return value;
}
template <class Float, wingbeat::Accuracy kAccuracy>
WB_INLINE Float leading(wingbeat::DoubleWord<Float, kAccuracy> value) {
  return value.high + value.low;
}

// Returns whether the limbs need a closer look.
template <class Real>
WB_INLINE bool screen_limbs(Screened& seen, Limits limits, Real value) {
  if constexpr (__is_class(Real)) {
    using Key = Keys<decltype(value.high)>;
    const unsigned high = Key::of(value.high);
    const unsigned low = Key::of(value.low);
    if (low == 0) return false;
    const int gap = Key::exponent(high) - Key::exponent(low) - limits.limb_digits;
    seen.smallest_gap = merged(Merge::smallest, seen.smallest_gap, gap);
    seen.largest_gap = merged(Merge::largest, seen.largest_gap, gap);
    seen.overlaps += gap < 0 ? 1 : 0;
    return low >= high || low < Key::of_exponent(limits.smallest_exponent);
  } else {
    return false;
  }
}

template <Word kOperation, class Real>
WB_OUTLINE void inspect_one(Tally& rare, Limits limits, Real result, Real a, Real b, Real c) {
  rare.inspect(kOperation, limits, limbs_of(result), limbs_of(a), limbs_of(b), limbs_of(c));
}

template <Word kOperation, class Real>
WB_INLINE Screened screened(Screened before, Tally& rare, Limits limits, Real result, Real a, Real b, Real c) {
  using Key = Keys<decltype(leading(a))>;
  const unsigned keys[] = {Key::of(leading(a)), Key::of(leading(b)), Key::of(leading(c))};
  const unsigned key = Key::of(leading(result));
  KeyRange operands;
  for (const unsigned operand : keys) operands.take(operand);
  KeyRange all = operands;
  all.take(key);
  bool is_odd = all.below < Key::of_exponent(limits.smallest_exponent) - 1 || all.largest >= Key::kInfinity;

  constexpr bool kMultiplies = kOperation == kMultiplications || kOperation == kFusedMultiplyAdds;
  is_odd |= key == 0 && (kMultiplies ? (keys[0] != 0 && keys[1] != 0) || keys[2] != 0 : operands.largest != 0);
  if constexpr (kOperation != kMultiplications && kOperation != kConversions) {
    // Where terms cancel they are nearly equal, so either one shows it.
    const unsigned term = kMultiplies ? keys[2] : operands.largest;
    is_odd |= key + (static_cast<unsigned>(limits.digits / 2 - kMultiplies) << Key::kShift) < term || limits.digits < 4;
  }
  Screened after = before;
  after.operands.take(operands);
  after.results.take(key);
  const Real values[] = {result, a, b, c};
  WB_UNROLL
  for (const Real& value : values) is_odd |= screen_limbs(after, limits, value);
  if (!is_odd) return after;
  inspect_one<kOperation>(rare, limits, result, a, b, c);
  return before;
}

// Screening a double word is itself too long to repeat for every operation of a kernel.
template <Word kOperation, class Real>
WB_OUTLINE Screened screened_apart(Screened before, Tally& rare, Limits limits, Real result, Real a, Real b, Real c) {
  return screened<kOperation>(before, rare, limits, result, a, b, c);
}

template <class Real>
struct Counts {
  static constexpr int kMostRounds = 256;

  Tally& rare;  // Apart from the rest, which can then stay in registers.
  Limits limits;
  Screened seen;
  int operations[kFullCancellations] = {};
  bool live_rounds[kMostRounds] = {};  // A tile may overhang the data, and what it computes there does not count.
  bool is_live = false;

  template <Word kOperation>
  WB_INLINE void note(Limits result_limits, Real result, Real a, Real b = Real{}, Real c = Real{}) {
    if (!is_live) return;
    ++operations[kOperation];
    if constexpr (__is_class(Real)) {
      seen = screened_apart<kOperation>(seen, rare, result_limits, result, a, b, c);
    } else {
      seen = screened<kOperation>(seen, rare, result_limits, result, a, b, c);
    }
  }

  // Every thread of the block calls this last. It takes over the start of shared memory.
  WB_INLINE void report(const Arguments& arguments, int threads) {
    hand_to_tally();
    barrier();
    for (int word = thread_index(); word < kWords; word += threads) store_shared(4 * word, neutral(word));
    barrier();
    WB_UNROLL
    for (int word = 0; word < kWords; ++word) {
      if (rare.words[word] != neutral(word)) combine_shared(Combine(merge_of(word)), 4 * word, rare.words[word]);
    }
    barrier();
    auto* const record = static_cast<long long*>(arguments.statistics);
    for (int word = thread_index(); word < kWords; word += threads) {
      const int total = load_shared<int>(4 * word);
      if (total != neutral(word)) combine_global(Combine(merge_of(word)), record + word, total);
    }
  }

 private:
  WB_INLINE void hand_over(KeyRange keys, int range) {
    using Key = Keys<decltype(leading(Real{}))>;
    if (keys.largest == 0) return;
    rare.widen(range, Key::exponent(keys.below + 1));
    rare.widen(range, Key::exponent(keys.largest));
  }

  WB_INLINE void hand_to_tally() {
    WB_UNROLL
    for (int word = kAdditions; word < kFullCancellations; ++word) rare.words[word] = operations[word];
    hand_over(seen.operands, kOperandExponents);
    hand_over(seen.results, kResultExponents);
    rare.words[kOverlappingLimbs] += seen.overlaps;
    if (seen.smallest_gap > seen.largest_gap) return;
    rare.widen(kLimbGaps, seen.smallest_gap);
    rare.widen(kLimbGaps, seen.largest_gap);
  }
};

// A call opens with one block of its first kernel that does only this.
WB_INLINE void reset_record(const Arguments& arguments, int threads) {
  for (int word = thread_index(); word < kRecordWords; word += threads) {
    store_global<Caching::normal>(static_cast<long long*>(arguments.statistics) + word, initial(word));
  }
}

}  // namespace wb
