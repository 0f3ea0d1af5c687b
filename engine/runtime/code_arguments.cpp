#include "engine/runtime/code_arguments.hpp"

#include <cstring>

#include "engine/common/error.hpp"

namespace wingbeat::engine {

void add_reads(std::string_view binary, std::vector<wb::ArgumentRead>& reads) {
  constexpr wb::ArgumentRead kSample{};
  constexpr size_t kTagByte = offsetof(wb::ArgumentRead, tag);
  const std::string_view tag(kSample.tag, sizeof kSample.tag);
  for (size_t at = binary.find(tag, kTagByte); at != std::string_view::npos; at = binary.find(tag, at + 1))
    std::memcpy(&reads.emplace_back(), binary.data() + at - kTagByte, sizeof kSample);
}

void check_given(std::span<const wb::ArgumentRead> reads, const ArgumentSet& given) {
  for (const wb::ArgumentRead& read : reads) {
    if (read.scalar_bytes == 0 && (given.arrays >> read.number & 1U) == 0) {
      reject("the code reads at.pointer({0}), and no such array is given: bind WINGBEAT_ARRAY_ARGUMENT + {0}",
             read.number);
    }
  }
  for (const wb::ArgumentRead& read : reads) {
    if (read.scalar_bytes == 0) continue;
    const int bound = given.scalar_bytes.at(read.number);
    if (bound == 0) {
      reject("the code reads at.scalar({0}), and no such value is given: bind WINGBEAT_SCALAR_ARGUMENT + {0}",
             read.number);
    }
    // The low bytes of a wider integer are still its value.
    if (read.is_integer ? bound < read.scalar_bytes : bound != read.scalar_bytes) {
      reject("the code reads at.scalar({}) as {} bytes, and the value given has {}: give it in the code's type",
             read.number, read.scalar_bytes, bound);
    }
  }
}

}  // namespace wingbeat::engine
