"""Runs the installed SciPy's own scipy.fft.tests.test_basic with Wingbeat as the only backend.

    python tests/python/scipy_suite.py [--jobs N] [--quick]

It needs pytest and pytest-xdist. This file is also the pytest plugin that installs the backend.
"""

import argparse
import os
import pathlib
import subprocess
import sys
import tempfile

import pytest
import scipy.fft
import wingbeat

SUITE = "scipy.fft.tests.test_basic"
EXCLUDED = {"longdouble": "GPUs have no long double, so the backend leaves these arrays to the next one"}
EXCLUDED_IF_QUICK = {"test_identity_extensive": "--quick was given, and its 2,044 plans take long to compile"}
# These fork and then transform, and no process can use CUDA after forking from one that already has.
# So each runs in a process of its own.
ALONE = "test_multiprocess"


def pytest_configure():
    scipy.fft.set_global_backend(wingbeat.scipy_backend, only=True)


def pytest_collection_modifyitems(items):
    excluded = EXCLUDED | (EXCLUDED_IF_QUICK if os.environ.get("WINGBEAT_SUITE_QUICK") else {})
    for item in items:
        for word, reason in excluded.items():
            if word in item.name:
                item.add_marker(pytest.mark.skip(reason=f"{item.name}: {reason}"))


def pytest_sessionfinish(session, exitstatus):
    """A run in which SciPy quietly used its own code would prove nothing."""
    is_controller = session.config.pluginmanager.has_plugin("dsession")
    is_worker = hasattr(session.config, "workerinput")
    if exitstatus == 0 and not is_controller and not is_worker and not wingbeat.plan_cache_info().misses:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def start(folder, target, *arguments):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-rsf", "--tb=short", "-p", "no:cacheprovider"]
    return subprocess.Popen([*command, "-p", "scipy_suite", "--pyargs", target, *arguments], cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes, which share the disk cache")
    parser.add_argument("--quick", action="store_true", help="leave out the test of every length up to 511")
    options = parser.parse_args()
    paths = [pathlib.Path(__file__).parent, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
    print(f"SciPy {scipy.__version__}, on {wingbeat.Plan('fft 1 f32 batch=0').device}", flush=True)
    if options.quick:
        os.environ["WINGBEAT_SUITE_QUICK"] = "1"
    else:
        # That test would compile its plans one after another.
        lengths = [f"{name} {length} f64" for length in range(511, 0, -1) for name in ("fft", "rfft")]
        wingbeat.warm([text + direction for text in lengths for direction in ("", " inverse")], jobs=options.jobs)
    with tempfile.TemporaryDirectory() as folder:
        statuses = [start(folder, SUITE, "-k", f"not {ALONE}", f"--numprocesses={options.jobs}").wait()]
        alone = [start(folder, f"{SUITE}::{ALONE}[{name}]") for name in ("fft", "ifft", "rfft", "irfft")]
        statuses += [process.wait() for process in alone]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
