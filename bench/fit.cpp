// wingbeat-fit: the cost model's weights that best explain the benchmark's timings on an H100.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <deque>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "bench/csv.hpp"
#include "bench/suite.hpp"
#include "engine/plan/prediction.hpp"
#include "engine/plan/schedule.hpp"

namespace wingbeat::bench {
namespace {

using engine::CostWeights;

struct Timing {
  Timing(const engine::Problem& problem, const engine::Mapping& mapping, double time)
      : prediction(problem, mapping), seconds(time) {}

  engine::Prediction prediction;
  double seconds;
};

using Timings = std::map<std::string, std::deque<Timing>>;

// A kernel that spills is slow for a reason that the model avoids rather than predicts.
void read_timings(const std::string& path, Timings& timings) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  for (const CsvRow& row : read_csv(text.str())) {
    if (row.at("time_us").empty() || std::stoi(row.at("spilled_bytes")) > 16) continue;
    timings[row.at("problem")].emplace_back(engine::planning_form(sized_problem(row.at("problem"))),
                                            engine::parse_mapping(row.at("mapping")),
                                            std::stod(row.at("time_us")) * 1e-6);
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
      const double predicted = row.prediction.seconds(machine);
      const double error = std::log(predicted / row.seconds);
      // A slow mapping need only be known to be slow.
      const double weight = std::pow(best / std::min(row.seconds, std::max(predicted, best)), 3);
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
  CLI11_PARSE(app, argc, argv);

  bench::Timings timings;
  for (const std::string& path : paths) bench::read_timings(path, timings);
  if (timings.empty()) throw std::runtime_error("the files hold no timed rows");
  const engine::Machine before = engine::machine_for(engine::typical_card(90).spec);
  const engine::Machine after = bench::fitted(timings, before, steps);
  bench::print_misfit("before", bench::misfit(timings, before));
  bench::print_misfit("after", bench::misfit(timings, after));
  for (const auto& [name, weight] : engine::kCostWeightNames) fmt::print("{} = {:.3g}\n", name, after.weights.*weight);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "wingbeat-fit: {}\n", error.what());
  return 2;
}
