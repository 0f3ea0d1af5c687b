// All that one rank does on its own device. It needs no MPI, so one GPU can time any rank of any job.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "engine/distributed/accelerator.hpp"
#include "engine/distributed/decomposition.hpp"
#include "engine/distributed/holding.hpp"

namespace wingbeat::engine::distributed {

// The code's pointers, from WINGBEAT_ARRAY_ARGUMENT on.
enum Argument { kJobArgument, kSourceArgument, kTargetArgument };

// A stage as a problem for one device.
struct StageProblem {
  std::string text;
  std::string load;
  std::string store;
};

// A stage that lacks one of the exchanges has the caller's array on that side.
StageProblem stage_problem(const Transform& transform, const Stage& stage, const Exchange* before,
                           const Exchange* after);

using ProblemHandle = std::shared_ptr<wingbeat_problem>;
ProblemHandle create_problem(const StageProblem& problem);

using PlanHandle = std::shared_ptr<wingbeat_plan>;

// One rank's view of a distributed transform.
struct Share {
  Transform transform;
  Decomposition decomposition;
  int rank = 0;
  Holding input;
  Holding output;
  Itinerary itinerary;

  // Null at the two ends.
  const Exchange* exchange_before(size_t stage) const { return stage > 0 ? &itinerary.exchanges[stage - 1] : nullptr; }
  const Exchange* exchange_after(size_t stage) const { return exchange_before(stage + 1 < stages() ? stage + 1 : 0); }
  size_t stages() const { return decomposition.stages.size(); }
  StageProblem problem_of(size_t stage) const;
};

// The accelerator outlives this, and is entered for every call.
class LocalWork {
 public:
  // `plans` has one for each stage.
  LocalWork(const Accelerator& accelerator, const Share& share, std::vector<PlanHandle> plans);

  // Enqueues one chunk. Only the first stage reads `input`, and only the last writes `output`.
  void run(size_t stage, int chunk, const void* input, void* output, wingbeat_stream stream) const;

  std::byte* buffers() const { return buffers_.get(); }
  int64_t device_bytes() const { return buffer_bytes_ + workspace_bytes_; }

 private:
  struct Step {
    PlanHandle plan;
    Memory tables;  // Null if the plan is a plain one, with no exchange on either side.
    size_t table_bytes = 0;
    std::vector<bool> has_work;  // For each chunk.
  };

  std::vector<Step> steps_;
  size_t input_bytes_;
  size_t output_bytes_;
  int64_t buffer_bytes_;
  int64_t workspace_bytes_ = 0;
  Memory buffers_;
  Memory workspace_;
};

// A Job for each chunk, then the lists and cells that they share. A stage that lacks one of the exchanges uses `array`
// on that side.
std::vector<std::byte> routing_tables(const Stage& stage, int rank, const Exchange* before, const Exchange* after,
                                      const Holding& array);

}  // namespace wingbeat::engine::distributed
