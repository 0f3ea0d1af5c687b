#include "engine/distributed/planning.hpp"

#include <fmt/format.h>

#include <optional>
#include <span>

#include "engine/api/boundary.hpp"

namespace wingbeat::engine::distributed {
namespace {

// All that the ranks must have in common.
std::string terms_of(const Transform& transform, const Request& request) {
  return fmt::format("'{}' with {} input box, {} output box and {}", transform.text, request.input ? "an" : "no",
                     request.output ? "an" : "no", to_text(request.options.settings));
}

void check_alone(const Request& request, Share& share) {
  // The kernels' tables are laid out by one library and read by the other's codelets.
  if (wingbeat_version() != WINGBEAT_VERSION) {
    fail(Fault::unavailable, "libwingbeat is version {}, and libwingbeat_distributed {}.{}.{}: install them together",
         wingbeat_version_text(), WINGBEAT_VERSION_MAJOR, WINGBEAT_VERSION_MINOR, WINGBEAT_VERSION_PATCH);
  }
  share.transform = transform_of(api::required(request.problem, "problem"));
  check_settings(request.options.settings, share.transform);
  if (request.options.policy != "estimate" && request.options.policy != "measure") {
    reject("'{}' is not a policy of a distributed plan: use estimate or measure", request.options.policy);
  }
  if (request.options.settings.is_transposed && request.output != nullptr) {
    reject("both an output box and transposed output are asked for: give no box, and ask the plan for it");
  }
  if (request.input != nullptr) share.input = holding_of(share.transform, End::input, *request.input);
  if (request.output != nullptr) share.output = holding_of(share.transform, End::output, *request.output);
}

PlanHandle owned_plan(wingbeat_plan* plan) { return {plan, wingbeat_plan_destroy}; }

// The caller's own problem, with this rank's strides.
ProblemHandle plain_problem(const Request& request, const Share& share) {
  const Transform& transform = share.transform;
  std::string options = fmt::format("batch={}", transform.shape[transform.batch_axis()]);
  for (const char side : {'i', 'o'}) {
    const Point& strides = (side == 'i' ? share.input : share.output).strides;
    options += fmt::format(" {0}stride={1} {0}dist={2}", side, fmt::join(std::span(strides).last(transform.rank), ","),
                           strides[transform.batch_axis()]);
  }
  return {detail::result_of<wingbeat_problem*>(wingbeat_problem_derive, request.problem, options.c_str()),
          wingbeat_problem_destroy};
}

// One device works in place only where both sides have one layout.
bool needs_copy(const Communicator& ranks, const Request& request, const Share& share) {
  std::vector<double> misfits{0};
  try {
    if (!share.input.box.is_empty()) plain_problem(request, share);
  } catch (const wingbeat::Error& error) {
    if (error.status() != WINGBEAT_BAD_REQUEST) throw;
    misfits[0] = 1;
  }
  ranks.keep_largest(misfits);
  return misfits[0] != 0;
}

}  // namespace

Share agree_on_share(const Communicator& ranks, const Request& request) {
  Share share{.rank = ranks.rank()};
  const Transform& transform = share.transform;
  const Settings& settings = request.options.settings;
  ranks.together([&] { check_alone(request, share); });
  const std::string terms = terms_of(transform, request);
  const std::string first_terms = ranks.broadcast(terms);
  ranks.together([&] {
    if (terms != first_terms)
      reject("all ranks must ask for the same, but this asks for {}, and rank 0 for {}", terms, first_terms);
  });

  const auto layout_at = [&](End end, const wingbeat_box* given, const Holding& holding) {
    return given ? ranks.gather(holding.box) : even_layout(transform, done_at(transform, end), settings, ranks.size());
  };
  const Layout input = layout_at(End::input, request.input, share.input);
  std::optional<Layout> output;
  if (!settings.is_transposed) output = layout_at(End::output, request.output, share.output);
  ranks.together([&] { check_cover(transform, End::input, input, ranks.rank()); });
  if (output) ranks.together([&] { check_cover(transform, End::output, *output, ranks.rank()); });

  share.decomposition = decompose(transform, settings, input, output, ranks.rank(),
                                  [&](std::vector<double>& seconds) { ranks.keep_largest(seconds); });
  if (!request.input) share.input = holding_of(transform, End::input, input[ranks.rank()]);
  if (!request.output)
    share.output = holding_of(transform, End::output, share.decomposition.stages.back().after[ranks.rank()]);
  if (transform.is_empty) share.decomposition = {"none"};
  if (transform.is_in_place && share.stages() == 1 && needs_copy(ranks, request, share))
    add_copy_stage(share.decomposition);
  ranks.together([&] { share.itinerary = itinerary_of(transform, share.decomposition, ranks.rank()); });
  return share;
}

std::vector<PlanHandle> plan_stages(const Communicator& ranks, const Accelerator& accelerator, const Request& request,
                                    const Share& share) {
  const auto create = [&](const ProblemHandle& problem, const std::string* exported) {
    wingbeat::Options options;
    options.device(accelerator.is_gpu() ? "cuda" : "emulator");
    if (exported != nullptr) {
      return owned_plan(detail::result_of<wingbeat_plan*>(wingbeat_plan_import, problem.get(), options.handle(),
                                                          exported->data(), exported->size()));
    }
    options.start("compiled").policy(request.options.policy).time_budget(request.options.time_budget);
    return owned_plan(detail::result_of<wingbeat_plan*>(wingbeat_plan_create, problem.get(), options.handle()));
  };
  std::vector<PlanHandle> plans(share.stages());
  if (plans.size() == 1) {  // One rank holds everything.
    ranks.together(
        [&] { plans[0] = share.input.box.is_empty() ? nullptr : create(plain_problem(request, share), nullptr); },
        Communicator::Waiting::patient);
    return plans;
  }
  const Communicator alike = ranks.split(accelerator.architecture());
  for (size_t s = 0; s < plans.size(); ++s) {
    std::string exported;
    const auto lead = [&] {
      if (alike.rank() != 0) return;
      plans[s] = create(create_problem(share.problem_of(s)), nullptr);
      exported = detail::exported_bytes(plans[s].get());
    };
    ranks.together(lead, Communicator::Waiting::patient);
    exported = alike.broadcast(std::move(exported));
    ranks.together([&] { plans[s] = plans[s] ? plans[s] : create(create_problem(share.problem_of(s)), &exported); });
  }
  return plans;
}

}  // namespace wingbeat::engine::distributed
