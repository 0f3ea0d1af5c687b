"""Plans and CUDA contexts. Each case has a process of its own, whose exit is part of the test."""

import pytest
from support import needs_gpu, python

pytestmark = needs_gpu

GREEN = """
import ctypes, torch, wingbeat
from torch.cuda.green_contexts import GreenContext
x = torch.randn(300, 2**16, dtype=torch.complex64, device="cuda")
expected = torch.fft.fft(x)
def check(function):
    for _ in range(2):
        a = torch.zeros_like(x)
        torch.cuda._sleep(10**8)
        function(a.copy_(x))
        assert (a - expected).abs().max() < 0.1
in_place = lambda a: wingbeat.fft(a, out=a)
new_plan = lambda: wingbeat.Plan("fft 2^16 f32 batch=300 inplace")
green = GreenContext.create(32, 0)
"""
GREEN_CASES = {
    "a kept plan": "check(in_place); green.set_context(); check(in_place); green.pop_context(); check(in_place)",
    "a Plan": "check(plan := new_plan()); green.set_context(); check(plan); green.pop_context(); check(plan)",
    "a Plan that makes its result": """
plan = wingbeat.Plan("fft 2^16 f32 batch=300")
copying = lambda a: a.copy_(plan(a))
check(copying); green.set_context(); check(copying); green.pop_context()""",
    "the context's stream from outside": """
with torch.cuda.stream(green.Stream()):
    torch.cuda.synchronize(), check(in_place), check(new_plan())""",
    "an outside stream": """
side = torch.cuda.Stream(); torch.cuda.synchronize(); green.set_context()
with torch.cuda.stream(side):
    check(in_place), check(new_plan())
green.pop_context()""",
    "exit with a Plan": "green.set_context(); plan = new_plan(); green.pop_context()",
    "exit with used plans": "green.set_context(); check(plan := new_plan()); check(in_place); green.pop_context()",
    "exit from inside": "green.set_context(); check(plan := new_plan()); check(in_place)",
    "plans outlive the context": """
for _ in range(3):
    green.set_context(); check(plan := new_plan()); check(in_place); green.pop_context()
    torch.cuda.synchronize()
    del green
    check(plan), check(in_place)
    green = GreenContext.create(32, 0)
del plan
torch.cuda.synchronize(), wingbeat.clear_plans(), torch.cuda.synchronize()
assert wingbeat.plan_cache_info().retired == 0""",
    "a result outlives the context": """
class Bare:
    __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__
green.set_context(); result = wingbeat.fft(Bare()); green.pop_context()
del green
assert (torch.from_dlpack(result) - expected).abs().max() < 0.1
address = ctypes.c_uint64(torch.from_dlpack(result).data_ptr())
base, size = ctypes.byref(ctypes.c_uint64()), ctypes.byref(ctypes.c_size_t())
is_allocated = lambda: ctypes.CDLL("libcuda.so.1").cuMemGetAddressRange_v2(base, size, address) == 0
assert is_allocated()
del result
assert not is_allocated()""",
}

OWN_CONTEXTS = """
import ctypes, numpy, wingbeat
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert driver.cuInit(0) == 0
plans = []
for _ in range(3):
    assert driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    plans.append(wingbeat.Plan("dct2 4 f64"))
    for function in (wingbeat.dct, *plans):
        assert function(numpy.ones(4))[0] == 8
    assert driver.cuCtxDestroy_v2(context) == 0
"""


def check_script(script):
    result = python("-c", script + "\nprint('done')", MALLOC_PERTURB_="165")
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


@pytest.mark.parametrize("case", GREEN_CASES.values(), ids=GREEN_CASES)
def test_green_contexts(torch, case):
    if not hasattr(torch.cuda, "green_contexts") or not torch.cuda.green_contexts.SUPPORTED:
        pytest.skip("this PyTorch has no green contexts")
    check_script(GREEN + case)


def test_contexts_that_come_and_go():
    check_script(OWN_CONTEXTS)
