import ctypes
import functools
import gc
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
# The arrays are small, so LLVM's time on XLA's own ops would be most of a test.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
# Collect garbage rarely: a full collection walks all of PyTorch's and JAX's objects.
gc.set_threshold(50_000)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("HISTO_EXAMPLES", 150)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@functools.cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def need(device):
    if device in ("cuda", "gpu") and not has_gpu():
        pytest.skip("needs a GPU")
    return device


class Framework:
    """Moves arrays between NumPy and a framework on a device."""

    def __init__(self, name, device):
        self.name, self.device = name, need(device)
        self.module = pytest.importorskip(name)

    def put(self, array):
        if array is None or self.name == "numpy":
            return array
        if self.name == "torch":
            return self.module.tensor(np.array(array), device=self.device)
        if self.name == "jax":
            return self.module.device_put(array, self.module.devices(self.device)[0])
        return self.module.asarray(array)

    def get(self, array):
        """Checks the kind of the array, and its device."""
        like = self.put(np.zeros(1, np.float32))
        if self.name == "numpy":
            assert isinstance(array, np.ndarray | np.generic)
            return array
        assert (type(array), array.device) == (type(like), like.device)
        if self.name == "torch":
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else np.asarray(array)


# With a wider scope, JAX would keep its 64 bits in tests that do not ask for them.
@pytest.fixture(
    params=["numpy-cpu", "torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-gpu"],
)
def framework(request):
    framework = Framework(*request.param.split("-"))
    if framework.name != "jax":
        yield framework
        return
    with framework.module.enable_x64(True):
        yield framework


@pytest.fixture(scope="module", params=["numpy-cpu", "torch-cuda"])
def each_device(request):
    return Framework(*request.param.split("-"))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return need(request.param)


@pytest.fixture
def cuda():
    return need("cuda")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def without_codegen(monkeypatch):
    """Runs Inductor's graphs as its passes leave them, which saves seconds on each."""
    import torch
    from functorch.compile import make_boxed_func
    from torch._inductor import compile_fx

    def run_passes(graph, inputs, **options):
        compile_fx.view_to_reshape(graph)
        with compile_fx.V.set_fake_mode(compile_fx.detect_fake_mode(inputs)):
            compile_fx.post_grad_passes(graph, options.get("is_inference", False))
        graph.recompile()
        return make_boxed_func(graph)

    monkeypatch.setattr(compile_fx, "compile_fx_inner", run_passes)
    with torch._functorch.config.patch(enable_autograd_cache=False):
        yield
