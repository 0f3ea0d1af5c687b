#include "engine/runtime/tuning/notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/operators/planning.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

// Takes the code and the window out of the problem, and returns text that stands for all that a kernel knows of them.
std::string take_content(Problem& form) {
  Ends ends = ends_of(form);
  std::string text;
  for (size_t place = 0; place < kCodeOptions.size(); ++place) {
    std::optional<Code>& code = ends.code(place);
    if (code) text += fmt::format(" {}=:{}", kCodeOptions.at(place), cache::to_hex(cache::hash_of(code->text)));
    code.reset();
  }
  if (ends.window) text += fmt::format(" window=:{}", ends.window->values->size());
  ends.window.reset();
  form = with_ends(std::move(form), std::move(ends));
  return text;
}

std::string key_text(Problem form) {
  form = mapping_twin(std::move(form));
  form.batch[0].length = 1;
  form.scale = 1;
  const std::string own = form.op->take_key(form);
  const std::string taken = own + take_content(form);
  return to_text(form) + taken;
}

int64_t batch_class_of(const Problem& form) { return with_batch_class(form).batch[0].length; }

}  // namespace

ProblemKey key_of(const Problem& form) { return {key_text(form), batch_class_of(form)}; }

ProblemKey key_of(const GenericForm& typical) {
  const LaunchShape& shape = typical.shape;
  const std::string_view pieces = shape.has_ragged_strips ? " ragged" : shape.has_strips ? " strips" : "";
  const bool has_any_length = typical.problem.has_any_length;
  const std::string axes = shape.row_axes > 0 ? fmt::format(" axes={}", shape.row_axes) : "";
  return {fmt::format("{}{}{}{}", key_text(typical.problem), axes, pieces, has_any_length ? " any-length" : ""),
          typical.problem.batch[0].length};
}

std::vector<int64_t> batch_classes_by_distance(const Problem& form) {
  const int64_t largest = full_batch_class(form);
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

std::vector<Problem> servable_forms(const Problem& problem) {
  std::vector<Problem> forms{planning_form(problem)};
  if (std::optional<Problem> batched = batched_form(problem)) forms.push_back(std::move(*batched));
  for (Problem form : std::vector(forms)) {
    const bool has_strips = generic_form(form).shape.has_strips;
    form.swaps_strips = true;
    if (generic_form(form).shape.has_strips != has_strips) forms.push_back(std::move(form));
  }
  return forms;
}

cache::Key note_key(const ProblemKey& key, const DeviceSpec& spec) {
  const std::string all = fmt::format("{}\n{} {} {} {} {} {} {}", key.problem, key.batch_class, spec.architecture,
                                      spec.shared_bytes_per_block, spec.shared_bytes_per_sm, spec.threads_per_sm,
                                      spec.blocks_per_sm, spec.largest_cluster);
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
