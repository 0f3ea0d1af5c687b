#include "engine/operators/butterflies/tables.hpp"

#include <functional>

#include "engine/operators/butterflies/definition.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {
namespace {

// Each entry of each matrix, converted by `narrow`.
template <class Entry, class Narrow>
void write_entries(const std::vector<std::array<Entry, 4>>& matrices, std::byte* to, Narrow narrow) {
  write_all(matrices, to, [&](const std::array<Entry, 4>& m) {
    return std::array{narrow(m[0]), narrow(m[1]), narrow(m[2]), narrow(m[3])};
  });
}

void write_matrices(const Problem& problem, Scalar compute, size_t axis, std::byte* to) {
  if (compute == Scalar::f64x2) return write_entries(precise_matrices(problem, axis), to, two_limbs<double, Quad>);
  if (compute == Scalar::f32x2) return write_entries(precise_matrices(problem, axis), to, two_limbs<float, Quad>);
  if (compute == Scalar::f64) return write_entries(stage_matrices(problem, axis), to, std::identity{});
  write_entries(stage_matrices(problem, axis), to, [](double entry) { return static_cast<float>(entry); });
}

std::vector<uint32_t> dense_base_words(const Problem& problem, const Table& table) {
  const SignMatrix base = base_matrix(problem, table.axis);
  std::vector<uint32_t> words(table.count);
  for (int column = 0; column < base.order; ++column) {
    for (int row = 0; row < base.order; ++row) {
      words[(column * table.length + row) / table.step] |= uint32_t{base.at(row, column) < 0} << row % table.step;
    }
  }
  return words;
}

// Follows TensorProduct: [part][step of 16 columns][lane][word]. Each half of a word has the signs of 16 registers.
std::vector<uint32_t> tensor_base_words(const Problem& problem, const Table& table) {
  const SignMatrix base = base_matrix(problem, table.axis);
  const int rows_in_part = 4 * static_cast<int>(table.step);
  const int steps = (base.order + 15) / 16;
  std::vector<uint32_t> words(table.count);
  for (int row = 0; row < base.order; ++row) {
    const int in_part = row % rows_in_part;
    for (int column = 0; column < base.order; ++column) {
      const int lane = 4 * (2 * (row % 4) + in_part / 4 % 2) + column % 4;
      const int reg = 2 * (in_part / 8) + column / 8 % 2;
      const int word = ((row / rows_in_part * steps + column / 16) * 32 + lane) * 4 + reg / 16;
      words[word] |= uint32_t{base.at(row, column) < 0} << (column / 4 % 2 * 16 + 15 - reg % 16);
    }
  }
  return words;
}

}  // namespace

void write_matrix_tables(const Problem& problem, const Schedule& schedule, std::byte* to) {
  for (const auto& [table, byte] : schedule.tables) {
    if (table.kind == Table::Kind::matrices) write_matrices(problem, schedule.ring.compute, table.axis, to + byte);
    if (table.kind == Table::Kind::dense_base) write_all(dense_base_words(problem, table), to + byte, std::identity{});
    if (table.kind == Table::Kind::tensor_base)
      write_all(tensor_base_words(problem, table), to + byte, std::identity{});
  }
}

std::vector<uint64_t> sign_rows(const SignMatrix& base) {
  std::vector<uint64_t> rows(base.order);
  for (int j = 0; j < base.order; ++j) {
    for (int k = 0; k < base.order; ++k) rows[j] |= uint64_t{base.at(j, k) < 0} << k;
  }
  return rows;
}

}  // namespace wingbeat::engine
