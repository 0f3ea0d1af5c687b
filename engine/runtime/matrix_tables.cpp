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

std::vector<double> matrix_entries(const Problem& problem, const Table& table) {
  std::vector<double> entries;
  if (table.kind == Table::Kind::matrices) {
    for (const auto& matrix : stage_matrices(problem, table.axis)) entries.insert(entries.end(), matrix.begin(), matrix.end());
    return entries;
  }
  const SignMatrix base = base_matrix(problem, table.axis);
  for (int64_t entry = 0; entry < table.count; ++entry) {
    const auto [row, column] = table.kind == Table::Kind::tensor_base ? tensor_place(table, entry)
                                                                      : Place{entry % table.length, entry / table.length};
    entries.push_back(row < base.order && column < base.order ? base.at(int(row), int(column)) : 0);
  }
  return entries;
}

}  // namespace wingbeat::engine
