#include <dlfcn.h>

#include <algorithm>
#include <functional>
#include <thread>

#include "engine/common/error.hpp"
#include "engine/distributed/transport.hpp"

namespace wingbeat::engine::distributed {
namespace {

// Two ranks post their messages to each other in the same order, so one tag is enough.
constexpr int kTag = 0;

class Requests {
 public:
  // `memory` is where the message at offset `origin` lies.
  template <class Post>
  void post(Post call, const std::vector<Message>& messages, std::byte* memory, int64_t origin, MPI_Comm ranks) {
    for (const Message& message : messages) {
      const ByteCount bytes(message.bytes);
      check_mpi(call(memory + (message.offset - origin), bytes.count(), bytes.type(), message.peer, kTag, ranks,
                     &open_.emplace_back()),
                "post a message");
    }
  }

  bool are_over() {
    int is_over = 0;
    check_mpi(MPI_Testall(static_cast<int>(open_.size()), open_.data(), &is_over, MPI_STATUSES_IGNORE),
              "pass a message");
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

// Polls, since MPI moves nothing while no one calls it, and the GPU's events cannot wake it.
void pass_messages(const Communicator& ranks, const Accelerator& accelerator, const Exchange& exchange,
                   std::span<const Event> ready, Boxes boxes, const std::function<void(const Round&)>& on_arrival) {
  const std::vector<Round>& rounds = exchange.rounds;
  while (!accelerator.has_passed(ready[0])) std::this_thread::yield();
  std::vector<Requests> receives(rounds.size());
  for (size_t r = 0; r < rounds.size(); ++r) {
    receives[r].post(MPI_Irecv, rounds[r].receives, boxes.in, exchange.inbox, ranks.handle());
  }
  Requests sends;
  for (size_t sent = 0, arrived = 0; !sends.are_over() || std::min(sent, arrived) < rounds.size();) {
    if (sent < rounds.size() && accelerator.has_passed(ready[sent])) {
      sends.post(MPI_Isend, rounds[sent++].sends, boxes.out, 0, ranks.handle());
    }
    if (arrived < rounds.size() && receives[arrived].are_over()) on_arrival(rounds[arrived++]);
  }
}

int64_t room_of(const std::vector<Message>& messages) {
  return messages.back().offset + messages.back().bytes - messages.front().offset;
}

// One chunk is computed, an earlier one copied down, a third sent and a fourth copied up, all at once.
class StagedMpi final : public Transport {
 public:
  StagedMpi(Communicator ranks, const Accelerator& accelerator, const Itinerary& itinerary)
      : ranks_(std::move(ranks)),
        accelerator_(accelerator),
        pinned_bytes_(itinerary.outbox_bytes + itinerary.arriving_bytes),
        pinned_(accelerator.allocate_pinned(pinned_bytes_)),
        host_{pinned_.get(), pinned_.get() + itinerary.outbox_bytes} {
    for (const Exchange& exchange : itinerary.exchanges) {
      while (copied_down_.size() < exchange.rounds.size()) copied_down_.push_back(accelerator.make_event());
    }
  }

  void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers,
               wingbeat_stream stream) override {
    for (size_t r = 0; r < exchange.rounds.size(); ++r) {
      accelerator_.make_wait(down_.get(), packed[r]);
      if (const std::vector<Message>& sends = exchange.rounds[r].sends; !sends.empty()) {
        accelerator_.copy(host_.out + sends[0].offset, buffers + sends[0].offset, room_of(sends), down_.get());
      }
      accelerator_.record(copied_down_[r], down_.get());
    }
    pass_messages(ranks_, accelerator_, exchange, copied_down_, host_, [&](const Round& round) {
      if (round.receives.empty()) return;
      const int64_t offset = round.receives[0].offset;
      accelerator_.copy(buffers + offset, host_.in + (offset - exchange.inbox), room_of(round.receives), up_.get());
    });
    accelerator_.record(copied_up_, up_.get());
    accelerator_.make_wait(stream, copied_up_);
  }

  int64_t pinned_bytes() const override { return pinned_bytes_; }

 private:
  Communicator ranks_;
  const Accelerator& accelerator_;
  int64_t pinned_bytes_;
  Memory pinned_;
  Boxes host_;
  Stream down_ = accelerator_.make_stream();
  Stream up_ = accelerator_.make_stream();
  std::vector<Event> copied_down_;
  Event copied_up_ = accelerator_.make_event();
};

class DirectMpi final : public Transport {
 public:
  DirectMpi(Communicator ranks, const Accelerator& accelerator) : ranks_(std::move(ranks)), accelerator_(accelerator) {}

  void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers,
               wingbeat_stream /*stream*/) override {
    pass_messages(ranks_, accelerator_, exchange, packed, {buffers, buffers + exchange.inbox}, [](const Round&) {});
  }

 private:
  Communicator ranks_;
  const Accelerator& accelerator_;
};

// Open MPI 4 claims the support that it was built with even when that is switched off, as conda's is by default.
bool is_cuda_switched_off() {
  int provided = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) != MPI_SUCCESS) return false;
  int index = 0;
  int count = 0;
  int64_t is_on = 1;
  MPI_T_cvar_handle variable = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &variable, &count) == MPI_SUCCESS) {
    is_on = 0;  // It is narrower than this.
    MPI_T_cvar_read(variable, &is_on);
    MPI_T_cvar_handle_free(&variable);
  }
  MPI_T_finalize();
  return is_on == 0;
}

// Open MPI and MPICH can be asked, though Open MPI only if it was built with the extension. Others are trusted.
bool may_read_gpu_memory() {
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
#ifdef OPEN_MPI
  if (ask == nullptr) return false;
#endif
  return ask == nullptr || (ask() != 0 && !is_cuda_switched_off());
}

}  // namespace

std::unique_ptr<Transport> open_staged_mpi(const Communicator& ranks, const Accelerator& accelerator,
                                           const Itinerary& itinerary) {
  std::unique_ptr<Transport> transport;
  ranks.together([&] { transport = std::make_unique<StagedMpi>(ranks, accelerator, itinerary); });
  return transport;
}

std::unique_ptr<Transport> open_direct_mpi(const Communicator& ranks, const Accelerator& accelerator) {
  ranks.together([&] {
    if (accelerator.is_gpu() && !may_read_gpu_memory()) {
      fail(Fault::unavailable,
           "this MPI cannot read GPU memory: use the transport mpi or nccl, or an MPI with CUDA support switched on");
    }
  });
  return std::make_unique<DirectMpi>(ranks, accelerator);
}

}  // namespace wingbeat::engine::distributed
