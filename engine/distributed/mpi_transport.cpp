#include <algorithm>
#include <thread>

#include "engine/common/error.hpp"
#include "engine/distributed/transport.hpp"

namespace wingbeat::engine::distributed {
namespace {

// Two ranks post their messages to each other in the same order, so one tag is enough.
constexpr int kTag = 0;

class Requests {
 public:
  void make_room(size_t count) { open_.reserve(count); }

  // `memory` is where the message at offset `origin` lies.
  template <class Post>
  void post(Post call, const std::vector<Message>& messages, std::byte* memory, int64_t origin, MPI_Comm ranks) {
    for (const Message& message : messages) {
      const ByteCount bytes(message.bytes);
      check_mpi(call(memory + (message.offset - origin), bytes.count(), bytes.type(), message.peer, kTag, ranks,
                     &open_.emplace_back()),
                "MPI cannot post a message");
    }
  }

  bool are_over() {
    int is_over = 0;
    check_mpi(MPI_Testall(static_cast<int>(open_.size()), open_.data(), &is_over, MPI_STATUSES_IGNORE),
              "MPI cannot pass a message");
    if (is_over != 0) open_.clear();
    return is_over != 0;
  }

 private:
  std::vector<MPI_Request> open_;
};

// Where MPI finds the outbox and the inbox.
struct Boxes {
  std::byte* out;
  std::byte* in;
};

// MPI is given device memory.
class DirectMpi : public Transport {
 public:
  DirectMpi(const Communicator& ranks, const Accelerator& accelerator, const Itinerary& itinerary)
      : ranks_(ranks.handle()), accelerator_(accelerator), receives_(itinerary.most_rounds()) {
    for (const Exchange& exchange : itinerary.exchanges) {
      sends_.make_room(exchange.sent_messages());
      for (size_t r = 0; r < exchange.rounds.size(); ++r) receives_[r].make_room(exchange.rounds[r].receives.size());
    }
  }

  void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers, wingbeat_stream /*stream*/,
               Outcome& outcome) override {
    pass_messages(exchange, packed, {buffers, buffers + exchange.inbox}, outcome, [](const Round&) {});
  }

 protected:
  const Accelerator& accelerator() const { return accelerator_; }

  // Polls, since MPI moves nothing while no one calls it, and the GPU's events cannot wake it.
  template <class OnArrival>
  void pass_messages(const Exchange& exchange, std::span<const Event> ready, Boxes boxes, Outcome& outcome,
                     const OnArrival& on_arrival) {
    const std::vector<Round>& rounds = exchange.rounds;
    const auto is_ready = [&](size_t round) {
      bool has_passed = true;  // Nothing more will come of a GPU that has failed.
      outcome.attempt([&] { has_passed = accelerator_.has_passed(ready[round]); });
      return has_passed;
    };
    while (!is_ready(0)) std::this_thread::yield();
    for (size_t r = 0; r < rounds.size(); ++r) {
      receives_[r].post(MPI_Irecv, rounds[r].receives, boxes.in, exchange.inbox, ranks_);
    }
    for (size_t sent = 0, arrived = 0; !sends_.are_over() || std::min(sent, arrived) < rounds.size();) {
      if (sent < rounds.size() && is_ready(sent)) sends_.post(MPI_Isend, rounds[sent++].sends, boxes.out, 0, ranks_);
      if (arrived < rounds.size() && receives_[arrived].are_over()) {
        outcome.attempt([&] { on_arrival(rounds[arrived++]); });
      }
    }
  }

 private:
  MPI_Comm ranks_;
  const Accelerator& accelerator_;
  Requests sends_;
  std::vector<Requests> receives_;  // For each round.
};

int64_t room_of(const std::vector<Message>& messages) {
  return messages.back().offset + messages.back().bytes - messages.front().offset;
}

// MPI is given pinned memory instead. One chunk is computed, an earlier one copied down, a third sent and a fourth
// copied up, all at once.
class StagedMpi final : public DirectMpi {
 public:
  StagedMpi(const Communicator& ranks, const Accelerator& accelerator, const Itinerary& itinerary)
      : DirectMpi(ranks, accelerator, itinerary),
        pinned_bytes_(itinerary.outbox_bytes + itinerary.arriving_bytes),
        pinned_(accelerator.allocate_pinned(pinned_bytes_)),
        host_{pinned_.get(), pinned_.get() + itinerary.outbox_bytes},
        copied_down_(accelerator.make_events(itinerary.most_rounds())) {}

  void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers, wingbeat_stream stream,
               Outcome& outcome) override {
    outcome.attempt([&] {
      for (size_t r = 0; r < exchange.rounds.size(); ++r) {
        accelerator().make_wait(down_.get(), packed[r]);
        if (const std::vector<Message>& sends = exchange.rounds[r].sends; !sends.empty()) {
          accelerator().copy(host_.out + sends[0].offset, buffers + sends[0].offset, room_of(sends), down_.get());
        }
        accelerator().record(copied_down_[r], down_.get());
      }
    });
    pass_messages(exchange, copied_down_, host_, outcome, [&](const Round& round) {
      if (round.receives.empty()) return;
      const int64_t offset = round.receives[0].offset;
      accelerator().copy(buffers + offset, host_.in + (offset - exchange.inbox), room_of(round.receives), up_.get());
    });
    outcome.attempt([&] {
      accelerator().record(copied_up_, up_.get());
      accelerator().make_wait(stream, copied_up_);
    });
  }

  int64_t pinned_bytes() const override { return pinned_bytes_; }

 private:
  int64_t pinned_bytes_;
  Memory pinned_;
  Boxes host_;
  Stream down_ = accelerator().make_stream();
  Stream up_ = accelerator().make_stream();
  std::vector<Event> copied_down_;
  Event copied_up_ = accelerator().make_event();
};

}  // namespace

std::unique_ptr<Transport> open_staged_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary) {
  std::unique_ptr<Transport> transport;
  ranks.together([&] { transport = std::make_unique<StagedMpi>(ranks, accelerator, itinerary); });
  return transport;
}

std::unique_ptr<Transport> open_direct_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary) {
  ranks.together([&] {
    if (accelerator.is_gpu() && !may_mpi_read_gpu_memory()) {
      fail(Fault::unavailable,
           "this MPI cannot read GPU memory: use the transport mpi or nccl, or an MPI with CUDA support switched on");
    }
  });
  return std::make_unique<DirectMpi>(ranks, accelerator, itinerary);
}

}  // namespace wingbeat::engine::distributed
