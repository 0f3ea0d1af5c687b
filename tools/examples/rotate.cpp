// Quantises activations to int8, with and without a random rotation first, and prints the error of each. A few large
// channels set a row's scale and leave the rest few levels; a rotation spreads them over the row.
#include <cmath>
#include <random>

#include "tools/cli/exit_status.hpp"
#include "tools/examples/any_device.hpp"
#include "wingbeat/wingbeat.hpp"

namespace {

using namespace wingbeat;

struct Quantised {
  std::vector<int8_t> codes;
  std::vector<float> scales;
};

// One launch flips signs, transforms, finds each row's absmax and rounds.
Quantised quantised(const std::vector<float>& rows, ProblemBuilder transform, const std::vector<double>& signs) {
  const Problem problem(transform.quantize(Quantized::i8), {.window = signs});
  const Plan plan = examples::plan_for(problem);
  Quantised result{std::vector<int8_t>(rows.size()), std::vector<float>(problem.transform_count())};
  plan.execute_host({{WINGBEAT_INPUT, rows.data(), rows.size() * sizeof(float)},
                     {WINGBEAT_OUTPUT, result.codes.data(), result.codes.size()},
                     {WINGBEAT_SCALES, result.scales.data(), result.scales.size() * sizeof(float)}});
  return result;
}

// The way back is the caller's own code: the scale on load, and the signs on store.
std::vector<float> restored(const Quantised& rows, ProblemBuilder transform, const std::vector<double>& signs) {
  const Problem problem(transform.inverse().input_type("i8"),
                        {.load = "value * at.pointer<const float>(0)[at.row]",
                         .store = "at.pointer<const double>(1)[at.index] < 0 ? -value : value"});
  std::vector<float> result(rows.codes.size());
  examples::plan_for(problem).execute_host({{WINGBEAT_INPUT, rows.codes.data(), rows.codes.size()},
                                            {WINGBEAT_OUTPUT, result.data(), result.size() * sizeof(float)},
                                            array_argument(0, rows.scales.data(), rows.scales.size()),
                                            array_argument(1, signs.data(), signs.size())});
  return result;
}

double error_through(const std::vector<float>& rows, const ProblemBuilder& transform,
                     const std::vector<double>& signs) {
  const std::vector<float> result = restored(quantised(rows, transform, signs), transform, signs);
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    error += std::pow(result[i] - rows[i], 2);
    size += std::pow(rows[i], 2);
  }
  return std::sqrt(error / size);
}

void compare(int64_t width, int64_t count) {
  constexpr int64_t kOutlierSpacing = 500;
  constexpr float kOutlierGain = 60;
  const ProblemBuilder rotation = ProblemBuilder(Operator::hadamard, {width}, Type::f32).batch(count).norm(Norm::ortho);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same data each time.
  std::normal_distribution<float> normal;
  std::vector<float> rows(Problem(rotation).input().bytes / sizeof(float));
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    rows[i] = normal(random) * (i % width % kOutlierSpacing == 0 ? kOutlierGain : 1);
  std::vector<double> signs(width);
  for (double& sign : signs) sign = random() % 2 == 0 ? 1 : -1;

  // Blocks of one leave each value as it is.
  const double plain = error_through(rows, ProblemBuilder(rotation).block(1), signs);
  const double rotated = error_through(rows, rotation, signs);
  fmt::print("Relative error of int8 with one scale a row\nplain:   {:.5f}\nrotated: {:.5f}\n", plain, rotated);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Rotate and quantise activations that have outliers", "wingbeat-rotate");
  int64_t width = 4096;
  int64_t rows = 16;
  app.add_option("--width", width, "Channels in a row")->check(CLI::Range(1, 1 << 20))->capture_default_str();
  app.add_option("--rows", rows, "Rows")->check(CLI::Range(1, 1 << 20))->capture_default_str();
  return wingbeat::cli::exit_status(app, argc, argv, [&] { compare(width, rows); });
}
