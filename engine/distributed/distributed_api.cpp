#include "engine/api/boundary.hpp"
#include "engine/distributed/distributed_plan.hpp"

using wingbeat::engine::reject;
using namespace wingbeat::engine::api;
using namespace wingbeat::engine::distributed;

struct wingbeat_distributed_plan {
  DistributedPlan value;
  Attributes attributes;
};

namespace {

Attributes attributes_of(const DistributedPlan& plan) {
  const Share& share = plan.share();
  const size_t exchanges = share.itinerary.exchanges.size();
  int64_t messages = 0;
  for (const Exchange& exchange : share.itinerary.exchanges) messages += exchange.sent_messages();
  return {{WINGBEAT_DISTRIBUTED_INPUT_BYTES, share.input.bytes},
          {WINGBEAT_DISTRIBUTED_OUTPUT_BYTES, share.output.bytes},
          {WINGBEAT_DISTRIBUTED_DEVICE_BYTES, plan.device_bytes()},
          {WINGBEAT_DISTRIBUTED_PINNED_BYTES, plan.pinned_bytes()},
          {WINGBEAT_DISTRIBUTED_SENT_BYTES, share.itinerary.sent_bytes()},
          {WINGBEAT_DISTRIBUTED_SENT_MESSAGES, messages},
          {WINGBEAT_DISTRIBUTED_EXCHANGES, static_cast<int64_t>(exchanges)},
          {WINGBEAT_DISTRIBUTED_COMPRESSION, int64_t{share.decomposition.bits}},
          {WINGBEAT_DISTRIBUTED_ERROR_BOUND, error_bound(share.transform, share.decomposition.bits, exchanges)},
          {WINGBEAT_DISTRIBUTED_DECOMPOSITION, share.decomposition.name},
          {WINGBEAT_DISTRIBUTED_DESCRIPTION, plan.description()}};
}

template <class Change>
wingbeat_status change(wingbeat_distributed_options* options, const Change& apply) {
  return status_after([&] { apply(*required(options, "options")); });
}

std::string or_default(const char* text, const std::string& usual) { return text != nullptr ? text : usual; }

}  // namespace

wingbeat_status wingbeat_distributed_options_create(wingbeat_distributed_options** options) {
  return create(options, "options", [] { return std::make_unique<wingbeat_distributed_options>(); });
}

wingbeat_status wingbeat_distributed_options_copy(const wingbeat_distributed_options* original,
                                                  wingbeat_distributed_options** options) {
  return create(options, "options",
                [&] { return std::make_unique<wingbeat_distributed_options>(*required(original, "original")); });
}

void wingbeat_distributed_options_destroy(wingbeat_distributed_options* options) { delete options; }

wingbeat_status wingbeat_distributed_options_set_device(wingbeat_distributed_options* options, const char* device) {
  return change(options, [&](auto& own) { own.device = or_default(device, wingbeat_distributed_options{}.device); });
}

wingbeat_status wingbeat_distributed_options_set_policy(wingbeat_distributed_options* options, const char* policy) {
  return change(options, [&](auto& own) { own.policy = or_default(policy, wingbeat_distributed_options{}.policy); });
}

wingbeat_status wingbeat_distributed_options_set_time_budget(wingbeat_distributed_options* options, double seconds) {
  return change(options, [&](auto& own) { own.time_budget = seconds; });
}

wingbeat_status wingbeat_distributed_options_set_transport(wingbeat_distributed_options* options,
                                                           const char* transport) {
  return change(options, [&](auto& own) { own.settings.transport = or_default(transport, Settings{}.transport); });
}

wingbeat_status wingbeat_distributed_options_set_decomposition(wingbeat_distributed_options* options,
                                                               const char* decomposition) {
  return change(options,
                [&](auto& own) { own.settings.decomposition = or_default(decomposition, Settings{}.decomposition); });
}

wingbeat_status wingbeat_distributed_options_set_transposed(wingbeat_distributed_options* options, int transposed) {
  return change(options, [&](auto& own) { own.settings.is_transposed = transposed != 0; });
}

wingbeat_status wingbeat_distributed_options_set_compression(wingbeat_distributed_options* options, int32_t bits) {
  return change(options, [&](auto& own) { own.settings.bits = bits; });
}

wingbeat_status wingbeat_distributed_options_set_tolerance(wingbeat_distributed_options* options, double error) {
  return change(options, [&](auto& own) { own.settings.tolerance = error; });
}

wingbeat_status wingbeat_distributed_options_set_chunks(wingbeat_distributed_options* options, int32_t chunks) {
  return change(options, [&](auto& own) { own.settings.chunks = chunks; });
}

wingbeat_status wingbeat_distributed_options_set_link(wingbeat_distributed_options* options, double bytes_per_second,
                                                      double message_seconds) {
  const Link link{bytes_per_second != 0 ? bytes_per_second : Link{}.bytes_per_second,
                  message_seconds != 0 ? message_seconds : Link{}.message_seconds};
  return change(options, [&](auto& own) { own.settings.link = link; });
}

wingbeat_status wingbeat_distributed_plan_create(const wingbeat_problem* problem, MPI_Comm communicator,
                                                 const wingbeat_box* input, const wingbeat_box* output,
                                                 const wingbeat_distributed_options* options,
                                                 wingbeat_distributed_plan** plan) {
  return status_after([&] {
    if (plan != nullptr) *plan = nullptr;
    const Communicator ranks = Communicator::copy_of(communicator);
    release_what_graphs_used();
    std::unique_ptr<wingbeat_distributed_plan> made;
    ranks.together([&] {
      required(plan, "plan");
      DistributedPlan value(ranks,
                            {problem, input, output, options != nullptr ? *options : wingbeat_distributed_options{}});
      Attributes attributes = attributes_of(value);
      made = std::make_unique<wingbeat_distributed_plan>(
          wingbeat_distributed_plan{std::move(value), std::move(attributes)});
    });
    *required(plan, "plan") = made.release();
  });
}

void wingbeat_distributed_plan_destroy(wingbeat_distributed_plan* plan) {
  delete plan;
  release_what_graphs_used();
}

wingbeat_status wingbeat_distributed_plan_get_box(const wingbeat_distributed_plan* plan, wingbeat_operand operand,
                                                  wingbeat_box* box) {
  return status_after([&] {
    const Share& share = required(plan, "plan")->value.share();
    if (operand != WINGBEAT_INPUT && operand != WINGBEAT_OUTPUT) {
      reject("operand {} has no box: ask for WINGBEAT_INPUT or WINGBEAT_OUTPUT", operand);
    }
    *required(box, "box") = public_box(share.transform, operand == WINGBEAT_INPUT ? share.input : share.output);
  });
}

wingbeat_status wingbeat_distributed_plan_get_text(const wingbeat_distributed_plan* plan,
                                                   wingbeat_distributed_attribute attribute, const char** text) {
  return status_after([&] { read(required(plan, "plan")->attributes, attribute, text); });
}

wingbeat_status wingbeat_distributed_plan_get_integer(const wingbeat_distributed_plan* plan,
                                                      wingbeat_distributed_attribute attribute, int64_t* value) {
  return status_after([&] { read(required(plan, "plan")->attributes, attribute, value); });
}

wingbeat_status wingbeat_distributed_plan_get_real(const wingbeat_distributed_plan* plan,
                                                   wingbeat_distributed_attribute attribute, double* value) {
  return status_after([&] { read(required(plan, "plan")->attributes, attribute, value); });
}

wingbeat_status wingbeat_distributed_execute(wingbeat_distributed_plan* plan, const void* input, void* output,
                                             wingbeat_stream stream) {
  return status_after([&] { required(plan, "plan")->value.execute(input, output, stream); });
}

wingbeat_status wingbeat_distributed_execute_host(wingbeat_distributed_plan* plan, const void* input,
                                                  size_t input_bytes, void* output, size_t output_bytes) {
  return status_after([&] { required(plan, "plan")->value.execute_host(input, input_bytes, output, output_bytes); });
}
