#include "engine/runtime/tuning/rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/common/code_text.hpp"
#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/jobs/overlap_add.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/precision.hpp"
#include "engine/runtime/host_execution.hpp"

namespace wingbeat::engine {
namespace {

// It errs towards yes, since a number may be computed and another file may hold anything.
bool may_use_arguments(std::string_view code) {
  const std::string bare = bare_code(code);
  return std::ranges::any_of(std::array{"pointer", "scalar", "arguments", "include"},
                             [&](const char* name) { return !places_of(name, bare).empty(); });
}

// Code that uses every field, so that the compiler drops no transform.
std::string sums_of_fields(const Problem& problem) {
  return fmt::format(
      "WB_INLINE void between(const Value* in, Value* out, const Element&) {{\n"
      "  for (int i = 0; i < {}; ++i) out[i % {}] += in[i % {}] * (i + 1);\n}}\n",
      std::ranges::max(problem.fields), problem.fields[1], problem.fields[0]);
}

constexpr int64_t kAlignment = 256;
// A workspace can be several times the data, and the caller's other work needs room too.
constexpr size_t kFreeBytesPerDataByte = 4;
constexpr int64_t kMostBytesOfCopies = int64_t{512} << 20;
constexpr double kSampleSeconds = 1e-3;
constexpr double kMostExecutions = 200;
// A sample this long needs no run before it to warm the caches and let the host get ahead.
constexpr double kLongSampleSeconds = 20e-3;
constexpr int kQuickSamples = 6;
constexpr double kLeastRounds = 3;
constexpr double kMostRounds = 31;

}  // namespace

Problem with_runnable_code(Problem problem) {
  Ends ends = ends_of(problem);
  for (const Side side : kSides) {
    Ends::OneSide& end = ends.at(side);
    if (!end.code || (end.has_buffer && !may_use_arguments(end.code->text))) continue;
    const bool is_stored_complex = stored_type(problem, side).is_complex;
    const bool is_own_complex = is_complex(problem, side) && (side == Side::input || ends.detector == Detector::none);
    const bool drops_part = is_stored_complex != is_own_complex && is_stored_complex == (side == Side::input);
    const bool has_groups = side == Side::output && ends.group != 0;
    end.code = {"",
                fmt::format("{}{}\n", drops_part ? "value.re + value.im" : "value", has_groups ? " * at.absmax" : "")};
    end.has_buffer = true;
    if (problem.type == Scalar::u256) end.type.reset();
  }
  if (ends.between && may_use_arguments(ends.between->text)) ends.between = {"", sums_of_fields(problem)};
  if (takes_weights(problem)) problem.own.edit<OverlapAdd>().is_weighted = false;
  return with_ends(std::move(problem), std::move(ends));
}

bool has_comparable_output(const Problem& problem) {
  const Ends& ends = ends_of(problem);
  return ends.sides == Ends{}.sides && !ends.between && !ends.quantized &&
         (problem.type != Scalar::f16 || (ends.detector != Detector::power && !ends.window));
}

Problem form_to_time(const Problem& problem, size_t free_bytes) {
  Problem form = planning_form(with_runnable_code(mapping_twin(problem)));
  form.scale = 1;
  if (is_butterfly(form))
    std::ranges::fill(form.own.edit<ButterflyOptions>().matrices, std::array{0.6, -0.8, 0.8, 0.6});
  int64_t& rows = form.batch[0].length;
  rows = std::min(rows, with_batch_class(form).batch[0].length);
  const auto data_bytes = [&] {
    return static_cast<size_t>(byte_span(form, Side::input).size * field_count(form, Side::input) +
                               byte_span(form, Side::output).size * field_count(form, Side::output));
  };
  while (rows > 1 && data_bytes() > free_bytes / kFreeBytesPerDataByte) rows /= 2;
  return form;
}

Plan load_candidate(const std::shared_ptr<Device>& device, const Problem& form, const Mapping& mapping) {
  return {device, make_blueprint(form, form, device->spec(), {mapping})};
}

double measured_seconds(const Plan& plan) {
  if (with_runnable_code(plan.blueprint().problem) != plan.blueprint().problem)
    reject("code that may use its pointers or scalars cannot run on scratch data: time your own executions");
  plan.kernels().finish();  // Nothing can be loaded while the rig captures.
  Rig rig({std::shared_ptr<Device>(), &plan.device()});
  rig.set_problem(plan.blueprint().problem);
  return rig.time(plan);
}

double quantile(std::vector<double> samples, double share) {
  std::sort(samples.begin(), samples.end());
  return samples.at(static_cast<size_t>(share * double(samples.size() - 1)));
}

Rig::Rig(const std::shared_ptr<Device>& device, int64_t copies)
    : device_(device), stream_(device->open_timed_stream()), probe_(device, stream_->handle()), most_copies_(copies) {}

void Rig::reserve(Buffer& buffer, int64_t bytes) {
  bytes = round_up(bytes, kAlignment);
  if (bytes > buffer.capacity) {
    device_->synchronise(stream_->handle());
    buffer = {};
    buffer = {device_->allocate(bytes), bytes};
  }
  buffer.used = {buffer.memory.get(), static_cast<size_t>(bytes)};
}

void Rig::set_problem(const Problem& form) {
  form_ = form;
  executions_ = 0;
  const OperandSpans spans = spans_of(form);
  const ByteSpan in = aligned_span(input_array_span(spans));
  const ByteSpan out = aligned_span(spans.output);
  const int64_t pitch = round_up(std::max<int64_t>(in.size, 1), kAlignment);
  copies_ = form.in_place ? std::clamp<int64_t>(kMostBytesOfCopies / pitch, 1, most_copies_) : 1;
  reserve(input_, copies_ * pitch * field_count(form, Side::input));
  reserve(output_, form.in_place ? 0 : out.size * field_count(form, Side::output));
  input_zero_ = input_.memory.get() - in.first;
  output_zero_ = form.in_place ? input_zero_ : output_.memory.get() - out.first;
  for (int field = 0; field < field_count(form, Side::input); ++field)
    fields_.at(Side::input).at(field) = input_zero_ + field * pitch;
  for (int field = 0; field < field_count(form, Side::output); ++field)
    fields_.at(Side::output).at(field) = output_zero_ + field * out.size;
  probe_.fill(input_.used, input_pattern(form));
  input_.used = input_.used.first(pitch);
  fresh_input_ = digest(Side::input);
  reserve(scales_, spans.scales.size);
  if (spans.statistics.size > 0) record_ = device_->allocate(spans.statistics.size);
  filter_ = nullptr;
  if (convolves(form)) prepare_filters();
}

// Noise would not do for the prepared filter itself: mappings need agree only on one that is a filter's transform.
void Rig::prepare_filters() {
  const Problem preparing = filter_problem(form_);
  const Plan preparer(device_, make_blueprint(preparing, device_->spec()));
  Buffer filters;
  reserve(filters, byte_span(preparing, Side::input).size);
  probe_.fill(filters.used, input_pattern(preparing));
  filter_ = prepared_filters(preparer, filters.memory.get(), stream_->handle());
}

void Rig::execute(const Plan& plan, int execution) const {
  const int64_t shift = execution % copies_ * std::ssize(input_.used);
  plan.execute(
      {input_zero_ + shift, output_zero_ + shift, workspace_.memory.get(), static_cast<size_t>(workspace_.capacity),
       filter_.get(), record_.get(), scales_.memory.get(), nullptr, &fields_},
      stream_->handle());
}

Digest Rig::digest(Side side) const {
  if (!has_comparable_output(form_)) return {};
  return probe_.digest(form_, side, side == Side::input ? input_zero_ : output_zero_);
}

Digest Rig::check(const Plan& plan) {
  reserve(workspace_, plan.blueprint().workspace_bytes);
  probe_.fill(input_.used, input_pattern(form_));
  probe_.fill(output_.used, kPoisonPattern);
  probe_.fill(workspace_.used, kPoisonPattern);
  execute(plan);
  Digest output = digest(Side::output);
  if (!std::all_of(output.begin(), output.end(), [](const Bucket& bucket) { return std::isfinite(bucket.squares); })) {
    fail(Fault::device, "some of its output is missing or not finite");
  }
  if (!form_.in_place && digest(Side::input) != fresh_input_) {
    fail(Fault::device, "it changes its input");
  }
  return output;
}

TimedStream::Work Rig::sample_of(const Plan& plan) {
  if (executions_ == 0) {
    const std::vector<TimedStream::Work> singles(3, [&] { execute(plan); });
    const double one = std::max(quantile(stream_->time(singles), 0), 1e-9);
    executions_ = static_cast<int>(std::clamp(kSampleSeconds / one, 1.0, kMostExecutions));
    sample_seconds_ = one * executions_;
  }
  return stream_->record([this, &plan] {
    for (int execution = 0; execution < executions_; ++execution) execute(plan, execution);
  });
}

// A graph's first launch and other work on the GPU can only add time, so a low quantile is the steadiest.
double Rig::time(const Plan& plan) {
  reserve(workspace_, plan.blueprint().workspace_bytes);
  const TimedStream::Work sample = sample_of(plan);
  const std::vector samples(sample_seconds_ < kLongSampleSeconds ? kQuickSamples : 2, sample);
  return quantile(stream_->time(samples), 0.25) / executions_;
}

std::vector<std::vector<double>> Rig::race(std::span<const Plan* const> plans, double seconds) {
  // A recording holds the workspace's address, so that must not move after the first.
  for (const Plan* const plan : plans) reserve(workspace_, plan->blueprint().workspace_bytes);
  const auto samples = collect(plans, [&](const Plan* plan) { return sample_of(*plan); });
  const size_t runs = sample_seconds_ < kLongSampleSeconds ? 2 : 1;
  const double round_seconds = sample_seconds_ * double(runs * plans.size());
  const auto rounds = static_cast<size_t>(std::clamp(seconds / round_seconds, kLeastRounds, kMostRounds));

  std::vector<std::vector<double>> times(plans.size());
  for (size_t round = 0; round < rounds; ++round) {
    const auto plan_in = [&](size_t turn) { return (round + turn) % plans.size(); };
    std::vector<TimedStream::Work> pieces;
    for (size_t turn = 0; turn < plans.size(); ++turn) pieces.insert(pieces.end(), runs, samples[plan_in(turn)]);
    probe_.fill(input_.used, input_pattern(form_));  // In place, it would drift to infinities or zeros.
    const std::vector<double> taken = stream_->time(pieces);
    for (size_t turn = 0; turn < plans.size(); ++turn) {
      times[plan_in(turn)].push_back(taken[(turn + 1) * runs - 1] / executions_);
    }
  }
  return times;
}

}  // namespace wingbeat::engine
