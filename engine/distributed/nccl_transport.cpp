#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "engine/common/environment.hpp"
#include "engine/common/error.hpp"
#include "engine/device/shared_library.hpp"
#include "engine/distributed/transport.hpp"

namespace wingbeat::engine::distributed {
namespace {

// The little of NCCL's interface that is used, as it has been since 2.7. Declaring it here keeps NCCL out of the build.
class Nccl {
  template <class Function>
  Function* require(const char* name) const {
    return library_.require<Function>(name, "is not NCCL 2.7 or later: install that");
  }

  static SharedLibrary open_library() {
    SharedLibrary library(environment_value("WINGBEAT_NCCL").value_or("libnccl.so.2"));
    if (!library) {
      fail(Fault::unavailable,
           "NCCL was not found ({}): install it, set WINGBEAT_NCCL to its path, or use the transport mpi",
           library.failure());
    }
    return library;
  }

  SharedLibrary library_ = open_library();

 public:
  struct Id {
    std::array<char, 128> bytes;
  };
  using Transfer = int(void* memory, size_t count, int type, int peer, void* team, wingbeat_stream stream);
  static constexpr int kByte = 0;
  // With NCCL_COMM_BLOCKING=0 any call may answer so. It has then not failed, and `get_state` tells when it is over.
  static constexpr int kInProgress = 7;

  static bool is_failure(int result) { return result != 0 && result != kInProgress; }

  static const Nccl& loaded() {
    return opened_once([] { return new Nccl; });
  }

  void check(int result, const char* action) const {
    if (!is_failure(result)) return;
    fail(Fault::device, "NCCL cannot {}: {}. Each rank needs its own GPU, and NCCL_DEBUG=WARN tells more", action,
         meaning_of(result));
  }

  const char* (*meaning_of)(int) = require<const char*(int)>("ncclGetErrorString");
  int (*make_id)(Id*) = require<int(Id*)>("ncclGetUniqueId");
  int (*join)(void**, int, Id, int) = require<int(void**, int, Id, int)>("ncclCommInitRank");
  int (*leave)(void*) = require<int(void*)>("ncclCommDestroy");
  int (*abandon)(void*) = require<int(void*)>("ncclCommAbort");
  int (*get_state)(void*, int*) = require<int(void*, int*)>("ncclCommGetAsyncError");
  int (*begin_group)() = require<int()>("ncclGroupStart");
  int (*end_group)() = require<int()>("ncclGroupEnd");
  Transfer* send = require<Transfer>("ncclSend");
  Transfer* receive = require<Transfer>("ncclRecv");
};

// A byte to and from each rank that the itinerary has messages for.
Round greetings_of(const Itinerary& itinerary) {
  std::set<int> receivers;
  std::set<int> senders;
  for (const Exchange& exchange : itinerary.exchanges) {
    for (const Round& round : exchange.rounds) {
      for (const Message& message : round.sends) receivers.insert(message.peer);
      for (const Message& message : round.receives) senders.insert(message.peer);
    }
  }
  Round greetings;
  for (const int peer : receivers) greetings.sends.push_back({.peer = peer, .offset = 0, .bytes = 1});
  for (const int peer : senders) greetings.receives.push_back({.peer = peer, .offset = 1, .bytes = 1});
  return greetings;
}

// The peers' kernels wait for this rank's without a bound, and their hosts may be waiting for those. So whatever keeps
// this rank's from running ends the job: a failure to enqueue them, a fault of the GPU, or one of the network.
class NcclTransport final : public Transport {
 public:
  NcclTransport(const Accelerator& accelerator, const Itinerary& itinerary)
      : accelerator_(accelerator), greetings_(greetings_of(itinerary)) {}
  NcclTransport(const NcclTransport&) = delete;
  NcclTransport& operator=(const NcclTransport&) = delete;

  ~NcclTransport() override {
    const bool is_connected = watchdog_.joinable();
    watchdog_ = {};
    if (team_ != nullptr) (is_connected ? nccl_.leave : nccl_.abandon)(team_);
  }

  void join(const Communicator& ranks, const Nccl::Id& id) {
    constexpr const char* kAction = "join the ranks";
    nccl_.check(nccl_.join(&team_, ranks.size(), id, ranks.rank()), kAction);
    finish(kAction);
  }

  // NCCL allocates and connects when two ranks first talk, so that is done while a failure can still be returned.
  void connect() {
    pass(greetings_, greeting_bytes_.get());
    accelerator_.synchronise(side_.get());
    watchdog_ = std::jthread([this](const std::stop_token& stop) { watch_network(stop); });
  }

  void deliver(const Exchange& exchange, std::span<const Event> packed, std::byte* buffers, wingbeat_stream stream,
               Outcome& outcome) override {
    const auto enqueue = [&] {
      for (size_t r = 0; r < exchange.rounds.size(); ++r) {
        accelerator_.make_wait(side_.get(), packed[r]);
        pass(exchange.rounds[r], buffers);
      }
      accelerator_.record(delivered_, side_.get());
      if (has_peers() && !accelerator_.is_captured(stream)) accelerator_.on_fault(side_.get(), end_job_from_driver);
    };
    if (!has_peers()) {
      outcome.attempt(enqueue);
    } else if (status_after(enqueue) != WINGBEAT_SUCCESS) {
      end_job("an exchange cannot be enqueued", outcome.is_failure() ? outcome.message.data() : wingbeat_last_error());
    }
    outcome.attempt([&] { accelerator_.make_wait(stream, delivered_); });
  }

  bool only_enqueues() const override { return true; }

 private:
  bool has_peers() const { return !greetings_.sends.empty() || !greetings_.receives.empty(); }

  // MPI_Abort may call CUDA, which the driver's own thread must not.
  static void end_job_from_driver(const char* why) {
    std::thread(end_job, "the GPU failed during an exchange", why).detach();
  }

  void watch_network(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
      if (const int now = state(); Nccl::is_failure(now)) end_job("NCCL failed in an exchange", nccl_.meaning_of(now));
    }
  }

  int state() {
    const std::lock_guard lock(asking_);
    int now = 0;
    const int result = nccl_.get_state(team_, &now);
    return result != 0 ? result : now;
  }

  // Until a call is over, its kernels may not be on the stream yet, and NCCL takes no other.
  void finish(const char* action) {
    int now = 0;
    while ((now = state()) == Nccl::kInProgress) std::this_thread::yield();
    nccl_.check(now, action);
  }

  void pass(const Round& round, std::byte* buffers) {
    constexpr const char* kAction = "pass a round's messages";
    nccl_.check(nccl_.begin_group(), kAction);
    post(nccl_.send, round.sends, buffers);
    post(nccl_.receive, round.receives, buffers);
    nccl_.check(nccl_.end_group(), kAction);
    finish(kAction);
  }

  void post(Nccl::Transfer* call, const std::vector<Message>& messages, std::byte* buffers) const {
    for (const Message& message : messages) {
      const int result = call(buffers + message.offset, message.bytes, Nccl::kByte, message.peer, team_, side_.get());
      if (Nccl::is_failure(result)) nccl_.end_group();  // Or the caller's own use of NCCL would join this group.
      nccl_.check(result, "post a message");
    }
  }

  const Nccl& nccl_ = Nccl::loaded();
  const Accelerator& accelerator_;
  Round greetings_;
  Memory greeting_bytes_ = accelerator_.allocate(2);
  Stream side_ = accelerator_.make_stream();
  Event delivered_ = accelerator_.make_event();
  void* team_ = nullptr;
  std::mutex asking_;
  std::jthread watchdog_;
};

}  // namespace

std::unique_ptr<Transport> open_nccl(const Communicator& ranks, const Accelerator& accelerator,
                                     const Itinerary& itinerary) {
  Nccl::Id id{};
  std::unique_ptr<NcclTransport> transport;
  ranks.together([&] {
    if (!accelerator.is_gpu()) reject("NCCL cannot run on the emulator: use the transport mpi");
    const Nccl& nccl = Nccl::loaded();
    if (ranks.rank() == 0) nccl.check(nccl.make_id(&id), "start");
    transport = std::make_unique<NcclTransport>(accelerator, itinerary);
  });
  ranks.broadcast({id.bytes.begin(), id.bytes.end()}).copy(id.bytes.data(), id.bytes.size());
  ranks.together([&] { transport->join(ranks, id); }, Communicator::Waiting::limited);
  ranks.together([&] { transport->connect(); }, Communicator::Waiting::limited);
  return transport;
}

}  // namespace wingbeat::engine::distributed
