// The C++ headers as C++17.
#include <complex>
#include <cstdlib>
#include <vector>
#include <wingbeat/deployment.hpp>

namespace {

wingbeat::Plan make_plan(const wingbeat::Problem& problem) {
  if (const char* device = std::getenv("WINGBEAT_TEST_DEVICE")) {
    return wingbeat::Plan(problem, wingbeat::Options().device(device));
  }
  try {
    return wingbeat::Plan(problem);
  } catch (const wingbeat::Error& error) {
    if (error.status() != WINGBEAT_UNAVAILABLE) throw;
    return wingbeat::Plan(problem, wingbeat::Options().device("emulator"));
  }
}

}  // namespace

int main() {
  using Values = std::vector<std::complex<double>>;
  const wingbeat::Problem problem(
      wingbeat::ProblemBuilder(wingbeat::Operator::fft, {2}, wingbeat::Type::f64).batch(2).inverse());
  Values output(4);
  make_plan(problem).execute_host(Values{1, 3, {0, 2}, 4}, output);
  if (wingbeat::counters().hits + wingbeat::counters().compiles != 1) return 1;
  return output == Values{2, -1, {2, 1}, {-2, 1}} ? 0 : 1;
}
