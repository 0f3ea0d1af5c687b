#include "bench/runner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <span>
#include <utility>

#include "bench/cufft_convolution.hpp"
#include "bench/host_times.hpp"
#include "bench/rig.hpp"
#include "engine/common/error.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/problem/precision.hpp"
#include "engine/runtime/choice.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::bench {
namespace {

// A copy this short means a transform of some 50 microseconds or less, which events would blur.
constexpr double kShortCopySeconds = 25e-6;
constexpr size_t kRowsPerWave = 256;
constexpr int64_t kScalarsPerWave = int64_t{1} << 28;

struct Entry {
  Row row;
  TimedPlan cold{};
  std::string fault{};
};

// The rows of one problem, and what they share.
struct Group {
  std::vector<Entry> entries;
  engine::Problem problem{};
  std::string fault{};
  Sums expected{};
  std::unique_ptr<Peer> cufft{};
  std::unique_ptr<engine::Plan> preparer{};  // Of a convolution's filters.
  bool in_graph = false;
  double copy_seconds = NAN;
  double cufft_seconds = NAN;
};

// What `work` threw, if anything.
std::string fault_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

void expand_candidates(Group& group, size_t count, const engine::DeviceSpec& spec) {
  std::vector<std::string> mappings = engine::candidate_mappings(group.problem, spec);
  mappings.resize(std::clamp<size_t>(mappings.size(), 1, count));
  for (Entry& entry : std::exchange(group.entries, {})) {
    if (!entry.row.mapping.empty()) {
      group.entries.push_back(std::move(entry));
      continue;
    }
    for (const std::string& mapping : mappings) {
      entry.row.mapping = mapping;
      group.entries.push_back({entry.row});
    }
  }
}

std::vector<Group> group_rows(const std::vector<Row>& rows, const Settings& settings, const engine::DeviceSpec& spec) {
  std::vector<Group> groups;
  for (const Row& row : rows) {
    const auto same = [&](const Group& group) { return group.entries.front().row.problem == row.problem; };
    const auto found = std::find_if(groups.begin(), groups.end(), same);
    (found == groups.end() ? groups.emplace_back() : *found).entries.push_back({row});
  }
  const auto resolve = [&](size_t i) {
    Group& group = groups[i];
    group.fault = fault_of([&] {
      group.problem = sized_problem(group.entries.front().row.problem);
      const engine::Precision& precision = group.problem.precision;
      if (engine::is_software(group.problem.compute, precision) || engine::is_double_word(group.problem.type) ||
          precision.is_instrumented)
        engine::reject("this arithmetic has a benchmark of its own: use wingbeat-precision-bench");
      if (settings.candidates > 0) expand_candidates(group, settings.candidates, spec);
    });
  };
  testing::parallel_for(groups.size(), resolve, settings.jobs);
  return groups;
}

void drop_first_rows(std::vector<Group>& groups, size_t count) {
  for (Group& group : groups) {
    const size_t dropped = std::min(count, group.entries.size());
    group.entries.erase(group.entries.begin(), group.entries.begin() + static_cast<ptrdiff_t>(dropped));
    count -= dropped;
  }
  std::erase_if(groups, [](const Group& group) { return group.entries.empty(); });
}

// Enough rows to keep all cores busy, but not so many long references that they crowd the device.
size_t wave_size(std::span<const Group> groups) {
  size_t size = 0;
  size_t rows = 0;
  for (int64_t scalars = 0; size < groups.size() && rows < kRowsPerWave && scalars < kScalarsPerWave; ++size) {
    const Group& group = groups[size];
    rows += group.entries.size();
    if (group.fault.empty()) scalars += testing::Layout(group.problem, engine::Side::output).scalars_per_transform;
  }
  return size;
}

class Runner {
 public:
  Runner(const Settings& settings, Ledger& ledger)
      : settings_(settings),
        ledger_(ledger),
        device_(engine::open_device("cuda:0")),
        idle_device_(without_launches(device_)),
        rig_(device_, settings.runs, settings.unreduced) {}

  void run(const std::vector<Row>& rows) {
    // The process before this one left its wave's kernels in the cache.
    bool cold = settings_.cold_cache && ledger_.records().empty();
    if (ledger_.records().empty()) fmt::print(stderr, "device: {}\n", device_->name());
    std::vector<Group> groups = group_rows(rows, settings_, device_->spec());
    drop_first_rows(groups, ledger_.records().size());
    for (std::span<Group> rest = groups; !rest.empty(); cold = settings_.cold_cache) {
      const std::span<Group> wave = rest.first(wave_size(rest));
      rest = rest.subspan(wave.size());
      prepare(wave);
      rig_.wake();
      for (Group& group : wave) {
        for (const Entry& entry : group.entries) report(group, entry, cold);
        group = {};
      }
    }
  }

 private:
  void prepare_peers(Group& group) {
    check(cudaSetDevice(0));
    const engine::Problem& problem = group.problem;
    group.expected = prefers_cufft_reference(problem)
                         ? expected_by_cufft(problem, rig_.checksum().sum_input(problem), *device_)
                         : rig_.checksum().expected_output(problem);
    if (settings_.cufft) {
      group.cufft =
          convolution_of(problem) ? cufft_convolution(problem, *device_, rig_.checksum()) : CufftPlan::make(problem);
    }
    if (!convolution_of(problem)) return;
    group.preparer = std::make_unique<engine::Plan>(engine::choose_plan(device_, engine::filter_problem(problem)));
  }

  void prepare(std::span<Group> wave) {
    std::vector<std::function<void()>> jobs;
    for (Group& group : wave) {
      if (!group.fault.empty()) continue;
      jobs.emplace_back([&] { group.fault = fault_of([&] { prepare_peers(group); }); });
      for (Entry& entry : group.entries) {
        jobs.emplace_back([&] {
          entry.fault = fault_of(
              [&] { entry.cold = make_timed_plan(device_, engine::to_text(group.problem), entry.row.mapping); });
        });
      }
    }
    testing::parallel_for(
        jobs.size(), [&](size_t i) { jobs[i](); }, settings_.jobs);
  }

  void time_peers(Group& group) {
    const double by_events = rig_.time_copy(group.problem, false);
    group.in_graph = settings_.always_graph || by_events < kShortCopySeconds;
    group.copy_seconds = group.in_graph ? rig_.time_copy(group.problem, true) : by_events;
    if (!group.cufft) return;
    const std::string fault =
        fault_of([&] { group.cufft_seconds = rig_.time_cufft(group.problem, *group.cufft, group.in_graph); });
    if (!fault.empty()) fmt::print(stderr, "{}: not timed by {}\n", engine::to_text(group.problem), fault);
  }

  void time_and_check(Group& group, const engine::Plan& plan, Record& record) {
    if (std::isnan(group.copy_seconds)) time_peers(group);
    record.in_graph = group.in_graph;
    if (group.in_graph) record.empty_launch = rig_.time_empty_launch();
    record.copy = group.copy_seconds;
    record.cufft = group.cufft_seconds;
    record.time = rig_.time_plan(plan, group.preparer.get(), group.in_graph);
    record.error = rig_.error(group.problem, group.expected);
    record.error_bound = testing::error_bound(plan.blueprint(), group.expected.rounding_error);
    record.checked_by_cufft = prefers_cufft_reference(group.problem);
    // A reference in the data's own precision may be as far out as the result.
    if (record.checked_by_cufft && group.problem.type == engine::Scalar::f64) record.error_bound *= 2;
    if (!(record.error <= record.error_bound)) {
      engine::fail(engine::Fault::device, "wrong result: error {:.3g}, bound {:.3g}", record.error, record.error_bound);
    }
  }

  void measure_entry(Group& group, const Entry& entry, Record& record) {
    std::optional<engine::Plan> starter;
    if (settings_.starters) starter.emplace(device_, entry.cold.plan->blueprint(), engine::Start::starter);
    const engine::Plan& plan = starter ? *starter : *entry.cold.plan;
    record.mapping.assign(plan.blueprint().mapping);
    record.batch = static_cast<double>(engine::transform_count(group.problem));
    record.predicted = plan.blueprint().predicted_seconds;
    record.workspace_bytes = static_cast<double>(plan.blueprint().workspace_bytes);
    record.registers = plan.resources().registers;
    record.spilled_bytes = plan.resources().spilled_bytes;
    record.tables = plan.table_seconds();
    alarm(settings_.timeout_seconds);
    time_and_check(group, plan, record);
    alarm(0);
    if (!settings_.host_times) return;
    std::array<TimedPlan, 3> tries;
    for (TimedPlan& one : tries) one = make_timed_plan(idle_device_, engine::to_text(group.problem), entry.row.mapping);
    std::sort(tries.begin(), tries.end(), [](const TimedPlan& a, const TimedPlan& b) { return a.seconds < b.seconds; });
    const TimedPlan& warm = tries[1];
    record.warm_plan = warm.seconds;
    record.tables = warm.plan->table_seconds();
    record.host = seconds_per_execute(*warm.plan, rig_.operands(plan), rig_.stream());
  }

  void report(Group& group, const Entry& entry, bool cold) {
    Record& record = ledger_.open({.target = entry.row.target, .target_over_cufft = entry.row.target_over_cufft});
    record.problem.assign(entry.row.problem);
    record.mapping.assign(entry.row.mapping);
    record.fault.assign(group.fault.empty() ? entry.fault : group.fault);
    if (!record.failed()) {
      if (cold) record.cold_plan = entry.cold.seconds;
      record.fault.assign(fault_of([&] { measure_entry(group, entry, record); }));
      if (record.failed() && cudaDeviceSynchronize() != cudaSuccess) std::_Exit(EXIT_FAILURE);
      alarm(0);
    }
    ledger_.close();
  }

  const Settings& settings_;
  Ledger& ledger_;
  std::shared_ptr<engine::Device> device_;
  std::shared_ptr<engine::Device> idle_device_;
  Rig rig_;
};

}  // namespace

void measure(const std::vector<Row>& rows, const Settings& settings, Ledger& ledger) {
  Runner(settings, ledger).run(rows);
}

}  // namespace wingbeat::bench
