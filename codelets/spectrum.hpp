// The middle of a convolution: each bin times the same bin of a prepared filter.
#pragma once

#include "codelets/transfer.hpp"

namespace wb {

// The filter of the cursor's row, when they lie kRowScalars apart. Zero stands for a single filter.
template <class Scalar, int kAlignment, class Row, long long kRowScalars>
struct Prepared : Global<Scalar, Buffer::filter, Caching::constant, kAlignment> {
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE Pack<Scalar, kCount> read(const Cursor& cursor, long long shift) {
    return Prepared::Global::template read<kCount, InRow<Offset>>(cursor, shift);
  }
  template <class Cursor>
  static WB_INLINE long long start(const Cursor& cursor) {
    return Row::at(cursor) % cursor.block.arguments.filter_rows * kRowScalars;
  }

 private:
  // The thread's address is opaque, or else the compiler would add the row to each register's afresh.
  template <class Offset>
  struct InRow {
    template <class Cursor>
    static WB_INLINE Scalar* advance(Scalar* base, const Cursor& cursor) {
      if constexpr (kRowScalars == 0) return Offset::advance(base, cursor);
      const long long own = Offset::of_register(cursor);
      return opaque(Offset::advance(base + start(cursor), cursor) - own) + own;
    }
  };
};

// Brings the block's own filter into L2 while the first transform runs, unless there are so few that they stay there.
template <class Filters, unsigned kBytes, unsigned kMostKept, class Block, class Value, class Layout>
WB_INLINE void prefetch_filter(const Block& block, const Registers<Value, Layout>&) {
  if (block.arguments.filter_rows <= kMostKept) return;
  const auto* const start = Filters::base(block) + Filters::start(Cursor<Block, Layout>{block, 0, 0, 0});
  prefetch_bytes(reinterpret_cast<const char*>(start), kBytes);
}

template <bool kIsComplex, class Ring, class Value>
WB_INLINE Value times_bin(const Ring& ring, Value value, Value bin, [[maybe_unused]] int sign) {
  if constexpr (kIsComplex) {
    return ring.multiply(value, sign > 0 ? ring.conjugate(bin) : bin);
  } else {
    return ring.scale(value, bin);
  }
}

template <class Filter, bool kIsComplex, int kSign>
struct TimesFilter {
  using Space = typename Filter::Space;
  static constexpr int kWidth = Filter::kWidth;

  template <class Cursor, class Value>
  static WB_INLINE void apply(const Cursor& cursor, Value* values) {
    const auto& ring = cursor.block.ring;
    Value bins[kWidth];
    transfer::one<transfer::Direction::load, Filter>(cursor, bins);
    WB_UNROLL
    for (int i = 0; i < kWidth; ++i) values[i] = times_bin<kIsComplex>(ring, values[i], bins[i], kSign);
  }
};

// A positive kSign conjugates the filter, which makes a correlation.
template <bool kIsComplex, int kSign, class Filter, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void multiply_spectrum(const Block& block, Registers<Value, Layout>& registers) {
  transfer::all<transfer::Direction::update, TimesFilter<Filter, kIsComplex, kSign>, Bounds...>(block, registers);
}

// Integers hold an exact multiple of 2^kBits by now.
template <int kBits, class Block, class Value, class Layout>
WB_INLINE void divide_exactly(const Block& block, Registers<Value, Layout>& registers) {
  for_each_line(block, registers, [](const auto&, Value(&line)[Layout::kRadix]) {
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j) line[j] >>= kBits;
  });
}

}  // namespace wb
