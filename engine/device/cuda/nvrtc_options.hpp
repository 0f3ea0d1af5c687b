#pragma once

namespace wingbeat::engine {

// Without contraction, a GPU and the emulator round alike, as do a starter kernel and an exact one.
inline constexpr const char* kNvrtcOptions[] = {"-std=c++17", "--fmad=false", "-default-device"};

}  // namespace wingbeat::engine
