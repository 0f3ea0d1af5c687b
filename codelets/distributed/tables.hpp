// What tells a distributed transform's kernel where its elements lie. The host fills in these same structs, so one
// kernel serves every rank and chunk. Coordinates are those of the whole array.
#pragma once

namespace wb::route {

inline constexpr int kAxes = 4;
inline constexpr int kGroupReals = 16;  // That share an exponent.

// The messages' borders cut a rank's box into cells. Each describes the message that it lies in, which holds a
// row-major block of elements, and one of exponents with a single entry for each group.
struct alignas(16) Cell {
  long long values;  // In bytes from the buffers' start, to where coordinate zero would be.
  long long exponents;
  int extent[kAxes - 1];  // Of all axes but the first.
  int first;              // The lowest coordinate along the axis of the groups.
};

// The caller's array.
struct alignas(16) Array {
  long long stride[kAxes];  // In elements.
  long long origin;         // From its pointer to where coordinate zero would be.
};

struct alignas(16) Bounds {
  int lower[kAxes];
  int upper[kAxes];
};

// A cell's number is the sum of one entry from a list for each axis. Offsets are in bytes from the Job, and for a list
// to where coordinate zero would be.
struct alignas(16) Messages {
  long long list[kAxes];
  long long cells;
};

// One launch.
struct alignas(16) Job {
  Bounds chunk;
  Bounds bounds;  // The array's.
  Array array;
  Messages received;
  Messages sent;
};

}  // namespace wb::route
