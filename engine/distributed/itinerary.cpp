// One rank's messages, and where they lie in its buffers.
#include "engine/distributed/decomposition.hpp"

#include <algorithm>

#include "engine/math/integers.hpp"

namespace wingbeat::engine::distributed {
namespace {

constexpr int64_t kMessageAlignment = 128;

// Each rank starts with the next one, so that they do not all send to the same peer at once.
Exchange exchange_between(const Stage& from, const Stage& to, const Format& format, int rank) {
  Exchange exchange{format, std::vector<Round>(from.chunks)};
  const int ranks = static_cast<int>(from.after.size());
  const auto add = [&](std::vector<Message>& list, int chunk, int sender, int receiver) {
    const Box box = intersection(from.chunk_of(from.after[sender], chunk), to.before[receiver]);
    if (!box.is_empty()) list.push_back({sender == rank ? receiver : sender, box, 0, format.bytes_of(box)});
  };
  for (int chunk = 0; chunk < from.chunks; ++chunk) {
    add(exchange.kept, chunk, rank, rank);
    for (int step = 1; step < ranks; ++step) {
      add(exchange.rounds[chunk].sends, chunk, rank, (rank + step) % ranks);
      add(exchange.rounds[chunk].receives, chunk, (rank + ranks - step) % ranks, rank);
    }
  }
  return exchange;
}

// Returns where the room that they take ends.
int64_t lay_out(std::vector<Message>& messages, int64_t offset) {
  for (Message& message : messages) {
    message.offset = offset;
    offset += round_up(message.bytes, kMessageAlignment);
  }
  return offset;
}

}  // namespace

Box Format::groups_of(const Box& box) const {
  Box groups = box;
  groups.lower[group_axis] = box.lower[group_axis] / group();
  groups.upper[group_axis] = ceil_div(box.upper[group_axis], group());
  return groups;
}

int64_t Format::exponents_byte(const Box& box) const { return round_up(box.volume() * element_bytes(), sizeof(short)); }

int64_t Format::bytes_of(const Box& box) const {
  return exponents_byte(box) + (bits > 0 ? groups_of(box).volume() * int64_t{sizeof(short)} : 0);
}

int64_t Exchange::sent_messages() const {
  int64_t messages = 0;
  for (const Round& round : rounds) messages += std::ssize(round.sends);
  return messages;
}

int64_t Exchange::sent_bytes() const {
  int64_t bytes = 0;
  for (const Round& round : rounds) {
    for (const Message& message : round.sends) bytes += message.bytes;
  }
  return bytes;
}

size_t Itinerary::most_rounds() const {
  size_t most = 0;
  for (const Exchange& exchange : exchanges) most = std::max(most, exchange.rounds.size());
  return most;
}

int64_t Itinerary::sent_bytes() const {
  int64_t bytes = 0;
  for (const Exchange& exchange : exchanges) bytes += exchange.sent_bytes();
  return bytes;
}

Itinerary itinerary_of(const Transform& transform, const Decomposition& decomposition, int rank) {
  Itinerary itinerary;
  const std::vector<Stage>& stages = decomposition.stages;
  for (size_t s = 0; s + 1 < stages.size(); ++s) {
    const Format format{transform.real_bytes, transform.is_complex(stages[s + 1].done) ? 2 : 1, decomposition.bits,
                        stages[s].group_axis()};
    itinerary.exchanges.push_back(exchange_between(stages[s], stages[s + 1], format, rank));
    int64_t end = 0;
    for (Round& round : itinerary.exchanges.back().rounds) end = lay_out(round.sends, end);
    itinerary.outbox_bytes = std::max(itinerary.outbox_bytes, end);
  }
  itinerary.buffer_bytes = itinerary.outbox_bytes;
  for (size_t turn = 0; turn < 2; ++turn) {
    const int64_t inbox = itinerary.buffer_bytes;
    for (size_t e = turn; e < itinerary.exchanges.size(); e += 2) {
      Exchange& exchange = itinerary.exchanges[e];
      int64_t end = exchange.inbox = inbox;
      for (Round& round : exchange.rounds) end = lay_out(round.receives, end);
      itinerary.arriving_bytes = std::max(itinerary.arriving_bytes, end - inbox);
      itinerary.buffer_bytes = std::max(itinerary.buffer_bytes, lay_out(exchange.kept, end));
    }
  }
  return itinerary;
}

}  // namespace wingbeat::engine::distributed
