#include <algorithm>
#include <array>

#include "cuntt/butterfly.hpp"
#include "engine/api/cuntt/design.hpp"
#include "engine/api/cuntt/executor.hpp"

namespace cuntt {

using namespace detail;

namespace {

constexpr std::string_view kAutomatic = "auto";

double per_second(double count, double milliseconds) { return milliseconds > 0 ? count * 1e3 / milliseconds : 0; }

void check_cufft_request(const ButterflyConfig& config) {
  if (config.op != ButterflyOperator::Fft ||
      (config.precision != ButterflyPrecision::Fp32 && config.precision != ButterflyPrecision::Fp64)) {
    reject("the backend cufft needs op fft, and precision fp32 or fp64");
  }
}

void check_type(const ButterflyConfig& config, ValueType type) {
  const bool is_fft = config.op == ButterflyOperator::Fft;
  const ButterflyPrecision stored =
      config.precision == ButterflyPrecision::Fp16Fp32 ? ButterflyPrecision::Fp32 : config.precision;
  if (type.scalar == stored && type.is_complex == is_fft) return;
  reject("this plan takes {} {} values, and was given {} {}", is_fft ? "complex" : "real",
         butterfly_precision_name(stored), type.is_complex ? "complex" : "real", butterfly_precision_name(type.scalar));
}

void check_count(size_t given, size_t needed) {
  if (given != needed) reject("the input has {} values, and this plan needs {}", given, needed);
}

template <class Word>
void enqueue_words(const PlanConfig& config, const Executor& executor, const Word* input, Word* output) {
  with_standard_errors([&] {
    if (8 * sizeof(Word) != config.word_bits) {
      reject("this plan takes {}-bit words, and was given {}-bit ones", config.word_bits, 8 * sizeof(Word));
    }
    executor.enqueue(input, output, executor.stream);
  });
}

template <class Word>
Milliseconds run_words(const Executor& executor, const std::vector<uint64_t>& input, std::vector<uint64_t>& output,
                       uint32_t warmup, uint32_t repeat) {
  std::vector<Word> words(input.begin(), input.end());
  const Milliseconds times = executor.run(words.data(), words.data(), warmup, repeat);
  output.assign(words.begin(), words.end());
  return times;
}

size_t pass_count(const Executor& executor) { return engine::parse_mapping(executor.mapping).passes.size(); }

}  // namespace

PlanBase::PlanBase() = default;
PlanBase::PlanBase(PlanBase&& other) noexcept = default;
PlanBase& PlanBase::operator=(PlanBase&& other) noexcept = default;
PlanBase::~PlanBase() = default;

void PlanBase::adopt(std::unique_ptr<Executor> executor) { executor_ = std::move(executor); }

Executor& PlanBase::executor() const {
  if (!executor_) throw std::logic_error("this plan has been moved from");
  return *executor_;
}

const SelectionInfo& PlanBase::selection() const { return executor().selection; }
size_t PlanBase::data_size() const { return executor().data_size(); }
size_t PlanBase::workspace_size() const { return executor().workspace_size(); }
void PlanBase::set_stream(cudaStream_t stream) { executor().stream = stream; }
cudaStream_t PlanBase::stream() const { return executor().stream; }
void* PlanBase::workspace() const { return executor().workspace(); }
const std::string& PlanBase::problem() const { return executor().problem; }
const std::string& PlanBase::mapping() const { return executor().mapping; }

void PlanBase::set_workspace(void* workspace, size_t bytes) {
  with_standard_errors([&] { executor().set_workspace(workspace, bytes); });
}

ButterflyPlan::ButterflyPlan(ButterflyConfig config) : config_(std::move(config)) {
  with_standard_errors([&] {
    adopt(std::make_unique<Executor>(problem_text(config_)));
    if (config_.auto_select) {
      executor().load(kAutomatic, "");
      config_.backend = pass_count(executor()) == 1 ? ButterflyBackend::TemporalTile : ButterflyBackend::OnlineReorder;
    } else if (config_.backend == ButterflyBackend::CuFft) {
      check_cufft_request(config_);
      executor().load_cufft(config_);
    } else {
      executor().load(butterfly_backend_name(config_.backend), design_of(config_, executor().spec()).mapping_text());
    }
    if (config_.auto_allocate_workspace) executor().allocate_workspace();
  });
}

void ButterflyPlan::enqueue(ValueType type, const void* input, void* output) const {
  with_standard_errors([&] {
    check_type(config_, type);
    executor().enqueue(input, output, stream());
  });
}

ButterflyStats ButterflyPlan::run(ValueType type, const void* input, void* output, size_t count, uint32_t warmup,
                                  uint32_t repeat) const {
  const size_t length = size_t{1} << config_.log_n;
  const Milliseconds times = with_standard_errors([&] {
    check_type(config_, type);
    check_count(count, (config_.batch - 1) * config_.batch_stride + (length - 1) * config_.element_stride + 1);
    return executor().run(input, output, warmup, repeat);
  });
  const double transforms = per_second(static_cast<double>(config_.batch), times.kernel);
  const double points = transforms * static_cast<double>(length);
  return {times.upload, times.kernel, times.download, transforms, points / 2 * config_.log_n, points};
}

Plan::Plan(PlanConfig config) : config_(config) {
  with_standard_errors([&] {
    adopt(std::make_unique<Executor>(problem_text(config_)));
    if (config_.auto_select) {
      executor().load(kAutomatic, "");
      constexpr std::array kNearest{Backend::Tile256, Backend::Hybrid2D, Backend::CompactStage};
      config_.backend = kNearest.at(std::min(pass_count(executor()), kNearest.size()) - 1);
    } else {
      executor().load(backend_name(config_.backend), design_of(config_, executor().spec()).mapping_text());
    }
    if (config_.auto_allocate_workspace) executor().allocate_workspace();
  });
}

void Plan::execute_async(const uint32_t* input, uint32_t* output) const {
  enqueue_words(config_, executor(), input, output);
}

void Plan::execute_async(const uint64_t* input, uint64_t* output) const {
  enqueue_words(config_, executor(), input, output);
}

RunStats Plan::execute(const std::vector<uint64_t>& input, std::vector<uint64_t>& output, uint32_t warmup,
                       uint32_t repeat) const {
  const Milliseconds times = with_standard_errors([&] {
    check_count(input.size(), config_.batch * points_per_transform());
    check_reduced(input, config_.modulus);
    return (config_.word_bits == 32 ? run_words<uint32_t> : run_words<uint64_t>)(executor(), input, output, warmup,
                                                                                 repeat);
  });
  const auto batch = static_cast<double>(config_.batch);
  return {times.upload,
          times.kernel,
          times.download,
          per_second(batch, times.kernel),
          per_second(batch, times.upload + times.kernel + times.download),
          per_second(static_cast<double>(input.size()), times.kernel)};
}

}  // namespace cuntt
