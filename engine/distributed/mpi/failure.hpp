// What becomes of one rank's failure. Every rank returns it, or else the job ends: no rank is left waiting.
#pragma once

#include <array>

#include "engine/api/boundary.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::engine::distributed {

// Thrown on every rank at once. Its message is the thread's last error.
struct SharedFailure {
  wingbeat_status status;
};

// api::guarded, for a body that also calls libwingbeat.
template <class Body>
wingbeat_status status_after(const Body& body) noexcept {
  try {
    body();
    return WINGBEAT_SUCCESS;
  } catch (const SharedFailure& failure) {
    return failure.status;
  } catch (const wingbeat::Error& error) {
    wingbeat_set_last_error(error.what());
    return error.status();
  } catch (...) {
    return api::report_current_exception();
  }
}

// One rank's first failure, kept until the ranks next compare. It needs no memory, since that may be what ran out.
struct Outcome {
  wingbeat_status status = WINGBEAT_SUCCESS;
  std::array<char, 4096> message{};

  bool is_failure() const { return status != WINGBEAT_SUCCESS; }

  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const SharedFailure&) {
      throw;
    } catch (...) {
      note_current_exception();
    }
  }

 private:
  void note_current_exception();
};

// For a failure that the other ranks cannot be told of. It prints both parts of the cause, and calls MPI_Abort. Any
// thread may call it.
[[noreturn]] void end_job(const char* what, const char* why) noexcept;

}  // namespace wingbeat::engine::distributed
