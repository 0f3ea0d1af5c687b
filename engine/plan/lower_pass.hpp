// One pass, from digits to addresses.
#pragma once

#include "engine/plan/schedule.hpp"
#include "engine/plan/tiling.hpp"

namespace wingbeat::engine {

struct PassContext {
  const Flow& flow;
  const LaunchOutline& launch;
  const PassOutline& pass;
  const Tiling& tiling;
  const std::vector<GroupDigit>& group;
  PassOptions options;
  int threads = 0;  // In one team.
  int64_t shared_limit = 0;
  int teams = 1;
};

struct LoweredPass {
  PassPlan plan;
  int64_t shared_bytes = 0;
};

// Adds the pass's tables to the schedule.
LoweredPass lower_pass(const PassContext& context, Schedule& schedule);

// The shared memory that one column needs for the elements that Rader's algorithm sets aside.
int64_t origin_bytes(const Flow& flow, const PassOutline& pass);

// Products of halves would round too often.
inline Twiddles default_twiddles(Scalar compute) { return compute == Scalar::f16 ? Twiddles::table : Twiddles::powers; }

// A prime field's factors are prepared on the host, so a kernel cannot make one from others.
inline Twiddles twiddle_source(const Flow& flow, const PassOptions& options) {
  return flow.field ? Twiddles::table : options.twiddles;
}

// How many powers of each root a twiddle stores, and whether its table is split in two.
int stored_powers(int64_t radix, Twiddles twiddles);
bool splits_twiddle_table(const Flow& flow, const PassOptions& options, int64_t columns, int64_t rows);

}  // namespace wingbeat::engine
