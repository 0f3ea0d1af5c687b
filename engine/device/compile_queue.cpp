#include "engine/device/compile_queue.hpp"

#include <thread>
#include <utility>

#include "engine/common/clock.hpp"
#include "engine/common/host_limits.hpp"

namespace wingbeat::engine {
namespace {

thread_local CompileTicket thread_ticket;

template <class Work>
std::exception_ptr failure_of(const Work& work) {
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

// It does nothing but errands while its helpers work, so it never waits for a lock that one of them holds.
class CallingThread {
 public:
  void ask(const std::function<void()>& errand) {
    Request request{errand};
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return request_ == nullptr; });
    request_ = &request;
    changed_.notify_all();
    changed_.wait(lock, [&] { return request.is_done; });
    if (request.failure) std::rethrow_exception(request.failure);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    ++gone_;
    changed_.notify_all();
  }

  void serve(size_t helpers) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return request_ != nullptr || gone_ == helpers; });
      if (request_ == nullptr) return;
      request_->failure = failure_of(request_->errand);
      request_->is_done = true;
      request_ = nullptr;
      changed_.notify_all();
    }
  }

 private:
  struct Request {
    const std::function<void()>& errand;
    std::exception_ptr failure{};
    bool is_done = false;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  Request* request_ = nullptr;
  size_t gone_ = 0;
};

thread_local CallingThread* helped_thread = nullptr;

}  // namespace

// Where there are cores to spare, one is left for the thread that times.
size_t default_jobs() {
  const size_t cores = usable_cores();
  return cores > 4 ? cores - 1 : cores;
}

void CompileQueue::run(size_t rank, const std::function<void()>& compile) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(rank);
  changed_.wait(lock, [&] { return is_cancelled_ || (free_slots_ > 0 && place == waiting_.begin()); });
  waiting_.erase(place);
  if (is_cancelled_) throw CompileCancelled();
  --free_slots_;
  changed_.notify_all();
  lock.unlock();

  const auto start = Clock::now();
  const std::exception_ptr failure = failure_of(compile);
  lock.lock();
  ++free_slots_;
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  seconds_.push_back(seconds_since(start));
}

void CompileQueue::cancel() {
  const std::lock_guard lock(mutex_);
  is_cancelled_ = true;
  changed_.notify_all();
}

size_t CompileQueue::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_.size();
}

std::vector<double> CompileQueue::seconds() const {
  const std::lock_guard lock(mutex_);
  return seconds_;
}

CompileTicket current_ticket() { return thread_ticket; }

TicketScope::TicketScope(CompileTicket ticket) : before_(std::exchange(thread_ticket, ticket)) {}

TicketScope::~TicketScope() { thread_ticket = before_; }

void side_by_side(size_t count, const std::function<void(size_t)>& work) {
  CallingThread own;
  CallingThread* const outermost = helped_thread != nullptr ? helped_thread : &own;
  std::vector<std::exception_ptr> failures(count);
  const auto attempt = [&](size_t i) { failures[i] = failure_of([&] { work(i); }); };
  const auto help = [&](size_t i) {
    helped_thread = outermost;
    attempt(i);
    own.leave();
  };
  std::vector<std::thread> helpers;
  try {
    while (count > 1 && helpers.size() < count) helpers.emplace_back(help, helpers.size());
  } catch (const std::exception&) {
    // The rest is done on this thread.
  }
  own.serve(helpers.size());
  for (std::thread& helper : helpers) helper.join();
  for (size_t i = helpers.size(); i < count; ++i) attempt(i);
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void on_calling_thread(const std::function<void()>& errand) {
  helped_thread != nullptr ? helped_thread->ask(errand) : errand();
}

}  // namespace wingbeat::engine
