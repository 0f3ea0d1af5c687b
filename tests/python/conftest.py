import pytest
from support import converter, framework


@pytest.fixture(params=["numpy", "torch", "cupy", "jax"])
def array(request):
    return converter(request.param)


@pytest.fixture(params=["numpy", "torch", "cupy"])
def mutable(request):
    return converter(request.param)


@pytest.fixture
def torch():
    return framework("torch")


@pytest.fixture
def cupy():
    return framework("cupy")
