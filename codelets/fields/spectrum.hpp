// The middle of a convolution in a prime field. A prepared filter holds plain residues, whatever the arithmetic, so
// Shoup's product cannot take them and Montgomery's stands in. The plan's scale makes up for its division by B.
#pragma once

#include "codelets/fields/float_field.hpp"
#include "codelets/fields/multipliers.hpp"
#include "codelets/fields/steps.hpp"
#include "codelets/spectrum.hpp"

namespace wb {

// The first argument is the field again, to choose by its multiplier.
template <class Field, class Cursor, class Word>
WB_INLINE Word times_residue(const void*, const Field& field, const Cursor&, Word a, Word residue) {
  return field.times(a, residue);
}

template <class Field, class Cursor, class Word>
WB_INLINE Word times_residue(const Barrett<Word>*, const Field& field, const Cursor&, Word a, Word residue) {
  return field.times(a, residue << static_cast<U32>(field.shift));
}

template <class Field, class Cursor, class Word>
WB_INLINE Word times_residue(const Shoup<Word>*, const Field& field, const Cursor& cursor, Word a, Word residue) {
  const Montgomery<Word, true> montgomery{field.p, Table<kInverseByte, 0>::at<Word>(cursor, 0)};
  return field.template shrink<2, Field::kSmall>(montgomery.multiply(a, residue));
}

template <class Cursor>
WB_INLINE double times_residue(const FloatField*, const FloatField& field, const Cursor&, double a, U64 residue) {
  const double factor = field.from_caller(residue);
  return field.times(a, 2 * factor > field.p ? factor - field.p : factor);
}

// Leaves zeros where a tile overhangs the spectrum.
template <class Filter, class... Bounds, class Block, class Layout, class Word, int kRadix>
WB_INLINE void read_residues(const Cursor<Block, Layout>& first, Word (&residues)[kRadix]) {
  Cursor<Block, Layout, true> cursor{first.block, first.thread, first.round, first.reg};
  const bool is_inside = (true && ... && Bounds::holds(cursor));
  WB_UNROLL
  for (int k = 0; k < kRadix; ++k, cursor.reg += Layout::kVector)
    residues[k] = is_inside ? Filter::read(cursor, 0) : Word{};
}

template <class Filter, class... Bounds>
struct TimesSpectrum : Multiplying {
  template <int kIn, class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[kRadix]) {
    typename Field::Word residues[kRadix];
    read_residues<Filter, Bounds...>(cursor, residues);
    WB_UNROLL
    for (int k = 0; k < kRadix; ++k) line[k] = times_residue(&field, field, cursor, line[k], residues[k]);
  }
};

// The product of two residues modulo X^2 - root, as in ML-KEM. A positive kSign gives its transpose.
template <class Roots, class Bin, int kSign, class Filter, class... Bounds>
struct TimesPairs : Multiplying {
  template <int kIn, class Field, class Cursor, class Value>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[2]) {
    typename Field::Word residues[2];
    read_residues<Filter, Bounds...>(cursor, residues);
    const auto product = [&](Value a, int term) { return times_residue(&field, field, cursor, a, residues[term]); };
    const auto sum = [&](Value a, Value b) {
      field.butterfly(a, b);
      return field.template shrink<2 * Field::kSmall, Field::kSmall>(a);
    };
    Value& constant = line[kSign > 0 ? 1 : 0];
    Value& linear = line[kSign > 0 ? 0 : 1];
    const Value wrapped =
        field.times(product(linear, 1), Roots::template at<typename Field::Factor>(cursor, Bin::at(cursor)));
    linear = sum(product(constant, 1), product(linear, 0));
    constant = sum(product(constant, 0), wrapped);
  }
};

}  // namespace wb
