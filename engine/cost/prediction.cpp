#include "engine/cost/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace wingbeat::engine {
namespace {

constexpr int kCalibratedArchitecture = 90;

// A network can be far out on launches unlike any that it has seen, so its factor's logarithm is held within this.
constexpr double kLargestCorrection = 0.5;

// calibration_sm90.bin: a line of trait names, each followed by a space, and then floats. Those are a scale for each
// trait, and for each hidden unit its weight in the sum, its bias, and a weight for each trait.
constexpr char kCalibrationFile[] =
#include "calibration_sm90.inc"
    ;
constexpr std::string_view kCalibration(kCalibrationFile, sizeof kCalibrationFile - 1);
constexpr std::string_view kTraitLine = kCalibration.substr(0, kCalibration.find('\n'));
constexpr std::string_view kNumbers = kCalibration.substr(kTraitLine.size() + 1);
constexpr size_t kInputs = std::ranges::count(kTraitLine, ' ');
constexpr size_t kUnitNumbers = 2 + kInputs;
static_assert((kNumbers.size() - kInputs * sizeof(float)) % (kUnitNumbers * sizeof(float)) == 0);

// This does not compile if the file names a trait that the code lacks: run calibrate.py before removing one.
constexpr auto kTraitsOfFile = [] {
  std::array<double Traits::*, kInputs> members{};
  std::string_view names = kTraitLine;
  for (auto& member : members) {
    const std::string_view name = names.substr(0, names.find(' '));
    size_t known = 0;
    while (kTraitNames.at(known).first != name) ++known;
    member = kTraitNames[known].second;
    names.remove_prefix(name.size() + 1);
  }
  return members;
}();

double number_at(size_t place) {
  float number = 0;
  std::memcpy(&number, kNumbers.data() + place * sizeof number, sizeof number);
  return number;
}

}  // namespace

bool has_calibration(int architecture) { return architecture == kCalibratedArchitecture; }

double correction(int architecture, const Traits& traits) {
  if (!has_calibration(architecture)) return 1;
  std::array<double, kInputs> inputs{};
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = std::asinh(traits.*kTraitsOfFile[i] / number_at(i));
  double logarithm = 0;
  for (size_t unit = kInputs; unit < kNumbers.size() / sizeof(float); unit += kUnitNumbers) {
    double sum = number_at(unit + 1);
    for (size_t i = 0; i < inputs.size(); ++i) sum += number_at(unit + 2 + i) * inputs[i];
    logarithm += number_at(unit) * std::max(sum, 0.0);
  }
  logarithm = std::clamp(logarithm, -kLargestCorrection, kLargestCorrection);
  // Nothing is quicker than a copy, so mappings that reach its speed are tied.
  return std::max(std::exp(logarithm), traits.copy_share);
}

Prediction::Prediction(Graph graph, const Mapping& mapping)
    : graph_(std::move(graph)), outline_(make_outline(graph_, mapping.launches)) {
  for (const LaunchOutline& launch : outline_.launches) {
    launches_.push_back({mapping.launches[launches_.size()]});
    const std::span options = std::span(mapping.passes).subspan(tiled_.size());
    std::vector<Tiling> tilings = tilings_of(graph_, launch, options, launches_.back().options);
    for (size_t p = 0; p < tilings.size(); ++p) {
      const PassWorkload& workload = workloads_.emplace_back(graph_, launch.passes[p], options[p]);
      tiled_.emplace_back(graph_, workload, std::move(tilings[p]));
      launches_.back().passes.push_back(&tiled_.back());
    }
  }
}

double Prediction::modelled_seconds(const Machine& machine) const {
  double total = 0;
  for (const auto& [options, passes] : launches_) total += estimate_launch(graph_, passes, options, machine).seconds;
  return total;
}

double Prediction::seconds(const Machine& machine, const Schedule& schedule) const {
  if (!machine.is_calibrated) return modelled_seconds(machine);
  double total = 0;
  for (const Traits& launch : traits(machine, schedule)) {
    total += launch.microseconds * 1e-6 * correction(machine.card.spec.architecture, launch);
  }
  return total;
}

std::vector<Traits> Prediction::traits(const Machine& machine, const Schedule& schedule) const {
  std::vector<Traits> all;
  for (const auto& [options, passes] : launches_) {
    const LaunchEstimate estimate = estimate_launch(graph_, passes, options, machine);
    const LaunchPlan& launch = schedule.launches[all.size()];
    all.push_back(traits_of(graph_, passes, launch.with_vectors ? *launch.with_vectors : launch, estimate, machine));
  }
  return all;
}

}  // namespace wingbeat::engine
