// The spectrogram example. This file is built only where the example is.
#include <algorithm>

#include "tests/cli/shell.hpp"
#include "tools/examples/image.hpp"

namespace wingbeat::testing {

TEST_SUITE("fusion") {
  TEST_CASE("the spectrogram of a rising tone is a rising line") {
    const Shell shell;
    shell.output_of("wingbeat-spectrogram --write-demo tone.wav tone.png --frame 128 --hop 100");
    const examples::Image image = examples::read_png(shell.folder() / "tone.png");
    REQUIRE(image.height == 65);
    REQUIRE(image.width == 160);
    for (int64_t frame = 4; frame < image.width - 4; ++frame) {
      std::vector<uint8_t> column;
      for (int64_t y = image.height; y-- > 0;) column.push_back(image.samples[y * image.width + frame]);
      const auto brightest = std::max_element(column.begin(), column.end());
      const auto bin = brightest - column.begin();
      CHECK(std::abs(double(bin) - 64 * double(100 * frame + 64) / 16000) < 0.7);
      // At the ends the tone meets its mirror image, which adds up to 6 dB. Between two bins it loses up to 1.5.
      CHECK(*brightest >= 255 * (1 - 7.5 / 80));
      // Without the window, the far bins would not be black.
      CHECK(column[(bin + 32) % 65] == 0);
    }
    shell.expect_failure("wingbeat-spectrogram --write-demo tone.wav out.png", 2, "would replace");
    shell.expect_failure("wingbeat-spectrogram tone.wav ./tone.wav", 2, "would replace");
    shell.expect_failure("wingbeat-spectrogram in.npy out.png", 2, "as a sound file");
  }
}

}  // namespace wingbeat::testing
