// The record of ntt: a Fourier transform's graph over a prime field.
#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/field.hpp"
#include "engine/operators/ntt/stages.hpp"
#include "engine/operators/ntt/tables.hpp"
#include "engine/operators/ntt/text.hpp"

namespace wingbeat::engine {
namespace {

constexpr Scalar kWordTypes[] = {Scalar::u32, Scalar::u64, Scalar::u256};

// Removes the moduli, roots and scale from the problem, and returns as text what kernels do depend on: how many moduli
// there are, their class, and whether there is a twist. Stored tuning files call Goldilocks' class "unreduced".
std::string take_field(Problem& problem) {
  const NttOptions& ntt = ntt_of(problem);
  auto arithmetics = collect(suitable_arithmetics(problem), [](Arithmetic arithmetic) { return name_of(arithmetic); });
  std::sort(arithmetics.begin(), arithmetics.end());
  const Field field = field_for(problem, Arithmetic::montgomery);
  const bool has_goldilocks = std::ranges::count(ntt.moduli, Natural(kGoldilocks)) > 0;
  std::string text = fmt::format("{} moduli={} word={} headroom={}{} arithmetic={}",
                                 is_twisted(problem) ? " twisted" : "", ntt.moduli.size(), name_of(field.word),
                                 field.headroom, has_goldilocks ? " unreduced" : "", fmt::join(arithmetics, ","));
  // Without this, ml-kem's product would have the key of a convolution over two axes.
  if (problem.own.get<Convolution>().is_paired) text += " paired";
  // Which lengths Bluestein's algorithm can pad to depends on the exact primes, so those then stay in the key.
  bool is_rough = false;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis)
    is_rough = is_rough || largest_prime_factor(transform_length(problem, axis)) > 7;
  problem.own.edit<NttOptions>() = {.moduli = is_rough ? ntt.moduli : std::vector<Natural>{},
                                    .extend = ntt.extend,
                                    .input_order = ntt.input_order,
                                    .output_order = ntt.output_order};
  return text;
}

class Ntt final : public Transform {
 public:
  // Its scale is a residue, which a table carries.
  Ntt() : Transform({.name = "ntt", .types = kWordTypes, .period_factor = 0, .adjoint = ""}) {}

  std::vector<Option> options() const override {
    constexpr auto kFlag = Option::Kind::flag;
    constexpr auto kValue = Option::Kind::value;
    constexpr auto kSpectrum = Option::Scope::spectrum;
    return {kInverse,
            kPad,
            kNorm,
            {"modulus"},
            {"field"},
            {"root"},
            {"coset"},
            {"negacyclic", kFlag},
            {"isigned", kFlag},
            {"fsigned", kFlag, Option::Scope::filter},
            {"extend", kValue, kSpectrum},
            {"iorder", kValue, kSpectrum},
            {"oorder", kValue, kSpectrum}};
  }

  void read(const Options& options, Problem& problem) const override {
    read_ntt_options(options, problem.own.edit<NttOptions>());
    const int64_t extend = ntt_of(problem).extend;
    constexpr int64_t kLimit = int64_t{1} << kLog2MaxLength;
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      if (extend > kLimit || transform_length(problem, axis) > kLimit)
        reject("extend={} takes a length of {} past the limit, 2^{}", extend, problem.axes[axis].length,
               kLog2MaxLength);
    }
  }

  std::string trailing_text(const Problem& problem) const override { return ntt_text(ntt_of(problem)); }
  void check(const Problem& problem) const override { validate_ntt(problem); }

  void check_batch(const Problem& problem) const override {
    const std::vector<Natural>& moduli = ntt_of(problem).moduli;
    if (transform_count(problem) % static_cast<int64_t>(moduli.size()) != 0) {
      reject(
          "modulus= lists {0} primes, which the transforms take in turn, but the batch is {1}: make it a multiple of "
          "{0}",
          moduli.size(), transform_count(problem));
    }
  }

  int64_t transform_length(const Problem& problem, size_t axis) const override {
    return Transform::transform_length(problem, axis) * ntt_of(problem).extend;
  }

  bool rows_differ(const Problem& problem) const override { return ntt_of(problem).moduli.size() > 1; }
  std::string take_key(Problem& problem) const override { return Transform::take_key(problem) + take_field(problem); }
  void write_tables(const Problem& problem, const Schedule& schedule, std::byte* to) const override {
    write_field_tables(problem, schedule, to);
  }

  void add_axis(Line& line) const override { add_ntt(line); }
  Core core(const Problem& problem, size_t axis) const override {
    return {engine::transform_length(problem, axis), false};
  }
  std::vector<Formula> factorings(const Problem& problem, size_t axis, const FactoringLimits& limits) const override {
    return ntt_factorings(problem, axis, limits);
  }
  std::vector<Formula> lopsided(const Problem& problem, size_t axis, FactoringLimits limits) const override {
    limits.unit_prime = 7;
    return Transform::lopsided(problem, axis, limits);
  }
  DftForm form(const Problem& problem, size_t axis) const override { return ntt_form(problem, axis); }
  bool is_identity(const Problem& problem, size_t /*axis*/) const override { return ntt_of(problem).extend == 1; }

  Rearrangement spell_out(Problem& problem) const override {
    problem = with_standard_spelled_out(std::move(problem));
    return {.axes_are_reversed = problem.own.get<Convolution>().is_paired};
  }

  bool runs_backwards(const Problem& problem) const override { return problem.inverse; }
  bool is_bare_dft(const Problem& /*problem*/) const override { return true; }
  // With one side reversed, each digit of the spectrum takes the place of the signal's digit that it came from.
  bool keeps_positions(const Problem& problem) const override {
    return ntt_of(problem).input_order != ntt_of(problem).output_order;
  }

  Ring ring(const Problem& problem, Arithmetic arithmetic) const override {
    const Field field = field_for(problem, arithmetic);
    return {.compute = field.word, .data = problem.type, .field = field};
  }

  void add_facts(const Problem& problem, SearchSpace& space) const override {
    space.arithmetics = suitable_arithmetics(problem);
    std::erase(space.arithmetics, Arithmetic::barrett);  // It never wins.
  }

  void add_facts(const Problem& problem, Graph& graph) const override {
    fold_in_scale(graph);
    graph.root_shift = [&problem](const Table& unit_roots) { return root_shift(problem, unit_roots); };
  }
};

}  // namespace

const Transform& ntt_operator() { return record<Ntt>(); }

}  // namespace wingbeat::engine
