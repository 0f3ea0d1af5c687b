#include "engine/runtime/tuning/notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/plan/field.hpp"
#include "engine/plan/schedule.hpp"
#include "engine/plan/search.hpp"
#include "engine/problem/geometry.hpp"
#include "engine/problem/ntt.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"
#include "engine/runtime/tuning/steps.hpp"

namespace wingbeat::engine {
namespace {

// Leaves of the residues only what a kernel knows: how many moduli there are, their class, and whether there is a
// twist.
std::string take_field(Problem& form) {
  if (form.op != Operator::ntt) return "";
  std::vector<std::string_view> arithmetics;
  for (const Arithmetic arithmetic : suitable_arithmetics(form)) arithmetics.push_back(name_of(arithmetic));
  std::sort(arithmetics.begin(), arithmetics.end());
  const Field field = field_for(form, Arithmetic::montgomery);
  // Stored tuning files spell Goldilocks' class as "unreduced".
  const bool has_goldilocks = std::ranges::count(form.ntt.moduli, Natural(kGoldilocks)) > 0;
  std::string text = fmt::format("{} moduli={} word={} headroom={}{} arithmetic={}", is_twisted(form) ? " twisted" : "",
                                 form.ntt.moduli.size(), name_of(field.word), field.headroom,
                                 has_goldilocks ? " unreduced" : "", fmt::join(arithmetics, ","));
  // Which lengths Bluestein's algorithm can pad to depends on the very primes.
  bool is_rough = false;
  for (size_t axis = 0; axis < form.axes.size(); ++axis)
    is_rough = is_rough || largest_prime_factor(transform_length(form, axis)) > 7;
  // Spelled out, ml-kem's product reads like a convolution over two axes.
  if (form.convolution && form.convolution->is_paired) text += " paired";
  form.ntt = {.moduli = is_rough ? form.ntt.moduli : std::vector<Natural>{},
              .extend = form.ntt.extend,
              .input_order = form.ntt.input_order,
              .output_order = form.ntt.output_order};
  return text;
}

std::string take_base_file(Base& base) {
  if (!base.matrix) return "";
  const Base file = std::exchange(base, {});
  const std::vector<int8_t>& signs = file.matrix->entries;
  const cache::Hash hash = cache::hash_of({reinterpret_cast<const char*>(signs.data()), signs.size()});
  return fmt::format(" base={}:{}", file.order, cache::to_hex(hash));
}

std::string key_text(Problem form) {
  form = mapping_twin(std::move(form));
  form.batch[0].length = 1;
  form.scale = 1;
  form.matrices.clear();
  // Only the orthogonal cosine and sine transforms, which weight their ends, have more of a norm than a scale.
  const bool weights_ends = form.norm == Norm::ortho && form.op >= Operator::dct1 && form.op <= Operator::dst4;
  if (!weights_ends) form.norm = Norm::backward;
  const std::string taken = take_base_file(form.base) + take_field(form) + take_content(form);
  return to_text(form) + taken;
}

int64_t batch_class_of(const Problem& form) { return with_batch_class(form).batch[0].length; }

}  // namespace

ProblemKey key_of(const Problem& form) { return {key_text(form), batch_class_of(form)}; }

std::vector<int64_t> batch_classes_by_distance(const Problem& form) {
  Problem full = form;
  full.batch[0].length = int64_t{1} << kLog2MaxElements;
  const int64_t largest = batch_class_of(full);
  std::vector<int64_t> classes{batch_class_of(form)};
  for (int64_t above = classes[0], below = classes[0]; above < largest || below > 1;) {
    if (above < largest) classes.push_back(above *= 2);
    if (below > 1) classes.push_back(below /= 2);
  }
  return classes;
}

std::optional<Problem> batched_form(const Problem& problem) {
  if (problem.batch[0].length != 1) return std::nullopt;
  const auto form_with = [&](int64_t count) {
    Problem larger = problem;
    larger.batch[0].length = count;
    validate_definition(larger);
    validate_layout(larger);
    return planning_form(larger);
  };
  try {
    Problem form = form_with(2);
    const std::string text = key_text(form);
    if (text == key_text(planning_form(problem)) || text != key_text(form_with(3))) return std::nullopt;
    form.batch[0].length /= 2;
    return form;
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
    return std::nullopt;  // With these distances there can be no second row.
  }
}

cache::Key note_key(const ProblemKey& key, const DeviceSpec& spec) {
  const std::string all =
      fmt::format("{}\n{} {} {} {} {} {}", key.problem, key.batch_class, spec.architecture, spec.shared_bytes_per_block,
                  spec.shared_bytes_per_sm, spec.threads_per_sm, spec.blocks_per_sm);
  std::string name = fmt::format("mapping-{:.80}-class{}-sm_{}", key.problem, key.batch_class, spec.architecture);
  std::replace(name.begin(), name.end(), ' ', '-');
  return {name, cache::hash_of(all, cache::hash_of(planner_fingerprint()))};
}

std::optional<std::string> find_note(const cache::Store& store, const ProblemKey& key, const DeviceSpec& spec) {
  const std::optional<cache::Entry> entry = store.find(note_key(key, spec));
  return entry ? std::optional(entry->bytes) : std::nullopt;
}

bool publish_note(const cache::Store& store, const ProblemKey& key, const DeviceSpec& spec,
                  const std::string& mapping) {
  return store.publish(note_key(key, spec), {fmt::format("planner {:.8}", planner_fingerprint()), mapping});
}

}  // namespace wingbeat::engine
