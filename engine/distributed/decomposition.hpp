// The stages of a distributed transform. In each, every rank transforms the axes that its box spans, and an exchange
// then deals the array out anew. None of this needs MPI.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/distributed/request.hpp"

namespace wingbeat::engine::distributed {

struct Stage {
  Layout before;
  Layout after;  // It differs where a real axis is halved or restored.
  Axes done;     // By the stages before.
  Axes axes;     // None in a stage that only packs or unpacks.
  double scale = 1;
  int chunks = 1;
  int chunk_axis = 0;
  int64_t chunk_planes = 0;

  Box chunk_of(const Box& box, int chunk) const;
  // Along which values share exponents in the exchange that follows.
  int group_axis() const;
};

struct Decomposition {
  std::string name;  // "slabs", "pencils", or "none" where only the caller's own boxes are used.
  std::vector<Stage> stages;
  int bits = 0;

  size_t exchanges() const { return stages.size() - 1; }
};

// Slabs across the first axis, or pencils along the last if there are more ranks than planes or the settings ask.
Layout even_layout(const Transform& transform, Axes done, const Settings& settings, int ranks);

// The result then passes through the inbox, and only afterwards reaches the output.
void add_copy_stage(Decomposition& decomposition);

// Replaces each time with the longest that any rank has in its place.
using Slowest = std::function<void(std::vector<double>& seconds)>;

// The cheapest, and the same on every rank. Without `output` the result stays where the last transform leaves it.
Decomposition decompose(const Transform& transform, const Settings& settings, const Layout& input,
                        const std::optional<Layout>& output, int rank, const Slowest& slowest);

// ---- One rank's messages, and where they lie in its buffers ----
// How the values of one exchange are written.
struct Format {
  int real_bytes = 0;
  int parts = 0;  // Of an element.
  int bits = 0;   // Of a part, or 0 without compression.
  int group_axis = 0;

  int element_bytes() const { return parts * (bits > 0 ? bits / 8 : real_bytes); }
  int group() const { return wb::route::kGroupReals / parts; }
  // The groups that a box touches, as a box.
  Box groups_of(const Box& box) const;
  // Within a message.
  int64_t exponents_byte(const Box& box) const;
  int64_t bytes_of(const Box& box) const;
};

// All that one chunk of one rank has for one peer.
struct Message {
  int peer = 0;
  Box box;
  int64_t offset = 0;  // In the buffers.
  int64_t bytes = 0;
};

// The messages of one chunk number. Each list lies in one piece, in order.
struct Round {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

struct Exchange {
  Format format;
  std::vector<Round> rounds;
  std::vector<Message> kept;  // What the rank has for itself. It is stored straight into the inbox.
  int64_t inbox = 0;          // Where that starts.

  int64_t sent_messages() const;
  int64_t sent_bytes() const;
};

// The buffers are an outbox, then two inboxes that serve in turn, since a stage reads one while the other fills.
struct Itinerary {
  std::vector<Exchange> exchanges;
  int64_t outbox_bytes = 0;
  int64_t arriving_bytes = 0;  // The most room that one exchange's receives take.
  int64_t buffer_bytes = 0;

  size_t most_rounds() const;
  int64_t sent_bytes() const;
};

Itinerary itinerary_of(const Transform& transform, const Decomposition& decomposition, int rank);

}  // namespace wingbeat::engine::distributed
