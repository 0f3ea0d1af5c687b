// Python may drop an array at any time, but it must last until the work that was enqueued with it has finished, and as
// long as any CUDA graph that captured that work. A plan is held likewise, since destroying it would wait for its work.
#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "tools/python/native/driver.hpp"

namespace wingbeat::python {

// Holds an object, and follows the streams and graphs that use it.
class Lifetime {
 public:
  enum class Use { followed, captured, unknown };

  Lifetime(std::shared_ptr<void> held, int gpu) : held_(std::move(held)), gpu_(gpu), primary_(primary_context(gpu)) {}

  // Called after each use. It can follow only the streams of the GPU's primary context and of green ones.
  Use note_use(CUstream stream);
  // Quicker, for the primary context's default stream. That is never captured or destroyed, so its mark can wait.
  void note_default_stream() { used_default_stream_.store(true, std::memory_order_relaxed); }
  // Whether nothing uses the object any more. It `waits` for streams, but never for a graph.
  bool is_over(bool waits) noexcept;

 private:
  bool mark(CUstream stream);
  void attach_to(CUgraph graph);
  void forget_finished_work(bool waits);

  std::shared_ptr<void> held_;
  int gpu_;
  Context primary_;  // Of the events.
  std::atomic<bool> used_default_stream_ = false;
  std::atomic<int> graphs_ = 0;
  std::mutex mutex_;
  std::map<unsigned long long, CUevent> latest_work_;  // By the stream's unique number.
};

// What Python has dropped, and the GPU may still use.
class Retired {
 public:
  void add(std::unique_ptr<Lifetime> lifetime);
  // Destroys what nothing uses any more, and returns how many remain.
  size_t sweep(bool waits = false);

 private:
  std::mutex mutex_;
  std::list<std::unique_ptr<Lifetime>> lifetimes_;
};

// They are swept apart, because destroying a plan waits for the whole context.
Retired& retired_plans();
Retired& retired_arrays();

// Python's hold on an object. Destroying the lease retires the object.
class Lease {
 public:
  Lease(Retired& retired, std::shared_ptr<void> held, int gpu)
      : retired_(retired), lifetime_(std::make_unique<Lifetime>(std::move(held), gpu)) {}
  ~Lease() { retired_.add(std::move(lifetime_)); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Lifetime& lifetime() const { return *lifetime_; }

 private:
  Retired& retired_;
  std::unique_ptr<Lifetime> lifetime_;
};

}  // namespace wingbeat::python
