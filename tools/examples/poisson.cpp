// Solves -laplace(u) = f in a periodic cube of side 2 pi, across the ranks of an MPI job, and checks the answer against
// u = exp(sin x + cos y + sin z), less its mean.
//
//   mpirun -n 4 wingbeat-poisson --points 256 --bits 32
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>

#include "tools/cli/exit_status.hpp"
#include "wingbeat/distributed.hpp"

namespace {

namespace distributed = wingbeat::distributed;

// What 24 points a side resolve. More do better.
constexpr double kSeriesError = 1e-11;

// Visits a packed box in the order of its memory.
template <class Visit>
void for_each_point(const distributed::Box& box, const Visit& visit) {
  for (int64_t i = box.lower[0]; i < box.upper[0]; ++i) {
    for (int64_t j = box.lower[1]; j < box.upper[1]; ++j) {
      for (int64_t k = box.lower[2]; k < box.upper[2]; ++k) visit(std::array{i, j, k});
    }
  }
}

struct Fields {
  std::vector<double> u;
  std::vector<double> f;
};

Fields exact_fields(const distributed::Box& box, int64_t points) {
  const double mean = std::pow(std::cyl_bessel_i(0, 1), 3);
  const double step = 2 * std::numbers::pi / static_cast<double>(points);
  Fields fields;
  for_each_point(box, [&](const std::array<int64_t, 3>& at) {
    const auto angle = [&](size_t axis) { return step * static_cast<double>(at[axis]); };
    double sum = 0;
    double curvature = 0;  // For a sine or cosine s, the second derivative of exp(s) is (1 - s * s - s) exp(s).
    for (const double s : {std::sin(angle(0)), std::cos(angle(1)), std::sin(angle(2))}) {
      sum += s;
      curvature += 1 - s * s - s;
    }
    fields.u.push_back(std::exp(sum) - mean);
    fields.f.push_back(-curvature * std::exp(sum));
  });
  return fields;
}

double norm_over_ranks(const std::vector<double>& values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return std::sqrt(squares);
}

// The division needs no particular layout, so the spectrum stays transposed, which saves an exchange each way.
void solve_and_check(int64_t points, distributed::Options& options) {
  const wingbeat::Problem problem(fmt::format("rfft {0}x{0}x{0} f64", points));
  distributed::Plan forward(problem, MPI_COMM_WORLD, distributed::kAnyBox, distributed::kAnyBox, options.transposed());
  distributed::Plan inverse(problem.with("inverse"), MPI_COMM_WORLD, forward.output_box(), forward.input_box(),
                            options.transposed(false));

  const Fields exact = exact_fields(forward.input_box(), points);
  std::vector<std::complex<double>> spectrum(forward.output_bytes() / sizeof(std::complex<double>));
  forward.execute_host(exact.f, spectrum);
  auto bin = spectrum.begin();
  for_each_point(forward.output_box(), [&](const std::array<int64_t, 3>& at) {
    double squared = 0;
    for (const int64_t index : at) squared += std::pow(std::min(index, points - index), 2);
    *bin++ *= squared > 0 ? 1 / squared : 0;
  });
  std::vector<double> u(exact.u.size());
  inverse.execute_host(spectrum, u);

  for (size_t i = 0; i < u.size(); ++i) u[i] -= exact.u[i];
  const double size = norm_over_ranks(exact.u);
  const double error = norm_over_ranks(u) / size;
  const double allowed = kSeriesError + forward.error_bound() * norm_over_ranks(exact.f) / size + inverse.error_bound();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) fmt::print("{}Relative error {:.1e}, of {:.1e} allowed\n", forward.description(), error, allowed);
  if (!(error <= allowed)) throw std::runtime_error("the solution is wrong");
}

}  // namespace

int main(int argc, char** argv) {
  int points = 32;
  int bits = 0;
  std::string device = "cuda:local";
  std::string transport = "mpi";
  CLI::App app("Solves a 3-D Poisson problem with a known answer. Start it with mpirun.");
  app.option_defaults()->always_capture_default();
  app.add_option("--points", points, "Along each side")->check(CLI::Range(24, 1 << 16));
  app.add_option("--bits", bits, "Compress exchanges to 16, 24, 32, 40 or 48 bits a value");
  app.add_option("--device", device, "cuda:local, cuda, cuda:N or emulator");
  app.add_option("--transport", transport, "mpi, gpu-mpi or nccl");
  MPI_Init(&argc, &argv);
  const int status = wingbeat::cli::exit_status(app, argc, argv, [&] {
    solve_and_check(points, distributed::Options().device(device).transport(transport).compression(bits));
  });
  MPI_Finalize();
  return status;
}
