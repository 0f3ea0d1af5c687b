// The cosine and sine transforms of types I to IV, each as views around a DFT.
#include "engine/common/error.hpp"
#include "engine/operators/list.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kShortLine = 32;

enum class Wave { cosine, sine };

OperatorFacts trigonometric_facts(Wave wave, int type) {
  static constexpr std::string_view kNames[2][4]{{"dct1", "dct2", "dct3", "dct4"}, {"dst1", "dst2", "dst3", "dst4"}};
  const bool is_sine = wave == Wave::sine;
  const int single_ends = type == 1 ? (is_sine ? 0 : kFirstEnd | kLastEnd) : is_sine ? kLastEnd : kFirstEnd;
  return {.name = kNames[is_sine ? 1 : 0][type - 1],
          .period_factor = 2,
          .period_offset = type > 1  ? 0
                           : is_sine ? 2
                                     : -2,
          .signal_single_ends = type == 1 || type == 3 ? single_ends : 0,
          .spectrum_single_ends = type <= 2 ? single_ends : 0};
}

int sign_of(const Line& line) { return line.builder.course.runs_backwards ? 1 : -1; }

// Using the line's symmetry makes stages that cannot run backwards.
void add_extension_dft(Line& line) {
  if (line.builder.course.is_mirrored) return line.real_dft(sign_of(line));
  line.dim = add_symmetric_dft(line.builder, line.dim, line.factors);
}

void add_cosine1(Line& line) {
  const int64_t n = line.n;
  const bool orthogonal = line.problem.norm == Norm::ortho;
  if (orthogonal) line.in({View::Kind::weighted_ends, {n - 1}}, n);
  // Backwards, the extension is a second copy of the results.
  line.in({sign_of(line) < 0 ? View::Kind::even_extension : View::Kind::zero_extended, {n}}, 2 * (n - 1));
  add_extension_dft(line);
  line.out({View::Kind::real_part}, n, Element::real);
  if (orthogonal) line.out({View::Kind::weighted_ends, {n - 1}}, n);
}

void add_sine1(Line& line) {
  line.in({View::Kind::odd_extension, {line.n}}, 2 * (line.n + 1));
  add_extension_dft(line);
  line.out({View::Kind::sine_part, {line.n}}, line.n, Element::real);
}

// Makhoul's algorithm. Backwards it is type III.
void add_cosine2(Line& line) {
  const int sign = sign_of(line);
  const int64_t n = line.n;
  const int64_t bins = n / 2 + 1;
  line.in({View::Kind::evens_then_odds, {n}}, n);
  line.real_dft(sign);
  line.out(weights(sign, 4 * n, bins, 1, 0), bins);
  line.out({View::Kind::folded_bins, {n}}, n, Element::real);
  if (line.problem.norm == Norm::ortho) line.out({View::Kind::weighted_ends, {0}}, n);
  if (sign < 0) line.builder.graph().gain *= 2;
}

void add_cosine4(Line& line) {
  const int64_t n = line.n;
  const int64_t length = n % 2 == 0 ? n / 2 : n;
  if (n % 2 == 0) {
    line.in({View::Kind::opposite_pairs, {n}}, length, Element::complex);
  } else {
    line.in({View::Kind::alternating}, n);
    line.in({View::Kind::evens_then_odds, {n}}, n);
    line.in({View::Kind::real_part}, n, Element::complex);
  }
  line.in(weights(-1, 2 * n, length, 1, 0), length);
  line.dft({});
  line.out(weights(-1, 8 * n, length, n % 2 == 0 ? 4 : 2, 1), length);
  line.out(n % 2 == 0 ? View{View::Kind::opposite_pairs, {n}} : View{View::Kind::real_part}, n, Element::real);
  line.builder.graph().gain *= 2;
}

class Trigonometric final : public Transform {
 public:
  Trigonometric(Wave wave, int type) : Transform(trigonometric_facts(wave, type)), wave_(wave), type_(type) {}

  void check(const Problem& problem) const override {
    for (const Axis& axis : problem.axes) {
      if (facts.period_factor * axis.length + facts.period_offset == 0)
        reject("dct1 needs every length to be at least 2");
    }
  }

  // norm=ortho also weights the end elements, which changes the kernel, so it stays in the key.
  std::string take_key(Problem& problem) const override {
    return problem.norm == Norm::ortho ? "" : Transform::take_key(problem);
  }

  // Except for type I, a sine transform is the cosine one of the signal with alternating signs, read backwards.
  void add_axis(Line& line) const override {
    if (type_ == 1) return wave_ == Wave::sine ? add_sine1(line) : add_cosine1(line);
    if (wave_ == Wave::sine) line.in({View::Kind::alternating}, line.n);
    type_ == 4 ? add_cosine4(line) : add_cosine2(line);
    if (wave_ == Wave::sine) line.out({View::Kind::reversed, {line.n}}, line.n);
  }

  Core core(const Problem& problem, size_t axis) const override {
    const int64_t n = transform_length(problem, axis);
    if (type_ == 4) return {n % 2 == 0 ? n / 2 : n, false};
    // Along the last axis, half(...) stores in short pieces. That pays only for one unit, or for type I's symmetry.
    const bool suits_half = axis + 1 < problem.axes.size() || (axis > 0 && (type_ == 1 || n <= kShortLine));
    return {.length = type_ == 1 ? 2 * n + facts.period_offset : n, .is_real = true, .suits_half = suits_half};
  }

  // Even one point is scaled.
  bool is_identity(const Problem& /*problem*/, size_t /*axis*/) const override { return false; }
  bool runs_backwards(const Problem& problem) const override { return type_ == (problem.inverse ? 2 : 3); }

 private:
  Wave wave_;
  int type_;
};

}  // namespace

const Transform& dct1_operator() { return record<Trigonometric, Wave::cosine, 1>(); }
const Transform& dct2_operator() { return record<Trigonometric, Wave::cosine, 2>(); }
const Transform& dct3_operator() { return record<Trigonometric, Wave::cosine, 3>(); }
const Transform& dct4_operator() { return record<Trigonometric, Wave::cosine, 4>(); }
const Transform& dst1_operator() { return record<Trigonometric, Wave::sine, 1>(); }
const Transform& dst2_operator() { return record<Trigonometric, Wave::sine, 2>(); }
const Transform& dst3_operator() { return record<Trigonometric, Wave::sine, 3>(); }
const Transform& dst4_operator() { return record<Trigonometric, Wave::sine, 4>(); }

}  // namespace wingbeat::engine
