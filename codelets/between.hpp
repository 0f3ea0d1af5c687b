// Plans with several fields: where each field lies, and the caller's code that maps the fields' values at each point.
#pragma once

#include "codelets/ends/steps.hpp"
#include "codelets/transfer.hpp"

namespace wb {

// The caller binds each field apart. `Space` is the first of side kSide, and `Field` says which one is meant.
template <int kSide, class Field, class Space>
struct OfField : Space {
  template <class Block>
  static WB_INLINE bool is_aligned(const Block& block) {
    return Space::kAlwaysAligned || (Space::is_aligned(block) && arguments_of(block).fields_align_alike[kSide]);
  }
  template <int kCount, class Offset, class Cursor>
  static WB_INLINE auto read(const Cursor& cursor, long long shift) {
    return Space::template read<kCount, Offset>(cursor, shift + start(cursor));
  }
  template <class Offset, class Cursor, class Pack>
  static WB_INLINE void write(const Cursor& cursor, long long shift, const Pack& pack) {
    Space::template write<Offset>(cursor, shift + start(cursor), pack);
  }

 private:
  template <class Block>
  static WB_INLINE const FieldArguments& arguments_of(const Block& block) {
    return static_cast<const FieldArguments&>(block.arguments);
  }
  template <class Cursor>
  static WB_INLINE long long start(const Cursor& cursor) {
    return arguments_of(cursor.block).field_starts[kSide][Field::at(cursor)];
  }
};

// For traced code. The plain operator squares the divisor, and so has only half the range.
template <class Real>
WB_INLINE complex<Real> scaled_quotient(complex<Real> a, complex<Real> b) {
  const Real scale = 1 / ::fmax(::fabs(b.re), ::fabs(b.im));
  return a * scale / (b * scale);
}

template <class Value, int kCount>
struct AtPoint {
  Value field[kCount];
};

// The fields of one point are neighbouring registers. An element has kParts reals, and a register kPaired elements.
template <class Code, int kTaken, int kGiven, int kParts, int kPaired, int kFactor>
struct Between {
  using Space = Shared<float, 0>;
  static constexpr int kWidth = kTaken > kGiven ? kTaken : kGiven;

  template <class Cursor, class Value>
  static WB_INLINE void apply(const Cursor& cursor, Value* values) {
    using Real = typename Cursor::Ring::Real;
    const Real factor = cursor.block.factor(kFactor);
    Real parts[kWidth][2];
    WB_UNROLL
    for (int f = 0; f < kTaken; ++f) {
      if constexpr (kParts * kPaired == 2) {
        parts[f][0] = cursor.block.ring.real(values[f]) * factor;
        parts[f][1] = cursor.block.ring.imaginary(values[f]) * factor;
      } else {
        parts[f][0] = values[f] * factor;
      }
    }
    WB_UNROLL
    for (int element = 0; element < kPaired; ++element) map(Site<Cursor>{cursor, 0, element}, parts);
    WB_UNROLL
    for (int f = 0; f < kGiven; ++f) {
      if constexpr (kParts * kPaired == 2) {
        values[f] = cursor.block.ring.make(parts[f][0], parts[f][1]);
      } else {
        values[f] = parts[f][0];
      }
    }
  }

 private:
  template <class Site, class Real>
  static WB_INLINE void map(const Site& site, Real (&parts)[kWidth][2]) {
    AtPoint<decltype(ends::from_parts<kParts>(parts[0])), kTaken> taken;
    WB_UNROLL
    for (int f = 0; f < kTaken; ++f) taken.field[f] = ends::from_parts<kParts>(parts[f] + site.part);
    const auto given = Code::apply(taken, site);
    WB_UNROLL
    for (int i = 0; i < kGiven * kParts; ++i)
      parts[i / kParts][site.part + i % kParts] = ends::part_of<kParts>(given.field[i / kParts], i % kParts);
  }
};

// The code never runs on a tile's overhang.
template <class Step, class... Bounds, class Block, class Value, class Layout>
WB_INLINE void between(const Block& block, Registers<Value, Layout>& registers) {
  transfer::all<transfer::Direction::update, Step, Bounds...>(block, registers);
}

}  // namespace wb
