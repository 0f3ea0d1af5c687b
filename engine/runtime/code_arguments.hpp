// What one execution passes to the caller's load and store code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "codelets/arguments.hpp"

namespace wingbeat::engine {

struct ArgumentSet {
  unsigned arrays = 0;  // Bit i stands for argument i.
  unsigned scalars = 0;
  std::array<uint8_t, wb::kUserArguments> scalar_bytes{};  // Zero if it is not given.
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

// Adds the records that the compiler left in a kernel's binary.
void add_reads(std::string_view binary, std::vector<wb::ArgumentRead>& reads);

void check_given(std::span<const wb::ArgumentRead> reads, const ArgumentSet& given);

}  // namespace wingbeat::engine
