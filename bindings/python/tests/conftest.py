"""These test the installed package. tests/python runs them far from the checkout."""

from functools import partial

import clops
import numpy as np
import pytest


@pytest.fixture(scope="session")
def gpu():
    return clops.Device("opencl")


@pytest.fixture(params=[None, "opencl"])
def device(request):
    return request.param


@pytest.fixture(params=["arrays", "device=", "tensors", "pipeline", "pipeline on a device"])
def call(request):
    """Calls a function of arrays in each of the ways that it can run, and returns arrays."""

    def run(function, *arrays, **settings):
        way, function = request.param, partial(function, **settings)
        gpu = request.getfixturevalue("gpu") if way not in ("arrays", "pipeline") else None
        if way == "tensors":
            results = function(*map(gpu.upload, arrays))
            assert all(isinstance(it, clops.Tensor) for it in (results if isinstance(results, tuple) else [results]))
        elif way.startswith("pipeline"):
            results = clops.Pipeline(function, *arrays, device=gpu, threads=2)(*arrays)
        else:
            results = function(*arrays, **({"device": gpu} if gpu else {}))
        return tuple(map(np.asarray, results)) if isinstance(results, tuple) else np.asarray(results)

    return run
