#include "engine/operators/fourier/dft.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

using Kind = Node::Kind;

// The right angle's 3/4.
constexpr int64_t kQuarters = 4;
constexpr int64_t kOffsetQuarters = 3;

// Twiddles come before each unit but the first, so they are plain powers of one root, in any pass. A twist only
// changes that root, and gives the first unit one too.
void add_radix(GraphBuilder& builder, Dim digit, const Done& done, const DftForm& form) {
  const int64_t radix = builder.graph().extent(digit);
  if (radix > kMaxRadix) reject("radix {} is over the limit of {}", radix, kMaxRadix);
  if (form.unit_steps) return builder.add_stage(digit, form.unit_steps(radix, done, form));
  if (radix == 1) return builder.add_stage(digit, {});
  std::vector<Step> steps;
  if (form.reverses_signal) steps.push_back({Step::Kind::reverse_bits});
  if (done.length > 1 || form.twisted_length > 0 || form.is_right_angle) {
    Table roots = roots_of_order(done.length * radix, form);
    roots.twist_power = form.twisted_length / (done.crossed * roots.length);
    roots.reversed_count = form.reverses_bins ? done.length : 0;
    if (form.is_right_angle) {
      roots.step = kQuarters * done.crossed;
      roots.start = kOffsetQuarters;
      roots.length *= roots.step;
    }
    steps.push_back({Step::Kind::twiddle, form.sign, done.frequency, roots});
  }
  steps.push_back({Step::Kind::dft, form.sign, {}, roots_of_order(radix, form)});
  if (form.reverses_bins) steps.push_back({Step::Kind::reverse_bits});
  builder.add_stage(digit, std::move(steps));
}

// A view cannot multiply in a prime field, so there the chirp is the first step of the convolution's first stage.
void add_chirp_step(Stage& stage, Dim line, const Table& chirp) {
  const Sum position = in_digits({{line, 1}}, stage.read().definitions);
  stage.steps.insert(stage.steps.begin(), {Step::Kind::filter, chirp.sign, position, chirp});
}

void add_bluestein(GraphBuilder& builder, Dim digit, const Node& node, const DftForm& form) {
  require_radices(node);
  const int64_t padded = length_of(node.inner);
  const int64_t least = least_bluestein_length(node.size, form.needs_half);
  if (padded < least)
    reject("bluestein{} needs radices that multiply to at least {}, not {}", node.size, least, padded);
  const bool is_modular = builder.graph().ring.field.has_value();
  const GraphBuilder::Mark mark = builder.mark();
  Table table{
      .kind = Table::Kind::chirp, .sign = form.sign, .length = node.size, .count = node.size, .axis = form.axis};
  Dim line = is_modular ? digit : builder.view_in(digit, {View::Kind::weighted, {}, table}, node.size);
  line = builder.view_in(line, {View::Kind::zero_extended, {node.size}}, padded);
  add_dft(builder, line, node.inner, {.root_order = is_modular ? padded : 0});
  table.count = padded;
  if (is_modular) add_chirp_step(builder.graph().stages[mark.stage], line, table);
  table.kind = Table::Kind::bluestein_filter;
  builder.mirror_around_filter(mark, line, {.kind = Step::Kind::filter, .table = table}, -1);
  if (is_modular) builder.graph().stages[mark.stage].steps[0].table.twist_power = form.twisted_length / node.size;
}

// Transforming twice with one sign reverses the line, so the same permutation serves the load and the store.
void add_rader(GraphBuilder& builder, Dim digit, const Node& node, int sign) {
  require_radices(node);
  const int64_t cycle = node.size - 1;
  if (length_of(node.inner) != cycle || !is_prime(node.size)) {
    reject("rader{} needs a prime, and radices that multiply to one less than it", node.size);
  }
  if (node.inner.size() < 2 || !cuts_of(node.inner).empty()) reject("rader needs two radices or more, all in one pass");
  const GraphBuilder::Mark mark = builder.mark();
  const Table order{Table::Kind::rader_order, -1, node.size, cycle};
  const Dim line = builder.view_in(digit, {View::Kind::permuted, {}, order}, cycle);
  add_dft(builder, line, node.inner, {});
  const Table filter{Table::Kind::rader_filter, sign, node.size, cycle};
  builder.mirror_around_filter(mark, line, {.kind = Step::Kind::filter, .table = filter, .set_aside = digit}, 1);
}

Dim add_packed_real(GraphBuilder& builder, Dim digit, const Node& node, int sign) {
  const int64_t half = length_of(node.inner);
  const int64_t pairs = half / 2 + 1;
  const Dim packed = builder.view_in(digit, {View::Kind::pairs}, half, Element::complex);
  add_dft(builder, packed, node.inner, {sign});

  builder.cross(cuts_of(node.inner).empty() ? Boundary::shared : Boundary::memory);
  const Dim mirrored = builder.view_in(packed, {View::Kind::mirrored, {half, 0}}, 2 * pairs);
  const std::vector<Dim> digits = builder.split(mirrored, {pairs, 2});
  const Table turned_roots{Table::Kind::roots, sign, 8 * half, pairs, 4, 2 * half};
  builder.add_stage(digits[1], {{Step::Kind::untangle, sign, {{digits[0], 1}}, turned_roots}});
  builder.merge(mirrored, {{digits[0], 2}, {digits[1], 1}});
  if (sign < 0) builder.graph().gain /= 2;
  return builder.view_out(mirrored, {View::Kind::mirrored, {half, 1}}, half + 1);
}

// What real(...) is in a right-angle transform. Where a mapping counts passes, or deals stages to teams, it has as many
// as in any other transform, so it ends in a copy.
Dim add_right_angle_head(GraphBuilder& builder, Dim digit, const Node& node, const DftForm& form) {
  add_dft(builder, digit, node.inner, form);
  const bool has_cut = !cuts_of(node.inner).empty();
  if (!has_cut && !builder.has_teams) return digit;
  builder.cross(has_cut ? Boundary::memory : Boundary::shared);
  builder.add_stage(kNoDim, {});
  return digit;
}

Dim add_factor(GraphBuilder& builder, Dim digit, const Node& node, const Done& done, const DftForm& form) {
  if (node.kind == Kind::axis) reject("an axis cannot stand inside another");
  if (node.kind == Kind::copy) reject("inside an axis, a copy opens or closes a run of other stages");
  if (node.kind == Kind::bitrev) reject("bitrev stands at the signal's end of its line, with radices beside it");
  if (node.is_base() || node.kind == Kind::low_radix)
    reject("{} is not a step of a Fourier transform", to_text(Formula{node}));
  if (node.kind != Kind::radix && done.length * (node.kind == Kind::cufftdx ? 1 : done.crossed) > 1) {
    reject("{} must be at the signal's end of its line, before the radices", to_text(Formula{node}));
  }
  if (node.kind == Kind::half) return add_right_angle_head(builder, digit, node, form);
  if (node.kind != Kind::radix && form.is_right_angle) {
    const int64_t length = length_of(node);
    const int64_t order = kQuarters * done.crossed * length;
    digit = builder.view_in(digit, weights(form.sign, order, length, kOffsetQuarters, 0), length);
  }
  if (node.kind == Kind::real) return add_packed_real(builder, digit, node, form.sign);
  if (node.kind == Kind::radix) add_radix(builder, digit, done, form);
  if (node.kind == Kind::bluestein) add_bluestein(builder, digit, node, form);
  if (node.kind == Kind::rader) add_rader(builder, digit, node, form.sign);
  if (node.kind == Kind::cufftdx) add_cufftdx(builder, digit, node, form);
  return digit;
}

// A digit for each part. The first part takes the signal's slowest digit, which bit reversal stores fastest.
template <class Part>
std::vector<Dim> split_signal(GraphBuilder& builder, Dim line, const std::vector<Part>& parts, const DftForm& form) {
  std::vector<int64_t> lengths = collect(parts, [](const Part& part) { return length_of(part); });
  if (form.reverses_signal) std::reverse(lengths.begin(), lengths.end());
  std::vector<Dim> digits = builder.split(line, lengths);
  if (form.reverses_signal) std::reverse(digits.begin(), digits.end());
  return digits;
}

// Splits `line` into the parts' lengths, has `add(digit, part, done)` transform each, and merges their frequencies.
template <class Part, class Add>
Dim add_parts(GraphBuilder& builder, Dim line, const std::vector<Part>& parts, Done done, const DftForm& form,
              Add add) {
  const std::vector<Dim> digits = split_signal(builder, line, parts, form);
  Done own;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Dim bins = add(digits[i], parts[i], done);
    own.append(bins, length_of(parts[i]), form);
    done.append(bins, length_of(parts[i]), form);
  }
  if (parts.size() == 1) return own.frequency[0].dim;
  builder.merge(line, own.frequency);
  return line;
}

// Returns the dimension of the run's bins.
Dim add_run(GraphBuilder& builder, Dim run_dim, const Formula& run, const Done& before_run, const DftForm& form) {
  const auto hand_over_to = [&](const Node& node) {
    if (node.before == Boundary::warp) builder.cross(Boundary::warp);
  };
  const bool opens = run.size() > 1 && run.front().kind == Kind::copy;
  const bool closes = run.size() > (opens ? 2 : 1) && run.back().kind == Kind::copy;
  if (opens) builder.add_stage(kNoDim, {});
  const Formula units(run.begin() + (opens ? 1 : 0), run.end() - (closes ? 1 : 0));
  const Dim bins =
      add_parts(builder, run_dim, units, before_run, form, [&](Dim digit, const Node& factor, const Done& done) {
        hand_over_to(factor);
        return add_factor(builder, digit, factor, done, form);
      });
  if (closes) {
    hand_over_to(run.back());
    builder.add_stage(kNoDim, {});
  }
  return bins;
}

}  // namespace

void require_radices(const Node& node) {
  if (std::any_of(node.inner.begin(), node.inner.end(), [](const Node& inner) { return inner.kind != Kind::radix; })) {
    reject("{} may hold only radices", to_text(Formula{node}));
  }
}

void require_complex(std::span<const Node> factors) {
  const auto real = std::ranges::find_if(factors, &Node::is_real);
  if (real != factors.end()) reject("{} stands only at the signal's end of a real axis", to_text(Formula{*real}));
}

Table roots_of_order(int64_t order, const DftForm& form) {
  return {.length = order, .axis = form.axis, .root_order = form.root_order};
}

// Each run of factors between cuts gets a dimension of its own, so that its pass can work in place.
Dim add_runs(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form, const Done& done) {
  const std::vector<Formula> runs = runs_of(factors);
  if (factors[0].kind == Kind::real && runs[0].size() > 1) reject("real(...) must end its axis or its pass");
  return add_parts(builder, line, runs, done, form, [&](Dim run_dim, const Formula& run, const Done& before_run) {
    if (&run == &runs.front()) return add_run(builder, run_dim, run, before_run, form);
    builder.cross(run.front().before);
    // cuFFTDx has no twiddle step to fold the one between passes into.
    const bool folds = builder.cross_twiddle == Cross::folded &&
                       std::ranges::none_of(run, [](const Node& node) { return node.kind == Kind::cufftdx; });
    if (folds) return add_run(builder, run_dim, run, before_run, form);
    const size_t cut = builder.graph().stages.size();
    const Dim bins = add_run(builder, run_dim, run, {.crossed = before_run.length}, form);
    add_cross_step(builder, cut, run_dim, before_run, form);
    return bins;
  });
}

std::vector<Dim> split_early(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form) {
  return factors[0].kind == Kind::bitrev ? std::vector{line} : split_signal(builder, line, runs_of(factors), form);
}

void add_dft(GraphBuilder& builder, Dim line, const Formula& factors, const DftForm& form) {
  require_complex(factors);
  if (factors[0].kind == Kind::bitrev)
    return add_reversed_dft(builder, line, {factors.begin() + 1, factors.end()}, form);
  const Dim bins = add_runs(builder, line, factors, form);
  if (bins != line) builder.merge(line, {{bins, 1}});
}

}  // namespace wingbeat::engine
