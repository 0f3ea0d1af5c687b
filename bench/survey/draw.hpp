// Seeded problems, as users would bring them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wingbeat::bench {

// Distinct and valid, in canonical text. A longer list begins with the shorter one of the same seed.
std::vector<std::string> draw_problems(uint64_t seed, size_t count);

}  // namespace wingbeat::bench
