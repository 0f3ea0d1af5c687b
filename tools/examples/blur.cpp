// Blurs a PNG image with a Gaussian. The library's part is in blurred.
#include <algorithm>
#include <cmath>

#include "engine/files/refuse.hpp"
#include "tools/cli/exit_status.hpp"
#include "tools/examples/any_device.hpp"
#include "tools/examples/demo_file.hpp"
#include "tools/examples/image.hpp"
#include "wingbeat/wingbeat.hpp"

namespace {

using examples::Image;

constexpr double kReachInSigmas = 4;
constexpr double kWidestSigma = 250;
constexpr float kWhite = 255;

// The filter is a square of this side, which is odd so that it has a centre.
int64_t side_for(double sigma) { return 2 * std::lround(kReachInSigmas * sigma) + 1; }

std::vector<float> gaussian(double sigma) {
  const int64_t reach = side_for(sigma) / 2;
  std::vector<float> taps;
  double sum = 0;
  for (int64_t y = -reach; y <= reach; ++y) {
    for (int64_t x = -reach; x <= reach; ++x) {
      sum += taps.emplace_back(static_cast<float>(std::exp(-0.5 * std::pow(std::hypot(x, y) / sigma, 2))));
    }
  }
  for (float& tap : taps) tap = static_cast<float>(tap / sum);
  return taps;
}

// How much the colour of a pixel counts, so that an invisible one does not bleed into its neighbours.
template <class Sample>
float weight_of(const Image& image, const Sample* pixel, int64_t channel) {
  const int64_t alpha = image.channels - 1;
  return image.has_alpha() && channel != alpha ? static_cast<float>(pixel[alpha]) / kWhite : 1;
}

// The image with a margin that repeats its edges, which a margin of zeros would darken.
std::vector<float> with_margin(const Image& image, int64_t margin) {
  std::vector<float> samples;
  for (int64_t y = -margin; y < image.height + margin; ++y) {
    for (int64_t x = -margin; x < image.width + margin; ++x) {
      const int64_t nearest =
          std::clamp<int64_t>(y, 0, image.height - 1) * image.width + std::clamp<int64_t>(x, 0, image.width - 1);
      const uint8_t* const pixel = &image.samples[nearest * image.channels];
      for (int64_t channel = 0; channel < image.channels; ++channel) {
        samples.push_back(static_cast<float>(pixel[channel]) * weight_of(image, pixel, channel));
      }
    }
  }
  return samples;
}

// The channels are the batch. They stay interleaved, since strides can say so, and they share the one filter.
std::vector<float> blurred(const Image& image, double sigma) {
  using namespace wingbeat;
  const int64_t side = side_for(sigma);
  const int64_t height = image.height + side - 1;
  const int64_t width = image.width + side - 1;
  const Problem problem(ProblemBuilder(Operator::convolve, {height, width}, Type::f32)
                            .via(Operator::rfft)
                            .filter({side, side})
                            .mode(ConvolutionMode::valid)
                            .batch(image.channels)
                            .input_strides({width * image.channels, image.channels})
                            .input_distances({1})
                            .output_strides({image.width * image.channels, image.channels})
                            .output_distances({1}));
  const Plan plan = examples::plan_for(problem);
  std::vector<float> result(image.samples.size());
  plan.execute_host(with_margin(image, side / 2), gaussian(sigma), result);
  fmt::print("Ran '{}' on: {}\n", problem.text(), plan.device());
  return result;
}

void replace_samples(Image& image, const std::vector<float>& weighted) {
  for (size_t index = 0; index < weighted.size(); ++index) {
    const auto channel = static_cast<int64_t>(index % image.channels);
    const float weight = weight_of(image, &weighted[index - channel], channel);
    const float sample = weight * kWhite < 0.5F ? 0 : weighted[index] / weight;
    image.samples[index] = static_cast<uint8_t>(std::lround(std::clamp(sample, 0.0F, kWhite)));
  }
}

Image demo_image() {
  constexpr int64_t kSquare = 16;
  Image image{4 * kSquare, 6 * kSquare, 3, {}};
  for (int64_t pixel = 0; pixel < image.height * image.width; ++pixel) {
    const int64_t square = pixel / image.width / kSquare * 3 + pixel % image.width / kSquare;
    for (int channel = 0; channel < 3; ++channel) image.samples.push_back((square >> channel & 1) * UINT8_MAX);
  }
  return image;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Blur an image with a Gaussian", "wingbeat-blur");
  std::string from;
  std::string to;
  double sigma = 3;
  bool demo = false;
  app.add_option("IN", from, "The PNG file to read")->required();
  app.add_option("OUT", to, "The PNG file to write")->required();
  app.add_option("--sigma", sigma, "The standard deviation, in pixels")->capture_default_str();
  app.add_flag("--write-demo", demo, "First save coloured squares to IN");
  return wingbeat::cli::exit_status(app, argc, argv, [&] {
    if (!(sigma > 0 && sigma <= kWidestSigma)) {
      wingbeat::files::refuse("--sigma is {}, and must be above 0 and at most {}", sigma, kWidestSigma);
    }
    if (demo) examples::check_demo_is_new(from);
    if (demo) examples::write_png(from, demo_image());
    Image image = examples::read_png(from);
    replace_samples(image, blurred(image, sigma));
    examples::write_png(to, image);
  });
}
