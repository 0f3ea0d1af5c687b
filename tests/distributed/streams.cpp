// Executions on a real GPU's streams, in its graphs, and after its faults.
#include <doctest/doctest.h>

#include <chrono>
#include <thread>

#include "engine/device/cuda/context.hpp"
#include "tests/distributed/job.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/mention.hpp"
#include "tests/support/noise.hpp"

namespace wingbeat::testing {
namespace {

// One execution's stream and arrays, and the result that it has when it runs alone.
struct Execution {
  Execution(distributed::Plan& plan, uint64_t seed) : expected(plan.output_bytes() / sizeof(float)) {
    std::vector<float> values(plan.input_bytes() / sizeof(float));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(noise((seed << 40) + i));
    plan.execute_host(values, expected);
    input = test_device()->allocate(plan.input_bytes());
    output = test_device()->allocate(plan.output_bytes());
    test_device()->upload(input.get(), std::as_bytes(std::span(values)));
    REQUIRE(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() { driver.cuStreamDestroy(stream); }

  void hold_back() const {
    const auto sleep = [](CUstream, CUresult, void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
    REQUIRE(engine::ExchangeCalls(driver).cuStreamAddCallback(stream, sleep, nullptr, 0) == CUDA_SUCCESS);
  }

  wingbeat_status enqueue(const distributed::Plan& plan) const {
    return wingbeat_distributed_execute(plan.handle(), input.get(), output.get(), stream);
  }

  bool is_right() const {
    std::vector<float> result(expected.size());
    REQUIRE(driver.cuStreamSynchronize(stream) == CUDA_SUCCESS);
    test_device()->download(std::as_writable_bytes(std::span(result)), output.get());
    return result == expected;
  }

  const engine::Driver& driver = engine::Driver::started();
  std::vector<float> expected;
  engine::DeviceMemory input;
  engine::DeviceMemory output;
  CUstream stream = nullptr;
};

struct OnGpu {
  bool uses_nccl() const { return plan->description().find("transport: nccl") != std::string::npos; }

  const engine::Context context = engine::choose_context(std::nullopt);
  const engine::ContextScope inside{context};
  std::optional<distributed::Plan> plan{std::in_place,        Problem("fft 256x256 f32"), MPI_COMM_WORLD,
                                        distributed::kAnyBox, distributed::kAnyBox,       job_options().chunks(2)};
  const Execution first{*plan, 1};
  const Execution second{*plan, 2};
};

}  // namespace

TEST_SUITE_BEGIN("together");

TEST_CASE_FIXTURE(OnGpu, "executions on two streams take turns, and outlast their plan" * doctest::skip(!on_gpu())) {
  first.hold_back();
  CHECK(first.enqueue(*plan) == WINGBEAT_SUCCESS);
  CHECK(second.enqueue(*plan) == WINGBEAT_SUCCESS);
  plan.reset();
  CHECK(first.is_right());
  CHECK(second.is_right());
}

TEST_CASE_FIXTURE(OnGpu, "a graph takes its turn, and outlasts its plan" * doctest::skip(!on_gpu())) {
  const engine::TimingCalls calls(*context.driver);
  CUgraph graph = nullptr;
  CUgraphExec replay = nullptr;
  REQUIRE(calls.cuStreamBeginCapture(first.stream, CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS);
  const wingbeat_status status = first.enqueue(*plan);
  REQUIRE(calls.cuStreamEndCapture(first.stream, &graph) == CUDA_SUCCESS);
  if (world_size() > 1 && !uses_nccl()) {
    CHECK(status == WINGBEAT_BAD_REQUEST);
  } else {
    REQUIRE_MESSAGE(status == WINGBEAT_SUCCESS, wingbeat_last_error());
    REQUIRE(calls.cuGraphInstantiateWithFlags(&replay, graph, 0) == CUDA_SUCCESS);
    first.hold_back();
    CHECK(calls.cuGraphLaunch(replay, first.stream) == CUDA_SUCCESS);
    CHECK(second.enqueue(*plan) == WINGBEAT_SUCCESS);
    CHECK(first.is_right());
    CHECK(second.is_right());
    plan.reset();
    test_device()->upload(first.output.get(), std::as_bytes(std::span(second.expected)));
    CHECK(calls.cuGraphLaunch(replay, first.stream) == CUDA_SUCCESS);
    CHECK(first.is_right());
    calls.cuGraphExecDestroy(replay);
  }
  calls.cuGraphDestroy(graph);
}

// NCCL is asked for errors once a second, and a peer that has left is none.
TEST_CASE_FIXTURE(OnGpu, "one rank may keep its plan long after the others" * doctest::skip(!on_gpu())) {
  CHECK(first.enqueue(*plan) == WINGBEAT_SUCCESS);
  if (world_rank() == 0 && uses_nccl()) std::this_thread::sleep_for(std::chrono::milliseconds(2500));
  plan.reset();
  CHECK(first.is_right());
}

TEST_SUITE_END();

// It leaves the context unusable, so it is a job of its own. With NCCL the library ends that job.
TEST_CASE_FIXTURE(OnGpu, "a stale pointer on one rank" * doctest::test_suite("gpu-fault") * doctest::skip(!on_gpu())) {
  const void* const stale = test_device()->allocate(size_t{1} << 26).get();
  const wingbeat_status status = wingbeat_distributed_execute(
      plan->handle(), world_rank() == 1 ? stale : first.input.get(), first.output.get(), first.stream);
  const std::string message = wingbeat_last_error();
  context.driver->cuStreamSynchronize(first.stream);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(status == WINGBEAT_DEVICE_ERROR);
  expect_mention(message, "rank 1: ");
}

}  // namespace wingbeat::testing
