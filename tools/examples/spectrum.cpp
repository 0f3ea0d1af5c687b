// Prints the strongest frequencies of a real signal in a .npy file. The library's part is in amplitudes_of.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/files/refuse.hpp"
#include "engine/npy/npy.hpp"
#include "tools/cli/exit_status.hpp"
#include "tools/examples/any_device.hpp"
#include "tools/examples/demo_file.hpp"
#include "wingbeat/wingbeat.hpp"

namespace {

namespace cli = wingbeat::cli;
namespace files = wingbeat::files;
namespace npy = wingbeat::npy;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr size_t kPeaksShown = 5;

// A Hann window keeps a strong tone from hiding a weak one. The scale makes a unit sine wave read as 1.
std::vector<float> amplitudes_of(std::vector<float> signal) {
  const auto length = static_cast<int64_t>(signal.size());
  const auto samples = static_cast<double>(length);
  const double mean = std::accumulate(signal.begin(), signal.end(), 0.0) / samples;
  if (!std::isfinite(mean)) files::refuse("the signal holds a NaN or an infinity: replace those samples");
  for (int64_t time = 0; time < length; ++time) {
    const double window = 1 - std::cos(kTurn * static_cast<double>(time) / samples);
    signal[time] = static_cast<float>((signal[time] - mean) * window);
  }

  const wingbeat::Problem problem(
      wingbeat::ProblemBuilder(wingbeat::Operator::rfft, {length}, wingbeat::Type::f32).scale(2 / samples));
  const wingbeat::Plan plan = examples::plan_for(problem);
  std::vector<std::complex<float>> spectrum(problem.output().shape.back());
  plan.execute_host(signal, spectrum);
  fmt::print("Transformed {} samples on: {}\n", length, plan.device());

  std::vector<float> amplitudes(spectrum.size());
  std::transform(spectrum.begin(), spectrum.end(), amplitudes.begin(), [](auto bin) { return std::abs(bin); });
  return amplitudes;
}

void print_peaks(const std::vector<float>& amplitudes, double hertz_per_bin) {
  std::vector<size_t> peaks;
  for (size_t bin = 1; bin + 1 < amplitudes.size(); ++bin) {
    if (amplitudes[bin] > amplitudes[bin - 1] && amplitudes[bin] >= amplitudes[bin + 1]) peaks.push_back(bin);
  }
  std::stable_sort(peaks.begin(), peaks.end(), [&](size_t a, size_t b) { return amplitudes[a] > amplitudes[b]; });
  peaks.resize(std::min(peaks.size(), kPeaksShown));
  fmt::print("Strongest frequencies:{}\n", peaks.empty() ? " none" : "");
  for (const size_t bin : peaks) {
    fmt::print("{:12.2f} Hz   amplitude {:.3g}\n", static_cast<double>(bin) * hertz_per_bin, amplitudes[bin]);
  }
}

std::vector<float> read_signal(const std::string& path) {
  const npy::NpyArray array = npy::read_npy(path);
  const npy::Shape& shape = array.header.shape;
  if (shape.size() != 1 || shape[0] == 0) {
    files::refuse("'{}' has the shape {}: save the samples of one channel", path, npy::shape_text(shape));
  }
  std::vector<float> signal(shape[0]);
  npy::convert(shape, array.header.format(), array.data.data(), {npy::stored_dtype("f32", false), {1}},
               reinterpret_cast<std::byte*>(signal.data()));
  return signal;
}

void write_demo(const std::string& path, double rate) {
  struct Tone {
    double cycles;
    double amplitude;
  };
  constexpr int kSamples = 48000;
  constexpr Tone kTones[] = {{440, 1}, {1250, 0.5}, {5000, 0.25}};
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  std::vector<float> signal(kSamples);
  for (int time = 0; time < kSamples; ++time) {
    double sample = noise(random);
    for (const Tone& tone : kTones) sample += tone.amplitude * std::sin(kTurn * tone.cycles * time / kSamples);
    signal[time] = static_cast<float>(sample);
  }
  npy::write_npy(path, npy::stored_dtype("f32", false), {kSamples}, std::as_bytes(std::span(signal)));
  fmt::print("Saved {}: noise, and tones at", path);
  for (const Tone& tone : kTones) fmt::print(" {:g}", tone.cycles * rate / kSamples);
  fmt::print(" Hz\n");
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Print the strongest frequencies of a signal", "wingbeat-spectrum");
  std::string path;
  double rate = 48000;
  bool demo = false;
  app.add_option("FILE", path, "A .npy file of real samples")->required();
  app.add_option("RATE,--rate", rate, "Samples per second")->capture_default_str();
  app.add_flag("--write-demo", demo, "First save three tones in noise to FILE");
  return cli::exit_status(app, argc, argv, [&] {
    if (!std::isfinite(rate) || rate <= 0) files::refuse("the sample rate is {}, and must be above zero", rate);
    if (demo) examples::check_demo_is_new(path);
    if (demo) write_demo(path, rate);
    const std::vector<float> signal = read_signal(path);
    print_peaks(amplitudes_of(signal), rate / static_cast<double>(signal.size()));
  });
}
