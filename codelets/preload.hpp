// Brings a launch's tables into L1 while its first blocks wait for their data. Every launch starts with an empty L1, so
// each stage of those blocks would otherwise wait for L2 in turn.
//
// The prefetch instruction for L1 measures slower than doing nothing, and the compiler drops a load that nothing uses.
// So this copies one word of each sector to shared memory, where nobody reads it.
#pragma once

#include "codelets/index.hpp"

namespace wb {

// `await_copies` must follow this before the block ends.
template <long long kByte, int kBytes, int kSinkByte, int kThreads>
WB_INLINE void preload_table(const Arguments& arguments) {
  constexpr int kSectorWords = 8;
  constexpr int kSectors = kBytes / 4 / kSectorWords;
  const auto* const words = reinterpret_cast<const unsigned*>(static_cast<const char*>(arguments.tables[0]) + kByte);
  const int thread = thread_index();
  const unsigned* const own = opaque(words + thread * kSectorWords);
  const int sectors_left = block_index() < arguments.first_blocks ? kSectors - thread : 0;
  WB_UNROLL
  for (int sector = 0; sector < kSectors; sector += kThreads) {
    if (sector < sectors_left) copy_through_l1(kSinkByte + 4 * (thread + sector), own + sector * kSectorWords);
  }
}

}  // namespace wb
