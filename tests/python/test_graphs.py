"""Memory that a CUDA graph, or another stream, still uses is not handed out again."""

import gc

import numpy as np
import pytest
import wingbeat
from support import BUSY_CYCLES, assert_close, needs_gpu, noise, soon, to_numpy
from wingbeat import Plan

pytestmark = needs_gpu

SHAPE = (8, 65537)  # Its plans have a workspace.
FILTERED = "convolve 65537 f32 via=fft filter=33 batch=8"
# Each takes the input, a filter, an array to write to, and a function that makes a plan only once.
CALLS = {
    "workspace": lambda x, h, y, plan: wingbeat.fft(x, out=y),
    "results": lambda x, h, y, plan: wingbeat.ifft(wingbeat.fft(x), out=y),
    "padded and conjugated": lambda x, h, y, plan: wingbeat.hfft(x[:, :999], n=SHAPE[1], out=y.real),
    "conjugated result": lambda x, h, y, plan: wingbeat.ihfft(x.real, out=y[:, : SHAPE[1] // 2 + 1]),
    "filter": lambda x, h, y, plan: wingbeat.convolve(x, h.real, out=y),
    "round trip": lambda x, h, y, plan: wingbeat.fft(
        wingbeat.roundtrip(lambda f, g, a: f * g * a, x[:, :99], x[0, :99].real, s=128, args=(h[::33],)),
        SHAPE[1],
        out=y,
    ),
    "frames": lambda x, h, y, plan: wingbeat.fft(
        wingbeat.istft(wingbeat.stft(x.real, 64, 16, 33), 64, 16, 33, window=h.real), SHAPE[1], out=y
    ),
    "plan": lambda x, h, y, plan: plan("fft 65537 f32 batch=8")(x, y),
    "plan's result": lambda x, h, y, plan: wingbeat.ifft(plan("fft 65537 f32 batch=8")(x), out=y),
    "plan's filter": lambda x, h, y, plan: plan(FILTERED)(x, y, filter=h),
}


@pytest.fixture
def stream(cupy):
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc), cupy.cuda.Stream(non_blocking=True) as stream:
        yield stream


def captured(stream, action):
    stream.begin_capture()
    action()
    return stream.end_capture()


def check_replay(stream, call, convert, idle_blocks):
    """Captures a call, takes all the memory that is idle afterwards, and replays."""
    plans = {}
    x, h, y, expected = (convert(noise(shape, "complex64")) for shape in (SHAPE, (33,), SHAPE, SHAPE))
    call(x, h, expected, plan := lambda text: plans.get(text) or plans.setdefault(text, Plan(text)))
    graph = captured(stream, lambda: call(x, h, y, plan))
    plans.clear()
    wingbeat.clear_plans()
    others = idle_blocks()
    for _ in range(2):
        graph.launch(stream)
    stream.synchronize()
    assert not any(to_numpy(other).any() for other in others)
    assert_close(y, expected)


def cupys_idle_blocks(cupy):
    pool, blocks = cupy.cuda.get_allocator().__self__, []
    for size in (1 << 20, 1 << 14, 1 << 9):
        blocks += [cupy.zeros(size, "uint8") for _ in range(min(pool.free_bytes() // size + 1, 256))]
    return blocks


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_cupy_graph_keeps_its_memory(cupy, stream, call):
    check_replay(stream, call, cupy.array, lambda: cupys_idle_blocks(cupy))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_tensors_in_a_graph_that_pytorch_does_not_know(torch, stream, call):
    def idle_blocks():
        return [
            torch.zeros(size, dtype=torch.uint8, device="cuda") for size in (1 << 21, 1 << 16, 512) for _ in range(64)
        ]

    torch.cuda.empty_cache()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
        check_replay(stream, call, lambda values: torch.tensor(values, device="cuda"), idle_blocks)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_graph_of_stream_ordered_memory_replays(cupy, stream, call):
    with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
        check_replay(stream, call, cupy.array, list)


def test_a_graphs_memory_goes_back_with_it(cupy, stream):
    x = cupy.zeros(SHAPE, "complex64")
    y, pool = wingbeat.fft(x), cupy.cuda.get_allocator().__self__
    before = pool.used_bytes()
    graph = captured(stream, lambda: wingbeat.fft(x, out=y))
    assert pool.used_bytes() > before
    del graph
    assert soon(lambda: pool.used_bytes() == before)


def test_pytorchs_own_graphs_reuse_their_workspaces(torch):
    x = torch.zeros(SHAPE, dtype=torch.complex64, device="cuda")
    y, graph = wingbeat.fft(x, n=SHAPE[1] + 2), torch.cuda.CUDAGraph()
    wingbeat.finish_compiling()  # JAX, if it is loaded, breaks any capture that lasts as long as a compile.
    with torch.cuda.graph(graph):
        before = torch.cuda.memory_allocated()
        wingbeat.fft(x, n=SHAPE[1] + 2, out=y)
        assert torch.cuda.memory_allocated() == before


def test_a_cupy_graph_keeps_a_filter_that_was_prepared_before(cupy, stream):
    plan, x = Plan(FILTERED), cupy.array(noise(SHAPE, "complex64"))
    prepared = [plan.prepare_filter(x[0, :33])]
    expected, y = plan(x, filter=prepared[0]), cupy.zeros_like(x)
    graph = captured(stream, lambda: plan(x, y, filter=prepared.pop()))
    others = cupys_idle_blocks(cupy)
    graph.launch(stream)
    assert_close(y, expected)
    assert not any(other.any() for other in others)


@pytest.mark.parametrize("is_captured", [False, True])
def test_a_prepared_filter_outlives_a_graph_or_another_streams_work(torch, is_captured):
    torch.cuda.empty_cache()
    plan, x = Plan(FILTERED), torch.tensor(noise(SHAPE, "complex64"), device="cuda")
    prepared, graph = plan.prepare_filter(x[0, :33]), torch.cuda.CUDAGraph()
    expected, size = plan(x, filter=prepared), prepared._memory.nbytes
    others = [torch.zeros(size, dtype=torch.uint8, device="cuda")]
    torch.cuda.synchronize()
    with torch.cuda.graph(graph) if is_captured else torch.cuda.stream(torch.cuda.Stream()):
        plan(x, filter=prepared)
        torch.cuda._sleep(BUSY_CYCLES)
        y = plan(x, filter=prepared)
    del prepared
    gc.collect()
    others += [torch.zeros_like(others[0]) for _ in range(8)]
    if is_captured:
        graph.replay()
    torch.cuda.synchronize()
    assert_close(y, expected)
    assert not np.any([to_numpy(other) for other in others])


def test_a_captured_backward_pass_has_weights_of_its_own(torch):
    """Outside a capture they are kept, for a while."""
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.tensor(noise((4, 64), "float32"), device="cuda", requires_grad=True)
        given = torch.tensor(noise((4, 33), "complex64"), device="cuda")
        expected, eager = (torch.autograd.grad(fft.rfft(x), x, given)[0] for fft in (torch.fft, wingbeat))
        wingbeat.finish_compiling()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
            replayed = torch.autograd.grad(wingbeat.rfft(x), x, given)[0]
        wingbeat._torch_operator._kept_vector.cache_clear()
        others = [torch.zeros(33, device="cuda") for _ in range(100)]
        graph.replay()
        assert_close(eager, expected)
        assert_close(replayed, expected)
        assert not any(each.any() for each in others)
