#include "tests/support/convolution_reference.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include "engine/math/integers.hpp"
#include "engine/problem/layout.hpp"
#include "tests/support/checker.hpp"
#include "tests/support/convolution_numbers.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::testing {
namespace {

using engine::Problem;
using Mode = engine::ConvolutionMode;
using Extents = std::vector<int64_t>;

constexpr uint64_t kFilterSeed = 0xf117e5;
constexpr double kMostDirectProducts = 1 << 23;
constexpr int64_t kFewTaps = 16;

bool is_zeta_via(Via op) { return op == Via::subset_zeta || op == Via::superset_zeta; }

// An index along one axis, and whether it was reached by going round.
struct Spot {
  int64_t index = 0;
  bool wrapped = false;
};

// What the problem means along one axis.
struct AxisRule {
  AxisRule(const Problem& problem, size_t axis)
      : op(via(problem)),
        mode(convolution_of(problem)->mode),
        correlate(convolution_of(problem)->correlates),
        length(problem.axes[axis].length),
        taps(convolution_of(problem)->filter[axis]),
        outputs(convolved_length(problem, axis)),
        skipped(convolution_of(problem)->skipped[axis]) {}

  // i o j, in a cyclic convolution.
  Spot combined(int64_t i, int64_t j) const {
    if (op == Via::hadamard) return {i ^ j};
    if (op == Via::subset_zeta) return {i | j};
    if (op == Via::superset_zeta) return {i & j};
    return {(i + j) % length, i + j >= length};
  }

  // The output that takes entry t of the full linear result. A correlation's is that of the reversed filter.
  std::optional<Spot> output_of(int64_t t) const {
    if (mode == Mode::cyclic) {
      const int64_t k = correlate ? t - (taps - 1) : t;
      return Spot{(k + length) % length, k < 0 || k >= length};
    }
    const int64_t k = t - (mode == Mode::full || mode == Mode::causal ? skipped : (length + taps - 1 - outputs) / 2);
    return k >= 0 && k < outputs ? std::optional(Spot{k}) : std::nullopt;
  }

  Via op;
  Mode mode;
  bool correlate;
  int64_t length;
  int64_t taps;
  int64_t outputs;
  int64_t skipped;
};

// Convolves one row with one filter.
template <class Numbers>
class RowConvolver {
 public:
  using Element = typename Numbers::Element;
  using Elements = std::vector<Element>;

  RowConvolver(const Problem& problem, const Numbers& numbers) : problem_(problem), numbers_(numbers) {
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      const AxisRule& rule = rules_.emplace_back(problem, axis);
      const Element& wrap = wraps_.emplace_back(numbers.wrap(rule.length));
      const bool as_it_is = rule.mode == Mode::cyclic && wrap == Element{1} && numbers.has_order(rule.length);
      periods_.push_back(as_it_is ? rule.length : std::bit_ceil<uint64_t>(rule.length + rule.taps - 1));
      output_count_ *= rule.outputs;
    }
  }

  Elements operator()(const Elements& x, Elements h, bool directly) const {
    if (convolution_of(problem_)->correlates) {
      for (Element& tap : h) tap = numbers_.conjugate(tap);
    }
    const auto has_order = [&](int64_t period) { return numbers_.has_order(period); };
    Elements z(output_count_);
    if (directly || !std::ranges::all_of(periods_, has_order)) {
      add_products(x, h, z, {});
    } else {
      fold(by_transforms(x, std::move(h)), z);
    }
    for (Element& value : z) value = numbers_.multiply(value, numbers_.scale);
    return z;
  }

 private:
  // The flat indices along the axes before `axis`, and the product of their wraps.
  struct Term {
    size_t axis = 0;
    int64_t input = 0;
    int64_t tap = 0;
    int64_t output = 0;
    Element factor{1};
  };

  void add_products(const Elements& x, const Elements& h, Elements& z, const Term& term) const {
    if (term.axis == rules_.size()) {
      const Element product = numbers_.multiply(numbers_.multiply(x[term.input], h[term.tap]), term.factor);
      z[term.output] = numbers_.add(z[term.output], product);
      return;
    }
    const AxisRule& rule = rules_[term.axis];
    const bool is_cyclic = rule.mode == Mode::cyclic;
    const bool is_adjoint = is_cyclic && rule.correlate;
    for (int64_t i = 0; i < rule.length; ++i) {
      for (int64_t j = 0; j < rule.taps; ++j) {
        const std::optional<Spot> spot =
            is_cyclic ? rule.combined(i, j) : rule.output_of(i + (rule.correlate ? rule.taps - 1 - j : j));
        if (!spot) continue;
        add_products(x, h, z,
                     {term.axis + 1, term.input * rule.length + (is_adjoint ? spot->index : i),
                      term.tap * rule.taps + j, term.output * rule.outputs + (is_adjoint ? i : spot->index),
                      spot->wrapped ? numbers_.multiply(term.factor, wraps_[term.axis]) : term.factor});
      }
    }
  }

  Elements zero_extended(const Elements& values, const Extents& extents) const {
    Elements extended(engine::product_of(periods_));
    for (size_t flat = 0; flat < values.size(); ++flat) {
      int64_t offset = 0;
      int64_t stride = 1;
      auto rest = static_cast<int64_t>(flat);
      for (size_t axis = extents.size(); axis-- > 0; rest /= extents[axis], stride *= periods_[axis]) {
        offset += rest % extents[axis] * stride;
      }
      extended[offset] = values[flat];
    }
    return extended;
  }

  void transform(Elements& values, Via op, bool inverse) const {
    Problem plain{.op = record_of(op), .type = problem_.type, .batch = {{1}}, .inverse = inverse};
    for (const int64_t period : periods_) plain.axes.push_back({period});
    numbers_.transform(plain, values);
  }

  // The untwisted cyclic convolution over `periods_`.
  Elements by_transforms(const Elements& input, Elements h) const {
    const Via op = via(problem_);
    const bool correlate = convolution_of(problem_)->correlates;
    if (correlate && !engine::is_butterfly(problem_)) std::ranges::reverse(h);
    // The adjoint takes the transposes in the opposite order, and each zeta is the other's transpose.
    const bool is_transposed = correlate && is_zeta_via(op);
    const Via other = op == Via::subset_zeta ? Via::superset_zeta : Via::subset_zeta;
    Elements x = zero_extended(input, engine::lengths_of(problem_.axes));
    h = zero_extended(h, convolution_of(problem_)->filter);
    transform(h, op, false);
    transform(x, is_transposed ? other : op, is_transposed);
    for (size_t i = 0; i < x.size(); ++i) x[i] = numbers_.multiply(x[i], h[i]);
    transform(x, is_transposed ? other : op, !is_transposed);
    return x;
  }

  void fold(const Elements& periodic, Elements& z) const {
    if (engine::is_butterfly(problem_)) {
      z = periodic;
      return;
    }
    for (size_t flat = 0; flat < periodic.size(); ++flat) {
      std::optional<Element> value = periodic[flat];
      int64_t offset = 0;
      int64_t stride = 1;
      auto rest = static_cast<int64_t>(flat);
      for (size_t axis = rules_.size(); value && axis-- > 0; rest /= periods_[axis]) {
        const AxisRule& rule = rules_[axis];
        const int64_t t = rest % periods_[axis];
        const std::optional<Spot> spot = t < rule.length + rule.taps - 1 ? rule.output_of(t) : std::nullopt;
        if (spot && spot->wrapped) value = numbers_.multiply(*value, wraps_[axis]);
        if (!spot) value.reset();
        offset += spot.value_or(Spot{}).index * stride;
        stride *= rule.outputs;
      }
      if (value) z[offset] = numbers_.add(z[offset], *value);
    }
  }

  const Problem& problem_;
  const Numbers& numbers_;
  std::vector<AxisRule> rules_;
  Elements wraps_;
  Extents periods_;
  int64_t output_count_ = 1;
};

// Row b takes `numbers[b mod their count]`.
template <class Numbers, class Scalar>
std::vector<Scalar> convolve_rows(const Problem& problem, const std::vector<Numbers>& numbers,
                                  const std::vector<Scalar>& input, const std::vector<double>& filters,
                                  Summing summing) {
  const size_t parts = numbers[0].parts;
  const size_t points = engine::product_of(engine::lengths_of(problem.axes));
  const int64_t taps = engine::product_of(convolution_of(problem)->filter);
  const size_t rows = input.size() / parts / points;
  const size_t row_scalars = Layout(problem, engine::Side::output).scalars_per_transform;
  const bool is_short = taps <= kFewTaps || double(rows * points) * double(taps) <= kMostDirectProducts;
  const bool directly = summing == Summing::quickest ? is_short : summing == Summing::directly;
  std::vector<Scalar> output(rows * row_scalars);
  parallel_for(rows, [&](size_t row) {
    const Numbers& own = numbers[row % numbers.size()];
    const auto loaded = [&](const auto& scalars, size_t index, size_t count, bool is_signed) {
      const uint64_t sign_bit = is_signed ? sign_bit_of(problem.type) : 0;
      std::vector<typename Numbers::Element> elements(count);
      for (size_t i = 0; i < count; ++i) elements[i] = own.load(&scalars.at((index * count + i) * parts), sign_bit);
      return elements;
    };
    const auto result = RowConvolver(problem, own)(
        loaded(input, row, points, ntt_of(problem).input_is_signed),
        loaded(filters, row % convolution_of(problem)->filters, taps, ntt_of(problem).filter_is_signed), directly);
    for (size_t i = 0; i < result.size(); ++i) own.store(result[i], &output[row * row_scalars + i * parts]);
  });
  return output;
}

template <class Modulus>
std::vector<ModularNumbers<Modulus>> numbers_of_moduli(const Problem& problem) {
  std::vector<ModularNumbers<Modulus>> numbers;
  for (const engine::Natural& modulus : ntt_of(problem).moduli) numbers.emplace_back(problem, modulus);
  return numbers;
}

}  // namespace

std::vector<double> seeded_filters(const Problem& problem) {
  Problem filters{.op = &transform_of(problem), .type = problem.type, .batch = {{convolution_of(problem)->filters}}};
  for (const int64_t taps : convolution_of(problem)->filter) filters.axes.push_back({taps});
  if (via(problem) == Via::ntt) edit_ntt(filters).moduli = {ntt_of(problem).moduli.front()};
  return seeded_input(engine::with_packed_strides(filters), kFilterSeed, ResidueKind::any_words);
}

template <class Real>
std::vector<Real> convolution_reference(const Problem& problem, const std::vector<Real>& input,
                                        const std::vector<double>& filters, Summing summing) {
  const Real scale = problem.scale;
  if (engine::is_butterfly(problem)) {
    return convolve_rows(problem, std::vector{RealNumbers<Real>{{scale}}}, input, filters, summing);
  }
  const ComplexNumbers<Real> numbers{{scale, via(problem) == Via::fft ? 2U : 1U}};
  return convolve_rows(problem, std::vector{numbers}, input, filters, summing);
}

std::vector<double> integer_convolution_reference(const Problem& problem, const std::vector<double>& input,
                                                  const std::vector<double>& filters, Summing summing) {
  if (via(problem) != Via::ntt) {
    return convolve_rows(problem, std::vector{WrappingNumbers{{}, problem.type}}, input, filters, summing);
  }
  return problem.type == engine::Scalar::u256
             ? convolve_rows(problem, numbers_of_moduli<WideModulus>(problem), input, filters, summing)
             : convolve_rows(problem, numbers_of_moduli<WordModulus>(problem), input, filters, summing);
}

template std::vector<double> convolution_reference(const Problem&, const std::vector<double>&,
                                                   const std::vector<double>&, Summing);
template std::vector<long double> convolution_reference(const Problem&, const std::vector<long double>&,
                                                        const std::vector<double>&, Summing);

}  // namespace wingbeat::testing
