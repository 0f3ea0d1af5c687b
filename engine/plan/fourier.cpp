#include "engine/plan/fourier.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/limits.hpp"

namespace wingbeat::engine {
namespace {

using Kind = Node::Kind;

// The frequency digits that a line's earlier factors have produced, and the length that they span.
struct Done {
  Sum frequency;
  int64_t length = 1;
};

void require_radices(const Node& node) {
  if (std::any_of(node.inner.begin(), node.inner.end(), [](const Node& inner) { return inner.kind != Kind::radix; })) {
    reject("{} may hold only radices", to_text(Formula{node}));
  }
}

// Twiddles come before each unit but the first, so they are plain powers of one root, in any pass.
void add_radix(FlowBuilder& builder, Dim digit, const Done& done, int sign) {
  const int64_t radix = builder.flow().extent(digit);
  if (radix > kMaxRadix) reject("radix {} is over the limit of {}", radix, kMaxRadix);
  std::vector<Step> steps;
  if (done.length > 1 && radix > 1) {
    steps.push_back({Step::Kind::twiddle, sign, done.frequency, {.length = done.length * radix}});
  }
  if (radix > 1) steps.push_back({Step::Kind::dft, sign});
  builder.add_stage(digit, std::move(steps));
}

// The chirp is even, so 2n - 2 points are enough to keep the ends of the convolution apart.
void add_bluestein(FlowBuilder& builder, Dim digit, const Node& node, int sign) {
  require_radices(node);
  const int64_t padded = length_of(node.inner);
  if (padded < std::max(2 * node.size - 2, node.size)) {
    reject("bluestein{} needs radices that multiply to at least {}, not {}", node.size, 2 * node.size - 2, padded);
  }
  const FlowBuilder::Mark mark = builder.mark();
  const Table chirp{Table::Kind::chirp, sign, node.size, node.size};
  Dim line = builder.view_in(digit, {View::Kind::weighted, {}, chirp}, node.size);
  line = builder.view_in(line, {View::Kind::zero_extended, {node.size}}, padded);
  add_complex_dft(builder, line, node.inner, -1);
  builder.convolve(mark, line,
                   {.kind = Step::Kind::filter, .table{Table::Kind::bluestein_filter, sign, node.size, padded}}, -1);
}

// Transforming twice with one sign reverses the line, so the same permutation serves the load and the store.
void add_rader(FlowBuilder& builder, Dim digit, const Node& node, int sign) {
  require_radices(node);
  const int64_t cycle = node.size - 1;
  if (length_of(node.inner) != cycle || !is_prime(node.size)) {
    reject("rader{} needs a prime, and radices that multiply to one less than it", node.size);
  }
  if (node.inner.size() < 2 || !cuts_of(node.inner).empty()) reject("rader needs two radices or more, all in one pass");
  const FlowBuilder::Mark mark = builder.mark();
  const Table order{Table::Kind::rader_order, -1, node.size, cycle};
  const Dim line = builder.view_in(digit, {View::Kind::permuted, {}, order}, cycle);
  add_complex_dft(builder, line, node.inner, -1);
  const Table filter{Table::Kind::rader_filter, sign, node.size, cycle};
  builder.convolve(mark, line, {.kind = Step::Kind::filter, .table = filter, .origin = digit}, 1);
}

Dim add_packed_real(FlowBuilder& builder, Dim digit, const Node& node, int sign) {
  const int64_t half = length_of(node.inner);
  const int64_t pairs = half / 2 + 1;
  const Dim packed = builder.view_in(digit, {View::Kind::pairs}, half, Element::complex);
  add_complex_dft(builder, packed, node.inner, sign);

  builder.cross(cuts_of(node.inner).empty() ? Boundary::shared : Boundary::memory);
  const Dim mirrored = builder.view_in(packed, {View::Kind::mirrored, {half, 0}}, 2 * pairs);
  const std::vector<Dim> digits = builder.split(mirrored, {pairs, 2});
  const Table turned_roots{Table::Kind::roots, sign, 8 * half, pairs, 4, 2 * half};
  builder.add_stage(digits[1], {{Step::Kind::untangle, sign, {{digits[0], 1}}, turned_roots}});
  builder.merge(mirrored, {{digits[0], 2}, {digits[1], 1}});
  if (sign < 0) builder.flow().gain /= 2;
  return builder.view_out(mirrored, {View::Kind::mirrored, {half, 1}}, half + 1);
}

Dim add_factor(FlowBuilder& builder, Dim digit, const Node& node, const Done& done, int sign) {
  if (node.kind == Kind::axis || node.kind == Kind::copy) reject("axes and copies cannot stand inside an axis");
  if (node.is_base() || node.kind == Kind::low_radix)
    reject("{} is not a step of a Fourier transform", to_text(Formula{node}));
  if (node.kind != Kind::radix && done.length > 1) {
    reject("{} must be at the signal's end of its line, before the radices", to_text(Formula{node}));
  }
  if (node.kind == Kind::real) return add_packed_real(builder, digit, node, sign);
  if (node.kind == Kind::radix) add_radix(builder, digit, done, sign);
  if (node.kind == Kind::bluestein) add_bluestein(builder, digit, node, sign);
  if (node.kind == Kind::rader) add_rader(builder, digit, node, sign);
  return digit;
}

template <class Part>
std::vector<int64_t> lengths_of(const std::vector<Part>& parts) {
  std::vector<int64_t> lengths(parts.size());
  std::transform(parts.begin(), parts.end(), lengths.begin(), [](const Part& part) { return length_of(part); });
  return lengths;
}

// Splits `line` into the parts' lengths, has `add(digit, part, done)` transform each, and merges their frequencies.
template <class Part, class Add>
Dim add_parts(FlowBuilder& builder, Dim line, const std::vector<Part>& parts, Done done, Add add) {
  const std::vector<int64_t> lengths = lengths_of(parts);
  const std::vector<Dim> digits = builder.split(line, lengths);
  const int64_t length_before = done.length;
  Sum frequency;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Dim bins = add(digits[i], parts[i], done);
    frequency.push_back({bins, done.length / length_before});
    done.frequency.push_back({bins, done.length});
    done.length *= lengths[i];
  }
  if (parts.size() == 1) return frequency[0].dim;
  builder.merge(line, frequency);
  return line;
}

// Each run of factors between cuts gets a dimension of its own, so that its pass can work in place.
Dim add_runs(FlowBuilder& builder, Dim line, const Formula& factors, int sign) {
  const std::vector<Formula> runs = runs_of(factors);
  if (factors[0].kind == Kind::real && runs[0].size() > 1) reject("real(...) must end its axis or its pass");
  return add_parts(builder, line, runs, {}, [&](Dim run_dim, const Formula& run, const Done& before_run) {
    if (&run != &runs.front()) builder.cross(run.front().before);
    return add_parts(builder, run_dim, run, before_run, [&](Dim digit, const Node& factor, const Done& done) {
      return add_factor(builder, digit, factor, done, sign);
    });
  });
}

}  // namespace

void split_early(FlowBuilder& builder, Dim line, const Formula& factors) {
  builder.split(line, lengths_of(runs_of(factors)));
}

void add_complex_dft(FlowBuilder& builder, Dim line, const Formula& factors, int sign) {
  if (std::any_of(factors.begin(), factors.end(), [](const Node& factor) { return factor.kind == Kind::real; })) {
    reject("real(...) stands only at the signal's end of a real axis");
  }
  add_runs(builder, line, factors, sign);
}

Dim add_real_dft(FlowBuilder& builder, Dim line, const Formula& factors, int sign) {
  const int64_t length = builder.flow().extent(line);
  int64_t period = 1;
  if (factors[0].kind == Kind::real) {
    if (std::count_if(factors.begin(), factors.end(), [](const Node& f) { return f.kind == Kind::real; }) > 1) {
      reject("an axis has one real(...) at most");
    }
    line = add_runs(builder, line, factors, sign);
    if (factors.size() == 1) return line;
    period = length_of(factors[0]);
  } else {
    line = builder.view_in(line, {View::Kind::real_part}, length, Element::complex);
    add_complex_dft(builder, line, factors, sign);
  }
  return builder.view_out(line, {View::Kind::hermitian, {length, period}}, length / 2 + 1);
}

}  // namespace wingbeat::engine
