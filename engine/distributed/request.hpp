// What a caller asks of a distributed plan, checked.
#pragma once

#include <bitset>
#include <string>

#include "engine/distributed/box.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::engine::distributed {

using Axes = std::bitset<kAxes>;

struct Transform {
  std::string text;  // Canonical.
  std::string type;
  int real_bytes = 0;
  int rank = 0;
  Point shape{};  // The real one, for rfft. An empty batch counts as one transform.
  bool is_empty = false;
  bool is_real = false;
  bool is_inverse = false;
  bool is_in_place = false;
  double norm_power = 0;  // The result is divided by this power of the number of points.
  double scale = 1;

  int first_axis() const { return kAxes - rank; }
  int batch_axis() const { return first_axis() - 1; }
  // Those that need a transform, which a unit axis does not unless it turns real data complex or back.
  Axes axes() const;
  // The array once `done` are transformed.
  bool is_complex(Axes done) const { return !is_real || done[kLastAxis] != is_inverse; }
  Box whole(Axes done) const;
};

// Rejects what cannot be distributed.
Transform transform_of(const wingbeat_problem* problem);

struct Link {
  double bytes_per_second = 25e9;  // Each way, for one rank.
  double message_seconds = 2e-6;
};

struct Settings {
  std::string transport = "mpi";
  std::string decomposition = "auto";
  bool is_transposed = false;
  int bits = 0;
  double tolerance = 0;
  int chunks = 0;
  Link link;
};

void check_settings(const Settings& settings, const Transform& transform);
std::string to_text(const Settings& settings);

// The most that compression adds to the relative L2 error. No compression is 0 bits.
double error_bound(const Transform& transform, int bits, size_t exchanges);

// Those that were asked for, or the fewest that keep the tolerance.
int bits_for(const Transform& transform, const Settings& settings, size_t exchanges);

}  // namespace wingbeat::engine::distributed
