#include "engine/distributed/communicator.hpp"

#include <array>
#include <chrono>
#include <thread>

namespace wingbeat::engine::distributed {

void check_mpi(int result, const char* action) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> meaning{};
  int length = 0;
  MPI_Error_string(result, meaning.data(), &length);
  fail(Fault::device, "MPI cannot {}: {}", action, meaning.data());
}

bool is_mpi_running() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

Communicator::Communicator(MPI_Comm owned)
    : handle_(new MPI_Comm(owned), [](MPI_Comm* handle) {
        if (is_mpi_running()) MPI_Comm_free(handle);
        delete handle;
      }) {
  check_mpi(MPI_Comm_set_errhandler(owned, MPI_ERRORS_RETURN), "set an error handler");
  check_mpi(MPI_Comm_rank(owned, &rank_), "tell this rank's number");
  check_mpi(MPI_Comm_size(owned, &size_), "count the ranks");
}

Communicator Communicator::copy_of(MPI_Comm callers) {
  if (!is_mpi_running()) reject("MPI is not running: make the plan between MPI_Init and MPI_Finalize");
  if (callers == MPI_COMM_NULL) reject("the communicator is MPI_COMM_NULL: make the plan only on its members");
  int is_inter = 0;
  check_mpi(MPI_Comm_test_inter(callers, &is_inter), "inspect the communicator");
  if (is_inter != 0) reject("the communicator joins two groups: merge them with MPI_Intercomm_merge");
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(callers, &copy), "copy the communicator");
  return Communicator(copy);
}

Communicator Communicator::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(handle(), colour, rank_, &part), "split the communicator");
  return Communicator(part);
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part), "find this node's ranks");
  return Communicator(part);
}

void Communicator::together(const std::function<void()>& step, Waiting waiting) const {
  if (size_ == 1) return step();
  wingbeat_status status = status_after(step);
  // The first rank that failed, and whether all did.
  std::array<int, 2> least{status != WINGBEAT_SUCCESS ? rank_ : size_, status != WINGBEAT_SUCCESS ? 1 : 0};
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, least.data(), 2, MPI_INT, MPI_MIN, handle(), &request), "compare outcomes");
  for (int is_over = 0; waiting == Waiting::patient && is_over == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check_mpi(MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), "compare outcomes");
  }
  check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), "compare outcomes");
  const int culprit = least[0];
  if (culprit == size_) return;
  check_mpi(MPI_Bcast(&status, 1, MPI_INT32_T, culprit, handle()), "share an error");
  const std::string message = broadcast(wingbeat_last_error(), culprit);
  throw wingbeat::Error(status, least[1] != 0 ? message : fmt::format("rank {}: {}", culprit, message));
}

std::string Communicator::broadcast(std::string bytes, int root) const {
  int64_t size = std::ssize(bytes);
  check_mpi(MPI_Bcast(&size, 1, MPI_INT64_T, root, handle()), "broadcast a size");
  bytes.resize(size);
  const ByteCount all(size);
  check_mpi(MPI_Bcast(bytes.data(), all.count(), all.type(), root, handle()), "broadcast");
  return bytes;
}

void Communicator::keep_largest(std::vector<double>& values) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_MAX, handle()),
            "compare costs");
}

ByteCount::ByteCount(int64_t bytes, int64_t block_bytes) {
  if (bytes <= block_bytes) {
    count_ = static_cast<int>(bytes);
    return;
  }
  const char* const action = "describe a long message";
  std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
  check_mpi(MPI_Type_contiguous(static_cast<int>(block_bytes), MPI_BYTE, types.data()), action);
  const std::array counts{static_cast<int>(bytes / block_bytes), static_cast<int>(bytes % block_bytes)};
  const std::array<MPI_Aint, 2> starts{0, bytes - counts[1]};
  const int result = MPI_Type_create_struct(2, counts.data(), starts.data(), types.data(), &type_);
  MPI_Type_free(types.data());
  check_mpi(result, action);
  check_mpi(MPI_Type_commit(&type_), action);
}

ByteCount::~ByteCount() {
  if (type_ != MPI_BYTE) MPI_Type_free(&type_);
}

}  // namespace wingbeat::engine::distributed
