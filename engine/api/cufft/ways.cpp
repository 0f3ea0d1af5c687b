#include "engine/api/cufft/ways.hpp"

#include <algorithm>
#include <list>

#include "engine/api/cufft/status.hpp"
#include "engine/common/environment.hpp"
#include "engine/common/fresh_after_fork.hpp"
#include "engine/device/compile_queue.hpp"

namespace wingbeat::cufft {
namespace {

constexpr size_t kMostRecent = 128;
constexpr size_t kMostIdleTableBytes = size_t{32} << 20;

using Key = std::pair<uint64_t, std::string>;  // The site and the problem.

struct Missing {
  Way way;
  Key key;
  Problem problem;
};

struct Recent {
  using List = std::list<std::pair<Key, std::shared_ptr<Transform>>>;

  std::shared_ptr<Transform> find(const Key& key) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find(latest_first, key, &List::value_type::first);
    if (found == latest_first.end()) return nullptr;
    latest_first.splice(latest_first.begin(), latest_first, found);
    return found->second;
  }

  void add(const Key& key, const std::shared_ptr<Transform>& transform) {
    const std::lock_guard lock(mutex);
    latest_first.emplace_front(key, transform);
  }

  std::mutex mutex;
  List latest_first;
};

Options options_for(const Site& site) {
  Options options;
  options.device(site.device());
  if (!engine::environment_value("WINGBEAT_START")) options.start("now");
  return options;
}

// A problem that Wingbeat refuses goes to NVIDIA's library. The exception is one in place with explicit embeddings,
// which can run out of place from a copy of its input. Without embeddings that would be wrong, since real rows are then
// padded only in place.
template <class Work>
void unless_refused(const Request& request, Way way, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.status() != WINGBEAT_BAD_REQUEST) throw;
    if (!way.is_in_place || request.input.extents.empty()) throw Unserved(error.what());
  }
}

}  // namespace

Transform::Transform(Problem problem, Site site)
    : problem_(std::move(problem)), site_(std::move(site)), input_(problem_.input()), output_(problem_.output()) {
  const auto inside = site_.enter();
  const Plan preview = Plan::preview(problem_, options_for(site_));
  mapping_ = preview.mapping();
  work_bytes_ = preview.workspace_bytes();
}

void Transform::load() {
  const std::lock_guard lock(loading_);
  if (is_loaded_) return;
  const auto inside = site_.enter();
  Plan plan(problem_, options_for(site_));
  // A tuning may have arrived since the preview, whose size the caller has been told.
  if (plan.workspace_bytes() > work_bytes_) plan = Plan(problem_, options_for(site_).mapping(mapping_));
  table_bytes_ = plan.table_bytes();
  plan_ = std::move(plan);
  tally_.emplace(problem_.text(), "Wingbeat");
  is_loaded_ = true;
}

void Transform::execute(const void* input, void* output, void* work_area, cudaStream_t stream) {
  if (!is_loaded_) load();
  // NOLINTBEGIN(bugprone-unchecked-optional-access): loading has set both.
  plan_->execute(input, output, work_area, work_bytes_, stream);
  tally_->add();
  // NOLINTEND(bugprone-unchecked-optional-access)
}

Ways::Ways(const Request& request, const Site& site) {
  auto& recent = engine::fresh_after_fork<Recent>();
  std::vector<Missing> missing;
  for (const Way way : request.ways()) {
    const Key key{site.id(), request.problem_text(way)};
    transforms_[way.index()] = recent.find(key);
    // Parsed here, so that a way which is refused each time does not cost a thread each time.
    if (!find(way)) unless_refused(request, way, [&] { missing.push_back({way, key, Problem(key.second)}); });
  }
  engine::side_by_side(missing.size(), [&](size_t i) {
    Missing& one = missing[i];
    unless_refused(request, one.way, [&] {
      transforms_[one.way.index()] = std::make_shared<Transform>(std::move(one.problem), site);
      recent.add(one.key, transforms_[one.way.index()]);
    });
  });
  trim_recent_transforms();
}

size_t Ways::work_bytes() const {
  size_t most = 0;
  for (const auto& transform : transforms_) most = std::max(most, transform ? transform->work_bytes() : 0);
  return most;
}

void trim_recent_transforms() {
  Recent::List dropped;  // Destroying a plan waits for the GPU, so that comes after the lock's release.
  auto& recent = engine::fresh_after_fork<Recent>();
  const std::lock_guard lock(recent.mutex);
  size_t kept = 0;
  size_t idle_bytes = 0;
  for (auto next = recent.latest_first.begin(); next != recent.latest_first.end();) {
    const auto entry = next++;
    const size_t bytes = entry->second.use_count() == 1 ? entry->second->table_bytes() : 0;
    if (kept == kMostRecent || idle_bytes + bytes > kMostIdleTableBytes) {
      dropped.splice(dropped.end(), recent.latest_first, entry);
    } else {
      ++kept;
      idle_bytes += bytes;
    }
  }
}

}  // namespace wingbeat::cufft
