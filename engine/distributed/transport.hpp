// How messages travel.
#pragma once

#include <memory>
#include <span>

#include "engine/distributed/accelerator.hpp"
#include "engine/distributed/decomposition.hpp"
#include "engine/distributed/mpi/communicator.hpp"

namespace wingbeat::engine::distributed {

class Transport {
 public:
  virtual ~Transport() = default;

  // Sends each round once its event has passed, while the later chunks are still being computed. Nothing is received
  // before the first has, which is how the inbox is known to be free. What is enqueued on `stream` afterwards finds
  // the inbox full and the outbox free.
  //
  // It allocates nothing. The peers wait for every message, so a failure goes into `outcome` and the messages are
  // passed all the same, whatever they hold. Where they cannot be, the job ends.
  virtual void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers,
                       wingbeat_stream stream, Outcome& outcome) = 0;

  // If so, a graph can capture it.
  virtual bool only_enqueues() const { return false; }
  virtual int64_t pinned_bytes() const { return 0; }
};

// These are collective. The accelerator outlives the transport, and the communicator its deliveries.
std::unique_ptr<Transport> open_staged_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary);
std::unique_ptr<Transport> open_direct_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary);
std::unique_ptr<Transport> open_nccl(const Communicator& ranks, const Accelerator& accelerator,
                                     const Itinerary& itinerary);

}  // namespace wingbeat::engine::distributed
