// One rank's messages, and where they lie in its buffers.
#pragma once

#include <vector>

#include "engine/distributed/decomposition.hpp"

namespace wingbeat::engine::distributed {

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
