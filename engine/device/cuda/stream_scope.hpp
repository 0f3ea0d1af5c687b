// Enqueuing on a caller's stream, whichever context is current.
#pragma once

#include <memory>
#include <optional>

#include "engine/device/cuda/context.hpp"

namespace wingbeat::engine {

// While it lasts, work of `context` that is put on `stream` runs in the order that the caller means.
// - A stream that the caller made must be of that context, or of a green context over it.
// - A default stream (null, legacy or per-thread) is that of the current context. Where that cannot run the work, it
//   goes on `context`'s default stream, and events order it within the caller's as well.
class StreamScope {
 public:
  StreamScope(const Context& context, CUstream stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  const Context& context_;
  CUstream stream_;
  CUcontext joined_ = nullptr;  // The caller's context, if its default stream has to wait for the work.
  std::optional<ContextScope> inside_;
};

// The graph that a stream is being captured into, if any.
class Capture {
 public:
  Capture(const Driver& driver, CUstream stream);
  explicit operator bool() const { return graph_ != nullptr; }

  // `object` lives as long as the graph, its copies, and their instances and launches do.
  void keep(std::shared_ptr<const void> object) const;

 private:
  const Driver& driver_;
  CUgraph graph_ = nullptr;
};

// The driver reports the end of a graph on a thread that may not call it, so what graphs kept is let go of here. Call
// it where waiting for the GPU is allowed.
void release_what_graphs_kept() noexcept;

}  // namespace wingbeat::engine
