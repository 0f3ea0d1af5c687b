"""Problems, plans, the two caches, and the package around them."""

import copy
import dataclasses
import os
import pathlib
import pickle
import re
import typing

import numpy as np
import pytest
import scipy.fft
import wingbeat
from support import ON_GPU, assert_close, framework, noise, python, to_numpy
from wingbeat import Plan, Problem, _constants

HEADERS = pathlib.Path(__file__).parents[2] / "include/wingbeat"


@pytest.mark.parametrize(
    ("text", "parts", "options"),
    [
        ("FFT 1080x1920 f32 inverse batch=32", ("fft", (1080, 1920), "f32"), {"batch": 32, "inverse": np.True_}),
        (
            "rfft 2^4 f64 batch=2x3 scale=0.1",
            ("rfft", np.int64(16), "f64"),
            {"batch": [2, 3], "scale": 0.1, "pad": False},
        ),
        ("fft 4x4 f32 istride=-1,4", ("fft", np.array([4, 4]), "f32"), {"istride": (-1, 4), "norm": None}),
        ("ntt 4 u32 modulus=17,97 batch=2", ("ntt", 4, "u32"), {"modulus": [17, 97], "batch": 2}),
        ("ntt 4 u256 field=bn254 scale=2^200", ("ntt", 4, "u256"), {"field": "bn254", "scale": 2**200}),
        (
            "structured 4 f32 matrices=1,2,3,4;0,1,1,0.5",
            ("structured", 4, "f32"),
            {"matrices": [[1, 2, 3, 4], [0, 1, 1, 0.5]]},
        ),
        ("convolve 8x8 f32 via=rfft filter=3x2", ("convolve", (8, 8), "f32"), {"via": "rfft", "filter": (3, 2)}),
    ],
)
def test_typed_parts_make_the_same_value_as_text(text, parts, options):
    problem = Problem(*parts, **options)
    assert problem == Problem(text) != Problem("fft 3 f32")
    assert hash(problem) == hash(Problem(text))
    assert pickle.loads(pickle.dumps(problem)) == problem


def test_problems():
    problem = Problem("fft 8x4 f32", batch=2).replace(batch=(3, 5), inverse=True)
    assert (problem.operator, problem.type, problem.shape, problem.batch) == ("fft", "f32", (8, 4), (3, 5))
    assert problem == Problem("fft 8x4 f32 batch=3x5 inverse")
    for options in ({"norm": "ortho inverse"}, {"colour": 3}, {"batch": -1}):
        with pytest.raises(wingbeat.BadRequestError, match=next(iter(options))):
            Problem("fft", 8, "f32", **options)
    with pytest.raises(wingbeat.BadRequestError, match="null"):
        Problem("fft 8 f32\0 inverse")


def test_a_problem_is_known_by_its_files_contents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("w.npy", 'the "same".npy'):
        np.save(name, np.ones(4))
    problem = Problem("fft 4 f64", window="w.npy").replace(batch=2)
    saved = pickle.dumps(problem)
    assert Problem("fft 4 f64 batch=2", window=[1, 2, 3, 4]).replace(window="w.npy") == problem
    assert pickle.loads(saved) == problem == Problem("fft 4 f64 batch=2", window='the "same".npy')
    np.save("w.npy", np.zeros(4))
    assert problem != Problem("fft 4 f64 batch=2 window=w.npy")
    assert copy.copy(problem) == copy.deepcopy(problem) == problem
    with pytest.raises(wingbeat.BadRequestError, match="has changed"):
        pickle.loads(saved)


def test_pickles_of_the_first_release_open():
    problem = object.__new__(Problem)
    problem.__setstate__((1, ("fft 2 f64", ("", "", [1.0, 2.0]), "batch=3"), []))
    assert problem == Problem("fft 2 f64 batch=3", window=[1, 2])
    with pytest.raises(wingbeat.BadRequestError, match="later release"):
        problem.__setstate__((2,))


def test_no_public_name_belongs_to_a_private_module():
    public = [getattr(wingbeat, name) for name in wingbeat.__all__]
    assert {each.__module__ for each in public if callable(each)} == {"wingbeat"}
    for record in (wingbeat.ArraySpec, wingbeat.PlanCacheInfo, wingbeat.Statistics, wingbeat.Trial):
        assert typing.get_type_hints(record)


def test_the_typed_options_are_the_parsers():
    with pytest.raises(wingbeat.BadRequestError) as refusal:
        Problem("fft 8 f32 colour")
    known = set(re.findall(r"\w+", str(refusal.value).partition("the options are")[2]))
    assert set(wingbeat.ProblemOptions.__annotations__) == known | {"load_code", "store_code", "between_code"}


def test_warming_finds_relative_files_and_names_a_missing_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WINGBEAT_CACHE_DIR", str(tmp_path / "cache"))
    np.save("w.npy", np.full(2, 3.0))
    wingbeat.warm(["fft 2 f64 window=w.npy"])
    monkeypatch.setenv("WINGBEAT_CACHE", "frozen")
    assert Plan("fft 2 f64 window=w.npy")(np.ones(2, complex)).tolist() == [6, 0]
    monkeypatch.delenv("WINGBEAT_CACHE")
    with pytest.raises(wingbeat.BadRequestError, match="cannot read the manifest 'absent.txt'"):
        wingbeat.warm("absent.txt")


@pytest.mark.skipif(not HEADERS.exists(), reason="needs the source tree")
def test_constants_are_the_headers():
    headers = "".join(path.read_text() for path in HEADERS.glob("*.h"))
    declared = dict(re.findall(r"WINGBEAT_(\w+)(?: =)? (\d+)", headers))
    ours = {name: str(value) for name, value in vars(_constants).items() if name.isupper()}
    assert ours and ours.items() <= declared.items()


def test_a_plan_takes_any_batch_axes_of_the_right_size(array):
    plan = Plan("fft 6 f64 batch=12")
    assert plan.input == plan.output == wingbeat.ArraySpec(shape=(12, 6), dtype="complex128", strides=(6, 1))
    values = noise((3, 4, 6), "complex128")
    result = plan(array(values))
    assert type(result) is type(array(values))
    assert_close(result, scipy.fft.fft(values))
    assert_close(plan(array(-values)), scipy.fft.fft(-values))
    with pytest.raises(ValueError, match="shape"):
        plan(array(values[:2]))
    with pytest.raises(TypeError, match="complex128"):
        plan(array(values.real.copy()))


def test_a_repeated_call_uses_its_own_arrays_and_still_checks_them(mutable):
    plan, in_place = Plan("convolve 4 f64 via=fft batch=2"), Plan("fft 4 f64 batch=2 inplace")
    for turn in range(3):
        values, taps = noise((2, 4), "complex128") + turn, noise((4,), "complex128") * (turn + 1)
        expected = scipy.fft.ifft(scipy.fft.fft(values) * scipy.fft.fft(taps))
        out, prepared = mutable(0 * values), plan.prepare_filter(mutable(taps))
        assert plan(mutable(values), out, filter=prepared) is out
        assert_close(out, expected)
        assert in_place(out) is out
        assert_close(out, scipy.fft.fft(expected))
    with pytest.raises(ValueError, match="shape"):
        plan(mutable(values), mutable(values[:1]), filter=prepared)
    with pytest.raises(ValueError, match="prepared by this plan"):
        plan(mutable(values), out, filter=Plan(plan.problem).prepare_filter(mutable(taps)))
    assert_close(plan(mutable(values), filter=prepared), expected)


def test_a_repeated_call_keeps_to_autograds_rules():
    torch = framework("torch")
    plan, values = Plan("fft 4 f64 batch=2"), noise((2, 4), "complex128")
    x = torch.tensor(values, device="cuda" if ON_GPU else "cpu")
    out, parameter = torch.empty_like(x), x.clone().requires_grad_()
    for turn in range(1, 3):
        assert plan(x, out)._version == turn
    assert_close(plan(x.conj(), out), scipy.fft.fft(values.conj()))
    with torch.no_grad():
        assert_close(plan(parameter, out), scipy.fft.fft(values))
    with pytest.raises(RuntimeError, match="has no gradient"):
        plan(parameter, out)
    plan(x, out)
    with pytest.raises(ValueError, match="lazily conjugated"):
        plan(x, out.conj())


def test_a_plan_with_strides_takes_a_buffer(mutable):
    signal = noise((11,))
    plan = Plan("rfft 5 f64 batch=4 idist=-2")
    frames = np.lib.stride_tricks.sliding_window_view(signal, 5)[::-2]
    assert_close(plan(mutable(signal)), scipy.fft.rfft(frames))
    with pytest.raises(ValueError, match="at least 88 bytes"):
        plan(mutable(signal[:10]))


def test_a_plan_with_strides_takes_its_view():
    x, out = noise((4,), "complex128")[::-1], np.zeros(4, "complex128")[::-1]
    plan = Plan("fft 4 f64 istride=-1 ostride=-1")
    assert_close(plan(x, out), scipy.fft.fft(x))
    for extra in ("filter", "scales"):
        with pytest.raises(ValueError, match="only a plan"):
            plan(x, out, **{extra: x})


def test_the_scipy_backend_returns_what_scipy_would():
    x = framework("torch").tensor(noise((3, 4, 6), "complex128"))
    with scipy.fft.set_backend(wingbeat.scipy_backend, only=True):
        assert type(scipy.fft.fft(x)) is np.ndarray


def test_a_plan_in_place(mutable):
    rows = noise((2, 6))
    x = mutable(rows)
    assert Plan("rfft 5 f64 batch=2 inplace")(x) is x
    assert_close(to_numpy(x).view("complex128"), scipy.fft.rfft(rows[:, :5]))
    assert_close(Plan("rfft 5 f64 inplace")(mutable(rows[0])), x[0])
    with pytest.raises(ValueError, match="needs 96"):
        Plan("rfft 5 f64 batch=2 inplace")(mutable(noise((11,))))


def test_a_plan_explains_itself_and_takes_a_mapping():
    plan = Plan("fft 6 f64 batch=12")
    assert plan.origin in ("model", "calibration", "tuning")
    assert "#include" in plan.source
    assert plan.mapping in plan.candidates()
    copy = pickle.loads(pickle.dumps(Plan(plan.problem, mapping=plan.mapping)))
    assert (copy.origin, copy.mapping) == ("explicit", plan.mapping)
    with pytest.raises(wingbeat.BadRequestError, match="not a device"):
        Plan(plan.problem, device="tpu")


def test_a_transform_with_a_workspace(array):
    values = noise((2**15 + 1,), "complex64")
    assert Plan("rfft 2^16 f32 inverse").workspace_bytes > 0
    assert_close(wingbeat.irfft(array(values)), scipy.fft.irfft(values))


def test_what_was_warmed_serves_a_frozen_cache(tmp_path):
    (manifest := tmp_path / "problems.txt").write_text("\ufefffft 2 f64 # comment\r\n", encoding="utf-8")
    cache = {"WINGBEAT_CACHE_DIR": str(tmp_path / "cache")}
    start = "import pathlib, wingbeat as w; "
    warming = f"w.warm(pathlib.Path({str(manifest)!r})); w.warm([w.Problem('rfft', 2, 'f64')]); w.warm('dct2 2 f64')"
    assert python("-c", start + warming, **cache).stderr == ""
    calls = "x = [1, 2]; print(w.fft(x).real, w.rfft(x).real, w.dct(x)[0], flush=True); w.dst(x)"
    frozen = python("-c", start + calls, WINGBEAT_CACHE="frozen", **cache)
    assert frozen.stdout == "[ 3. -1.] [ 3. -1.] 6.0\n"
    assert "UnavailableError" in frozen.stderr


@pytest.mark.skipif(not ON_GPU, reason="the emulator has no clock")
def test_tuning_reaches_later_plans(tmp_path):
    script = "import wingbeat as w; t = w.tune('fft 64 f32 batch=99', seconds=2); p = w.Plan('fft 64 f32 batch=99'); "
    script += "print(p.origin, [each.mapping for each in t if each.is_chosen] == [p.mapping])"
    assert python("-c", script, WINGBEAT_CACHE_DIR=str(tmp_path)).stdout == "tuning True\n"


def test_importing_loads_no_framework_and_no_driver():
    script = "import sys, wingbeat; print({'torch', 'cupy', 'jax', 'scipy'} & set(sys.modules), "
    script += "'libcuda' in open('/proc/self/maps').read())"
    assert python("-c", script).stdout == "set() False\n"


def test_the_command():
    assert "fft 16 f32" in python("-m", "wingbeat", "explain", "FFT 2^4 f32", "--arch", "sm_90").stdout
    assert python("-m", "wingbeat", "explain", "fft 0 f32").returncode == 2


def test_nvrtc_is_looked_for_in_nvidias_wheels(tmp_path):
    (library := tmp_path / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12").parent.mkdir(parents=True)
    library.touch()
    path = f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"
    assert str(library) in python("-m", "wingbeat", "doctor", PYTHONPATH=path, WINGBEAT_NVRTC="").stdout


def test_the_scipy_backend():
    x = noise((3, 4, 6), "complex128")
    expected = scipy.fft.fft(x)
    wingbeat.clear_plans()
    with scipy.fft.set_backend(wingbeat.scipy_backend, only=True):
        assert_close(scipy.fft.fft(x, workers=2), expected)
        assert_close(scipy.fft.fft(x=x), expected)
        with pytest.raises(NotImplementedError):
            scipy.fft.fft(x.astype(np.clongdouble))
    assert dataclasses.astuple(wingbeat.plan_cache_info())[:2] == (1, 1)
    with scipy.fft.set_backend(wingbeat.scipy_backend):
        assert scipy.fft.fft(x.astype(np.clongdouble)).dtype == np.clongdouble
