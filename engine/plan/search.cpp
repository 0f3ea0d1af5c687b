// A descent over drafts, changing one choice at a time. Each draft is scored with its best launches.
#include "engine/plan/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/butterfly_shapes.hpp"
#include "engine/plan/joining.hpp"
#include "engine/plan/launch_search.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/ntt.hpp"
#include "engine/plan/prediction.hpp"
#include "engine/problem/convolution.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kFullBatchBytes = int64_t{512} << 20;
constexpr double kShortJobSeconds = 50e-6;
constexpr std::array<int64_t, 7> kRadixCaps{32, 16, 24, 12, 8, 4, 48};
constexpr std::array<int64_t, 3> kFieldRadixCaps{32, 16, 8};

struct AxisDraft {
  size_t shape = 0;
  int64_t cap = 32;
  bool shares_pass = false;  // With the axis before it.
  int64_t low_radix = 1;
  int64_t end_radix = 1;  // At a reversed side.
};

struct Draft {
  std::vector<AxisDraft> axes;  // In the formula's forward order.
  bool copies_first = false;
  bool copies_last = false;
  Arithmetic arithmetic = Arithmetic::unspecified;
};

bool has_rader(const Formula& formula) {
  return std::any_of(formula.begin(), formula.end(),
                     [](const Node& node) { return node.kind == Node::Kind::rader || has_rader(node.inner); });
}

class Search {
 public:
  Search(const Problem& problem, const Machine& machine, bool is_wide)
      : problem_(with_batch_class(mapping_twin(problem))),
        machine_(machine),
        is_wide_(is_wide),
        word_(prepared_scalar(problem)) {
    if (problem.op == Operator::ntt) start_in_field();
    for (size_t axis = problem.axes.size(); axis-- > 0;) add_shapes(axis);
    draft_.axes.resize(shapes_.size(), {.cap = word_ == Scalar::u256 ? 8 : bytes_of(word_) >= 8 ? 16 : 32});
    if (has_low_stage()) draft_.axes[0].low_radix = 32;
    const bool has_shapes = std::none_of(shapes_.begin(), shapes_.end(), [](const auto& all) { return all.empty(); });
    for (int sweep = 0; has_shapes && sweep < 3; ++sweep) {
      const double before = best_.seconds;
      descend();
      if (best_.seconds >= before) break;
    }
    if (best_.seconds >= kMisfitSeconds)
      reject("no mapping of this problem fits sm_{}", machine.card.spec.architecture);
  }

  const Scored& best() const { return best_; }
  std::vector<Scored>& seen() { return seen_; }

 private:
  // A reversed side ends with its unit along the fastest digit, which moves well only by way of a copy, or
  // if it is as short as one access.
  void start_in_field() {
    arithmetics_ = suitable_arithmetics(problem_);
    std::erase(arithmetics_, Arithmetic::barrett);  // It never wins.
    draft_.arithmetic = arithmetics_.front();
    word_ = field_for(problem_, draft_.arithmetic).word;
    const DftForm form = ntt_form(problem_, 0);
    draft_.copies_first = form.reverses_signal;
    draft_.copies_last = form.reverses_bins;
  }

  void add_shapes(size_t axis) {
    const DeviceSpec& spec = machine_.card.spec;
    // A prime's unit grows as its square, which software arithmetic multiplies.
    const int64_t unit_prime = is_software(word_, problem_.precision) ? 13 : word_ == Scalar::f64 ? 31 : 61;
    FactoringLimits limits{largest_tile(word_, spec), unit_prime, is_wide_ ? size_t{4} : size_t{2}};
    if (problem_.op == Operator::ntt || is_butterfly(problem_.op)) limits.tile_elements *= 2;
    if (problem_.op == Operator::ntt) {
      shapes_.push_back(ntt_shapes(problem_, axis, limits));
      limits.unit_prime = 7;
    } else if (is_butterfly(problem_.op)) {
      shapes_.push_back(butterfly_shapes(problem_, axis, limits, spec.architecture >= kFirstTensorArchitecture));
    } else {
      shapes_.push_back(axis_shapes(core_of(problem_, axis), limits));
    }
    if (convolves(problem_) || stays_in_halves(limits.unit_prime)) std::erase_if(shapes_.back(), has_convolution);
    balanced_shapes_.push_back(shapes_.back().size());
    if (is_butterfly(problem_.op) || !splits_early(problem_, axis)) return;
    for (Formula& shape : lopsided_shapes(core_of(problem_, axis).length, limits))
      shapes_.back().push_back(std::move(shape));
  }

  // Rader's and Bluestein's algorithms compute in floats. Were they only a choice, the batch would decide the
  // precision.
  bool stays_in_halves(int64_t unit_prime) const {
    for (size_t axis = 0; axis < problem_.axes.size(); ++axis) {
      if (largest_prime_factor(core_of(problem_, axis).length) > unit_prime) return false;
    }
    return problem_.compute == Scalar::f16;
  }

  bool has_low_stage() const { return is_butterfly(problem_.op) && !problem_.round_each_stage; }

  // A low stage at the end of a pass needs a copy after it, so the two are changed together.
  void vary_low_stage() {
    for (const int64_t radix : {32, 16, 64, 8, 1}) {
      for (const bool copies_last : {false, true}) {
        attempt([&](Draft& draft) {
          draft.axes[0].low_radix = radix;
          draft.copies_last = copies_last;
        });
      }
    }
  }

  void vary_reversed_end() {
    const DftForm form = ntt_form(problem_, 0);
    const int64_t radix = kWidestAccessBytes / bytes_of(problem_.type);
    if (form.reverses_signal == form.reverses_bins || radix < 2) return;
    for (size_t shape = 0; shape < balanced_shapes_[0]; ++shape) {
      for (const int64_t cap : kFieldRadixCaps) {
        attempt([&](Draft& draft) {
          draft.axes[0] = {.shape = shape, .cap = cap, .end_radix = radix};
          (form.reverses_signal ? draft.copies_first : draft.copies_last) = false;
        });
      }
    }
  }

  void try_shape(size_t a, size_t shape) {
    const auto with_shape = [&](auto change) {
      return attempt([&](Draft& draft) {
        draft.axes[a].shape = shape;
        draft.axes[a].shares_pass = shape >= balanced_shapes_[a];
        change(draft);
      });
    };
    const bool fits = with_shape([](Draft&) {});
    with_shape([&](Draft& draft) { draft.axes[a].shares_pass = a > 0; });
    // A line that nearly fills a block fits only with radices that share out evenly.
    if (!fits && shapes_.size() == 1 && cuts_of(shapes_[a][shape]).empty()) {
      for (const int64_t cap : kRadixCaps) with_shape([&](Draft& draft) { draft.axes[a].cap = cap; });
    }
    // In a field the radices decide how many products there are, so each shape deserves its own.
    if (is_wide_ && problem_.op == Operator::ntt && word_ != Scalar::u256) {
      for (const int64_t cap : kFieldRadixCaps) with_shape([&](Draft& draft) { draft.axes[a].cap = cap; });
    }
    // Rader's gather and scatter only pay in shared memory.
    if (!has_rader(shapes_[a][shape])) return;
    with_shape([](Draft& draft) { draft.copies_first = draft.copies_last = true; });
  }

  void descend() {
    for (size_t a = 0; a < shapes_.size(); ++a) {
      for (size_t shape = 0; shape < shapes_[a].size(); ++shape) try_shape(a, shape);
      for (const int64_t cap : kRadixCaps) {
        // Tiny radices only buy threads, which a long job does not lack.
        if (cap > 4 || word_ == Scalar::u256 || best_.seconds < kShortJobSeconds)
          attempt([&](Draft& draft) { draft.axes[a].cap = cap; });
      }
    }
    if (has_low_stage()) vary_low_stage();
    if (problem_.op == Operator::ntt && !convolves(problem_)) vary_reversed_end();
    for (const Arithmetic arithmetic : arithmetics_) attempt([&](Draft& draft) { draft.arithmetic = arithmetic; });
    for (const int ends : {3, 1, 2}) {
      attempt([&](Draft& draft) {
        draft.copies_first ^= (ends & 1) != 0;
        draft.copies_last ^= (ends & 2) != 0;
      });
    }
  }

  // Keeps the change if it is quicker. Returns false if it was newly found not to fit.
  template <class Change>
  bool attempt(Change change) {
    Draft draft = draft_;
    change(draft);
    Formula formula = formula_of(draft);
    if (!tried_.insert(to_text(formula).append(name_of(draft.arithmetic))).second) return true;
    Scored scored = best_joining(problem_, std::move(formula), draft.arithmetic, machine_, is_wide_ ? &seen_ : nullptr);
    const bool fits = scored.seconds < kMisfitSeconds;
    if (scored.seconds < best_.seconds) {
      best_ = std::move(scored);
      draft_ = std::move(draft);
    }
    return fits;
  }

  Formula formula_of(const Draft& draft) const {
    Formula formula;
    for (size_t a = 0; a < shapes_.size(); ++a) {
      const AxisDraft& axis = draft.axes[a];
      Formula shape = with_low_radix(shapes_[a][axis.shape], axis.low_radix);
      if (axis.end_radix > 1) shape = with_end_radix(shape, axis.end_radix, ntt_form(problem_, 0).reverses_signal);
      formula.push_back({Node::Kind::axis, 0, with_radices(shape, axis.cap),
                         a == 0 || axis.shares_pass ? Boundary::shared : Boundary::memory});
    }
    // Outside the brackets a copy needs whole lines in its tile.
    Formula& copied = problem_.op == Operator::ntt && !cuts_of(formula).empty() ? formula[0].inner : formula;
    if (draft.copies_first) copied.insert(copied.begin(), {Node::Kind::copy});
    if (draft.copies_last && !(convolves(problem_) && problem_.convolution->is_paired))
      copied.push_back({Node::Kind::copy});
    return convolves(problem_) ? Formula{{Node::Kind::convolve, 0, std::move(formula)}} : formula;
  }

  Problem problem_;
  const Machine& machine_;
  bool is_wide_;
  Scalar word_;  // Halves give way to floats in a convolution, so their tiles are sized as floats.
  std::vector<std::vector<Formula>> shapes_;
  std::vector<size_t> balanced_shapes_;  // The shapes after these always share a pass.
  std::vector<Arithmetic> arithmetics_;
  Draft draft_;
  Scored best_;
  std::set<std::string> tried_;
  std::vector<Scored> seen_;
};

// Infinite if the mapping does not lower, which the search cannot always foresee. That must not fail the whole plan.
double calibrated_seconds(const Problem& typical, const Scored& scored, const Machine& machine) {
  try {
    const Schedule schedule = lower(typical, scored.mapping, machine.card.spec);
    const Prediction prediction(typical, scored.mapping);
    return scored.seconds * (prediction.seconds(machine, schedule) / prediction.modelled_seconds(machine));
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
    return std::numeric_limits<double>::infinity();
  }
}

// The quick search's favourite, and then the wide one's by modelled time, up to `most` in all. The quick one leads
// because it is the default wherever there is no calibration, so a rival must beat it clearly.
std::vector<Scored> favourites(const Problem& problem, const Machine& machine, size_t most) {
  const auto is_quicker = [](const Scored& a, const Scored& b) { return a.seconds < b.seconds; };
  std::vector<Scored> seen = std::move(Search(problem, machine, true).seen());
  std::stable_sort(seen.begin(), seen.end(), is_quicker);
  std::vector<Scored> ranked{Search(problem, machine, false).best()};
  std::set<std::string> texts{to_text(ranked[0].mapping)};
  for (Scored& scored : seen) {
    if (scored.seconds >= kMisfitSeconds || ranked.size() == most) break;
    if (texts.insert(to_text(scored.mapping)).second) ranked.push_back(std::move(scored));
  }
  if (!machine.is_calibrated) return ranked;

  // The calibration has seen only mappings that the model likes, so it is trusted with no others.
  const std::span<Scored> shortlist = std::span(ranked).first(std::min(ranked.size(), kShortlist));
  const Problem typical = with_batch_class(mapping_twin(problem));
  for (Scored& scored : shortlist) scored.seconds = calibrated_seconds(typical, scored, machine);
  // Smaller differences are as likely to be the calibration's noise.
  shortlist[0].seconds *= 0.98;
  std::stable_sort(shortlist.begin(), shortlist.end(), is_quicker);
  const auto is_misfit = [](const Scored& scored) { return std::isinf(scored.seconds); };
  ranked.erase(std::remove_if(ranked.begin() + 1, ranked.end(), is_misfit), ranked.end());
  return ranked;
}

}  // namespace

Problem with_batch_class(Problem problem) {
  double row_bytes = bytes_of(problem.type);
  for (const Axis& axis : problem.axes) row_bytes *= double(axis.length);
  for (size_t i = 1; i < problem.batch.size(); ++i) row_bytes *= double(problem.batch[i].length);
  if (problem.op == Operator::fft) row_bytes *= 2;
  const double rows = std::clamp(double(problem.batch[0].length), 1.0, std::ceil(kFullBatchBytes / row_bytes));
  problem.batch[0].length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(rows)));
  return problem;
}

Mapping best_mapping(const Problem& problem, const Machine& machine) {
  return (machine.is_calibrated ? favourites(problem, machine, kShortlist)[0] : Search(problem, machine, false).best())
      .mapping;
}

std::vector<Mapping> ranked_mappings(const Problem& problem, const Machine& machine) {
  std::vector<Mapping> ranked;
  for (Scored& scored : favourites(problem, machine, SIZE_MAX)) ranked.push_back(std::move(scored.mapping));
  return ranked;
}

}  // namespace wingbeat::engine
