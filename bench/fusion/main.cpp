// Times two fused jobs, checks what they wrote, and prints CSV. docs/fusion.md has the method.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "bench/cufft_plan.hpp"
#include "bench/patterns.hpp"
#include "bench/stopwatch.hpp"
#include "bench/suite.hpp"
#include "engine/common/error.hpp"
#include "engine/problem/fusion.hpp"
#include "tests/support/checker.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/parallel.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::bench {
namespace {

using engine::DeviceMemory;
using engine::Scalar;
using engine::Side;
using testing::Values;

constexpr int kRuns = 11;
constexpr int64_t kFrame = 1024;
constexpr int64_t kBins = kFrame / 2 + 1;
constexpr int64_t kPeriod = 1000003;  // The input repeats after this many values. No row's length divides it.
constexpr int kCheckedRows = 64;
constexpr double kMostCopies = 1.25;
constexpr double kLeastSpeedUp = 2;

// The two steps around cuFFT. Each moves 16 bytes an access, and touches only what it must.
constexpr const char* kStepsSource = R"(
struct Step { const float4* from; float4* to; const float4* window; long long count; long long hop; };
extern "C" __global__ void __launch_bounds__(256) wingbeat_kernel(const Step step) {
  const long long i = blockIdx.x * 256LL + threadIdx.x;
  if (i >= step.count) return;
  if (step.window != nullptr) {
    const float4 x = step.from[i / 256 * (step.hop / 4) + i % 256], w = step.window[i % 256];
    step.to[i] = {x.x * w.x, x.y * w.y, x.z * w.z, x.w * w.w};
  } else {
    const float4 a = step.from[2 * i], b = step.from[2 * i + 1];
    step.to[i] = {fmaf(a.x, a.x, a.y * a.y), fmaf(a.z, a.z, a.w * a.w), fmaf(b.x, b.x, b.y * b.y), fmaf(b.z, b.z, b.w * b.w)};
  }
})";

struct PeerStep {
  const void* from;
  void* to;
  const void* window;
  int64_t count;
  int64_t hop;
};

struct FusionRequest {
  size_t candidates = 0;
  std::vector<std::string> mappings;
};

class Bench {
 public:
  explicit Bench(FusionRequest request) : request_(std::move(request)) {
    for (int run = 0; run < 50; ++run) time_copy(kInputBytes);  // Brings an idle GPU's clocks up.
  }

  bool missed() const { return missed_; }

  void rotate_and_quantise(int64_t width, const std::string& steps, bool has_target, const char* block = "") {
    Values signs(width);
    for (int64_t j = 0; j < width; ++j) signs[j] = std::copysign(1, testing::noise(~j));
    const int64_t rows = kInputBytes / 2 / width;
    const std::string row_text = fmt::format("hadamard {} bf16 norm=ortho{}", width, block);
    const engine::Problem problem = with_window(fmt::format("{} batch={} {}", row_text, rows, steps), signs);
    const int64_t group = width / engine::groups_shape(problem).back();
    fill(Scalar::bf16);
    for_each_plan(problem, [&](const engine::Plan& plan, double seconds, double copies, bool is_default) {
      const double error = worst_row(rows, [&](int64_t row) {
        const Values exact = expected(row_text, Scalar::bf16, row * width, signs);
        const auto codes = fetch<int8_t>(output_, row * width, width);
        const auto scales = fetch<float>(scales_, row * (width / group), width / group);
        double steps_off = 0;
        for (int64_t j = 0; j < width; ++j)
          steps_off = worse(steps_off, std::abs(codes[j] - exact[j] / scales[j / group]));
        for (auto first = codes.begin(); first != codes.end(); first += group) {
          if (std::none_of(first, first + group, [](int code) { return std::abs(code) == 127; })) return HUGE_VAL;
        }
        return steps_off;
      });
      const bool is_met = copies <= kMostCopies && plan.blueprint().kernels.size() == 1;
      print(plan, seconds, copies, ",", error, error < 0.501,
            has_target && is_default ? std::optional(is_met) : std::nullopt);
    });
  }

  void spectrogram(int64_t hop) {
    Values hann(kFrame);
    for (int64_t j = 0; j < kFrame; ++j) hann[j] = std::pow(std::sin(std::numbers::pi * double(j) / kFrame), 2);
    const int64_t frames = kInputBytes / 4 / kFrame;
    const auto error_of_output = [&] {
      return worst_row(frames, [&](int64_t row) {
        const Values exact = expected("rfft 1024 f32", Scalar::f32, row * hop, hann);
        const auto power = fetch<float>(output_, row * kBins, kBins);
        double error = 0;
        double size = 0;
        for (int64_t k = 0; k < kBins; ++k) {
          const double wanted = exact[2 * k] * exact[2 * k] + exact[2 * k + 1] * exact[2 * k + 1];
          error += std::pow(power[k] - wanted, 2);
          size += wanted * wanted;
        }
        return std::sqrt(error / size);
      });
    };
    fill(Scalar::f32);
    // Chunks that fit L2 spare the peer its trips to memory, at the price of more launches.
    double peer = HUGE_VAL;
    for (const int64_t chunk : {int64_t{1024}, int64_t{2048}, int64_t{4096}, int64_t{8192}, frames}) {
      peer = std::min(peer, time_around_cufft(hann, hop, frames, chunk));
      if (!(error_of_output() < 1e-6)) engine::fail(engine::Fault::device, "the steps around cuFFT are wrong");
    }
    const engine::Problem problem =
        with_window(fmt::format("rfft 1024 f32 batch={} idist={} power", frames, hop), hann);
    for_each_plan(problem, [&](const engine::Plan& plan, double seconds, double copies, bool is_default) {
      const double error = error_of_output();
      print(plan, seconds, copies, fmt::format("{:.1f},{:.2f}", peer * 1e6, peer / seconds), error, error < 1e-6,
            is_default ? std::optional(peer / seconds >= kLeastSpeedUp) : std::nullopt);
    });
  }

 private:
  static double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

  static engine::Problem with_window(const std::string& text, const Values& window) {
    return engine::parse_problem(text, {.window = std::make_shared<const Values>(window)});
  }

  static Values expected(const std::string& row_text, Scalar type, int64_t first, Values window) {
    for (double& value : window) value *= testing::rounded(type, testing::noise(first++ % kPeriod));
    return testing::reference<double>(engine::parse_problem(row_text), std::move(window));
  }

  // Of rows spread from the first to the last.
  template <class ErrorOf>
  static double worst_row(int64_t rows, const ErrorOf& error_of) {
    double worst = 0;
    for (int i = 0; i < kCheckedRows; ++i) worst = worse(worst, error_of((rows - 1) * i / (kCheckedRows - 1)));
    return worst;
  }

  template <class T>
  std::vector<T> fetch(const DeviceMemory& memory, int64_t first, int64_t count) const {
    std::vector<T> values(count);
    device_->download(std::as_writable_bytes(std::span(values)), memory.get() + first * sizeof(T));
    return values;
  }

  void fill(Scalar type) const {
    Values period(kPeriod);
    for (int64_t i = 0; i < kPeriod; ++i) period[i] = testing::noise(i);
    upload_repeated(*device_, input_.get(), kInputBytes, testing::stored_bytes(type, period));
  }

  double time(const std::function<void()>& enqueue, bool in_graph = false) const {
    check(cudaMemsetAsync(output_.get(), 0xff, kInputBytes, stopwatch_.stream()));
    return stopwatch_.seconds({[&](int) { enqueue(); }}, in_graph);
  }

  double time_copy(int64_t bytes) const { return stopwatch_.copy_seconds(output_.get(), input_.get(), bytes); }

  double time_around_cufft(const Values& hann, int64_t hop, int64_t frames, int64_t chunk) const {
    constexpr int kThreads = 256;
    const auto kernel = device_->load({"steps-around-cufft", kStepsSource}, kThreads, 0);
    const auto fft = CufftPlan::make(engine::parse_problem(fmt::format("rfft 1024 f32 batch={}", chunk)));
    const DeviceMemory workspace = device_->allocate(fft->workspace_bytes() + 1);
    const DeviceMemory window = device_->allocate(kFrame * 4);
    const DeviceMemory windowed = device_->allocate(chunk * kFrame * 4);
    const DeviceMemory spectra = device_->allocate(chunk * kBins * 8);
    device_->upload(window.get(), testing::stored_bytes(Scalar::f32, hann));
    fft->bind(workspace.get(), stopwatch_.stream());
    const auto enqueue = [&](const PeerStep& step) {
      const engine::Launch launch{kernel.get(), static_cast<uint32_t>((step.count + kThreads - 1) / kThreads), &step};
      device_->submit({.launches = {&launch, 1}, .stream = stopwatch_.stream()});
    };
    return time(
        [&] {
          for (int64_t first = 0; first < frames; first += chunk) {
            enqueue({input_.get() + first * hop * 4, windowed.get(), window.get(), chunk * kFrame / 4, hop});
            fft->execute(windowed.get(), spectra.get());
            enqueue({spectra.get(), output_.get() + first * kBins * 4, nullptr, chunk * kBins / 4, 0});
          }
        },
        true);
  }

  // The default plan first. A mapping that does not suit this problem is passed over.
  template <class Report>
  void for_each_plan(const engine::Problem& problem, const Report& report) const {
    std::vector<std::string> mappings =
        request_.candidates > 0 ? engine::candidate_mappings(problem, device_->spec()) : std::vector<std::string>{};
    mappings.resize(std::min(mappings.size(), request_.candidates));
    mappings.insert(mappings.begin(), "");
    mappings.insert(mappings.end(), request_.mappings.begin(), request_.mappings.end());
    std::vector<std::optional<engine::Plan>> plans(mappings.size());
    testing::parallel_for(plans.size(), [&](size_t i) {
      try {
        plans[i].emplace(device_, engine::make_blueprint(problem, device_->spec(), mappings[i]));
      } catch (const engine::Error& error) {
        if (i == 0 || error.fault() != engine::Fault::bad_request) throw;
      }
    });
    const int64_t moved =
        byte_span(problem, Side::input).size + byte_span(problem, Side::output).size + scales_bytes(problem);
    for (const std::optional<engine::Plan>& plan : plans) {
      if (!plan) continue;
      const size_t room = plan->blueprint().workspace_bytes;
      const DeviceMemory workspace = device_->allocate(room + 1);
      const double copy = time_copy(moved / 2);
      const double seconds = time([&] {
        plan->execute({input_.get(), output_.get(), workspace.get(), room, nullptr, nullptr, scales_.get()},
                      stopwatch_.stream());
      });
      report(*plan, seconds, seconds / copy, &plan == plans.data());
    }
  }

  void print(const engine::Plan& plan, double seconds, double copies, const std::string& peer, double error,
             bool is_right, std::optional<bool> meets_target) {
    engine::Ends ends = engine::ends_of(plan.blueprint().problem);
    ends.window.reset();
    const char* const verdict = !is_right ? "WRONG" : !meets_target ? "" : *meets_target ? "met" : "MISSED";
    missed_ |= !is_right || meets_target == false;
    fmt::print("{},\"{}\",{},{},{},{:.1f},{:.3f},{},{:.3g},{}\n", to_text(with_ends(plan.blueprint().problem, ends)),
               plan.blueprint().mapping, plan.blueprint().kernels.size(), plan.resources().registers,
               plan.resources().spilled_bytes, seconds * 1e6, copies, peer, error, verdict);
    std::fflush(stdout);
  }

  FusionRequest request_;
  std::shared_ptr<engine::Device> device_ = engine::open_device("cuda");
  Stopwatch stopwatch_{kRuns};
  DeviceMemory input_ = device_->allocate(kInputBytes);
  DeviceMemory output_ = device_->allocate(kInputBytes);
  DeviceMemory scales_ = device_->allocate(kInputBytes / 8);
  bool missed_ = false;
};

bool meets_targets(const FusionRequest& request, const std::string& only) {
  Bench bench(request);
  fmt::print(
      "problem with a window,mapping,launches,registers,spilled bytes,us,copies,us around "
      "cuFFT,speed-up,error,target\n");
  if (only.empty() || only == "rotate") bench.rotate_and_quantise(4096, "quantize=i8", true);
  if (only.empty() || only == "neighbours") {
    for (const int64_t width : {1024, 2048, 8192, 14336, 16384, 1 << 18})
      bench.rotate_and_quantise(width, "quantize=i8", false);
    for (const int64_t width : {4096, 8192, 14336}) {
      for (const char* steps : {"quantize=i8 group=128", "quantize=i8 group=32"})
        bench.rotate_and_quantise(width, steps, width == 4096);
    }
    for (const char* steps : {"quantize=i8", "quantize=i8 group=32"})
      bench.rotate_and_quantise(4096, steps, false, " block=128");
  }
  if (only.empty() || only == "spectrogram") {
    for (const int64_t hop : {256, 512, 1024}) bench.spectrogram(hop);
  }
  return !bench.missed();
}

}  // namespace
}  // namespace wingbeat::bench

int main(int argc, char** argv) {
  CLI::App app("Time rotate-and-quantise against a copy, and a spectrogram against cuFFT", "wingbeat-fusion");
  wingbeat::bench::FusionRequest request;
  std::string only;
  app.add_option("--only", only, "Run one part")->check(CLI::IsMember({"rotate", "neighbours", "spectrogram"}));
  app.add_option("--candidates", request.candidates, "Also time this many of the planner's other mappings");
  app.add_option("--mapping", request.mappings, "Also time these, where they apply");
  CLI11_PARSE(app, argc, argv);
  try {
    return wingbeat::bench::meets_targets(request, only) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
