#include "engine/runtime/starter/program.hpp"

#include <algorithm>
#include <optional>

#include "engine/emit/constants.hpp"
#include "engine/math/prime_field.hpp"
#include "engine/runtime/starter/unit_steps.hpp"
#include "engine/runtime/starter/writer.hpp"

namespace wingbeat::engine {
namespace {

using StarterStep = wb::starter::Step;
using StepKind = StarterStep::Kind;

wb::starter::FieldKind field_kind_of(const Field& field) {
  using wb::starter::FieldKind;
  const bool is_narrow = field.word == Scalar::u32;
  if (field.arithmetic == Arithmetic::fp64) return FieldKind::fp64;
  if (field.arithmetic == Arithmetic::goldilocks) return FieldKind::goldilocks;
  if (field.arithmetic == Arithmetic::mersenne) return FieldKind::mersenne;
  if (field.arithmetic == Arithmetic::shoup) return is_narrow ? FieldKind::shoup32 : FieldKind::shoup64;
  return is_narrow ? FieldKind::montgomery32 : FieldKind::montgomery64;
}

// A unit that shifts has no table. These are its roots as Goldilocks factors, which carry 2^64.
std::vector<uint64_t> shifted_roots(int radix, int shift) {
  const PrimeField field(0xffffffff00000001);
  std::vector<uint64_t> roots(radix);
  for (int k = 0; k < radix; ++k) roots[k] = field.power(2, 64 + k * shift).limbs[0];
  return roots;
}

// Rounded twice, as the constants in an exact kernel's source are.
template <class Real>
std::vector<wb::starter::UnitRoot<Real>> complex_roots(int radix) {
  std::vector<wb::starter::UnitRoot<Real>> roots(radix);
  for (int k = 0; k < radix; ++k) {
    const UnitRoot<long double> root = unit_root<long double>(k, radix);
    roots[k] = {Real(double(root.cosine)), Real(double(root.sine)), Real(double(root.slope))};
  }
  return roots;
}

// The access's place in kCommonChains. Their code takes the ring's own numbers, at plain distances along one axis.
std::optional<int> common_chain_of(const Access& access, const Layout& layout, const Ring& ring) {
  if (!ring.is_complex || access.scalar != ring.compute || access.end || access.pitched_side || layout.vector > 1 ||
      std::ranges::any_of(access.links, &ViewLink::is_across)) {
    return std::nullopt;
  }
  for (int place = 0; place < wb::starter::kCommonChainCount; ++place) {
    const auto& [count, kinds] = wb::starter::kCommonChains[place];
    if (std::equal(kinds, kinds + count, access.links.rbegin(), access.links.rend(),
                   [](View::Kind kind, const ViewLink& link) { return kind == link.kind; })) {
      return place;
    }
  }
  return std::nullopt;
}

// The steps of one pass.
class PassWriter {
 public:
  PassWriter(ProgramWriter& writer, const Ring& ring, int threads) : writer_(writer), ring_(ring), threads_(threads) {}

  wb::starter::Pass write(const PassPlan& pass, bool takes_words) {
    add(pass.opening);
    for (const StagePlan& stage : pass.stages) add(stage, takes_words && &stage == pass.stages.data());
    add(pass.closing);
    return {writer_.list(steps_),
            unsigned(pass.tiles),
            {unsigned(pass.inbox.extent), unsigned(pass.inbox.columns), unsigned(pass.inbox.column_bytes)}};
  }

 private:
  void add(const StagePlan& stage, bool takes_words) {
    stage_ = &stage;
    add(stage.before_load);
    StarterStep& load = add_transfer(StepKind::load, stage.layout, stage.load);
    if (stage.load.has_product()) {
      const ViewLink& product = stage.load.links.back();
      load.kind = product.kind == View::Kind::tensor_product ? StepKind::tensor_product : StepKind::dense_product;
      load.number = static_cast<int>(product.operand);
      load.access.links = {load.access.links.byte + int{sizeof(wb::starter::Link)}, load.access.links.count - 1};
    }
    if (takes_words) add(StepKind::take_words, stage.layout).number = ring_.field->takes_signed_words ? 1 : 0;
    add(stage.set_aside);
    add(stage.after_load);
    for (const Operation& operation : stage.operations) add(operation);
    add(stage.before_store);
    add_transfer(StepKind::store, stage.layout, stage.store);
    add(stage.put_back);
    add(stage.after_store);
  }

  void add(const Syncs& syncs) {
    for (const Sync sync : syncs) {
      if (sync != Sync::preload && sync != Sync::await_copies) steps_.push_back({kind_of(sync)});
    }
  }

  // It goes through the scratch line.
  void add(const std::optional<Move>& move) {
    if (!move) return;
    add_transfer(StepKind::load, move->layout, move->from).first_held = held_values(stage_->layout, threads_);
    add_transfer(StepKind::store, move->layout, move->to).first_held = held_values(stage_->layout, threads_);
  }

  StarterStep& add(StepKind kind, const Layout& layout) {
    return steps_.emplace_back(StarterStep{.kind = kind,
                                           .items = static_cast<int>(layout.items),
                                           .vector = layout.vector,
                                           .radix = layout.radix,
                                           .first_scratch = held_values(stage_->layout, threads_),
                                           .row = writer_.sum(stage_->row, stage_->layout)});
  }

  StarterStep& add_transfer(StepKind kind, const Layout& layout, const Access& access) {
    StarterStep& step = add(kind, layout);
    step.access = writer_.access(access, layout);
    if (const std::optional<int> chain = common_chain_of(access, layout, ring_)) {
      step.kind = kind == StepKind::load ? StepKind::load_by_chain : StepKind::store_by_chain;
      step.number = *chain;
    }
    return step;
  }

  void add(const Operation& operation) {
    const Layout& layout = stage_->layout;
    StarterStep& step = add(kind_of(operation), layout);
    step.sign = operation.sign;
    step.number = number_of(operation);
    step.index = writer_.sum(operation.index, layout);
    step.table = {operation.table.byte, static_cast<int>(operation.table.columns)};
    if (operation.operand) step.access = writer_.access(*operation.operand, layout);
    if (operation.kind == Operation::Kind::base) step.table.byte = writer_.list(operation.base_rows).byte;
    if (step.kind == StepKind::unit) describe_unit(operation, step);
    if (!operation.high_table) return;
    step.high_table = {operation.high_table->byte, static_cast<int>(operation.high_table->columns)};
    if (!ring_.field || step.kind == StepKind::layers) return;
    // A field cannot multiply two factors, so it applies each table in a step of its own.
    StarterStep low = step;
    std::swap(step.table, step.high_table);
    low.number = 0;
    low.high_table = {};
    steps_.push_back(low);
  }

  void describe_unit(const Operation& operation, StarterStep& step) {
    const bool is_dft = operation.kind == Operation::Kind::dft;
    const int largest_whole = ring_.field ? 0 : wb::starter::kWholeBytes / ring_.twiddle_bytes();
    const UnitSteps unit = is_dft ? dft_steps(step.radix, ring_.field ? -1 : operation.sign, largest_whole)
                                  : bit_reversal_steps(step.radix);
    step.unit = writer_.list(unit.steps);
    step.places = writer_.list(unit.places);
    if (is_dft && ring_.compute == Scalar::f32) step.table.byte = writer_.list(complex_roots<float>(step.radix)).byte;
    if (is_dft && ring_.compute == Scalar::f64) step.table.byte = writer_.list(complex_roots<double>(step.radix)).byte;
    if (operation.root_shift > 0) step.table.byte = writer_.list(shifted_roots(step.radix, operation.root_shift)).byte;
  }

  static StepKind kind_of(Sync sync) {
    switch (sync) {
      case Sync::claim_slot:
        return StepKind::claim_slot;
      case Sync::report:
        return StepKind::report;
      case Sync::open_gates:
        return StepKind::open_gates;
      case Sync::claim_inboxes:
        return StepKind::claim_inboxes;
      case Sync::await_inbox:
        return StepKind::await_inbox;
      case Sync::free_inbox:
        return StepKind::free_inbox;
      default:
        return StepKind::barrier;
    }
  }

  static StepKind kind_of(const Operation& operation) {
    switch (operation.kind) {
      case Operation::Kind::twiddle:
        return StepKind::twiddle;
      case Operation::Kind::untangle:
        return StepKind::untangle;
      case Operation::Kind::separate:
        return StepKind::separate;
      case Operation::Kind::filter:
        return operation.operand ? StepKind::rader_filter : StepKind::filter;
      case Operation::Kind::rescale:
        return StepKind::rescale;
      case Operation::Kind::base:
        return StepKind::base;
      case Operation::Kind::spectrum:
        return StepKind::spectrum;
      case Operation::Kind::divide:
        return StepKind::divide;
      case Operation::Kind::layers:
        return StepKind::layers;
      case Operation::Kind::pairs:
        return operation.rule == PairRule::sum_and_difference ? StepKind::sum_and_difference
               : operation.rule == PairRule::add_u_to_v       ? StepKind::add_upwards
                                                              : StepKind::add_downwards;
      default:
        return StepKind::unit;
    }
  }

  int number_of(const Operation& operation) const {
    if (operation.kind == Operation::Kind::rescale) return operation.factor;
    if (operation.kind == Operation::Kind::divide || operation.kind == Operation::Kind::layers)
      return operation.first_bit;
    if (operation.kind == Operation::Kind::pairs) return ceil_log2(stage_->layout.radix);
    return (ring_.field ? operation.is_scaled : operation.twiddles == Twiddles::table) ? 1 : 0;
  }

  ProgramWriter& writer_;
  const Ring& ring_;
  int threads_;
  const StagePlan* stage_ = nullptr;
  std::vector<StarterStep> steps_;
};

}  // namespace

StarterProgram program_of(const Schedule& schedule, const wb::LaunchSizes& sizes, const StarterFit& fit,
                          int64_t first_byte) {
  const Ring& ring = schedule.ring;
  std::vector<std::byte> bytes;
  ProgramWriter writer(bytes, first_byte, sizes);
  std::vector<int64_t> launch_bytes;
  for (const LaunchPlan& launch : schedule.launches) {
    const int threads = fit.threads[launch_bytes.size()];
    std::vector<wb::starter::Pass> passes;
    unsigned all_tiles = 0;
    for (const PassPlan& pass : launch.passes) {
      passes.push_back(
          PassWriter(writer, ring, threads).write(pass, ring.field && launch_bytes.empty() && passes.empty()));
      all_tiles += passes.back().tiles;
    }
    const wb::starter::Launch described{.passes = writer.list(passes),
                                        .all_tiles = all_tiles,
                                        .threads = threads,
                                        .cluster = static_cast<unsigned>(launch.options.cluster),
                                        .ticket_byte = launch.ticket_byte,
                                        .has_fifo = launch.slot_bytes > 0,
                                        .has_narrow_words = (ring.field ? ring.data : ring.compute) == Scalar::u32,
                                        .field = ring.field ? field_kind_of(*ring.field) : wb::starter::FieldKind{},
                                        .moduli = static_cast<unsigned>(ring.moduli()),
                                        .bytes_per_modulus = schedule.table_bytes / ring.moduli()};
    launch_bytes.push_back(writer.list(std::vector{described}).byte);
  }
  return {std::move(bytes), std::move(launch_bytes)};
}

}  // namespace wingbeat::engine
