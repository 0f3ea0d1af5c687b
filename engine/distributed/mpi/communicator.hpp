// The library's own copy of an MPI communicator. Every member but rank, size and handle is collective.
//
// Each begins by comparing outcomes. So a rank that throws anywhere within `together` skips ahead to its comparison,
// which meets whichever one the others reach next, and all throw the same SharedFailure.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/api/boundary.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::engine::distributed {

// Questions about the MPI in this process. None changes its state.

// Whether MPI is initialised and not yet finalised.
bool is_mpi_running();

// Fails unless the program's MPI has the ABI that this library was built for, and is running.
void check_mpi_is_usable();

bool may_mpi_read_gpu_memory();

// What becomes of one rank's failure. Every rank returns it, or else the job ends: no rank is left waiting.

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

// Ends the job, since MPI's errors cannot be passed on by MPI. `what` is such as "MPI cannot broadcast".
void check_mpi(int result, const char* what);

class Communicator {
 public:
  static Communicator copy_of(MPI_Comm callers);

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm handle() const { return *handle_; }

  // The ranks that give the same colour, and those of this node. Both keep their order. This communicator outlives its
  // parts, and they are used in step, since it compares outcomes for them.
  Communicator split(int colour) const;
  Communicator node() const;

  enum class Waiting {
    eager,
    patient,  // Sleeps, and leaves its core to the rank that compiles.
    limited,  // The others may be stuck in a library that waits for this rank. If it failed, it soon ends the job.
  };
  // If any rank failed, all throw the lowest such rank's failure. It allocates nothing.
  void compare(Outcome& outcome, Waiting waiting = Waiting::eager) const;

  template <class Step>
  void together(const Step& step, Waiting waiting = Waiting::eager) const {
    Outcome outcome;
    outcome.attempt(step);
    compare(outcome, waiting);
  }

  std::string broadcast(std::string bytes, int root = 0) const;
  void keep_largest(std::vector<double>& values) const;

  template <class Value>
  std::vector<Value> gather(const Value& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> all;
    together([&] { all.resize(size_); });
    check_mpi(MPI_Allgather(&mine, sizeof(Value), MPI_BYTE, all.data(), sizeof(Value), MPI_BYTE, handle()),
              "MPI cannot gather the boxes");
    return all;
  }

 private:
  explicit Communicator(std::shared_ptr<MPI_Comm> handle, const Communicator* whole = nullptr);
  // Frees the communicator that is then put in it.
  std::shared_ptr<MPI_Comm> empty_handle() const;

  std::shared_ptr<MPI_Comm> handle_;
  const Communicator* whole_;  // If this is a part of one.
  int rank_ = 0;
  int size_ = 0;
};

// Any number of bytes as a count and a type, since MPI counts in an int. What uses it may outlive it.
class ByteCount {
 public:
  explicit ByteCount(int64_t bytes, int64_t block_bytes = int64_t{1} << 30);
  ByteCount(const ByteCount&) = delete;
  ByteCount& operator=(const ByteCount&) = delete;
  ~ByteCount();

  int count() const { return count_; }
  MPI_Datatype type() const { return type_; }

 private:
  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace wingbeat::engine::distributed
