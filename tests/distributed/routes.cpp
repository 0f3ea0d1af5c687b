// Decompositions, messages and tables, with all the ranks of a job played in one process.
#include <doctest/doctest.h>

#include <cmath>
#include <map>

#include "bench/distributed/model.hpp"
#include "engine/distributed/local_work.hpp"
#include "engine/distributed/mpi/communicator.hpp"
#include "tests/distributed/arrays.hpp"
#include "tests/distributed/host_codelets.hpp"

namespace wingbeat::engine::distributed {
namespace {

Transform transform_for(const std::string& text) { return transform_of(wingbeat::Problem(text).handle()); }

Decomposition for_rank_zero(const Transform& transform, const Settings& settings, const Layout& input,
                            const std::optional<Layout>& output) {
  return decompose(transform, settings, input, output, 0, [](std::vector<double>&) {});
}

Layout random_layout(const Transform& transform, End end, int ranks, std::mt19937_64& random) {
  const Point shape = transform.whole(done_at(transform, end)).upper;
  Layout layout;
  for (const wingbeat_box& box :
       testing::random_boxes({shape.begin() + transform.first_axis(), shape.end()}, ranks, random)) {
    layout.push_back(holding_of(transform, end, box).box);
  }
  return layout;
}

template <class Visit>
void for_each_place(const Box& box, const Visit& visit) {
  for (int64_t number = 0; number < box.volume(); ++number) {
    wb::route::Place place{{}, true};
    int64_t rest = number;
    for (int axis = kLastAxis; axis >= 0; rest /= box.extent(axis--)) {
      place.at[axis] = static_cast<int>(box.lower[axis] + rest % box.extent(axis));
    }
    visit(place);
  }
}

// Every group has its own exponent, and every element its own code, which 24 bits hold exactly.
template <class Side>
std::pair<typename Side::Value, double> marked(const wb::route::Place& place, const Format& format) {
  int code = 1;
  int group = 0;
  for (int axis = 0; axis < kAxes; ++axis) {
    code = code * 41 + place.at[axis];
    group = group * 5 + place.at[axis] / (axis == format.group_axis ? format.group() : 1);
  }
  typename Side::Value value{};
  for (int p = 0; p < format.parts; ++p) value.part[p] = std::ldexp(p == 0 ? code : -code, group % 900);
  return {value, std::ldexp(1, 22 + group % 900)};
}

// Packs on every rank, carries the messages over, and counts the elements that unpack wrongly.
template <class Side>
int64_t misdelivered(const Decomposition& decomposition, const std::vector<Itinerary>& itineraries, size_t number) {
  const Stage& from = decomposition.stages[number];
  const Stage& to = decomposition.stages[number + 1];
  std::vector<std::vector<std::byte>> buffers;
  std::map<std::array<int, 3>, std::vector<std::byte>> in_flight;  // By round, sender and receiver.
  for (int rank = 0; rank < std::ssize(itineraries); ++rank) {
    const Exchange& exchange = itineraries[rank].exchanges[number];
    std::byte* const memory = buffers.emplace_back(itineraries[rank].buffer_bytes, std::byte{0x55}).data();
    if (from.after[rank].is_empty()) continue;
    const std::vector<std::byte> tables = routing_tables(from, rank, nullptr, &exchange, {});
    for (int chunk = 0; chunk < from.chunks; ++chunk) {
      for_each_place(from.chunk_of(from.after[rank], chunk), [&](const wb::route::Place& place) {
        const auto [value, absmax] = marked<Side>(place, exchange.format);
        Side::store(reinterpret_cast<const wb::route::Job*>(tables.data()) + chunk, memory, place, value, absmax);
      });
      for (const Message& sent : exchange.rounds[chunk].sends) {
        CHECK(in_flight.try_emplace({chunk, rank, sent.peer}, memory + sent.offset, memory + sent.offset + sent.bytes)
                  .second);
      }
    }
  }
  int64_t wrong = 0;
  for (int rank = 0; rank < std::ssize(itineraries); ++rank) {
    const Exchange& exchange = itineraries[rank].exchanges[number];
    for (int chunk = 0; chunk < from.chunks; ++chunk) {
      for (const Message& received : exchange.rounds[chunk].receives) {
        const auto message = in_flight.extract({chunk, received.peer, rank});
        REQUIRE((message && std::ssize(message.mapped()) == received.bytes));
        std::copy(message.mapped().begin(), message.mapped().end(), buffers[rank].begin() + received.offset);
      }
    }
    if (to.before[rank].is_empty()) continue;
    const std::vector<std::byte> tables = routing_tables(to, rank, &exchange, nullptr, {});
    for_each_place(to.before[rank], [&](const wb::route::Place& place) {
      const auto value =
          Side::load(reinterpret_cast<const wb::route::Job*>(tables.data()), buffers[rank].data(), place);
      wrong += std::equal(value.part, std::end(value.part), marked<Side>(place, exchange.format).first.part) ? 0 : 1;
    });
  }
  return wrong + std::ssize(in_flight);
}

template <int kParts>
int64_t misdelivered_parts(const Decomposition& decomposition, const std::vector<Itinerary>& itineraries,
                           size_t number) {
  using wb::route::InMessages;
  constexpr std::array kByGroupAxis{
      misdelivered<InMessages<double, kParts, 0, 1>>, misdelivered<InMessages<double, kParts, 24, 1>>,
      misdelivered<InMessages<double, kParts, 24, 2>>, misdelivered<InMessages<double, kParts, 24, 3>>};
  const Format& format = itineraries[0].exchanges[number].format;
  return kByGroupAxis[format.bits == 0 ? 0 : format.group_axis](decomposition, itineraries, number);
}

void check_stages(const Transform& transform, const Decomposition& decomposition) {
  Axes done;
  double scale = 1;
  for (const Stage& stage : decomposition.stages) {
    CHECK((stage.done == done && (stage.axes & done).none() && !stage.axes[stage.chunk_axis]));
    for (const Box& box : stage.before) {
      for (int axis = 0; axis < kAxes; ++axis) {
        if (stage.axes[axis] && !box.is_empty()) CHECK(box.extent(axis) == transform.whole(done).extent(axis));
      }
    }
    if (transform.is_real && stage.axes[kLastAxis]) {
      CHECK((transform.is_inverse ? (done | stage.axes) == transform.axes() : done.none()));
    }
    if (&stage != &decomposition.stages.back()) CHECK(stage.scale == std::ldexp(1, std::ilogb(stage.scale)));
    done |= stage.axes;
    scale *= stage.scale;
  }
  CHECK(done == transform.axes());
  const int64_t points = Box{.upper = transform.shape}.volume() / transform.shape[transform.batch_axis()];
  CHECK(scale == doctest::Approx(3 / std::sqrt(points)).epsilon(1e-15).scale(0));
}

}  // namespace

TEST_SUITE_BEGIN("alone");

TEST_CASE("any boxes give sound stages, and every element reaches its place") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    std::mt19937_64 random(seed);
    const auto length = [&] { return 1 + random() % (random() % 4 == 0 ? 3 : 20); };
    std::string shape = fmt::format("{}", length());
    for (uint64_t more = 1 + random() % 2; more > 0; --more) shape += fmt::format("x{}", length());
    const Transform transform =
        transform_for(fmt::format("{} {} f64 batch={} norm=ortho scale=3{}", seed % 2 == 0 ? "fft" : "rfft", shape,
                                  1 + random() % 3, seed % 4 < 2 ? "" : " inverse"));
    const Settings settings{.decomposition = std::array{"auto", "slabs", "pencils"}[random() % 3],
                            .bits = random() % 3 == 0 ? 0 : 24,
                            .chunks = static_cast<int>(random() % 5)};
    const int ranks = 1 + static_cast<int>(random() % 12);
    INFO("seed ", seed, ": ", transform.text, " on ", ranks);
    const Layout input = random() % 4 == 0 ? even_layout(transform, {}, settings, ranks)
                                           : random_layout(transform, End::input, ranks, random);
    std::optional<Layout> output;
    if (random() % 4 != 0) output = random_layout(transform, End::output, ranks, random);

    const Decomposition decomposition = for_rank_zero(transform, settings, input, output);
    check_stages(transform, decomposition);
    CHECK(decomposition.stages.front().before == input);
    if (output) CHECK(decomposition.stages.back().after == *output);
    std::vector<Itinerary> itineraries;
    for (int rank = 0; rank < ranks; ++rank) {
      check_cover(transform, End::output, decomposition.stages.back().after, rank);
      itineraries.push_back(itinerary_of(transform, decomposition, rank));
    }
    for (size_t e = 0; e < decomposition.exchanges(); ++e) {
      const bool is_complex = itineraries[0].exchanges[e].format.parts == 2;
      CHECK((is_complex ? misdelivered_parts<2> : misdelivered_parts<1>)(decomposition, itineraries, e) == 0);
    }
  }
}

TEST_CASE("slabs or pencils are chosen by cost, and transposed output saves an exchange") {
  const auto chosen = [](const std::string& text, int ranks, bool is_transposed, Link link = {}) {
    const Transform transform = transform_for(text);
    const Layout input = even_layout(transform, {}, {}, ranks);
    const Decomposition found =
        for_rank_zero(transform, {.link = link}, input, is_transposed ? std::nullopt : std::optional(input));
    return fmt::format("{} {}", found.name, found.exchanges());
  };
  CHECK(chosen("fft 256x256x256 f64", 1, false) == "none 0");
  CHECK(chosen("fft 256x256x256 f64", 16, false) == "slabs 2");
  CHECK(chosen("fft 256x256x256 f64", 16, true) == "slabs 1");
  CHECK(chosen("fft 256x256x256 f64", 4096, true) == "pencils 2");
  CHECK(chosen("fft 256x256x256 f64", 4096, false) == "pencils 3");
  CHECK(chosen("fft 64x64x4096 f64", 256, true, {25e9, 0}) == "slabs 1");
  CHECK(chosen("fft 64x64x4096 f64", 256, true, {25e9, 1e-4}) == "pencils 2");
}

TEST_CASE("the array is never gathered on a few ranks, though that may be quicker") {
  for (const char* text :
       {"rfft 4096x4096 f64 inverse", "fft 4096x4096 f32", "rfft 1x512x512 f32 inverse", "fft 64x2x64 f64 batch=3"}) {
    for (const int ranks : {2, 3, 4, 6, 32}) {
      const Transform transform = transform_for(text);
      Layout input;
      for (int rank = 0; rank < ranks; ++rank) input.push_back(share(transform.whole({}), kLastAxis, rank, ranks));
      for (const Layout& layout : {input, even_layout(transform, {}, {}, ranks)}) {
        for (const Stage& stage : for_rank_zero(transform, {.link = {25e9, 1}}, layout, std::nullopt).stages) {
          const int64_t whole = transform.whole(stage.done).volume();
          for (const Box& box : stage.before)
            CHECK_MESSAGE(box.volume() * ranks < 2 * whole, transform.text, " on ", ranks);
        }
      }
    }
  }
}

TEST_CASE("32 bits take 1/32 more than a cast, and counts are 64-bit") {
  const Transform transform = transform_for("fft 8192x8192x8192 f64");
  const Layout input = even_layout(transform, {}, {}, 2);
  const auto itinerary = [&](int bits) {
    return itinerary_of(transform, for_rank_zero(transform, {.bits = bits}, input, input), 1);
  };
  CHECK(itinerary(0).sent_bytes() == int64_t{1} << 42);
  CHECK(itinerary(32).sent_bytes() == (int64_t{1} << 41) + (int64_t{1} << 36));
  CHECK(itinerary(32).exchanges[0].sent_messages() == 4);
}

TEST_CASE("a tolerance picks the fewest bits that keep it") {
  const auto bits = [](const char* text, double tolerance, size_t exchanges) {
    return bits_for(transform_for(text), {.tolerance = tolerance}, exchanges);
  };
  CHECK(bits("fft 8x8 f64", 1e-3, 2) == 16);
  CHECK(bits("fft 8x8 f64", 2e-9, 1) == 32);
  CHECK(bits("fft 8x8 f64", 2e-9, 2) == 40);
  CHECK(bits("rfft 8x8 f64", 2e-9, 1) == 40);
  CHECK(bits("fft 8x8 f64", 1e-14, 1) == 0);
  CHECK(bits("fft 8x8 f32", 1e-6, 1) == 24);
  CHECK(bits("fft 8x8 f32", 1e-8, 1) == 0);
}

TEST_CASE("a message too long for one count arrives whole") {
  for (const int bytes : {0, 64, 65, 128, 1000}) {
    std::vector<char> sent(1024);
    std::iota(sent.begin(), sent.end(), 1);
    std::vector<char> received(sent.size());
    const ByteCount all(bytes, 64);
    MPI_Sendrecv(sent.data(), all.count(), all.type(), 0, 0, received.data(), all.count(), all.type(), 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
    std::fill(sent.begin() + bytes, sent.end(), 0);
    CHECK(received == sent);
  }
  constexpr int64_t kLong = (int64_t{5} << 30) + 3;
  MPI_Count size = 0;
  MPI_Type_size_x(ByteCount(kLong).type(), &size);
  CHECK(size == kLong);
}

TEST_CASE("the scaling model overlaps chunks with sending") {
  // Four chunks, each with 8 MiB for one peer in the node and for two outside.
  const Share share = bench::first_share("fft 512x256x256 f64", 4, 0);
  REQUIRE(share.itinerary.exchanges.at(0).rounds.size() == 4);
  constexpr double kMessage = 8 << 20;
  const bench::Cluster cluster{
      .gpus_per_node = 2, .inside = 10 * kMessage, .between = kMessage, .message_seconds = 0.5};
  CHECK(bench::projected_seconds(share, {4, 1}, cluster) == doctest::Approx(1 + 4 * 3.5 + 1));
  CHECK(bench::projected_seconds(share, {40, 1}, cluster) == doctest::Approx(40 + 3.5 + 1));
}

TEST_SUITE_END();

}  // namespace wingbeat::engine::distributed
