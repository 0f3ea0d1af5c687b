// The records of hadamard, the zeta transforms and structured.
#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <string>
#include <utility>

#include "cache/hash.hpp"
#include "engine/common/error.hpp"
#include "engine/files/refuse.hpp"
#include "engine/math/integers.hpp"
#include "engine/npy/npy.hpp"
#include "engine/operators/butterflies/definition.hpp"
#include "engine/operators/butterflies/stages.hpp"
#include "engine/operators/butterflies/tables.hpp"
#include "engine/operators/list.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/options.hpp"

namespace wingbeat::engine {
namespace {

SignMatrix signs_of(const npy::NpyArray& array) {
  const npy::Shape& shape = array.header.shape;
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] < 2 || shape[0] > kMaxBaseOrder) {
    files::refuse("the file's shape is {}: save a square matrix of order 2 to {}", npy::shape_text(shape),
                  kMaxBaseOrder);
  }
  SignMatrix matrix{static_cast<int>(shape[0]), {}};
  for (const double value : npy::doubles_of(array)) {
    if (std::abs(value) != 1) files::refuse("it holds {}: save entries of +1 and -1, and scale with norm=", value);
    matrix.entries.push_back(static_cast<int8_t>(value));
  }
  if (!is_hadamard(matrix)) files::refuse("its rows are not orthogonal, so it is not a Hadamard matrix");
  return matrix;
}

// A caller's base, from a .npy file of any numeric dtype. Anything but a Hadamard matrix is rejected.
SignMatrix read_base_file(const std::string& path) {
  try {
    return signs_of(npy::read_npy(path, size_t{kMaxBaseOrder} * kMaxBaseOrder, files::Pipes::refused));
  } catch (const files::Refusal& refusal) {
    reject("base={} is no use: {}", path, refusal.what());
  }
}

constexpr Scalar kZetaTypes[] = {Scalar::u32, Scalar::u64, Scalar::f32, Scalar::f64, Scalar::f32x2, Scalar::f64x2};
constexpr Scalar kHadamardTypes[] = {Scalar::u32, Scalar::u64, Scalar::f16,   Scalar::bf16,
                                     Scalar::f32, Scalar::f64, Scalar::f32x2, Scalar::f64x2};

std::array<double, 4> parse_matrix(std::string_view text) {
  const std::vector<std::string_view> entries = split(text, ',');
  std::array<double, 4> matrix{};
  if (entries.size() != matrix.size()) {
    reject("{} in matrices= is not a 2x2 matrix: write a,b,c,d, with ';' between matrices", shown(text));
  }
  for (size_t entry = 0; entry < matrix.size(); ++entry)
    matrix[entry] = parse_real(entries[entry], "an entry of matrices=");
  return matrix;
}

constexpr std::string_view kBase32Digits = "0123456789abcdefghijklmnopqrstuv";
constexpr int kBitsInDigit = 5;

// "K:DIGITS" has a bit for each entry in row-major order, set for -1, the first in a digit's highest place.
std::string spelled_out(const SignMatrix& matrix) {
  std::string digits(ceil_div(std::ssize(matrix.entries), kBitsInDigit), 0);
  for (size_t i = 0; i < matrix.entries.size(); ++i) {
    char& digit = digits[i / kBitsInDigit];
    digit = static_cast<char>(digit | (matrix.entries[i] < 0 ? 1 : 0) << (kBitsInDigit - 1 - i % kBitsInDigit));
  }
  for (char& digit : digits) digit = kBase32Digits.at(digit);
  return fmt::format("{}:{}", matrix.order, digits);
}

SignMatrix parse_signs(int64_t order, std::string_view digits) {
  if (order < 2 || order > kMaxBaseOrder)
    reject("a base's order runs from 2 to {}, and this has {}", kMaxBaseOrder, order);
  if (std::ssize(digits) != ceil_div(order * order, kBitsInDigit))
    reject("base={}: needs {} digits, not {}", order, ceil_div(order * order, kBitsInDigit), digits.size());
  SignMatrix matrix{static_cast<int>(order), {}};
  for (const char digit : digits) {
    const size_t bits = kBase32Digits.find(static_cast<char>(std::tolower(static_cast<unsigned char>(digit))));
    if (bits == std::string_view::npos)
      reject("base={}: takes digits from 0 to 9 and a to v, not {}", order, shown({&digit, 1}));
    for (int bit = kBitsInDigit; bit-- > 0;) matrix.entries.push_back((bits >> bit & 1U) != 0 ? -1 : 1);
  }
  matrix.entries.resize(order * order);
  if (!is_hadamard(matrix)) reject("the rows of this base are not orthogonal, so it is not a Hadamard matrix");
  return matrix;
}

std::string base_text(const Base& base) {
  if (!base.matrix) return std::to_string(base.order);
  return base.path.empty() ? spelled_out(*base.matrix) : quoted_name(base.path);
}

Base parse_base(std::string_view text) {
  const size_t colon = text.find(':');
  if (const auto order = parse_integer(text.substr(0, colon)); order && colon != std::string_view::npos) {
    auto matrix = std::make_shared<const SignMatrix>(parse_signs(*order, text.substr(colon + 1)));
    return {matrix->order, {}, matrix};
  }
  const auto order = parse_integer(text);
  if (!order) {
    std::string path = unquoted_name(text);
    auto matrix = std::make_shared<const SignMatrix>(read_base_file(path));
    return {matrix->order, std::move(path), matrix};
  }
  if (*order < 1 || *order > kMaxBaseOrder)
    reject("base= cannot be {}: orders run from 1 to {}", shown(text), kMaxBaseOrder);
  return {static_cast<int>(*order)};
}

// Shorter lines need a low stage for their loads to coalesce.
bool has_short_scale_groups(const Problem& problem) {
  constexpr int64_t kLeastLine = 1024;
  const Ends& ends = ends_of(problem);
  const int64_t line = problem.axes.back().length;
  return ends.quantized && ends.group > 0 && ends.group < line && line >= kLeastLine;
}

// The common part of these records, which differ only in what they do to a pair of values.
class Butterflies : public Transform {
 public:
  Butterflies(const OperatorFacts& given, PairRule rule) : Transform(given), rule_(rule) {}

  std::vector<Option> options() const override { return {kInverse, kPad, kCompute, kRound}; }
  void check(const Problem& problem) const override { validate_butterfly(problem); }
  void write_tables(const Problem& problem, const Schedule& schedule, std::byte* to) const override {
    write_matrix_tables(problem, schedule, to);
  }

  void add_axis(Line& line) const override { add_butterflies(line, rule_); }
  std::vector<Formula> factorings(const Problem& problem, size_t axis, const FactoringLimits& limits) const override {
    return butterfly_factorings(problem, axis, limits, problem.round_each_stage);
  }
  std::vector<Formula> lopsided(const Problem& /*problem*/, size_t /*axis*/,
                                FactoringLimits /*limits*/) const override {
    return {};
  }
  bool keeps_positions(const Problem& /*problem*/) const override { return true; }

  Ring ring(const Problem& problem, Arithmetic arithmetic) const override {
    Ring real = Transform::ring(problem, arithmetic);
    real.is_complex = false;
    return real;
  }

  // round=stage fixes the order of the stages, which rules out a low one. After a low one each thread's values lie far
  // apart, and so in many scale groups.
  void add_facts(const Problem& problem, SearchSpace& space) const override {
    space.has_low_stage = !problem.round_each_stage && !has_short_scale_groups(problem);
  }
  void add_facts(const Problem& /*problem*/, Graph& /*graph*/) const override {}

 private:
  PairRule rule_;
};

class Hadamard final : public Butterflies {
 public:
  Hadamard() : Butterflies({.name = "hadamard", .types = kHadamardTypes}, PairRule::sum_and_difference) {}

  std::vector<Option> options() const override {
    return {kInverse,
            kPad,
            kNorm,
            kCompute,
            kRound,
            {"base", Option::Kind::file, Option::Scope::spectrum},
            {"transposed", Option::Kind::flag, Option::Scope::spectrum},
            {"block", Option::Kind::value, Option::Scope::spectrum}};
  }

  void read(const Options& options, Problem& problem) const override {
    Transform::read(options, problem);
    auto& own = problem.own.edit<ButterflyOptions>();
    own.transposed = options.contains("transposed");
    if (options.contains("base")) own.base = parse_base(options.at("base"));
    if (options.contains("block")) own.block = parse_positive(options.at("block"), "block", "a length, like 128");
  }

  std::string trailing_text(const Problem& problem) const override {
    const auto& [base, is_transposed, block, matrices] = butterflies_of(problem);
    std::string text;
    if (base.order != 0) text += " base=" + base_text(base);
    if (is_transposed) text += " transposed";
    return block == 0 ? text : text + fmt::format(" block={}", block);
  }

  // A caller's base enters the key by its content, not its path.
  std::string take_key(Problem& problem) const override {
    Transform::take_key(problem);
    if (!butterflies_of(problem).base.matrix) return "";
    const Base file = std::exchange(problem.own.edit<ButterflyOptions>().base, {});
    const std::vector<int8_t>& signs = file.matrix->entries;
    const cache::Hash hash = cache::hash_of({reinterpret_cast<const char*>(signs.data()), signs.size()});
    return fmt::format(" base={}:{}", file.order, cache::to_hex(hash));
  }

  int64_t mixed_length(const Problem& problem, size_t axis) const override { return block_length(problem, axis); }

  // block=B is a last axis of length B, and one more batch axis.
  Rearrangement spell_out(Problem& problem) const override {
    const int64_t block = std::exchange(problem.own.edit<ButterflyOptions>().block, 0);
    if (block == 0) return {};
    Axis& last = problem.axes.back();
    problem.batch.push_back({last.length / block, block * last.input_stride, block * last.output_stride});
    last.length = block;
    return {.new_batch_axis_is_slower = block > 1};
  }

  // A convolution's integers grow by the length, which it then divides by.
  Scalar product_scalar(const Problem& problem) const override {
    return problem.type == Scalar::u32 ? Scalar::u64 : Transform::product_scalar(problem);
  }

  using Butterflies::add_facts;
  void add_facts(const Problem& problem, Graph& graph) const override {
    graph.growth = Growth::sums;
    graph.base_rows = [&problem](size_t axis) { return sign_rows(base_matrix(problem, axis)); };
  }
};

class Zeta final : public Butterflies {
 public:
  explicit Zeta(bool over_subsets)
      : Butterflies({.name = over_subsets ? "subset-zeta" : "superset-zeta",
                     .types = kZetaTypes,
                     .period_factor = 0,
                     .adjoint = over_subsets ? "superset-zeta" : "subset-zeta"},
                    over_subsets ? PairRule::add_u_to_v : PairRule::add_v_to_u) {}
};

class Structured final : public Butterflies {
 public:
  Structured() : Butterflies({.name = "structured", .period_factor = 0, .adjoint = ""}, PairRule::matrix) {}

  std::vector<Option> options() const override { return {kInverse, kPad, kCompute, kRound, {"matrices"}}; }

  void read(const Options& options, Problem& problem) const override {
    Transform::read(options, problem);
    if (!options.contains("matrices")) return;
    for (const std::string_view text : split(options.at("matrices"), ';'))
      problem.own.edit<ButterflyOptions>().matrices.push_back(parse_matrix(text));
  }

  std::string trailing_text(const Problem& problem) const override {
    std::string text;
    for (const auto& matrix : butterflies_of(problem).matrices)
      text += fmt::format("{}{}", text.empty() ? " matrices=" : ";", fmt::join(matrix, ","));
    return text;
  }

  std::string take_key(Problem& problem) const override {
    problem.own.edit<ButterflyOptions>().matrices.clear();
    return {};
  }
};

}  // namespace

bool is_butterfly(const Problem& problem) {
  return dynamic_cast<const Butterflies*>(&transform_of(problem)) != nullptr;
}

const Transform& hadamard_operator() { return record<Hadamard>(); }
const Transform& subset_zeta_operator() { return record<Zeta, true>(); }
const Transform& superset_zeta_operator() { return record<Zeta, false>(); }
const Transform& structured_operator() { return record<Structured>(); }

}  // namespace wingbeat::engine
