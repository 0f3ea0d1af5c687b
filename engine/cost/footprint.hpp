// How a launch spreads over the hardware, for `explain`.
#pragma once

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// A block's work in one pass is Ud * Td independent units by Us * Ts stages. Units are counted in the stage that has
// the most.
struct Unfolding {
  int64_t units_at_once = 1;
  int64_t units_in_turn = 1;
  int64_t stages_at_once = 1;
  int64_t stages_in_turn = 1;
};

Unfolding unfolding_of(const LaunchPlan& launch, const PassPlan& pass);

// For each thread.
int estimated_registers(const LaunchPlan& launch, Scalar compute);

struct Occupancy {
  int blocks = 0;   // That one SM holds.
  int percent = 0;  // Of the SM's warps.
};

Occupancy occupancy_of(const LaunchPlan& launch, int registers, const DeviceSpec& spec);

}  // namespace wingbeat::engine
