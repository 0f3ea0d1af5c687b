#include "engine/distributed/mpi/communicator.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "engine/common/clock.hpp"

namespace wingbeat::engine::distributed {
namespace {

constexpr double kLimitedWaitSeconds = 20;

void wait_for_others(MPI_Request& request, const Outcome& own, Communicator::Waiting waiting) {
  using enum Communicator::Waiting;
  constexpr const char* kWhat = "MPI cannot compare outcomes";
  const auto start = Clock::now();
  for (int is_over = 0; waiting != eager && is_over == 0;) {
    if (waiting == limited && own.is_failure() && seconds_since(start) > kLimitedWaitSeconds) {
      end_job("this rank alone has failed", own.message.data());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check_mpi(MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), kWhat);
  }
  check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), kWhat);
}

}  // namespace

void Outcome::note_current_exception() {
  if (is_failure()) return;
  status = status_after([] { throw; });
  std::snprintf(message.data(), message.size(), "%s", wingbeat_last_error());
}

void end_job(const char* what, const char* why) noexcept {
  // One fault may be seen by several threads, and MPI_Abort is not reentrant. Should it hang, the alarm ends this rank.
  constexpr unsigned kAbortSeconds = 10;
  static std::mutex first_only;
  first_only.lock();
  std::signal(SIGALRM, SIG_DFL);
  alarm(kAbortSeconds);
  std::fprintf(stderr, "wingbeat: %s: %s\nThe other ranks would wait for ever, so the job ends.\n", what, why);
  if (is_mpi_running()) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

void check_mpi(int result, const char* what) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> meaning{};
  int length = 0;
  MPI_Error_string(result, meaning.data(), &length);
  end_job(what, meaning.data());
}

Communicator::Communicator(std::shared_ptr<MPI_Comm> handle, const Communicator* whole)
    : handle_(std::move(handle)), whole_(whole) {
  check_mpi(MPI_Comm_rank(*handle_, &rank_), "MPI cannot tell this rank's number");
  check_mpi(MPI_Comm_size(*handle_, &size_), "MPI cannot count the ranks");
}

std::shared_ptr<MPI_Comm> Communicator::empty_handle() const {
  std::shared_ptr<MPI_Comm> handle;
  together([&] {
    handle.reset(new MPI_Comm(MPI_COMM_NULL), [](MPI_Comm* owned) {
      if (*owned != MPI_COMM_NULL && is_mpi_running()) MPI_Comm_free(owned);
      delete owned;
    });
  });
  return handle;
}

Communicator Communicator::copy_of(MPI_Comm callers) {
  check_mpi_is_usable();
  if (callers == MPI_COMM_NULL) reject("the communicator is MPI_COMM_NULL: make the plan only on its members");
  int is_inter = 0;
  if (MPI_Comm_test_inter(callers, &is_inter) != MPI_SUCCESS) reject("the communicator is not valid: pass a live one");
  if (is_inter != 0) reject("the communicator joins two groups: merge them with MPI_Intercomm_merge");
  const Communicator borrowed({std::shared_ptr<void>(), &callers});
  const std::shared_ptr<MPI_Comm> copy = borrowed.empty_handle();
  borrowed.together([&] {
    if (MPI_Comm_dup(callers, copy.get()) == MPI_SUCCESS) return;
    *copy = MPI_COMM_NULL;
    fail(Fault::device, "MPI cannot copy the communicator: free some communicators, or destroy some plans");
  });
  check_mpi(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN), "MPI cannot set an error handler");
  return Communicator(copy);
}

Communicator Communicator::split(int colour) const {
  const std::shared_ptr<MPI_Comm> part = empty_handle();
  check_mpi(MPI_Comm_split(handle(), colour, rank_, part.get()), "MPI cannot split the communicator");
  return Communicator(part, this);
}

Communicator Communicator::node() const {
  const std::shared_ptr<MPI_Comm> part = empty_handle();
  check_mpi(MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, part.get()),
            "MPI cannot find this node's ranks");
  return Communicator(part, this);
}

void Communicator::compare(Outcome& outcome, Waiting waiting) const {
  const Communicator& all = whole_ != nullptr ? *whole_ : *this;
  // The first rank that failed, and whether all did.
  std::array<int, 2> least{outcome.is_failure() ? all.rank_ : all.size_, outcome.is_failure() ? 1 : 0};
  if (all.size_ > 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, least.data(), 2, MPI_INT, MPI_MIN, all.handle(), &request),
              "MPI cannot compare outcomes");
    wait_for_others(request, outcome, waiting);
  }
  const auto [culprit, did_all_fail] = least;
  if (culprit == all.size_) return;
  check_mpi(MPI_Bcast(&outcome, sizeof outcome, MPI_BYTE, culprit, all.handle()), "MPI cannot share an error");
  std::array<char, sizeof outcome.message + 32> blamed{};
  std::snprintf(blamed.data(), blamed.size(), "rank %d: %s", culprit, outcome.message.data());
  wingbeat_set_last_error(did_all_fail != 0 ? outcome.message.data() : blamed.data());
  throw SharedFailure{outcome.status};
}

std::string Communicator::broadcast(std::string bytes, int root) const {
  int64_t size = 0;
  together([&] { size = std::ssize(bytes); });
  check_mpi(MPI_Bcast(&size, 1, MPI_INT64_T, root, handle()), "MPI cannot broadcast a size");
  together([&] { bytes.resize(size); });
  const ByteCount all(size);
  check_mpi(MPI_Bcast(bytes.data(), all.count(), all.type(), root, handle()), "MPI cannot broadcast");
  return bytes;
}

void Communicator::keep_largest(std::vector<double>& values) const {
  together([] {});
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_MAX, handle()),
            "MPI cannot compare costs");
}

ByteCount::ByteCount(int64_t bytes, int64_t block_bytes) {
  if (bytes <= block_bytes) {
    count_ = static_cast<int>(bytes);
    return;
  }
  const char* const what = "MPI cannot describe a long message";
  std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
  check_mpi(MPI_Type_contiguous(static_cast<int>(block_bytes), MPI_BYTE, types.data()), what);
  const std::array counts{static_cast<int>(bytes / block_bytes), static_cast<int>(bytes % block_bytes)};
  const std::array<MPI_Aint, 2> starts{0, bytes - counts[1]};
  const int result = MPI_Type_create_struct(2, counts.data(), starts.data(), types.data(), &type_);
  MPI_Type_free(types.data());
  check_mpi(result, what);
  check_mpi(MPI_Type_commit(&type_), what);
}

ByteCount::~ByteCount() {
  if (type_ != MPI_BYTE) MPI_Type_free(&type_);
}

}  // namespace wingbeat::engine::distributed
