// How messages travel.
#pragma once

#include <memory>
#include <span>

#include "engine/distributed/accelerator.hpp"
#include "engine/distributed/communicator.hpp"
#include "engine/distributed/itinerary.hpp"

namespace wingbeat::engine::distributed {

class Transport {
 public:
  virtual ~Transport() = default;

  // Sends each round once its event has passed, while the later chunks are still being computed. Nothing is received
  // before the first has, which is how the inbox is known to be free. What is enqueued on `stream` afterwards finds
  // the inbox full and the outbox free.
  virtual void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers,
                       wingbeat_stream stream) = 0;

  virtual int64_t pinned_bytes() const { return 0; }
};

// These are collective. The accelerator outlives the transport.
std::unique_ptr<Transport> open_staged_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary);
std::unique_ptr<Transport> open_direct_mpi(const Communicator& ranks, const Accelerator& accelerator);
std::unique_ptr<Transport> open_nccl(const Communicator& ranks, const Accelerator& accelerator);

}  // namespace wingbeat::engine::distributed
