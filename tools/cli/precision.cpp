// One problem on the user's data in many formats, each held against the widest.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <future>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "engine/files/files.hpp"
#include "engine/files/refuse.hpp"
#include "tools/cli/job.hpp"
#include "tools/cli/output_names.hpp"
#include "tools/cli/precision_plot.hpp"
#include "tools/cli/precision_report.hpp"
#include "wingbeat/deployment.hpp"

namespace wingbeat::cli {
namespace {

using Kind = FormatTrial::Kind;

constexpr const char* kReferenceFormat = "f64x2 accuracy=high";
// Narrower formats come first, and win a tie.
constexpr std::array<std::pair<const char*, int>, 7> kRealFormats{
    {{"f16 compute=f16", 10}, {"bf16", 7}, {"f16", 10}, {"f32", 23}, {"f32x2", 47}, {"f64", 52}, {"f64x2", 105}}};
constexpr double kTiedTimes = 1.03;

// Canonical text has the options that choose the arithmetic before any file name, so no name is mistaken for one.
struct Spelling {
  std::string head;
  std::string format;
  std::string tail;

  explicit Spelling(const std::string& text) {
    size_t word = 0;
    for (size_t first = 0, end = 0; end < text.size(); first = end + 1, ++word) {
      end = std::min(text.find(' ', first), text.size());
      if (text.find('"', first) < end) end = text.size();
      const std::string_view option = std::string_view(text).substr(first, end - first);
      const bool is_format = option.starts_with("compute=") || option.starts_with("accuracy=") ||
                             option.starts_with("widths=") || option.starts_with("round=");
      if (option != "instrument") (word < 2 ? head : word == 2 || is_format ? format : tail).append(option) += ' ';
    }
    format.pop_back();
  }
};

// The emulator has no times of its own.
bool is_measured(const Plan& plan) { return plan.device() != "emulator"; }

class Study {
 public:
  explicit Study(const RunRequest& request)
      : request_(request.plan), files_(request), own_(files_.written.problem.text()) {
    const Problem& problem = files_.written.problem;
    if (problem.type_name().starts_with('u'))
      files::refuse("{} arithmetic is exact: give a problem with floating-point data", problem.type_name());
    for (const char* option : {"itype", "otype", "quantize"}) {
      if (problem.has_option(option)) files::refuse("precision chooses the types itself: leave {}= out", option);
    }
    if (make_job(files_, written_in(kReferenceFormat)).arrangement.problem.transform_count() == 0)
      files::refuse("the input holds no transform: give some data");
  }

  const std::string& own_format() const { return own_.format; }
  std::string problem_text() const { return files_.written.problem.text(); }
  bool has_code() const {
    return files_.written.problem.has_option("load") || files_.written.problem.has_option("store");
  }

  // Plans are made side by side, since most of their time goes into compiling.
  std::shared_future<Plan> start_plan(const std::string& format) const {
    return std::async(std::launch::async, [this, format] {
      const WrittenProblem written = written_in(format);
      return Plan(arrange(written, files_.input.header.shape, files_.axes).problem, request_.options());
    });
  }

  Result run(const std::string& format, const Plan& plan) const {
    return transform(make_job(files_, written_in(format)), plan);
  }

  void set_reference(const Result& result) {
    reference_ = limbs_of(result);
    if (std::ranges::all_of(reference_, [](const auto& limbs) { return std::isfinite(limbs[0]); })) return;
    files::refuse(
        "the result is not finite even in {}, so no error can be told: take NaNs and infinities out of the data",
        kReferenceFormat);
  }

  void judge(FormatTrial& trial, const std::string& format, const std::shared_future<Plan>& plan) const {
    try {
      compare(limbs_of(run(format, plan.get())), trial);
      if (trial.kind != Kind::real) return;
      trial.seconds = is_measured(plan.get()) ? measured_seconds(plan.get()) : plan.get().predicted_seconds();
    } catch (const files::Refusal& refusal) {
      trial.fault = refusal.what();
    } catch (const Error& error) {
      if (error.status() != WINGBEAT_BAD_REQUEST) throw;
      trial.fault = error.what();
    }
    trial.fault = trial.fault.substr(0, trial.fault.find(": "));  // Its cure is for someone who chose that format.
  }

 private:
  using Pairs = std::vector<std::array<double, 2>>;

  // Canonical text drops strides that are the defaults, and with them the sign that the files are flat buffers.
  WrittenProblem written_in(const std::string& format) const {
    const Problem& own = files_.written.problem;
    Problem problem(fmt::format("{}{} {}", own_.head, format, own_.tail));
    if (layout_option(own) != nullptr)
      problem = problem.with(fmt::format("idist={}", fmt::join(own.input().distances, ",")));
    return {problem, files_.written.has_batch};
  }

  static Pairs limbs_of(const Result& result) {
    const Placement& from = result.placement;
    const npy::Format format{npy::stored_dtype("f64x2", from.format.dtype.is_complex), npy::packed_strides(from.shape)};
    Pairs values(static_cast<size_t>(npy::element_count(from.shape)) * (format.dtype.is_complex ? 2 : 1));
    npy::convert(from.shape, from.format, result.buffer.data() + from.array_offset, format,
                 reinterpret_cast<std::byte*>(values.data()));
    return values;
  }

  void compare(const Pairs& values, FormatTrial& trial) const {
    long double squared_errors = 0;
    long double squares = 0;
    long double largest_error = 0;
    long double largest = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const long double exact = reference_[i][0];
      const long double error = std::abs((values[i][0] - exact) + values[i][1] - reference_[i][1]);
      squared_errors += error * error;
      squares += exact * exact;
      largest_error = std::max(largest_error, error);
      largest = std::max(largest, std::abs(exact));
    }
    trial.error = squared_errors == 0 ? 0 : static_cast<double>(std::sqrt(squared_errors / squares));
    const bool is_telling = std::isfinite(trial.error) && trial.error > 0;
    trial.largest_error = is_telling ? static_cast<double>(largest_error / largest) : trial.error;
  }

  const PlanRequest& request_;
  Files files_;
  Spelling own_;
  Pairs reference_;
};

std::vector<FormatTrial> trials_for(const PrecisionRequest& request) {
  std::vector<FormatTrial> trials;
  trials.reserve(kRealFormats.size() + request.mantissa_bits.size() + request.exponent_bits.size());
  for (const auto& [name, bits] : kRealFormats) trials.push_back({Kind::real, name, bits});
  for (const int bits : request.mantissa_bits)
    trials.push_back({Kind::mantissa_sweep, fmt::format("e11m{}", bits), bits});
  for (const int bits : request.exponent_bits)
    trials.push_back({Kind::exponent_sweep, fmt::format("e{}m52", bits), 52});
  return trials;
}

void judge_all(const Study& study, std::vector<FormatTrial>& trials,
               std::span<const std::shared_future<Plan>> real_plans) {
  for (size_t i = 0; i < trials.size(); ++i) {
    FormatTrial& trial = trials[i];
    // All of these share one kernel.
    const std::string format =
        trial.kind == Kind::real ? trial.name : fmt::format("f64 compute={} widths=launch", trial.name);
    study.judge(trial, format, i < real_plans.size() ? real_plans[i] : study.start_plan(format));
  }
}

const Plan& reference_plan(const Study& study, const std::shared_future<Plan>& plan) {
  try {
    return plan.get();
  } catch (const Error& error) {
    const bool is_from_code = error.status() == WINGBEAT_COMPILATION_ERROR || error.status() == WINGBEAT_BAD_REQUEST;
    if (!is_from_code || !study.has_code()) throw;
    files::refuse(
        "{}\nThe reference runs your code on double words, which have arithmetic, fma, sqrt and abs: give any other "
        "function a cast, as in exp(double(value))",
        error.what());
  }
}

std::string plot_path_for(const PrecisionRequest& request) {
  std::string path =
      request.plot_path.value_or(std::filesystem::path(request.run.input_path).stem().string() + "-precision.svg");
  check_own_file(path, "--plot", {request.run.input_path, request.run.filter_path.value_or("")});
  check_extension(path, ".svg");
  return path;
}

void recommend(const std::vector<FormatTrial>& trials, double tolerance) {
  const FormatTrial* best = nullptr;
  for (const FormatTrial& trial : trials) {
    if (trial.kind != Kind::real || !trial.fault.empty() || !(trial.error <= tolerance)) continue;
    if (best == nullptr || trial.seconds * kTiedTimes < best->seconds) best = &trial;
  }
  std::fflush(stdout);
  if (best == nullptr) throw std::runtime_error(fmt::format("no format has an error of at most {:g}", tolerance));
  fmt::print("fastest format within {:g}: {}\n", tolerance, best->name);
}

}  // namespace

void precision(const PrecisionRequest& request) {
  const std::string path = plot_path_for(request);
  Study study(request.run);
  const std::string counted_format = study.own_format() + " instrument";
  const std::shared_future<Plan> reference = study.start_plan(kReferenceFormat);
  const std::shared_future<Plan> counting = study.start_plan(counted_format);
  std::vector<std::shared_future<Plan>> real_plans;
  real_plans.reserve(kRealFormats.size());
  for (const auto& [name, bits] : kRealFormats) real_plans.push_back(study.start_plan(name));

  study.set_reference(study.run(kReferenceFormat, reference_plan(study, reference)));
  // Nothing may be compiling while plans are timed.
  for (const auto& plan : real_plans) plan.wait();
  std::vector<FormatTrial> trials = trials_for(request);
  FormatTrial own{Kind::mantissa_sweep};
  study.judge(own, counted_format, counting);
  judge_all(study, trials, real_plans);

  const std::string problem = study.problem_text();
  fmt::print("problem: {}\nreference: {}\n", problem, kReferenceFormat);
  print_trials(trials, is_measured(reference.get()));
  if (own.fault.empty()) {
    fmt::print("\nin {}, whose L2 error is {:.2e}:\n", study.own_format(), own.error);
    print_statistics(stdout, *study.run(counted_format, counting.get()).statistics);
  } else {
    fmt::print("\nin {} there are no statistics: {}\n", study.own_format(), own.fault);
  }

  const std::string svg = plot_svg(problem, trials, request.tolerance);
  std::fflush(stdout);
  files::write_file(path, {std::as_bytes(std::span(svg))});
  fmt::print("\nplot: {}\n", path);
  if (request.tolerance > 0) recommend(trials, request.tolerance);
}

}  // namespace wingbeat::cli
