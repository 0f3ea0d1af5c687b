// Multiplies polynomials in Z_q[X]/(X^N + 1), the ring of lattice cryptography. The library's part is in product_of.
#include <algorithm>
#include <charconv>

#include "engine/files/refuse.hpp"
#include "tools/cli/exit_status.hpp"
#include "tools/examples/any_device.hpp"
#include "wingbeat/wingbeat.hpp"

namespace {

using wingbeat::files::refuse;
using Polynomial = std::vector<uint64_t>;  // The constant term first.

wingbeat::Problem product_problem(int64_t degree, const std::string& modulus) {
  using namespace wingbeat;
  return Problem(
      ProblemBuilder(Operator::convolve, {degree}, Type::u64).via(Operator::ntt).modulus(modulus).negacyclic());
}

// A program that multiplies many polynomials by one would keep them on the GPU, and call prepare_filter once.
Polynomial product_of(const wingbeat::Problem& problem, const Polynomial& a, const Polynomial& b) {
  Polynomial product(a.size());
  examples::plan_for(problem).execute_host(a, b, product);
  return product;
}

// The library takes reduced coefficients.
uint64_t residue_of(std::string_view text, uint64_t modulus) {
  const bool is_negative = text.starts_with('-');
  const char* const end = text.data() + text.size();
  uint64_t size = 0;
  const auto parsed = std::from_chars(text.data() + (is_negative ? 1 : 0), end, size);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    refuse("'{}' is not a coefficient: write whole numbers under 2^64, with commas between them", text);
  }
  size %= modulus;
  return is_negative && size != 0 ? modulus - size : size;
}

Polynomial parse_polynomial(const std::string& text, size_t degree, uint64_t modulus) {
  Polynomial polynomial;
  for (const std::string& word : CLI::detail::split(text, ',')) {
    polynomial.push_back(residue_of(CLI::detail::trim_copy(word), modulus));
  }
  if (polynomial.size() > degree) {
    refuse("a polynomial has {} coefficients, and --degree {} allows no more than that", polynomial.size(), degree);
  }
  polynomial.resize(degree);
  return polynomial;
}

// Coefficients are shown between -q/2 and q/2.
std::string text_of(const Polynomial& polynomial, uint64_t modulus) {
  std::string text;
  for (size_t power = 0; power < polynomial.size(); ++power) {
    const uint64_t residue = polynomial[power];
    if (residue == 0) continue;
    const char* const minus = text.empty() ? "-" : " - ";
    const char* const plus = text.empty() ? "" : " + ";
    text += fmt::format("{}{}", residue > modulus / 2 ? minus : plus, std::min(residue, modulus - residue));
    if (power > 0) text += power == 1 ? " X" : fmt::format(" X^{}", power);
  }
  return text.empty() ? "0" : text;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Multiply two polynomials modulo X^N + 1 and a prime q", "wingbeat-polynomials");
  std::string first;
  std::string second;
  int64_t degree = 1024;
  std::string prime = "576460756061519873";
  app.add_option("A", first, "Coefficients from the constant term up, such as 1,0,-2")->required();
  app.add_option("B", second, "The same")->required();
  app.add_option("--degree", degree, "N")->capture_default_str();
  app.add_option("--modulus", prime, "q, a prime that is 1 modulo 2N")->capture_default_str();
  return wingbeat::cli::exit_status(app, argc, argv, [&] {
    const wingbeat::Problem problem = product_problem(degree, prime);
    const uint64_t modulus = problem.moduli()[0][0];
    const Polynomial a = parse_polynomial(first, degree, modulus);
    const Polynomial b = parse_polynomial(second, degree, modulus);
    const std::string product = text_of(product_of(problem, a, b), modulus);
    fmt::print("({}) ({}) = {}  mod X^{} + 1, mod {}\n", text_of(a, modulus), text_of(b, modulus), product, degree,
               modulus);
  });
}
