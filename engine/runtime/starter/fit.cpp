#include "engine/runtime/starter/fit.hpp"

#include <algorithm>

#include "engine/mapping/limits.hpp"
#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

bool is_plain_float(Scalar scalar) {
  return scalar == Scalar::f16 || scalar == Scalar::bf16 || scalar == Scalar::f32 || scalar == Scalar::f64;
}

std::optional<StarterRing> starter_ring(const Schedule& schedule) {
  const Ring& ring = schedule.ring;
  if (ring.compute == Scalar::u32 || ring.compute == Scalar::u64) {
    if (!ring.field) return StarterRing::wrapping;
    return ring.field->arithmetic == Arithmetic::barrett ? std::nullopt : std::optional(StarterRing::field);
  }
  const bool is_hardware = (ring.compute == Scalar::f32 || ring.compute == Scalar::f64) && !is_emulated(ring.precision);
  if (!is_hardware || ring.precision.is_instrumented || ring.rounds_each_stage || schedule.multiply != Multiply::four)
    return std::nullopt;
  return ring.is_complex ? StarterRing::complex : StarterRing::real;
}

// Of the load and store steps, a starter has the conversions between floats, and from reals to complex numbers.
bool only_converts(const Access& access, const Ring& ring) {
  const End& end = *access.end;
  const EndSteps& steps = *end.steps;
  const bool keeps_parts = end.stored_parts == end.own_parts || (steps.side == Side::input && end.stored_parts == 1);
  return !steps.code && steps.window_values == 0 && steps.detector == Detector::none && !steps.quantized &&
         steps.scale_group == 0 && steps.has_buffer && steps.real == ring.compute && is_plain_float(ring.compute) &&
         is_plain_float(access.scalar) && keeps_parts;
}

bool can_move(const Access& access, const Ring& ring) {
  if (access.buffer == Buffer::warp || access.swizzled_bytes > 0 || (access.end && !only_converts(access, ring)))
    return false;
  const auto is_beyond = [](const ViewLink& link) { return link.position.is_wide || link.kind > View::Kind::turned; };
  if (std::ranges::any_of(access.links, is_beyond)) return false;
  return std::ssize(access.links) <= wb::starter::kMostLinks;
}

bool can_compute(const Operation& operation, const Ring& ring) {
  if (operation.operand && !can_move(*operation.operand, ring)) return false;
  switch (operation.kind) {
    case Operation::Kind::twiddle:
      return operation.twiddles != Twiddles::recurrence;
    case Operation::Kind::pairs:
      return operation.rule != PairRule::matrix;
    case Operation::Kind::spectrum:
      return operation.table.columns == 0;
    case Operation::Kind::filter:
      return !operation.operand || operation.operand->links.empty();
    case Operation::Kind::dft:
    case Operation::Kind::untangle:
    case Operation::Kind::separate:
    case Operation::Kind::rescale:
    case Operation::Kind::base:
    case Operation::Kind::reverse_bits:
    case Operation::Kind::divide:
    case Operation::Kind::layers:
      return true;
    default:
      return false;
  }
}

bool can_run(const StagePlan& stage, const Ring& ring) {
  const auto can_carry = [&](const std::optional<Move>& move) {
    return !move || (can_move(move->from, ring) && can_move(move->to, ring));
  };
  return can_move(stage.load, ring) && can_move(stage.store, ring) && can_carry(stage.set_aside) &&
         can_carry(stage.put_back) && std::ranges::all_of(stage.operations, [&](const Operation& operation) {
           return can_compute(operation, ring);
         });
}

int scratch_values(const StagePlan& stage, const Ring& ring, int threads) {
  const int radix = stage.layout.radix;
  int values = 0;
  for (const Operation& operation : stage.operations) {
    if (operation.kind == Operation::Kind::base) values = std::max(values, radix);
    if (operation.kind == Operation::Kind::twiddle && !ring.field) values = std::max(values, (radix + 1) / 2);
    if (operation.kind == Operation::Kind::dft && !is_power_of_two(radix))
      values = std::max(values, static_cast<int>(largest_prime_factor(radix)));
  }
  for (const std::optional<Move>* const move : {&stage.set_aside, &stage.put_back}) {
    if (*move) values = std::max(values, held_values((*move)->layout, threads));
  }
  return values;
}

// As many as the exact kernel has, or more if that leaves each too many values. 0 if none will do.
int threads_for(const LaunchPlan& launch, const Ring& ring, int capacity) {
  int threads = launch.options.threads;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      if (launch.options.teams > 1 || !can_run(stage, ring)) return 0;
      while (held_values(stage.layout, threads) + scratch_values(stage, ring, threads) > capacity) {
        threads = static_cast<int>(round_up(threads + 1, kWarpThreads));
        if (threads > wb::starter::kMostThreads) return 0;
      }
    }
  }
  return threads;
}

}  // namespace

int held_values(const Layout& layout, int threads) {
  return static_cast<int>(ceil_div(layout.items, threads)) * layout.vector * layout.radix;
}

std::optional<StarterFit> fit_starter(const Schedule& schedule) {
  if (schedule.between) return std::nullopt;
  const std::optional<StarterRing> ring = starter_ring(schedule);
  for (const Starter& starter : kStarters) {
    if (starter.ring != ring || (!is_integer(starter.real) && starter.real != schedule.ring.compute)) continue;
    const int capacity = starter.held_bytes / bytes_of(starter.real) / (ring == StarterRing::complex ? 2 : 1);
    StarterFit fit{&starter};
    for (const LaunchPlan& launch : schedule.launches)
      fit.threads.push_back(threads_for(launch, schedule.ring, capacity));
    if (std::ranges::count(fit.threads, 0) == 0) return fit;
  }
  return std::nullopt;
}

}  // namespace wingbeat::engine
