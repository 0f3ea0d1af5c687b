// One of two ranks fails. The driver and NCCL are fake, and MPI is real.
#include <doctest/doctest.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "tests/device/fake_driver.hpp"
#include "tests/distributed/fake_exchanges.hpp"
#include "tests/faults/host.hpp"
#include "tests/support/mention.hpp"
#include "wingbeat/distributed.hpp"

namespace {
bool is_network_down = false;
}

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int MPIX_Query_cuda_support() { return 1; }

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks, MPI_Request* request) {
  return is_network_down ? MPI_ERR_OTHER : PMPI_Isend(data, count, type, peer, tag, ranks, request);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop

namespace wingbeat::testing {
namespace {

constexpr int kSystemError = 2;  // NCCL's.

bool is_rank(int number) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == number;
}

// Runs `call` with the host memory of one rank gone after so many allocations, and returns what both ranks got.
template <class Call>
wingbeat_status starved(int rank, int64_t allowed, const Call& call) {
  host.first_starved = host.allocations + allowed;
  host.end_of_starved = is_rank(rank) ? INT64_MAX : 0;
  const wingbeat_status status = call();
  host.end_of_starved = 0;
  std::array<wingbeat_status, 2> both{};
  MPI_Allgather(&status, 1, MPI_INT32_T, both.data(), 1, MPI_INT32_T, MPI_COMM_WORLD);
  CHECK(both[0] == both[1]);
  return status;
}

struct Job {
  Job() {
    fake.gpu = CUDA_SUCCESS;
    fake.is_blocking = true;
    fake.join_result = fake.send_result = 0;
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    CHECK(fake_driver().live_objects == 0);
    CHECK(fake_thread().contexts.empty());
    CHECK(fake.live_teams == 0);
  }

  static distributed::Options options(const char* transport, const char* device = "cuda") {
    distributed::Options options;
    options.device(device).transport(transport).chunks(2);
    return options;
  }

  distributed::Plan plan_with(const char* transport, const char* device = "cuda") const {
    return {problem, MPI_COMM_WORLD, distributed::kAnyBox, distributed::kAnyBox, options(transport, device)};
  }

  wingbeat_status create(const distributed::Options& given) const {
    wingbeat_distributed_plan* plan = nullptr;
    const wingbeat_status status =
        wingbeat_distributed_plan_create(problem.handle(), MPI_COMM_WORLD, nullptr, nullptr, given.handle(), &plan);
    wingbeat_distributed_plan_destroy(plan);
    return status;
  }

  wingbeat_status execute(const distributed::Plan& plan, wingbeat_stream stream = nullptr) {
    return wingbeat_distributed_execute(plan.handle(), input.data(), output.data(), stream);
  }

  // As a rank does whose stream waits for a peer.
  [[noreturn]] static void hang() {
    for (;;) pause();
  }

  FakeExchanges& fake = fake_exchanges();
  const Problem problem{"fft 4x4 f32"};
  std::array<float, 16> input{is_rank(0) ? 1.0F : 0.0F};
  std::array<float, 16> output{};
};

}  // namespace

TEST_SUITE_BEGIN("survived");

TEST_CASE_FIXTURE(Job, "executing allocates nothing") {
  for (const char* const transport : {"mpi", "nccl"}) {
    const distributed::Plan plan = plan_with(transport);
    const int requests = fake_driver().requests;
    CHECK(starved(1, 0, [&] { return execute(plan); }) == WINGBEAT_SUCCESS);
    CHECK(fake_driver().requests == requests);
  }
}

// The emulator, unlike a GPU, needs memory to run a kernel.
TEST_CASE_FIXTURE(Job, "a kernel that one rank cannot launch fails every rank, and the plan still works") {
  for (const char* const transport : {"mpi", "gpu-mpi"}) {
    const distributed::Plan plan = plan_with(transport, "emulator");
    CHECK(starved(1, 0, [&] { return execute(plan); }) == WINGBEAT_OUT_OF_MEMORY);
    if (is_rank(0)) expect_mention(wingbeat_last_error(), "rank 1: out of host memory");
    CHECK(execute(plan) == WINGBEAT_SUCCESS);
    CHECK(output == std::array<float, 16>{1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0});
  }
}

TEST_CASE_FIXTURE(Job, "a failure on host arrays leaves them as they were") {
  const distributed::Plan plan = plan_with("mpi", "emulator");
  const auto call = [&] {
    return wingbeat_distributed_execute_host(plan.handle(), input.data(), sizeof input, output.data(), sizeof output);
  };
  int64_t allowed = 0;
  for (; starved(1, allowed, call) == WINGBEAT_OUT_OF_MEMORY; allowed += 1 + allowed / 4) {
    REQUIRE(output == std::array<float, 16>{});
  }
  CHECK(allowed > 10);
  CHECK(output[0] == 1);
}

TEST_CASE_FIXTURE(Job, "a rank may run out of memory anywhere in planning") {
  const distributed::Options given = options("nccl");
  REQUIRE(create(given) == WINGBEAT_SUCCESS);
  for (const int rank : {0, 1}) {
    int64_t needed = -host.allocations;
    create(given);
    needed += host.allocations;
    MPI_Bcast(&needed, 1, MPI_INT64_T, rank, MPI_COMM_WORLD);
    // Most are in the middle, where the stages' own plans are made.
    for (int64_t allowed = 0; allowed < needed; allowed += 1 + std::min(allowed, needed - allowed) / 16) {
      const wingbeat_status status = starved(rank, allowed, [&] { return create(given); });
      CHECK_MESSAGE((status == WINGBEAT_OUT_OF_MEMORY || (allowed > 0 && status == WINGBEAT_SUCCESS)), allowed);
    }
  }
}

TEST_CASE_FIXTURE(Job, "a GPU that fails under MPI fails every rank") {
  const distributed::Plan plan = plan_with("mpi");
  if (is_rank(1)) fake.gpu = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK(execute(plan) == WINGBEAT_DEVICE_ERROR);
  expect_mention(wingbeat_last_error(), "rank 1: cannot finish a chunk");
}

TEST_CASE_FIXTURE(Job, "a stream that one rank cannot use is refused on every rank") {
  const distributed::Plan plan = plan_with("mpi");
  CUstream_st foreign{&fake_primary_context(1)};
  CHECK(execute(plan, is_rank(1) ? &foreign : nullptr) == WINGBEAT_BAD_REQUEST);
  expect_mention(wingbeat_last_error(), "rank 1: the stream is of another CUDA context");

  CUstream_st own{&fake_primary_context(0)};
  if (is_rank(0)) fake_driver().captured = &own;
  CHECK(execute(plan, &own) == WINGBEAT_BAD_REQUEST);
  expect_mention(wingbeat_last_error(), "rank 0: a graph cannot capture MPI's messages");
  fake_driver().captured.reset();
}

TEST_CASE_FIXTURE(Job, "an execution waits for the one before, and destroying for the last") {
  fake.turns_recorded = fake.waits_for_turns = 0;
  {
    const distributed::Plan plan = plan_with("nccl");
    fake_driver().calls.clear();
    CHECK(execute(plan) == WINGBEAT_SUCCESS);
    CHECK(fake_driver().calls.starts_with("push await launch"));
    CHECK(fake.turns_recorded == 1);
    CHECK(fake.waits_for_turns == 0);
  }
  CHECK(fake.waits_for_turns == 1);
}

TEST_CASE_FIXTURE(Job, "NCCL's calls may return before they are over") {
  fake.is_blocking = false;
  const distributed::Plan plan = plan_with("nccl");
  fake.sends = 0;
  CHECK(execute(plan) == WINGBEAT_SUCCESS);
  CHECK(fake.sends == static_cast<int>(plan.sent_messages()));
}

TEST_CASE_FIXTURE(Job, "ranks that NCCL cannot join or connect get no plan") {
  fake.join_result = kSystemError;
  CHECK(create(options("nccl")) == WINGBEAT_DEVICE_ERROR);
  expect_mention(wingbeat_last_error(), "NCCL cannot join the ranks");
  fake.join_result = 0;
  fake.send_result = is_rank(1) ? kSystemError : 0;
  CHECK(create(options("nccl")) == WINGBEAT_DEVICE_ERROR);
  expect_mention(wingbeat_last_error(), "rank 1: NCCL cannot post a message");
}

TEST_CASE_FIXTURE(Job, "asking whether MPI reads GPU memory keeps its thread level and main thread") {
  wingbeat_status status = WINGBEAT_SUCCESS;
  std::thread([&] { status = create(options("gpu-mpi")); }).join();
  CHECK((status == WINGBEAT_SUCCESS || status == WINGBEAT_UNAVAILABLE));
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  CHECK(level == MPI_THREAD_MULTIPLE);
  CHECK(is_main != 0);
}

TEST_SUITE_END();

// Each is a job of its own, which only the library can end. CMakeLists.txt has what it must print.
TEST_SUITE_BEGIN("fatal");

TEST_CASE_FIXTURE(Job, "mpi-error") {
  const distributed::Plan plan = plan_with("mpi");
  is_network_down = is_rank(1);
  execute(plan);
  hang();
}

TEST_CASE_FIXTURE(Job, "nccl-join") {
  fake.does_join_hang = is_rank(0);
  fake.join_result = kSystemError;
  create(options("nccl"));
  hang();
}

TEST_CASE_FIXTURE(Job, "nccl-enqueue") {
  const distributed::Plan plan = plan_with("nccl");
  if (is_rank(1)) fake.send_result = kSystemError;
  execute(plan);
  hang();
}

TEST_CASE_FIXTURE(Job, "nccl-gpu") {
  const distributed::Plan plan = plan_with("nccl");
  if (is_rank(1)) fake.gpu = CUDA_ERROR_ILLEGAL_ADDRESS;
  execute(plan);
  hang();
}

TEST_CASE_FIXTURE(Job, "nccl-network") {
  const distributed::Plan plan = plan_with("nccl");
  execute(plan);
  if (is_rank(1)) fake.network = kSystemError;
  hang();
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
