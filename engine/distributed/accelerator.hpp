// The memory, streams and events that exchanges need. Kernels go through libwingbeat's own plans, so that the process
// has one cache and one log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "wingbeat/wingbeat.h"

namespace wingbeat::engine::distributed {

// Each is released with its last copy.
using Memory = std::shared_ptr<std::byte>;
using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<void>;

// This base is the emulator, whose memory is the host's and whose work is done when the call returns.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Like 90. It is 0 for the emulator.
  virtual int architecture() const { return 0; }
  bool is_gpu() const { return architecture() != 0; }

  // Makes the device current while the result lives. The calls below, and making a local plan, need that.
  virtual std::shared_ptr<void> enter() const { return nullptr; }

  // The same for enqueuing on a caller's stream, by the rules of a plan on one device. It allocates nothing, and
  // serves one caller at a time.
  using Visit = std::unique_ptr<Accelerator, void (*)(Accelerator*)>;
  virtual Visit visit(wingbeat_stream /*stream*/) { return {nullptr, nullptr}; }

  virtual Memory allocate(int64_t bytes) const;
  virtual Memory allocate_pinned(int64_t bytes) const { return allocate(bytes); }
  // It waits for no other stream, and its kernels go first.
  virtual Stream make_stream() const { return nullptr; }
  virtual Event make_event() const { return nullptr; }
  std::vector<Event> make_events(size_t count) const;

  // In either direction.
  virtual void copy(void* to, const void* from, int64_t bytes, wingbeat_stream stream) const;
  virtual void record(const Event& /*event*/, wingbeat_stream /*stream*/) const {}
  virtual void make_wait(wingbeat_stream /*stream*/, const Event& /*event*/) const {}
  virtual bool has_passed(const Event& /*event*/) const { return true; }
  virtual void synchronise(wingbeat_stream /*stream*/) const {}

  // `report` is called, on a thread of the driver's, if the GPU fails before it has finished what is on `stream`.
  virtual void on_fault(wingbeat_stream /*stream*/, void (* /*report*/)(const char* why)) const {}

  virtual bool is_captured(wingbeat_stream /*stream*/) const { return false; }
  // Work between these two comes after all earlier such work, on any stream and in any graph. A graph that captures it
  // keeps `used` alive.
  virtual void begin_turn(wingbeat_stream /*stream*/, const std::shared_ptr<const void>& /*used*/) const {}
  virtual void end_turn(wingbeat_stream /*stream*/) const {}
  // It needs no entering.
  virtual void wait_for_turns() const noexcept {}
};

// Call it where waiting for the GPU is allowed.
void release_what_graphs_used() noexcept;

// `local_rank` counts the ranks of this node, for "cuda:local".
std::unique_ptr<Accelerator> open_accelerator(const std::string& name, int local_rank);

}  // namespace wingbeat::engine::distributed
