// Python may drop a plan at any time, but its kernels and tables must last until the work that was enqueued with it
// has finished, and as long as any CUDA graph that captured it. Nothing here waits for the GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "tools/python/native/driver.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::python {

class Lifetime {
 public:
  Lifetime(Plan plan, int gpu) : plan_(std::move(plan)), context_(context_for(gpu)) {}

  // Called after each execution.
  void note_use(CUstream stream);

  // Takes over a plan that Python has dropped, and destroys it in this or a later `sweep`.
  static void retire(std::unique_ptr<Lifetime> lifetime);
  // Destroys the retired plans that nothing uses any more, and returns how many remain.
  static size_t sweep();

 private:
  void mark(CUstream stream);
  void attach_to(CUgraph graph);
  void forget_finished_work();
  bool is_over() noexcept;

  Plan plan_;
  CUcontext context_;
  std::atomic<bool> used_default_stream_ = false;
  std::atomic<int> graphs_ = 0;
  std::mutex mutex_;
  std::map<unsigned long long, CUevent> latest_work_;  // By the stream's unique number.
};

}  // namespace wingbeat::python
