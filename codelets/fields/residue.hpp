// The middle of a round trip in a prime field: the number that the caller's code computes with, and the step that runs
// it.
#pragma once

#include "codelets/between.hpp"
#include "codelets/fields/reduction.hpp"
#include "codelets/fields/spectrum.hpp"

namespace wb {

// As much of a cursor as finds one row's constants.
struct RowTables {
  struct {
    const Arguments& arguments;
  } block;
  long long table_shift;
};

// A value under its row's prime. None can be made from nothing, since it would have no prime.
template <class Field>
class Residue {
 public:
  using Word = typename Field::Word;
  Word word;

  WB_INLINE Residue(Word reduced, const RowTables* row) : word(reduced), row_(row) {}

  // Any integer, modulo the prime of `like`.
  template <class Integer>
  static WB_INLINE Residue of(Integer value, Residue like) {
    static_assert(!ends::kIsFloat<Integer>, "residues meet only integers: write 2, not 2.0");
    if constexpr (ends::kIsSignedInteger<Integer>) {
      const Residue size = of(value < 0 ? 0 - static_cast<U64>(value) : static_cast<U64>(value), like);
      return value < 0 ? -size : size;
    } else if constexpr (sizeof(Word) <= sizeof(U64)) {
      const auto p = static_cast<U64>(like.field().p);
      return {static_cast<Word>(value < p ? value : value % p), like.row_};
    } else if constexpr (sizeof(Integer) <= sizeof(U64)) {
      return of(U256{{low(value), high(value)}}, like);
    } else {
      Word words[]{value};
      reduction::make_small<false>(nullptr, like.field(), *like.row_, words);
      return {words[0], like.row_};
    }
  }

  friend WB_INLINE Residue operator+(Residue a, Residue b) { return butterfly(a, b, false); }
  friend WB_INLINE Residue operator-(Residue a, Residue b) { return butterfly(a, b, true); }
  friend WB_INLINE Residue operator-(Residue a) { return Residue(Word{}, a.row_) - a; }
  friend WB_INLINE Residue operator*(Residue a, Residue b) {
    const Field field = a.field();
    const auto divided = times_residue(&field, field, *a.row_, field.from_caller(a.word), b.word);
    const auto divisor = reduction::constant<kProductDivisorByte, typename Field::Factor>(*a.row_);
    return {field.template to_caller<Field::kSmall>(field.times(divided, divisor)), a.row_};
  }
  friend WB_INLINE bool operator==(Residue a, Residue b) {
    constexpr int kCount = sizeof(Word) / sizeof(U32);
    const auto first = bit_cast<Pack<U32, kCount>>(a.word);
    const auto second = bit_cast<Pack<U32, kCount>>(b.word);
    U32 difference = 0;
    WB_UNROLL
    for (int i = 0; i < kCount; ++i) difference |= first.part[i] ^ second.part[i];
    return difference == 0;
  }
  friend WB_INLINE bool operator!=(Residue a, Residue b) { return !(a == b); }

#define WB_WITH_INTEGERS(op)                                   \
  template <class Integer>                                     \
  friend WB_INLINE Residue operator op(Residue a, Integer b) { \
    return a op of(b, a);                                      \
  }                                                            \
  template <class Integer>                                     \
  friend WB_INLINE Residue operator op(Integer a, Residue b) { \
    return of(a, b) op b;                                      \
  }                                                            \
  template <class Other>                                       \
  WB_INLINE Residue& operator op##=(Other other) {             \
    return *this = *this op other;                             \
  }
  WB_WITH_INTEGERS(+)
  WB_WITH_INTEGERS(-)
  WB_WITH_INTEGERS(*)
#undef WB_WITH_INTEGERS

 private:
  template <class, int>
  friend struct AtPoint;
  Residue() = default;

  WB_INLINE Field field() const { return reduction::constant<0, Field>(*row_); }

  static WB_INLINE Residue butterfly(Residue a, Residue b, bool subtracts) {
    const Field field = b.field();
    auto sum = field.from_caller(a.word);
    auto difference = field.from_caller(b.word);
    field.butterfly(sum, difference);
    return {field.template to_caller<2 * Field::kSmall>(subtracts ? difference : sum), b.row_};
  }

  const RowTables* row_;
};

template <class Field, int kCount>
struct AtPoint<Residue<Field>, kCount> {
  Residue<Field> field[kCount];

  // Zeros, under the prime of `like`.
  explicit WB_INLINE AtPoint(Residue<Field> like) {
    WB_UNROLL
    for (Residue<Field>& each : field) each = {{}, like.row_};
  }
};

// As `Between`. The registers come as words under the prime, and leave as the field's own values.
template <class Code, class ModulusOfRow, int kTaken, int kGiven>
struct BetweenResidues {
  using Space = Shared<float, 0>;
  static constexpr int kWidth = kTaken > kGiven ? kTaken : kGiven;

  template <class Cursor, class Word>
  static WB_INLINE void apply(const Cursor& cursor, Word* words) {
    using Field = typename Cursor::Ring::Field;
    const RowTables row{{cursor.block.arguments}, ModulusOfRow::table_shift(cursor)};
    AtPoint<Residue<Field>, kTaken> taken(Residue<Field>({}, &row));
    WB_UNROLL
    for (int f = 0; f < kTaken; ++f) taken.field[f].word = words[f];
    const auto given = Code::apply(taken, Site<Cursor>{cursor, 0, 0});
    const auto field = reduction::constant<0, Field>(row);
    WB_UNROLL
    for (int f = 0; f < kGiven; ++f) words[f] = bit_cast<Word>(field.from_caller(given.field[f].word));
  }
};

}  // namespace wb
