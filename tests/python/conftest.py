import pytest
from support import converter


@pytest.fixture(params=["numpy", "torch", "cupy", "jax"])
def array(request):
    return converter(request.param)


@pytest.fixture(params=["numpy", "torch", "cupy"])
def mutable(request):
    return converter(request.param)
