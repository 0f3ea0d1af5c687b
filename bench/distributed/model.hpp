// The time of a distributed transform on a cluster, projected from its real messages and measured kernel times.
#pragma once

#include <string>
#include <vector>

#include "engine/distributed/local_work.hpp"

namespace wingbeat::bench {

// Speeds are in bytes a second, each way, for one GPU. The network is taken to have no contention.
struct Cluster {
  int gpus_per_node = 8;
  double inside = 300e9;
  double between = 25e9;
  double message_seconds = 2e-6;
};

// Rank 0's, which is the largest, in a default plan with even input and transposed output.
engine::distributed::Share first_share(const std::string& problem, int gpus, int bits);

// A round starts once its chunk is computed and the round before is over, and uses both kinds of link at once.
double projected_seconds(const engine::distributed::Share& share, const std::vector<double>& stage_seconds,
                         const Cluster& cluster);

}  // namespace wingbeat::bench
