"""Triton's kernels against NumPy. Its compiler knows the matrix layouts from AMD, not from us."""

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton_numpy import Tensor

random = np.random.default_rng(1)
TARGET = triton.runtime.driver.active.get_current_target().arch


def normal(*shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def unwritten(*shape, dtype=np.float32):
    return Tensor(np.full(shape, 99, dtype))


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@triton.jit
def add_kernel(x, y, out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < count) + tl.load(y + at, at < count), at < count)


def test_vector_add():
    x, y, out = normal(98_431), normal(98_431), unwritten(98_431)
    add_kernel[(triton.cdiv(x.size, 1024),)](Tensor(x), Tensor(y), out, x.size, BLOCK=1024)
    np.testing.assert_array_equal(out.numpy(), x + y)


@triton.jit
def softmax_kernel(x, out, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + columns
    row = tl.load(x + at, columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), columns < width)


def test_softmax():
    x, out = normal(37, 781), unwritten(37, 781)
    softmax_kernel[(37,)](Tensor(x), out, 781, BLOCK=1024)
    np.testing.assert_allclose(out.numpy(), softmax(x), rtol=1e-5)


@triton.jit
def matmul_kernel(a, b, out, N, K, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    sums = tl.zeros((TILE, TILE), out.dtype.element_ty)
    for first in range(0, K, STEP):
        inner = first + tl.arange(0, STEP)
        left, right = tl.load(a + rows * K + inner[None, :]), tl.load(b + inner[:, None] * N + columns)
        sums = tl.dot(left, right, sums, input_precision="ieee", out_dtype=sums.dtype)
    tl.store(out + rows * N + columns, sums)


FP8 = {
    "gfx942": [ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz],
    "gfx950": [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2],
    "gfx1201": [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2],
}


@pytest.mark.parametrize("side", [16, 32] if TARGET.startswith("gfx9") else [16])
@pytest.mark.parametrize(
    "dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.int8, *FP8.get(TARGET, [])]
)
def test_matmul(dtype, side):
    """Small integers make every product and sum exact."""
    a, b = (random.integers(-4, 5, shape).astype(dtype) for shape in [(128, 256), (256, 192)])
    out = unwritten(128, 192, dtype={np.int8: np.int32, np.float64: np.float64}.get(dtype, np.float32))
    step = 128 // a.itemsize
    options = {"matrix_instr_nonkdim": 16 if dtype == np.float64 else side}
    kernel = matmul_kernel[(2, 3)](Tensor(a), Tensor(b), out, 192, 256, TILE=64, STEP=step, **options)
    np.testing.assert_array_equal(out.numpy(), a.astype(np.float64) @ b.astype(np.float64))
    if dtype == np.float16 and not TARGET.startswith("gfx10"):
        assert "v_mfma" in kernel.asm["amdgcn"] or "v_wmma" in kernel.asm["amdgcn"]


@triton.jit
def scaled_kernel(a, a_scales, b, b_scales, out, FORMAT: tl.constexpr, BYTES: tl.constexpr):
    side, inner, groups = tl.arange(0, 64), tl.arange(0, BYTES), tl.arange(0, 4)
    left, right = (
        tl.load(a + side[:, None] * BYTES + inner[None, :]),
        tl.load(b + inner[:, None] + side[None, :] * BYTES),
    )
    at = side[:, None] * 4 + groups[None, :]
    product = tl.dot_scaled(left, tl.load(a_scales + at), FORMAT, right, tl.load(b_scales + at), FORMAT)
    tl.store(out + side[:, None] * 64 + side[None, :], product)


@pytest.mark.skipif(TARGET != "gfx950", reason="only it has scaled products")
@pytest.mark.parametrize("side", [16, 32])
@pytest.mark.parametrize("name,dtype", [("e2m1", ml_dtypes.float4_e2m1fn), ("e4m3", ml_dtypes.float8_e4m3fn)])
def test_scaled_matmul(name, dtype, side):
    arguments, factors, out = [], [], unwritten(64, 64)
    for _ in range(2):
        values, scales = random.integers(-4, 5, (64, 128)).astype(dtype), random.integers(125, 130, (64, 4), np.uint8)
        codes = values.view(np.uint8)
        arguments += [Tensor(codes[:, ::2] | codes[:, 1::2] << 4 if name == "e2m1" else codes), Tensor(scales)]
        factors.append(values.astype(np.float64) * 2.0 ** (scales.repeat(32, axis=1) - 127.0))
    kernel = scaled_kernel[(1,)](*arguments, out, name, arguments[0].array.shape[1], matrix_instr_nonkdim=side)
    np.testing.assert_array_equal(out.numpy(), factors[0] @ factors[1].T)
    assert "v_mfma_scale" in kernel.asm["amdgcn"]


@triton.jit
def attention_kernel(q, k, v, out, length, scale, WIDTH: tl.constexpr, TILE: tl.constexpr):
    rows, features = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, WIDTH)[None, :]
    queries = tl.load(q + rows[:, None] * WIDTH + features)
    peak, total = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    sums = tl.zeros((TILE, WIDTH), tl.float32)
    for first in range(0, length, TILE):
        others = first + tl.arange(0, TILE)
        scores = tl.dot(queries, tl.trans(tl.load(k + others[:, None] * WIDTH + features))) * scale
        scores = tl.where(rows[:, None] >= others[None, :], scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        values = tl.load(v + others[:, None] * WIDTH + features)
        sums = tl.dot(weights.to(tl.float16), values, sums * decay[:, None])
        peak, total = new_peak, total * decay + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * WIDTH + features, sums / total[:, None])


def test_causal_attention():
    (q, k, v), out = (normal(256, 64, dtype=np.float16) for _ in range(3)), unwritten(256, 64)
    attention_kernel[(4,)](Tensor(q), Tensor(k), Tensor(v), out, 256, 0.125, WIDTH=64, TILE=64)
    scores = np.where(np.tri(256, dtype=bool), q.astype(np.float64) @ k.T * 0.125, -np.inf)
    np.testing.assert_allclose(out.numpy(), softmax(scores) @ v, atol=2e-3)
