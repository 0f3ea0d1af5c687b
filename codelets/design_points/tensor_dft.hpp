// The radix-8 unit on the tensor cores: a line of 8 complex halves is a row of 16, and the DFT a real 16 x 16 matrix.
// They want each row spread over four neighbouring lanes, so those lanes trade their lines before and after.
#pragma once

#include "codelets/design_points/shuffle.hpp"

namespace wb {
namespace units {

WB_INLINE float cosine_of_eighths(int eighths) {
  const float size = (eighths & 1) != 0 ? 0.70710678F : (eighths & 2) != 0 ? 0.0F : 1.0F;
  return ((eighths + 2) & 4) != 0 ? -size : size;
}

// This lane's share of the matrix's columns for bins 4 * half and up.
template <int kSign>
WB_INLINE void dft8_operand(int lane, int half, Pack<Half, 2> (&operand)[2]) {
  const int bin = 4 * half + lane / 8;
  const int part = lane / 4 % 2;
  WB_UNROLL
  for (int i = 0; i < 2; ++i) {
    const int eighths = kSign * (lane % 4 + 4 * i) * bin - 2 * part;
    operand[i] = to_halves(cosine_of_eighths(eighths), cosine_of_eighths(eighths + 2));
  }
}

template <class Value>
WB_INLINE void trade_in_fours(unsigned thread, Value (&values)[8]) {
  Trade<0, 0>::apply(thread, values);
  Trade<1, 1>::apply(thread, values);
}

// After the trade, register q + 4 h of lane c holds element c + 4 h of lane q's line.
template <class Value>
WB_INLINE void multiply_lines(const Pack<Half, 2> (&rows)[8], const Pack<Half, 2> (&matrix)[2][2], Value (&bins)[8]) {
  WB_UNROLL
  for (int q = 0; q < 4; q += 2) {
    const Pack<Half, 2> two_lines[4]{rows[q], rows[q + 1], rows[q + 4], rows[q + 5]};
    WB_UNROLL
    for (int half = 0; half < 2; ++half) {
      float sums[4]{};
      multiply_tiles(sums, two_lines, matrix[half]);
      bins[q + 4 * half] = {sums[0], sums[1]};
      bins[q + 1 + 4 * half] = {sums[2], sums[3]};
    }
  }
}

}  // namespace units

// Idle threads take part too.
template <int kSign, class Block, class Value, class Layout>
WB_INLINE void tensor_dft(const Block&, Registers<Value, Layout>& registers) {
  Pack<Half, 2> matrix[2][2];
  WB_UNROLL
  for (int half = 0; half < 2; ++half) units::dft8_operand<kSign>(registers.thread % 32, half, matrix[half]);
  WB_UNROLL
  for (int line = 0; line < Layout::kRounds * Layout::kVector; ++line) {
    Value* const values = &registers.at[line / Layout::kVector][line % Layout::kVector];
    Pack<Half, 2> rows[8];
    WB_UNROLL
    for (int j = 0; j < 8; ++j) rows[j] = to_halves(values[j * Layout::kVector].re, values[j * Layout::kVector].im);
    units::trade_in_fours(registers.thread, rows);
    Value bins[8];
    units::multiply_lines(rows, matrix, bins);
    units::trade_in_fours(registers.thread, bins);
    WB_UNROLL
    for (int k = 0; k < 8; ++k) values[k * Layout::kVector] = bins[k];
  }
}

}  // namespace wb
