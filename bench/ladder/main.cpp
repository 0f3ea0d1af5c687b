// One complex f32 FFT of each length from 2^10 to 2^22, by FFTW and by four rungs on the GPU. Prints CSV.
#include <fftw3.h>
#include <fmt/core.h>

#include <complex>
#include <optional>

#include "bench/stopwatch.hpp"
#include "bench/wall_clock.hpp"
#include "cuntt/butterfly.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/parallel.hpp"

namespace wingbeat::bench {
namespace {

using cuntt::Complex32;

constexpr uint32_t kLeastLogN = 10;
constexpr uint32_t kMostLogN = 22;
constexpr size_t kMostBytes = sizeof(Complex32) << kMostLogN;
constexpr int kRuns = 21;
constexpr double kFftwPlanningSeconds = 0.5;
constexpr double kTolerance = 2e-6;

using Memory = std::shared_ptr<Complex32>;

template <class Allocate>
Memory cuda_memory(const Allocate& allocate, cudaError_t (*release)(void*)) {
  void* memory = nullptr;
  check(allocate(&memory, kMostBytes));
  return {static_cast<Complex32*>(memory), release};
}

struct Rung {
  const char* name;
  cuntt::ButterflyConfig config;
  std::optional<cuntt::ButterflyPlan> plan;
};

std::vector<Rung> rungs() {
  using namespace cuntt;
  std::vector<Rung> all;
  for (uint32_t log_n = kLeastLogN; log_n <= kMostLogN; ++log_n) {
    ButterflyConfig c{.op = ButterflyOperator::Fft, .log_n = log_n, .backend = ButterflyBackend::Hierarchical};
    c.tile_threads = 256;
    c.local_stages = 1;
    all.push_back({"launch-per-stage", c});
    c.local_stages = 10;
    all.push_back({"shared-memory-stages", c});
    c.backend = ButterflyBackend::CuFft;
    all.push_back({"cufft", c});
    c.auto_select = true;
    all.push_back({"default", c});
  }
  return all;
}

double median_seconds(const std::function<void()>& work) {
  return median_of_runs(
      kRuns, [&] { return seconds_for(work); }, 0);
}

// `transfers` is "host" for the CPU, else "without" or "with".
void print_row(std::string_view rung, std::string_view transfers, uint32_t log_n, double seconds) {
  const double operations = 5.0 * log_n * static_cast<double>(size_t{1} << log_n);
  fmt::print("{},{},{},{:.3f},{:.3f}\n", rung, transfers, log_n, seconds * 1e6, operations / seconds / 1e9);
}

class Ladder {
 public:
  // Leaves the transform in `expected_`.
  void time_fftw(uint32_t log_n) {
    const size_t length = size_t{1} << log_n;
    fftwf_set_timelimit(kFftwPlanningSeconds);
    const std::shared_ptr<fftwf_plan_s> plan(
        fftwf_plan_dft_1d(static_cast<int>(length), reinterpret_cast<fftwf_complex*>(input_.get()),
                          reinterpret_cast<fftwf_complex*>(output_.get()), FFTW_FORWARD, FFTW_MEASURE),
        fftwf_destroy_plan);
    for (size_t i = 0; i < length; ++i) {
      input_.get()[i] = {static_cast<float>(testing::noise(2 * i)), static_cast<float>(testing::noise(2 * i + 1))};
    }
    print_row("fftw", "host", log_n, median_seconds([&] { fftwf_execute(plan.get()); }));
    expected_.assign(output_.get(), output_.get() + length);
  }

  // Follows time_fftw for the same length.
  void time(Rung& rung) {
    cuntt::ButterflyPlan& plan = *rung.plan;
    cudaStream_t stream = stopwatch_.stream();
    plan.set_stream(stream);
    const auto transform = [&](int) { plan.execute_async(device_input_.get(), device_output_.get()); };
    check(cudaMemsetAsync(device_output_.get(), 0xff, plan.data_size(), stream));
    const double round_trip = median_seconds([&] {
      check(cudaMemcpyAsync(device_input_.get(), input_.get(), plan.data_size(), cudaMemcpyHostToDevice, stream));
      transform(0);
      check(cudaMemcpyAsync(output_.get(), device_output_.get(), plan.data_size(), cudaMemcpyDeviceToHost, stream));
      check(cudaStreamSynchronize(stream));
    });
    expect_agreement(rung);
    print_row(rung.name, "without", rung.config.log_n, stopwatch_.seconds({transform}, false));
    print_row(rung.name, "with", rung.config.log_n, round_trip);
  }

 private:
  void expect_agreement(const Rung& rung) const {
    const auto wide = [](Complex32 value) { return std::complex<double>(value.real, value.imag); };
    double difference = 0;
    double size = 0;
    for (size_t i = 0; i < expected_.size(); ++i) {
      difference += std::norm(wide(output_.get()[i]) - wide(expected_[i]));
      size += std::norm(wide(expected_[i]));
    }
    if (difference <= kTolerance * kTolerance * size) return;
    throw std::runtime_error(fmt::format("{} differs from FFTW at 2^{}", rung.name, rung.config.log_n));
  }

  static Memory pinned() {
    return cuda_memory([](void** memory, size_t bytes) { return cudaMallocHost(memory, bytes); }, cudaFreeHost);
  }
  static Memory on_device() {
    return cuda_memory([](void** memory, size_t bytes) { return cudaMalloc(memory, bytes); }, cudaFree);
  }

  Stopwatch stopwatch_{kRuns};
  Memory input_ = pinned();
  Memory output_ = pinned();
  Memory device_input_ = on_device();
  Memory device_output_ = on_device();
  std::vector<Complex32> expected_;
};

void climb() {
  Ladder ladder;
  std::vector<Rung> all = rungs();
  testing::parallel_for(all.size(), [&](size_t i) { all[i].plan.emplace(all[i].config); });
  fmt::print(stderr, "on the {}\n", cuntt::current_device_info().name);
  fmt::print("rung,transfers,log_n,microseconds,gflops\n");
  uint32_t log_n = 0;
  for (Rung& rung : all) {
    if (rung.config.log_n != log_n) ladder.time_fftw(log_n = rung.config.log_n);
    ladder.time(rung);
  }
}

}  // namespace
}  // namespace wingbeat::bench

int main(int count, char** /*arguments*/) try {
  if (count > 1) throw std::invalid_argument("usage: wingbeat-ladder > ladder.csv");
  wingbeat::bench::climb();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
