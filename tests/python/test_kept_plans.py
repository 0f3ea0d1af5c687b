"""The plans that the functions keep: what tells them apart, their limits, and running out of memory."""

import concurrent.futures
import dataclasses
import os
import time

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import wingbeat
from support import assert_close, noise, to_numpy

BASE = scipy.linalg.hadamard(4)


@pytest.fixture(autouse=True)
def fresh_cache():
    before = wingbeat.plan_cache_info()
    wingbeat.clear_plans()
    yield
    wingbeat.set_plan_limit(before.limit, byte_limit=before.byte_limit)


def test_the_least_recently_used_goes_first():
    x = noise((3, 4, 6), "complex128")
    wingbeat.set_plan_limit(2)
    for norm in ("backward", "ortho", "backward", "forward", "backward", "ortho"):
        assert_close(wingbeat.fft(x, norm=norm), scipy.fft.fft(x, norm=norm))
    assert dataclasses.astuple(wingbeat.plan_cache_info())[:4] == (2, 4, 2, 2)
    wingbeat.clear_plans()
    assert wingbeat.plan_cache_info().size == 0
    wingbeat.set_plan_limit(0)
    assert_close(wingbeat.fft(x), scipy.fft.fft(x))
    assert wingbeat.plan_cache_info().size == 0


def test_tables_are_limited_in_bytes():
    def fill():
        for rows in (2, 3, 4, 5, 6):
            wingbeat.fft(np.ones((rows, 67), "complex64"))
        return wingbeat.plan_cache_info()

    unlimited = fill()
    assert unlimited.size == 5 and unlimited.bytes >= 5 * 66 * 8
    wingbeat.set_plan_limit(byte_limit=unlimited.bytes - 1)
    limited = fill()
    assert (limited.size, limited.limit) == (4, unlimited.limit) and 0 < limited.bytes <= limited.byte_limit
    wingbeat.set_plan_limit(byte_limit=0)
    assert fill().size == 2
    wingbeat.clear_plans()
    assert wingbeat.plan_cache_info().bytes == 0
    with pytest.raises(ValueError, match="number of bytes"):
        wingbeat.set_plan_limit(byte_limit=-1)


def test_threads_share_the_cache(mutable):
    inputs = [noise((3, 4, 6), "complex128", seed) for seed in range(32)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for x, y in zip(inputs, pool.map(lambda x: wingbeat.fft(mutable(x)), inputs), strict=True):
            assert_close(y, scipy.fft.fft(x))


def test_a_name_means_the_file_that_it_means_now(mutable, tmp_path, monkeypatch):
    def check(base):
        x = noise((8,))
        expected = np.kron(base, scipy.linalg.hadamard(2)) @ x
        assert_close(wingbeat.hadamard(mutable(x), base="had.npy"), expected)
        assert_close(wingbeat.hadamard(given := mutable(x), base="had.npy", out=given), expected)

    for folder, base in (("first", BASE), ("second", -BASE)):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        np.save("had.npy", base)
        check(base)
    before = os.stat("had.npy")
    np.save("had.npy", BASE[::-1])
    os.utime("had.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    check(BASE[::-1])
    os.remove("had.npy")
    with pytest.raises(wingbeat.BadRequestError, match="had.npy"):
        check(BASE)


def test_an_old_file_is_noticed_to_change(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 2**63)
    for base in (BASE, -BASE):
        np.save(tmp_path / "new.npy", base)
        os.replace(tmp_path / "new.npy", path := tmp_path / "had.npy")
        assert wingbeat.hadamard(np.ones(4), base=path).tolist() == base.sum(1).tolist()


def test_a_changed_device_is_noticed(array, monkeypatch):
    x = np.ones(2)
    assert to_numpy(wingbeat.hadamard(array(x))).tolist() == wingbeat.hadamard(x).tolist() == [2, 0]
    monkeypatch.setenv("WINGBEAT_DEVICE", "tpu")
    with pytest.raises(wingbeat.BadRequestError, match="not a device"):
        wingbeat.hadamard(x)


def test_other_variables_are_noticed(tmp_path, monkeypatch):
    wingbeat.hadamard(np.ones(2))
    monkeypatch.setenv("WINGBEAT_RECORD", str(manifest := tmp_path / "problems.txt"))
    wingbeat.hadamard(np.ones(2))
    assert "hadamard 2 f64" in manifest.read_text()


def test_idle_plans_go_when_memory_runs_out(monkeypatch):
    empty, x = np.empty, np.ones(2)

    def scarce(*arguments):
        if wingbeat.plan_cache_info().size > 1:
            raise MemoryError
        return empty(*arguments)

    plan = wingbeat.Plan("hadamard 2 f64")
    for function in (wingbeat.zeta, plan):
        wingbeat.hadamard(x), wingbeat.hadamard(x, scale=2)
        with monkeypatch.context() as patch:
            patch.setattr(np, "empty", scarce)
            assert function(x[None]).sum() in (2, 3)
        assert wingbeat.plan_cache_info().size <= 1
