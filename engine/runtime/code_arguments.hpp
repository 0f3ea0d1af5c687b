// What one execution passes to the caller's load and store code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "codelets/arguments.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

// Bit i stands for argument i.
struct ArgumentSet {
  unsigned arrays = 0;
  unsigned scalars = 0;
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

void check_given(ArgumentSet needed, ArgumentSet given);

}  // namespace wingbeat::engine
