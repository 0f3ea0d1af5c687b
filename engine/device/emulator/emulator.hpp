// What tests can ask of a device that `open_emulator` made.
#pragma once

#include <cstdint>

#include "engine/device/device.hpp"

namespace wingbeat::engine {

// Shared memory serves a warp's instruction in wavefronts, each taking at most one word from each of 32 banks.
struct BankTraffic {
  int64_t wavefronts = 0;
  int64_t conflicts = 0;  // Those of the wavefronts that an ideal layout would not need.
};

// The totals over all submissions so far. Rejects a device that is not an emulator.
BankTraffic bank_traffic(const Device& emulator);

}  // namespace wingbeat::engine
