// What the batch count, the scale and the card in hand decide: grids, launch arguments and the workspace's layout.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct Pipeline {
  int64_t lag = 0;
  int64_t slots = 0;
};

struct PipelineShape {
  int64_t passes = 1;
  int64_t groups = 1;
  int64_t tiles_per_step = 1;
  int64_t tickets_apart = 0;  // Wanted between a group's last producer and its first consumer.
  int64_t group_bytes = 0;
  int64_t slot_bytes = 0;
};

// Far enough apart that a consumer rarely waits, and near enough that the intermediate stays in L2.
Pipeline pipeline_for(const PipelineShape& shape, int64_t l2_bytes);

struct Grid {
  int64_t blocks = 0;
  int64_t groups = 0;
  int64_t ahead = 0;
  Pipeline pipeline;
  int64_t counters_byte = 0;
  std::vector<double> factors;
};

// A plan rounds the caller's workspace pointer up to this, and asks for that many bytes more.
inline constexpr int64_t kWorkspaceAlignment = 128;

// The workspace is the counters, then the FIFO, then the scratch buffers.
struct Grids {
  int64_t batch = 0;
  std::vector<Grid> launches;
  int64_t counter_bytes = 0;
  int64_t fifo_byte = 0;
  std::array<int64_t, 2> scratch_byte{};
  int64_t workspace_bytes = 0;
};

// `batch` is the extent that is a launch argument, and 0 if there is nothing to do. `scale` multiplies the result.
Grids make_grids(const Schedule& schedule, int64_t batch, Quad scale, const DeviceSpec& spec);

}  // namespace wingbeat::engine
