#include "tests/cli/shell.hpp"

namespace wingbeat::testing {

TEST_SUITE_BEGIN("cli");

TEST_CASE_FIXTURE(Shell, "run writes files, pipes, links and over its own input") {
  const std::string expected = npy_bytes("<c16", "(2,)", {4, 6, -2, -2});
  write("in.npy", npy_bytes("<c16", "(2,)", {1, 2, 3, 4}));
  CHECK(output_of("wingbeat run 'fft 2 f64' in.npy 'a {b}.npy' $ON").empty());
  CHECK(read("a {b}.npy") == expected);
  CHECK(output_of("cat in.npy | wingbeat run 'fft 2 f64' /dev/stdin /dev/stdout $ON | cat") == expected);
  output_of("chmod 600 in.npy; ln -s in.npy link; wingbeat run 'fft 2 f64' link link $ON");
  CHECK(read("in.npy") == expected);
  CHECK(output_of("stat -c %a in.npy; readlink link") == "600\nin.npy\n");
}

TEST_CASE_FIXTURE(Shell, "a bad request exits with 2") {
  expect_failure("wingbeat", 2, "name a command");
  expect_failure("wingbeat transform", 2, "transform");
  expect_failure("wingbeat run 'fft 4 f32' in.npy", 2, "OUT");
  expect_failure("wingbeat run 'fft 4 f33' in.npy out.npy", 2, "f33");
  expect_failure("wingbeat run 'fft 5 f32' in.npy out.npy", 2, "(4,)");
  expect_failure("wingbeat run 'fft 4 f32' in.npy out.npy --axes one", 2, "--axes");
  expect_failure("wingbeat run 'fft 4 f32' in.npy out.npy --device abacus", 2, "abacus");
  expect_failure("wingbeat run 'fft 4 f32' in.npy out.npy --mapping fastest $ON", 2, "fastest");
  expect_failure("wingbeat explain 'fft 4 f32' --arch sm_50", 2, "too old");
}

TEST_CASE_FIXTURE(Shell, "a bad file exits with 2, and the old output stays") {
  write("out.npy", "earlier");
  const auto expect_file_refused = [&](const std::string& bytes, const std::string& cause) {
    write("bad.npy", bytes);
    expect_failure("wingbeat run 'rfft 1 f16' bad.npy out.npy", 2, cause);
  };
  expect_failure("wingbeat run 'fft 4 f32' absent.npy out.npy", 2, "absent.npy");
  expect_failure("wingbeat run 'fft 4 f32' . out.npy", 2, "directory");
  expect_file_refused("", "cut short");
  expect_file_refused("0.5, 1.5, 2.5\n", "not a .npy file");
  expect_file_refused("PK\x03\x04 and so on", ".npz");
  expect_file_refused(kRamp.substr(0, kRamp.size() - 1), "needs 32 bytes, and 31");
  expect_file_refused(std::string(kRamp).replace(6, 1, "\x04"), "version 4.0");
  expect_file_refused(std::string("\x93NUMPY\x02\x00\xff\xff\xff\xff", 12), "header claims");
  expect_file_refused(npy_bytes("<f8", "(2, 1)", {65519, 65520}), "[1, 0] holds 65520, which overflows f16");
  expect_file_refused(npy_bytes("<c16", "(1,)", {1, 0.5}), "imaginary part 0.5");
}

TEST_CASE_FIXTURE(Shell, "data that would all underflow is refused, and small values beside others are not") {
  write("tiny.npy", npy_bytes("<f8", "(4,)", {1e-50, 0, -3e-50, 2e-50}));
  for (const std::string type : {"f32", "f16", "bf16", "f32x2", "f32 itype=f8e4m3", "f32 itype=complex-f8e5m2"})
    expect_failure("wingbeat run 'fft 4 " + type + "' tiny.npy out.npy $ON", 2, "3e-50, which underflows");
  write("imaginary.npy", npy_bytes("<c16", "(1,)", {0, 1e-9}));
  expect_failure("wingbeat run 'fft 1 f16' imaginary.npy out.npy $ON", 2, "underflows f16");
  expect_failure("wingbeat run 'convolve 4 f32 via=fft' in.npy out.npy --filter tiny.npy $ON", 2, "in the filter");
  expect_failure("wingbeat run 'fft 4 f32 window=tiny.npy' in.npy out.npy $ON", 2, "underflows f32");
  expect_failure("wingbeat run 'fft 4 f32 scale=1e-50' in.npy out.npy $ON", 2, "underflows f32");
  write("tail.npy", npy_bytes("<f8", "(2, 4)", {1, 1e-50, 0, 0, 1e-60, 0, 0, 0}));
  write("zeros.npy", npy_bytes("<f8", "(4,)", {0, 0, 0, 0}));
  output_of("for x in tail zeros; do wingbeat run 'fft 4 f32' $x.npy out.npy $ON || exit; done");
}

TEST_CASE_FIXTURE(Shell, "an output's name may not promise another format") {
  const std::string quantize = "wingbeat run 'hadamard 4 f32 quantize=i8' in.npy $ON ";
  expect_failure("wingbeat run 'fft 4 f64' in.npy out.npz $ON", 2, "end its name with .npy");
  expect_failure(quantize + "out.npy --scales scales.NPZ", 2, "end its name with .npy");
  expect_failure("wingbeat precision 'fft 4 f32' in.npy --plot errors.png $ON", 2, "end its name with .svg");
}

TEST_CASE_FIXTURE(Shell, "a second output, or standard output, loses no other data") {
  const std::string quantize = "wingbeat run 'hadamard 4 f32 quantize=i8' in.npy $ON ";
  write("scales.npy", "earlier");
  expect_failure(quantize + "absent/out.npy --scales scales.npy", 1, "absent/out.npy");
  expect_failure(quantize + "out.npy --scales ./in.npy", 2, "would replace in.npy");
  expect_failure(quantize + "out.npy --scales out.npy", 2, "would replace out.npy");
  write("all.npy", kRamp);
  output_of("wingbeat run 'fft 4 f64' in.npy out.npy $ON && wingbeat run 'fft 4 f64' in.npy /dev/stdout $ON >>all.npy");
  CHECK(read("all.npy") == kRamp + read("out.npy"));
}

TEST_CASE_FIXTURE(Shell, "a file that code includes is read afresh") {
  write("load.cu", "#include \"" + (folder() / "gain.h").string() +
                       "\"\nreal load(real value, Element) { return value * kGain; }");
  for (const double gain : {2, 3}) {
    write("gain.h", fmt::format("constexpr int kGain = {};", gain));
    output_of("wingbeat run 'hadamard 4 f64 norm=none load=load.cu' in.npy out.npy $ON");
    CHECK(read("out.npy") == npy_bytes("<f8", "(4,)", {6 * gain, -2 * gain, -4 * gain, 0}));
  }
}

TEST_CASE_FIXTURE(Shell, "a header that claims a terabyte allocates nothing") {
  write("huge.npy", npy_bytes("<f8", "(34359738368, 4)", {0, 1, 2, 3}));
  expect_failure("ulimit -v 100000; wingbeat run 'fft 4 f32' huge.npy out.npy", 2, "cut short");
  expect_failure("ulimit -v 100000; cat huge.npy | wingbeat run 'fft 4 f32' /dev/stdin out.npy", 2, "cut short");
}

TEST_CASE_FIXTURE(Shell, "a failed write exits with 1, and leaves nothing behind") {
  expect_failure("wingbeat run 'fft 4 f64' in.npy absent/out.npy $ON", 1, "absent/out.npy");
  write("out.npy", "earlier");
  write("long.npy", npy_bytes("<f8", "(16384, 4)", std::vector<double>(65536)));
  expect_failure("ulimit -f 1024; wingbeat run 'fft 4 f64' long.npy out.npy $ON", 1, "File too large");
  expect_failure("ulimit -f 8; wingbeat-spectrum --write-demo demo.npy", 1, "File too large");
  expect_failure("wingbeat doctor >/dev/full", 1, "No space");
}

TEST_CASE_FIXTURE(Shell, "explain prints a summary, source, or mappings that run accepts") {
  const std::string summary = output_of("wingbeat explain 'FFT 2^16 f32' --arch sm_80");
  for (const char* part : {"fft 65536 f32", "sm_80", "mapping", "model", "workspace"}) expect_mention(summary, part);
  expect_mention(output_of("wingbeat explain 'fft 64 f32' --source"), "codelets/");
  output_of(R"sh(m=$(wingbeat explain 'fft 4 f64' --candidates $ON | tail -n 1) &&
                 wingbeat run 'fft 4 f64' in.npy out.npy --mapping "$m" $ON)sh");
  expect_mention(read("out.npy"), "'<c16'");
}

TEST_CASE_FIXTURE(Shell, "doctor reports on each requirement") {
  const std::string report = output_of("wingbeat doctor");
  for (const char* topic : {"driver", "NVRTC", "cache", "emulator", "tuning"}) expect_mention(report, topic);
}

TEST_CASE_FIXTURE(Shell, "the emulator blames the right thing when it cannot compile") {
  const std::string run = " WINGBEAT_CACHE=off wingbeat run 'fft 4 f64' in.npy out.npy --device emulator";
  const std::string no_folder = shell("TMPDIR=/absent" + run).err;
  expect_mention(no_folder, "set TMPDIR");
  CHECK(no_folder.find("g++") == std::string::npos);
  expect_failure("WINGBEAT_HOST_CXX=/absent" + run, 1, "install g++");
  // It succeeds and makes nothing, as any compiler seems to where SIGCHLD is ignored.
  expect_failure("WINGBEAT_HOST_CXX=echo" + run, 1, "echo rejected");
}

TEST_CASE_FIXTURE(Shell, "the example finds the tones of its demonstration, strongest first") {
  const std::string report = output_of("wingbeat-spectrum --write-demo demo.npy");
  CHECK(report.find(" 440.00 Hz") < report.find("1250.00 Hz"));
  CHECK(report.find("1250.00 Hz") < report.find("5000.00 Hz"));
  expect_mention(report, "5000.00 Hz   amplitude 0.2");
  expect_failure("wingbeat-spectrum --write-demo demo.npy", 2, "would replace");
  CHECK(shell("WINGBEAT_DEVICE=cuda:99 wingbeat-spectrum demo.npy").status == 1);
  expect_failure("wingbeat-spectrum demo.npy 0", 2, "sample rate");
}

TEST_SUITE_END();

}  // namespace wingbeat::testing
