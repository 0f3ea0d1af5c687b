// What the fake driver needs for distributed plans. Named by WINGBEAT_NCCL, it also passes for NCCL. Nothing is moved.
#pragma once

#include <cuda.h>

#include <atomic>

struct FakeExchanges {
  CUresult gpu = CUDA_SUCCESS;  // What work that is enqueued comes to.
  int turns_recorded = 0;
  int waits_for_turns = 0;

  bool is_blocking = true;  // If not, a call of NCCL's takes a few polls to finish, and no other may come meanwhile.
  bool does_join_hang = false;
  int join_result = 0;
  int send_result = 0;
  std::atomic<int> network = 0;
  int sends = 0;
  int live_teams = 0;
};

__attribute__((visibility("default"))) FakeExchanges& fake_exchanges();
