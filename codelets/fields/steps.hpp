// A stage's arithmetic in a prime field. Its steps run in one call, so that each sees the bounds that the last left.
#pragma once

#include "codelets/fields/integer_field.hpp"
#include "codelets/units/dft.hpp"

namespace wb {

// Memory holds plain words. The field itself is read where it is needed, since each row may have its own.
template <class FieldType>
struct FieldRing {
  using Field = FieldType;
  using Value = typename Field::Word;
  using Real = Value;
};

// Each modulus has its own copy of the tables, which opens with its field.
template <class Row, int kCount, long long kTableBytes>
struct Moduli {
  template <class Cursor>
  static WB_INLINE long long table_shift([[maybe_unused]] const Cursor& cursor) {
    if constexpr (kCount == 1) {
      return 0;
    } else {
      return static_cast<long long>(static_cast<U64>(Row::at(cursor)) % kCount) * kTableBytes;
    }
  }
};

// Multiplies value j by row j - kFirst of the table. Row 0 is there when the table carries the transform's scale.
// A split table is two of these steps.
template <class Entries, int kColumns, int kFirst, class Exponent, unsigned kDivisor = 1, unsigned kExtent = 0>
struct Twiddle {
  template <class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[kRadix]) {
    const auto column = static_cast<int>(Item<kDivisor, kExtent, 1>::of(static_cast<unsigned>(Exponent::at(cursor))));
    WB_UNROLL
    for (int j = kFirst; j < kRadix; ++j) {
      line[j] =
          field.times(line[j], Entries::template at<typename Field::Factor>(cursor, (j - kFirst) * kColumns + column));
    }
  }
};

template <class Entries, class Entry>
struct Filter {
  template <class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, Cursor cursor, Value (&line)[kRadix]) {
    WB_UNROLL
    for (int k = 0; k < kRadix; ++k, cursor.reg += Cursor::Layout::kVector) {
      line[k] = field.times(line[k], Entries::template at<typename Field::Factor>(cursor, Entry::at(cursor)));
    }
  }
};

// Only renames registers.
struct ReverseBits {
  template <class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field&, const Cursor&, Value (&line)[kRadix]) {
    WB_UNROLL
    for (int j = 0; j < kRadix; ++j) {
      const int bits = (j & 1) << 5 | (j & 2) << 3 | (j & 4) << 1 | (j & 8) >> 1 | (j & 16) >> 3 | (j & 32) >> 5;
      const int partner = bits * kRadix / 64;
      if (partner <= j) continue;
      const Value other = line[partner];
      line[partner] = line[j];
      line[j] = other;
    }
  }
};

namespace units {

// The table has three rows of kOrder entries: w^k, (w^k + w^-k) / 2 and (w^k - w^-k) / 2.
template <class Field, class Entries, int kOrder, class Cursor>
struct FieldLeaves {
  using Value = typename Field::Value;
  const Field& field;
  const Cursor& cursor;

  template <int kN>
  WB_INLINE Value rotate(Value a, int k, int row = 0) const {
    const int entry = row * kOrder + k % kN * (kOrder / kN);
    return field.times(a, Entries::template at<typename Field::Factor>(cursor, entry));
  }

  template <int kN>
  WB_INLINE void butterfly(Value& even, Value& odd, int k) const {
    if (k > 0) odd = rotate<kN>(odd, k);
    field.butterfly(even, odd);
  }

  // Outputs k and N - k share an even sum and an odd one.
  template <int kN>
  WB_INLINE void odd_prime(Value (&x)[kN]) const {
    constexpr int kPairs = kN / 2;
    Value y[kN];
    y[0] = x[0];
    WB_UNROLL
    for (int j = 1; j <= kPairs; ++j) {
      field.butterfly(x[j], x[kN - j]);
      y[0] = sum(y[0], x[j]);
    }
    WB_UNROLL
    for (int k = 1; k <= kPairs; ++k) {
      y[k] = sum(x[0], rotate<kN>(x[1], k, 1));
      y[kN - k] = rotate<kN>(x[kN - 1], k, 2);
      WB_UNROLL
      for (int j = 2; j <= kPairs; ++j) {
        y[k] = sum(y[k], rotate<kN>(x[j], j * k, 1));
        y[kN - k] = sum(y[kN - k], rotate<kN>(x[kN - j], j * k, 2));
      }
      field.butterfly(y[k], y[kN - k]);
    }
    WB_UNROLL
    for (int k = 0; k < kN; ++k) x[k] = y[k];
  }

 private:
  WB_INLINE Value sum(Value a, Value b) const {
    field.butterfly(a, b);
    return a;
  }
};

}  // namespace units

template <class Entries>
struct Dft {
  template <class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[kRadix]) {
    units::transform(units::FieldLeaves<Field, Entries, kRadix, Cursor>{field, cursor}, line);
  }
};

template <class ModulusOfRow, Form kEntry, Form kExit, class... Steps, class Block, class Word, class Layout>
WB_INLINE void in_field(const Block& block, Registers<Word, Layout>& registers) {
  using Field = typename Block::Ring::Field;
  for_each_line(block, registers, [](auto cursor, Word(&words)[Layout::kRadix]) {
    cursor.table_shift = ModulusOfRow::table_shift(cursor);
    const auto field = Table<0, 0>::at<Field>(cursor, 0);
    typename Field::Value line[Layout::kRadix];
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j) line[j] = field.template enter<kEntry>(words[j]);
    (Steps::apply(field, cursor, line), ...);
    WB_UNROLL
    for (int j = 0; j < Layout::kRadix; ++j) words[j] = field.template leave<kExit>(line[j]);
  });
}

}  // namespace wb
