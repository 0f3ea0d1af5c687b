// The collective steps that lead to a plan. Within `Communicator::together`, each fails on all ranks or on none.
#pragma once

#include <string>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/distributed/local_work.hpp"
#include "engine/distributed/mpi/communicator.hpp"

struct wingbeat_distributed_options {
  std::string device = wingbeat::engine::default_device();
  std::string policy = "estimate";
  double time_budget = 0;
  wingbeat::engine::distributed::Settings settings;
};

namespace wingbeat::engine::distributed {

// What one rank passed.
struct Request {
  const wingbeat_problem* problem = nullptr;
  const wingbeat_box* input = nullptr;
  const wingbeat_box* output = nullptr;
  wingbeat_distributed_options options;
};

// Checks the ranks' requests, alone and against one another, and chooses the decomposition.
Share agree_on_share(const Communicator& ranks, const Request& request);

// A plan for each stage. The first rank with each architecture searches, tunes and compiles. The others get its plans
// in a broadcast, and touch neither the cache nor a compiler.
std::vector<PlanHandle> plan_stages(const Communicator& ranks, const Accelerator& accelerator, const Request& request,
                                    const Share& share);

}  // namespace wingbeat::engine::distributed
