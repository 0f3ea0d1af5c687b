// A stage's arithmetic in a prime field. Its steps run in one call, so that each knows the bound that the
// last one left: `apply<kIn>` takes values up to that bound, and leaves them up to `kOut<Field, kIn, kRadix>`.
#pragma once

#include "codelets/fields/reduction.hpp"
#include "codelets/reversal.hpp"
#include "codelets/transfer.hpp"
#include "codelets/units/field_dft.hpp"

namespace wb {

// How far values are reduced while they are in memory.
enum class Form { callers, small, any };

// What a stage's registers hold on entry: the field's own values, or the caller's words, which it must reduce.
enum class Intake { values, unsigned_words, signed_words };

// Memory holds plain words. The field itself is read where it is needed, since each row may have its own.
template <class FieldType>
struct FieldRing {
  using Field = FieldType;
  using Value = typename Field::Word;
  using Real = Value;
};

template <class Field>
inline constexpr bool kAnchorsAlways<FieldRing<Field>> = true;

// Each modulus has its own copy of the tables, which opens with its field.
template <class Row, int kCount, long long kTableBytes>
struct Moduli {
  static constexpr bool kHasOne = kCount == 1;

  template <class Cursor>
  static WB_INLINE long long table_shift([[maybe_unused]] const Cursor& cursor) {
    if constexpr (kCount == 1) {
      return 0;
    } else {
      return static_cast<long long>(static_cast<U64>(Row::at(cursor)) % kCount) * kTableBytes;
    }
  }
};

// These steps hide a line's place in its table from the optimiser, so that each value's is an immediate offset.
struct Multiplying {
  template <class Field, int kIn, int kRadix>
  static constexpr int kOut = Field::kSmall;
};

// Multiplies value j by row j - kFirst of the table. Row 0 is there when the table carries the transform's scale.
// A split table is two of these steps.
template <class Entries, int kColumns, int kFirst, class Exponent, unsigned kDivisor = 1, unsigned kExtent = 0>
struct Twiddle : Multiplying {
  template <int kIn, class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[kRadix]) {
    const long long column = opaque(Item<kDivisor, kExtent, 1>::of(static_cast<unsigned>(Exponent::at(cursor))));
    if constexpr (kFirst > 0) line[0] = field.template shrink<kIn, Field::kSmall>(line[0]);
    WB_UNROLL
    for (int j = kFirst; j < kRadix; ++j) {
      line[j] =
          field.times(line[j], Entries::template at<typename Field::Factor>(cursor, (j - kFirst) * kColumns + column));
    }
  }
};

template <class Entries, class Entry>
struct Filter : Multiplying {
  template <int kIn, class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, Cursor cursor, Value (&line)[kRadix]) {
    WB_UNROLL
    for (int k = 0; k < kRadix; ++k, cursor.reg += Cursor::Layout::kVector) {
      const long long entry = opaque(Entry::at(cursor) - Entry::of_register(cursor)) + Entry::of_register(cursor);
      line[k] = field.times(line[k], Entries::template at<typename Field::Factor>(cursor, entry));
    }
  }
};

struct ReverseBits {
  template <class Field, int kIn, int kRadix>
  static constexpr int kOut = kIn;

  template <int kIn, class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field&, const Cursor&, Value (&line)[kRadix]) {
    reverse_line(line);
  }
};

template <class Entries>
struct Dft {
  template <class Field, int kIn, int kRadix>
  static constexpr int kOut = units::kGrown<Field, kRadix>;

  template <int kIn, class Field, class Cursor, class Value, int kRadix>
  static WB_INLINE void apply(const Field& field, const Cursor& cursor, Value (&line)[kRadix]) {
    static_assert(kIn <= Field::kSmall);
    units::transform(units::FieldLeaves<Field, Entries, kRadix, Cursor>{field, cursor}, line);
  }
};

template <int kBound, Form kExit, class... Steps>
struct Remaining {
  template <class Field, class Cursor, class Value, class Word, int kRadix>
  static WB_INLINE void run(const Field& field, const Cursor&, Value (&line)[kRadix], Word (&words)[kRadix]) {
    constexpr int kLimit = kExit == Form::small ? Field::kSmall : Field::kHeadroom;
    WB_UNROLL
    for (int j = 0; j < kRadix; ++j) {
      if constexpr (kExit == Form::callers) {
        words[j] = field.template to_caller<kBound>(line[j]);
      } else {
        words[j] = bit_cast<Word>(field.template shrink<kBound, kLimit>(line[j]));
      }
    }
  }
};

template <int kBound, Form kExit, class Step, class... Rest>
struct Remaining<kBound, kExit, Step, Rest...> {
  template <class Field, class Cursor, class Value, class Word, int kRadix>
  static WB_INLINE void run(const Field& field, const Cursor& cursor, Value (&line)[kRadix], Word (&words)[kRadix]) {
    Step::template apply<kBound>(field, cursor, line);
    Remaining<Step::template kOut<Field, kBound, kRadix>, kExit, Rest...>::run(field, cursor, line, words);
  }
};

template <class ModulusOfRow, Intake kIntake, Form kEntry, Form kExit, class... Steps, class Block, class Word,
          class Layout>
WB_INLINE void in_field(const Block& block, Registers<Word, Layout>& registers) {
  using Field = typename Block::Ring::Field;
  using Value = typename Field::Value;
  for_each_line(block, registers, [](auto cursor, Word(&words)[Layout::kRadix]) {
    constexpr int kBound = kEntry == Form::small ? Field::kSmall : Field::kHeadroom;
    cursor.table_shift = ModulusOfRow::table_shift(cursor);
    const auto field = Table<0, 0>::at<Field>(cursor, 0);
    Value line[Layout::kRadix];
    if constexpr (kIntake == Intake::values) {
      WB_UNROLL
      for (int j = 0; j < Layout::kRadix; ++j) line[j] = bit_cast<Value>(words[j]);
    } else {
      reduction::take<kIntake == Intake::signed_words, kEntry == Form::small, ModulusOfRow::kHasOne>(field, cursor,
                                                                                                     words, line);
    }
    Remaining<kBound, kExit, Steps...>::run(field, cursor, line, words);
  });
}

}  // namespace wb
