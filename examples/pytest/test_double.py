"""A Triton kernel on each emulated device. With FORGET_MASK=1 it overruns its array, and the plugin fails the test."""

import os

import numpy as np
import pytest
import triton
import triton.language as tl
from triton_numpy import Tensor


@triton.jit
def double(values, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(values + at, 2 * tl.load(values + at, at < count), at < count)


@pytest.mark.parametrize("count", [1000, 1024])
def test_every_value_doubles(hipemu_device, count):
    values = Tensor(np.arange(count, dtype=np.float32))
    double[(4,)](values, 1024 if "FORGET_MASK" in os.environ else count, BLOCK=256)
    np.testing.assert_array_equal(values.numpy(), 2 * np.arange(count))
