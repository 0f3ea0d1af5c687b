#include "bench/distributed/model.hpp"

#include <algorithm>

namespace wingbeat::bench {
namespace {

namespace parts = engine::distributed;

double link_seconds(const std::vector<parts::Message>& messages, const Cluster& cluster) {
  double inside = 0;
  double between = 0;
  for (const parts::Message& message : messages) {
    (message.peer < cluster.gpus_per_node ? inside : between) += static_cast<double>(message.bytes);
  }
  return std::max(inside / cluster.inside, between / cluster.between) +
         static_cast<double>(messages.size()) * cluster.message_seconds;
}

}  // namespace

parts::Share first_share(const std::string& problem, int gpus, int bits) {
  parts::Share share{parts::transform_of(Problem(problem).handle())};
  const parts::Transform& transform = share.transform;
  const parts::Settings settings{.bits = bits};
  parts::check_settings(settings, transform);
  const parts::Layout input = parts::even_layout(transform, {}, settings, gpus);
  share.decomposition = parts::decompose(transform, settings, input, std::nullopt, 0, [](std::vector<double>&) {});
  share.input = parts::holding_of(transform, parts::End::input, input[0]);
  share.output = parts::holding_of(transform, parts::End::output, share.decomposition.stages.back().after[0]);
  share.itinerary = parts::itinerary_of(transform, share.decomposition, 0);
  return share;
}

double projected_seconds(const parts::Share& share, const std::vector<double>& stage_seconds, const Cluster& cluster) {
  double total = stage_seconds.back();
  for (size_t s = 0; s + 1 < share.stages(); ++s) {
    const std::vector<parts::Round>& rounds = share.exchange_after(s)->rounds;
    double computed = 0;
    double delivered = 0;
    for (const parts::Round& round : rounds) {
      computed += stage_seconds[s] / static_cast<double>(rounds.size());
      delivered = std::max(delivered, computed) +
                  std::max(link_seconds(round.sends, cluster), link_seconds(round.receives, cluster));
    }
    total += delivered;
  }
  return total;
}

}  // namespace wingbeat::bench
