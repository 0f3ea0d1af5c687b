#pragma once

#include <cstdint>

#include "engine/device/emulator/block.hpp"

namespace wingbeat::engine {

// Runs one launch to its end. Blocks start in a seeded order, `resident` of them at once, and take seeded turns.
void run_grid(Grid& grid, uint32_t blocks, uint32_t resident);

}  // namespace wingbeat::engine
