// Hadamard matrices: H * H^T = order * I. The built-in ones never change, because callers fold them into weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace wingbeat::engine {

inline constexpr int kMaxBaseOrder = 1024;

struct SignMatrix {
  int order = 1;
  std::vector<int8_t> entries{1};  // Row-major, +1 or -1.

  int at(int row, int column) const { return entries[static_cast<size_t>(row) * order + column]; }
  bool operator==(const SignMatrix&) const = default;
};

SignMatrix transposed(const SignMatrix& matrix);
bool is_hadamard(const SignMatrix& matrix);

bool has_built_in_base(int64_t order);

// Sylvester's for a power of two, else Paley I, else Paley II, else Williamson's, else H_2 (x) H_(order/2).
SignMatrix built_in_base(int order);

// The least built-in order K with length = K * 2^m, or 0 if there is none.
int smallest_base_order(int64_t length);

}  // namespace wingbeat::engine
