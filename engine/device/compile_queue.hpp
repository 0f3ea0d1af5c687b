// Lets a caller that starts many plans at once order their compiles, and call off those that are too late.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

namespace wingbeat::engine {

// The kernels to compile at once, unless the caller says.
size_t default_jobs();

// Not an Error, since nothing is wrong with the kernel.
struct CompileCancelled : std::exception {};

class CompileQueue {
 public:
  explicit CompileQueue(size_t slots) : free_slots_(slots) {}

  // Calls `compile` once a slot is free and no lower rank waits.
  void run(size_t rank, const std::function<void()>& compile);

  // Compiles that wait or come later throw CompileCancelled. So do those under way, if their compiler can stop.
  void cancel();
  bool is_cancelled() const { return is_cancelled_; }

  size_t waiting() const;
  // Of the compiles that have ended. Kernels from the cache are not among them.
  std::vector<double> seconds() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t free_slots_;
  std::multiset<size_t> waiting_;
  std::vector<double> seconds_;
  std::atomic<bool> is_cancelled_ = false;
};

struct CompileTicket {
  CompileQueue* queue = nullptr;  // Without one, a compile starts at once.
  size_t rank = 0;
};

// The one that this thread's compiles use.
CompileTicket current_ticket();

class TicketScope {
 public:
  explicit TicketScope(CompileTicket ticket);
  TicketScope(const TicketScope&) = delete;
  TicketScope& operator=(const TicketScope&) = delete;
  ~TicketScope();

 private:
  CompileTicket before_;
};

// Compiles on threads of their own, without letting those threads load the results. NVIDIA's driver keeps 288 bytes for
// ever for each thread that has loaded a module, so a process that makes many plans would grow without end.
//
// Calls `work(0)` to `work(count - 1)` at once, or in turn where threads cannot be had. When all have ended, it
// rethrows the first one's failure.
void side_by_side(size_t count, const std::function<void(size_t)>& work);

// Runs `errand` on the thread that called the outermost side_by_side(), or else on this one, and waits for it.
void on_calling_thread(const std::function<void()>& errand);

}  // namespace wingbeat::engine
