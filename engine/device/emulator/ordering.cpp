#include "engine/device/emulator/ordering.hpp"

#include <algorithm>
#include <iterator>

#include "engine/common/collect.hpp"

namespace wingbeat::engine {
namespace {

uint64_t whole_block(Stamp stamp) { return uint64_t{stamp.block} << 32; }
uint64_t one_thread(Stamp stamp) { return whole_block(stamp) + stamp.thread + 1; }

}  // namespace

Knowledge Knowledge::of(Facts facts) {
  Knowledge knowledge;
  knowledge.facts_ = std::make_shared<const Facts>(std::move(facts));
  return knowledge;
}

Knowledge Knowledge::of_block_before(Stamp stamp) { return of({Fact{whole_block(stamp), stamp.tick}}); }
Knowledge Knowledge::of_thread_before(Stamp stamp) { return of({Fact{one_thread(stamp), stamp.tick}}); }

Knowledge Knowledge::of_threads_before(const std::vector<Stamp>& stamps) {
  return of(collect(stamps, [](Stamp stamp) { return Fact{one_thread(stamp), stamp.tick}; }));
}

void Knowledge::learn(const Knowledge& other) {
  if (!other.facts_ || other.facts_ == facts_) return;
  if (!facts_) {
    facts_ = other.facts_;
    return;
  }
  const auto latest_first = [](Fact a, Fact b) {
    return a.who != b.who ? a.who < b.who : a.before_tick > b.before_tick;
  };
  Facts both(facts_->size() + other.facts_->size());
  std::merge(facts_->begin(), facts_->end(), other.facts_->begin(), other.facts_->end(), both.begin(), latest_first);
  const auto end = std::unique(both.begin(), both.end(), [](Fact a, Fact b) { return a.who == b.who; });
  facts_ = std::make_shared<const Facts>(both.begin(), end);
}

bool Knowledge::covers(Stamp stamp) const {
  return facts_ && (covers(whole_block(stamp), stamp.tick) || covers(one_thread(stamp), stamp.tick));
}

bool Knowledge::covers(uint64_t who, uint32_t tick) const {
  const auto fact = std::partition_point(facts_->begin(), facts_->end(), [who](Fact each) { return each.who < who; });
  return fact != facts_->end() && fact->who == who && tick < fact->before_tick;
}

const Knowledge& Signals::first(size_t count) {
  const auto nearest = std::prev(joined_.upper_bound(count));
  if (nearest->first == count) return nearest->second;
  Knowledge joined = nearest->second;
  for (size_t signal = nearest->first; signal < count; ++signal) joined.learn(released_.at(signal));
  return joined_[count] = joined;
}

}  // namespace wingbeat::engine
