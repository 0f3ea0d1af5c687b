// One rank's part of a distributed plan. Making, executing and destroying it are collective.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/distributed/planning.hpp"
#include "engine/distributed/transport.hpp"

namespace wingbeat::engine::distributed {

class DistributedPlan {
 public:
  // Call it within `ranks.together`.
  DistributedPlan(Communicator ranks, const Request& request);

  void execute(const void* input, void* output, wingbeat_stream stream);
  void execute_host(const void* input, size_t input_bytes, void* output, size_t output_bytes);

  const Share& share() const { return share_; }
  int64_t device_bytes() const { return equipment_->work->device_bytes(); }
  int64_t pinned_bytes() const { return equipment_->transport->pinned_bytes(); }
  const std::string& description() const { return description_; }

 private:
  // All that an execution uses on the device. It lasts until those have finished, and while a graph holds one.
  struct Equipment {
    Equipment() = default;
    Equipment(const Equipment&) = delete;
    Equipment& operator=(const Equipment&) = delete;
    ~Equipment();

    std::unique_ptr<Accelerator> accelerator;
    std::unique_ptr<Transport> transport;
    std::optional<LocalWork> work;
    std::vector<Event> packed;  // For each chunk.
  };

  void check_arrays(const void* input, const void* output) const;
  // It passes all its messages whatever fails, so the ranks can compare outcomes afterwards.
  void run(const void* input, void* output, wingbeat_stream stream, Outcome& outcome);

  Communicator ranks_;
  Share share_;
  std::string range_name_;
  std::shared_ptr<Equipment> equipment_;
  std::string description_;
};

}  // namespace wingbeat::engine::distributed
