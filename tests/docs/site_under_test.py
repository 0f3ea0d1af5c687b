"""The build that examples run against, and what this machine can offer them."""

import ctypes.util
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from pages import Fault

HERE = Path(__file__).resolve().parent
TREE = HERE.parents[1]
ONE_MACHINE = TREE / "tests/distributed/one-machine.txt"
MOST_SECONDS = 600
MOST_SECONDS_IF_LONG = 1800


class Missing(Exception):
    """What an example needs and this machine lacks."""


class Site:
    def __init__(self, build, scratch, runs_long=False):
        """`build` may also be an installation."""
        self.build, self.scratch, self.runs_long = build, scratch, runs_long
        self.is_installation = not (build / "cmake_install.cmake").exists()
        self.prefix = build if self.is_installation else scratch / "prefix"
        self._results, self._locks = {}, {}
        nvcc = shutil.which("nvcc")
        self.toolkit = Path(nvcc).resolve().parents[1] if nvcc else None
        self.environment = dict(os.environ, PYTHONDONTWRITEBYTECODE="1")
        self.environment.update(line.split("=") for line in ONE_MACHINE.read_text().splitlines() if line[0] != "#")
        self.environment["OMPI_MCA_orte_tmpdir_base"] = str(scratch)  # Apart from other tests' jobs.
        for name in ("CACHE", "CACHE_LIMIT", "DEVICE", "LOG", "RECORD"):
            self.environment.pop(f"WINGBEAT_{name}", None)
        for name, *folders in [
            ("PATH", build / "bin", HERE / "bin"),
            ("LD_LIBRARY_PATH", build / "lib"),
            ("PYTHONPATH", build / "python", *(TREE / ".deps" / name for name in ("python", "frameworks", "mypy"))),
            ("CMAKE_PREFIX_PATH", self.prefix),
            ("PKG_CONFIG_PATH", self.prefix / "lib/pkgconfig", self.prefix / "lib64/pkgconfig"),
        ]:
            self.environment[name] = os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get(name)])])
        self.device = os.environ.get("WINGBEAT_TEST_DEVICE") or self._find_device()
        self.environment["WINGBEAT_DEVICE"] = self.device

    def _find_device(self):
        findings = self.run(["wingbeat", "doctor"]).splitlines()
        return "cuda" if any(line.split()[:2] == ["ok", "GPU"] for line in findings) else "emulator"

    def environment_in(self, folder):
        return dict(self.environment, WINGBEAT_CACHE_DIR=str(folder / ".cache"))

    def run(self, command, folder=None, fails=False):
        """Gives what it printed, with the errors too if it is meant to fail."""
        folder = folder or self.scratch
        try:
            done = subprocess.run(list(map(str, command)), cwd=folder, env=self.environment_in(folder), check=False,
                                  stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace",
                                  timeout=MOST_SECONDS_IF_LONG if self.runs_long else MOST_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Fault(error) from None
        if done.returncode < 0 or (done.returncode != 0) != fails:
            raise Fault(f"exit status {done.returncode}\n{done.stdout[-2000:]}{done.stderr[:4000]}")
        return done.stdout + done.stderr if fails else done.stdout

    def once(self, key, work):
        """Pages run side by side, and share the result of `work`, or its failure."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                try:
                    self._results[key] = work()
                except Fault as fault:
                    self._results[key] = Fault(f"{key} failed, as is shown for another example")
                    raise fault from None
        if isinstance(self._results[key], Fault):
            raise self._results[key]
        return self._results[key]

    def install(self):
        if not self.is_installation:
            self.once("installing", lambda: self.run(["cmake", "--install", self.build, "--prefix", self.prefix]))

    def has(self, need):
        """Any other need is a program or a Python module."""
        if need == "nvrtc13":
            return self.once(need, lambda: "NVRTC 13." in self.run(["wingbeat", "doctor"]))
        if need == "nccl":
            return "WINGBEAT_NCCL" in os.environ or ctypes.util.find_library("nccl") is not None
        special = {
            "gpu": self.device != "emulator",
            "mpi": (self.build / "lib/libwingbeat_distributed.so").exists(),
            "build": not self.is_installation,
            "toolkit": self.toolkit is not None,
            "package": any((self.build / "python/wingbeat").glob("_native*.so")),
        }
        if need in special:
            return special[need]
        probe = f"import importlib.util as u; print(u.find_spec({need!r}) is not None)"
        return bool(shutil.which(need, path=self.environment["PATH"])) or self.once(
            need, lambda: self.run([sys.executable, "-c", probe]) == "True\n")

    def require(self, *needs):
        if lacking := [need for need in needs if not self.has(need)]:
            raise Missing(", ".join(lacking))

    def _with_build(self, folder):
        (folder / "build").mkdir(parents=True)
        for name in ("bin", "lib", "python", "cmake_install.cmake"):
            (folder / "build" / name).symlink_to(self.build / name)
        return folder

    def folder_for(self, page):
        """It looks like a checkout that has been built."""
        folder = self._with_build(self.scratch / "pages" / page.path.stem)
        for name in ("bench", "tests", "tools"):
            (folder / name).symlink_to(TREE / name)
        return folder

    def copy_of_checkout(self):
        """For examples that write into the tree."""
        def is_left_out(folder, names):
            return [name for name in names if Path(folder) == TREE and (TREE / name).is_dir()
                    and (name.startswith(".") or (TREE / name / "CMakeCache.txt").exists() or name == "build")]

        copy = shutil.copytree(TREE, self.scratch / "checkout", symlinks=True, ignore=is_left_out)
        if (TREE / ".deps").exists():
            (copy / ".deps").symlink_to(TREE / ".deps")
        return self._with_build(copy)
