// wingbeat-fit: the cost model's weights that best explain the benchmark's timings on an H100.
#include <fmt/core.h>
#include <fmt/os.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <deque>
#include <map>
#include <random>

#include "bench/csv.hpp"
#include "bench/suite.hpp"
#include "engine/cost/prediction.hpp"
#include "engine/operators/planning.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::bench {
namespace {

using engine::CostWeights;

struct Timing {
  Timing(const engine::Problem& problem, const engine::Mapping& mapping, double time, bool does_spill)
      : prediction(graph_of(problem, mapping), mapping),
        schedule(lower(problem, mapping, engine::typical_card(90).spec)),
        seconds(time),
        spills(does_spill) {}

  engine::Prediction prediction;
  engine::Schedule schedule;
  double seconds;
  bool spills;
};

using Timings = std::map<std::string, std::deque<Timing>>;

// The survey's files give seconds, and the benchmark's microseconds.
void read_timings(const std::string& path, Timings& timings) {
  for (const CsvRow& row : read_csv(read_text(path))) {
    const bool is_survey = row.fields.contains("seconds");
    const std::string& time = row.at(is_survey ? "seconds" : "time_us");
    if (time.empty()) continue;
    const engine::Problem problem =
        is_survey ? engine::parse_problem(row.at("problem")) : sized_problem(row.at("problem"));
    timings[to_text(problem)].emplace_back(engine::planning_form(problem), engine::parse_mapping(row.at("mapping")),
                                           std::stod(time) * (is_survey ? 1 : 1e-6),
                                           std::stoi(row.at("spilled_bytes")) > 32);
  }
}

struct Misfit {
  double absolute = 0;  // The mean square of log(predicted / measured).
  double relative = 0;  // The same after each problem's own mean is taken out: what decides the ranking.
  double regret = 0;    // The mean log of the favourite's time over the best one's.

  double total() const { return absolute + 10 * relative + 2 * regret; }
};

Misfit misfit(const Timings& timings, const engine::Machine& machine) {
  Misfit sum;
  for (const auto& [problem, rows] : timings) {
    double best = HUGE_VAL;
    for (const Timing& row : rows) best = std::min(best, row.seconds);
    double weights = 0;
    double mean = 0;
    double square = 0;
    std::pair<double, double> favourite{HUGE_VAL, 0};
    for (const Timing& row : rows) {
      const double predicted = row.prediction.modelled_seconds(machine);
      const double error = std::log(predicted / row.seconds);
      // A slow mapping need only be known to be slow, and spills are hard to foresee.
      const double weight =
          std::pow(best / std::min(row.seconds, std::max(predicted, best)), 3) * (row.spills ? 0.2 : 1);
      weights += weight;
      mean += weight * error;
      square += weight * error * error;
      favourite = std::min(favourite, {predicted, row.seconds});
    }
    sum.absolute += square / weights;
    sum.relative += square / weights - std::pow(mean / weights, 2);
    sum.regret += std::log(favourite.second / best);
  }
  const auto count = double(timings.size());
  return {sum.absolute / count, sum.relative / count, sum.regret / count};
}

// A random walk downhill from the present weights, which it is held loosely to.
engine::Machine fitted(const Timings& timings, engine::Machine machine, int steps) {
  const CostWeights start = machine.weights;
  const auto loss = [&](const engine::Machine& trial) {
    double drift = 0;
    for (const auto& [name, weight] : engine::kCostWeightNames) {
      drift += std::pow(std::log(trial.weights.*weight / start.*weight), 2);
    }
    return misfit(timings, trial).total() + 1e-4 * drift;
  };
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  double least = loss(machine);
  for (int step = 0; step < steps; ++step) {
    engine::Machine trial = machine;
    for (int change = 0; change <= step % 3; ++change) {
      const auto weight = engine::kCostWeightNames.at(random() % engine::kCostWeightNames.size()).second;
      trial.weights.*weight *= std::exp(normal(random) * (step % 2 == 0 ? 0.3 : 0.05));
    }
    const double trial_loss = loss(trial);
    if (trial_loss >= least) continue;
    least = trial_loss;
    machine = trial;
  }
  return machine;
}

// A row for each launch, for calibrate.py.
void write_traits(const std::string& path, const Timings& timings, const engine::Machine& machine) {
  auto file = fmt::output_file(path);
  file.print("problem,timing,measured_microseconds");
  for (const auto& [name, trait] : engine::kTraitNames) file.print(",{}", name);
  size_t timing = 0;
  for (const auto& [text, rows] : timings) {
    for (const Timing& row : rows) {
      for (const engine::Traits& traits : row.prediction.traits(machine, row.schedule)) {
        file.print("\n\"{}\",{},{}", text, timing, row.seconds * 1e6);
        for (const auto& [name, trait] : engine::kTraitNames) file.print(",{}", traits.*trait);
      }
      ++timing;
    }
  }
  file.print("\n");
}

void print_misfit(std::string_view when, const Misfit& figures) {
  fmt::print("{}: rms error {:.1f}%, {:.1f}% within a problem; mean regret {:.1f}%\n", when,
             100 * std::sqrt(figures.absolute), 100 * std::sqrt(figures.relative), 100 * figures.regret);
}

}  // namespace
}  // namespace wingbeat::bench

int main(int argc, char** argv) try {
  using namespace wingbeat;
  CLI::App app("Fits the cost model's weights to timings");
  std::vector<std::string> paths;
  int steps = 10000;
  app.add_option("timings", paths, "CSV files that wingbeat-bench wrote on an H100")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--steps", steps, "Trial changes")->capture_default_str();
  std::string traits;
  app.add_option("--traits", traits, "Writes each launch's traits under the new weights to this CSV file");
  CLI11_PARSE(app, argc, argv);

  bench::Timings timings;
  for (const std::string& path : paths) bench::read_timings(path, timings);
  if (timings.empty()) throw std::runtime_error("the files hold no timed rows");
  const engine::Machine before = engine::machine_for(engine::typical_card(90).spec);
  const engine::Machine after = bench::fitted(timings, before, steps);
  bench::print_misfit("before", bench::misfit(timings, before));
  bench::print_misfit("after", bench::misfit(timings, after));
  for (const auto& [name, weight] : engine::kCostWeightNames) fmt::print("{} = {:.3g}\n", name, after.weights.*weight);
  if (!traits.empty()) bench::write_traits(traits, timings, after);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "wingbeat-fit: {}\n", error.what());
  return 2;
}
