// What one execution passes to the caller's load and store code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "codelets/arguments.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

struct ArgumentSet {
  unsigned arrays = 0;  // Bit i stands for argument i.
  unsigned scalars = 0;
  std::array<uint8_t, wb::kUserArguments> scalar_bytes{};  // 0 where the code's type is not known.
  unsigned floats = 0;
};

struct CodeArguments {
  std::array<std::span<std::byte>, wb::kUserArguments> arrays;
  std::array<uint64_t, wb::kUserArguments> scalars{};
  ArgumentSet given;

  void copy_to(wb::Arguments& launch) const {
    for (size_t i = 0; i < arrays.size(); ++i) {
      launch.pointers[i] = arrays[i].data();
      launch.scalars[i] = scalars[i];
    }
  }
};

// Those that the problem's code names by number. Rejects a number that is out of range.
ArgumentSet named_arguments(const Problem& problem);

void check_given(const ArgumentSet& needed, const ArgumentSet& given);

}  // namespace wingbeat::engine
