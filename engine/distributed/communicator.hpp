// The library's own copy of an MPI communicator. Every member but rank, size and handle is collective.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/api/boundary.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::engine::distributed {

// api::guarded, for a body that also calls libwingbeat.
template <class Body>
wingbeat_status status_after(const Body& body) noexcept {
  try {
    body();
    return WINGBEAT_SUCCESS;
  } catch (const wingbeat::Error& error) {
    wingbeat_set_last_error(error.what());
    return error.status();
  } catch (...) {
    return api::report_current_exception();
  }
}

// `action` completes "cannot ...".
void check_mpi(int result, const char* action);

// Whether MPI is initialised and not yet finalised.
bool is_mpi_running();

class Communicator {
 public:
  static Communicator copy_of(MPI_Comm callers);

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm handle() const { return *handle_; }

  // The ranks that give the same colour, and those of this node. Both keep their order.
  Communicator split(int colour) const;
  Communicator node() const;

  // Runs `step`, which must not itself be collective. If it throws on any rank, all throw the lowest such rank's error.
  // A rank that is `patient` sleeps while it waits, and leaves its core to the one that compiles.
  enum class Waiting { eager, patient };
  void together(const std::function<void()>& step, Waiting waiting = Waiting::eager) const;

  std::string broadcast(std::string bytes, int root = 0) const;
  void keep_largest(std::vector<double>& values) const;

  template <class Value>
  std::vector<Value> gather(const Value& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> all(size_);
    check_mpi(MPI_Allgather(&mine, sizeof(Value), MPI_BYTE, all.data(), sizeof(Value), MPI_BYTE, handle()),
              "gather the boxes");
    return all;
  }

 private:
  explicit Communicator(MPI_Comm owned);

  std::shared_ptr<MPI_Comm> handle_;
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
