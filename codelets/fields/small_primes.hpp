// Loads 64-bit words for a prime under 2^32. Their quotients are too long to estimate (reduction.hpp), and the field
// may compute in 32 bits, so each half of a word is reduced by a product of its own before the stage sees it.
#pragma once

#include "codelets/fields/reduction.hpp"
#include "codelets/transfer.hpp"

namespace wb {

struct WideWords {
  using Value = U64;
  using Real = U64;
};

// A small value for any word. The factors are 1 and 2^32.
template <class Field, class Factor>
WB_INLINE auto by_halves(const Field& field, U64 word, const Factor& one, const Factor& half_range) {
  auto upper = field.times(field.from_caller(high(word)), half_range);
  auto lower = field.times(field.from_caller(low(word)), one);
  field.butterfly(upper, lower);
  return field.template shrink<2 * Field::kSmall, Field::kSmall>(upper);
}

template <class ModulusOfRow, bool kIsSigned, class Access, class... Bounds, class FieldBlock, class Word, class Layout>
WB_INLINE void load_by_halves(const FieldBlock& block, Registers<Word, Layout>& registers) {
  using Field = typename FieldBlock::Ring::Field;
  const Block<WideWords> wide{block.arguments, {}, block.place(), block.tile, block.slot};
  Registers<U64, Layout> loaded(wide, 0);
  load<Access, Bounds...>(wide, loaded);
  for_each_line(block, loaded, [](auto cursor, U64(&words)[Layout::kRadix]) {
    cursor.table_shift = ModulusOfRow::table_shift(cursor);
    const auto field = reduction::constant<0, Field>(cursor);
    const auto one = reduction::constant<kOneByte, typename Field::Factor>(cursor);
    const auto half_range = reduction::constant<kHalfRangeByte, typename Field::Factor>(cursor);
    reduction::lift<kIsSigned>(cursor, words);
    WB_UNROLL
    for (U64& word : words) word = bit_cast<Word>(by_halves(field, word, one, half_range));
  });
  WB_UNROLL
  for (int round = 0; round < Layout::kRounds; ++round) {
    WB_UNROLL
    for (int reg = 0; reg < Layout::kRegisters; ++reg)
      registers.at[round][reg] = static_cast<Word>(loaded.at[round][reg]);
  }
}

}  // namespace wb
