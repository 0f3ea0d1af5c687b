#include "engine/runtime/matrix_tables.hpp"

namespace wingbeat::engine {
namespace {

struct Place {
  int64_t row = 0;
  int64_t column = 0;
};

// Follows TensorProduct: [part][step of 16 columns][pair of tiles][lane][tile][register][half].
Place tensor_place(const Table& table, int64_t entry) {
  const int64_t rows = table.step;
  const int64_t steps = table.count / table.length / 16;
  const int64_t lane = entry / 8 % 32;
  const int64_t pair = entry / 256;
  const int64_t tile = 2 * (pair % (rows / 4)) + entry / 4 % 2;
  const int64_t step = pair / (rows / 4) % steps;
  const int64_t part = pair / (rows / 4) / steps;
  const int64_t in_tile = lane / 4;
  return {4 * rows * part + 4 * (2 * tile + in_tile % 2) + in_tile / 2, 16 * step + 4 * (entry % 4) + lane % 4};
}

}  // namespace

std::vector<double> stage_matrix_entries(const Problem& problem, const Table& table) {
  std::vector<double> entries;
  for (const auto& matrix : stage_matrices(problem, table.axis))
    entries.insert(entries.end(), matrix.begin(), matrix.end());
  return entries;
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

std::vector<uint16_t> tensor_base_operands(const Problem& problem, const Table& table) {
  constexpr uint16_t kMinus = 0x8000;
  const uint16_t one = problem.type == Scalar::f16 ? 0x3c00 : 0x3f80;
  const SignMatrix base = base_matrix(problem, table.axis);
  std::vector<uint16_t> operands(table.count);
  for (int64_t entry = 0; entry < table.count; ++entry) {
    const auto [row, column] = tensor_place(table, entry);
    if (row < base.order && column < base.order)
      operands[entry] = base.at(int(row), int(column)) < 0 ? one | kMinus : one;
  }
  return operands;
}

}  // namespace wingbeat::engine
