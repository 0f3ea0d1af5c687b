// Draws the spectrogram of a sound file as a PNG image. The library's part is in power_of_frames.
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <numbers>
#include <numeric>

#include "engine/files/refuse.hpp"
#include "tools/cli/exit_status.hpp"
#include "tools/examples/any_device.hpp"
#include "tools/examples/demo_file.hpp"
#include "tools/examples/image.hpp"
#include "wingbeat/wingbeat.hpp"

namespace {

using SoundFile = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

constexpr int64_t kWidestImage = 1'000'000;  // libpng's limit.

struct Sound {
  int rate = 0;
  std::vector<float> samples;
};

struct Settings {
  int64_t frame = 1024;
  int64_t hop = 256;
  float range = 80;
};

// The channels are mixed into one.
Sound read_sound(const std::string& path) {
  SF_INFO info{};
  const SoundFile file(sf_open(path.c_str(), SFM_READ, &info), sf_close);
  if (!file) wingbeat::files::refuse("cannot read '{}' as a sound file: {}", path, sf_strerror(nullptr));
  constexpr sf_count_t kBlock = 4096;
  Sound sound{info.samplerate, {}};
  std::vector<float> block(kBlock * info.channels);
  while (const sf_count_t count = sf_readf_float(file.get(), block.data(), kBlock)) {
    for (auto first = block.begin(); first != block.begin() + count * info.channels; first += info.channels) {
      sound.samples.push_back(std::accumulate(first, first + info.channels, 0.0F) / static_cast<float>(info.channels));
    }
  }
  if (sound.samples.empty()) wingbeat::files::refuse("'{}' holds no samples", path);
  return sound;
}

// Two seconds of a tone that rises evenly from nothing to the highest that the rate can hold.
void write_demo_sound(const std::string& path) {
  constexpr int kRate = 8000;
  std::vector<float> samples(size_t{2} * kRate);
  for (size_t i = 0; i < samples.size(); ++i) {
    samples[i] = static_cast<float>(std::sin(std::numbers::pi / 2 * double(i * i) / double(samples.size())) / 2);
  }
  SF_INFO info{.samplerate = kRate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
  const SoundFile file(sf_open(path.c_str(), SFM_WRITE, &info), sf_close);
  if (!file || sf_write_float(file.get(), samples.data(), std::ssize(samples)) != std::ssize(samples)) {
    throw std::runtime_error(fmt::format("cannot write '{}': {}", path, sf_strerror(file.get())));
  }
}

// The frames overlap in memory, `hop` apart, so they are never copied out. One launch windows, transforms and squares.
std::vector<float> power_of_frames(const std::vector<float>& samples, int64_t frames, const Settings& settings) {
  using namespace wingbeat;
  Attachments hann;
  for (int64_t j = 0; j < settings.frame; ++j) {
    hann.window.push_back(std::pow(std::sin(std::numbers::pi * double(j) / double(settings.frame)), 2));
  }
  const Problem problem(
      ProblemBuilder(Operator::rfft, {settings.frame}, Type::f32).batch(frames).input_distances({settings.hop}).power(),
      hann);
  const Plan plan = examples::plan_for(problem);
  std::vector<float> power(plan.output_bytes() / sizeof(float));
  plan.execute_host(samples, power);
  fmt::print("Ran '{}' on: {}\n", problem.text(), plan.device());
  return power;
}

// Time runs to the right and frequency upwards. The loudest bin is white, and `range` decibels below it is black.
examples::Image drawn(const std::vector<float>& power, int64_t frames, float range) {
  const int64_t bins = std::ssize(power) / frames;
  float loudest = 0;
  for (const float value : power) loudest = std::isfinite(value) ? std::max(loudest, value) : loudest;
  examples::Image image{bins, frames, 1, std::vector<uint8_t>(power.size())};
  for (int64_t i = 0; i < std::ssize(power); ++i) {
    const float level = 1 + 10 * std::log10(power[i] / loudest) / range;
    image.samples[(bins - 1 - i % bins) * frames + i / bins] =
        level > 0 ? std::lround(std::min(level, 1.0F) * UINT8_MAX) : 0;
  }
  return image;
}

void draw(const std::string& from, const std::string& to, const Settings& settings) {
  Sound sound = read_sound(from);
  const int64_t frames =
      1 + (std::max<int64_t>(std::ssize(sound.samples) - settings.frame, 0) + settings.hop - 1) / settings.hop;
  if (frames > kWidestImage)
    wingbeat::files::refuse("{} frames are too many for one image: use a longer --hop", frames);
  sound.samples.resize((frames - 1) * settings.hop + settings.frame);
  examples::write_png(to, drawn(power_of_frames(sound.samples, frames, settings), frames, settings.range));
  fmt::print("A pixel is {:.4g} ms wide and {:.4g} Hz high\n", 1e3 * double(settings.hop) / sound.rate,
             sound.rate / double(settings.frame));
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Draw the spectrogram of a sound file", "wingbeat-spectrogram");
  std::string from;
  std::string to;
  Settings settings;
  bool demo = false;
  app.add_option("IN", from, "The WAV file to read")->required();
  app.add_option("OUT", to, "The PNG file to write")->required();
  app.add_option("--frame", settings.frame, "Samples in a frame")->check(CLI::Range(2, 1 << 20))->capture_default_str();
  app.add_option("--hop", settings.hop, "Samples from one frame to the next")
      ->check(CLI::Range(1, 1 << 24))
      ->capture_default_str();
  app.add_option("--range", settings.range, "Decibels from white to black")
      ->check(CLI::Range(1, 400))
      ->capture_default_str();
  app.add_flag("--write-demo", demo, "First save a rising tone to IN");
  return wingbeat::cli::exit_status(app, argc, argv, [&] {
    if (demo) examples::check_demo_is_new(from);
    if (demo) write_demo_sound(from);
    if (std::error_code absent; std::filesystem::equivalent(from, to, absent))
      wingbeat::files::refuse("the image would replace the sound: name another file");
    draw(from, to, settings);
  });
}
