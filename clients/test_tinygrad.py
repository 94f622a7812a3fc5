"""A small network that tinygrad trains, against the same steps in NumPy."""

import numpy as np
from tinygrad import Context, Device, Tensor
from tinygrad.nn.optim import SGD

STEPS, RATE = 20, 0.1


def train_in_numpy(x, y, first, second):
    for _ in range(STEPS):
        hidden = np.maximum(x @ first, 0)
        error = hidden @ second - y
        slope = 2 * error / error.size
        first, second = first - RATE * x.T @ (slope @ second.T * (hidden > 0)), second - RATE * hidden.T @ slope
        yield (error**2).mean()


def train_in_tinygrad(*arrays):
    x, y, first, second = map(Tensor, arrays)
    optimiser = SGD([first, second], lr=RATE)
    with Context(TRAINING=1):
        for _ in range(STEPS):
            optimiser.zero_grad()
            loss = ((x @ first).relu() @ second - y).square().mean().backward()
            yield loss.item()
            optimiser.step()


def test_training():
    assert Device.DEFAULT == "HIP"
    random = np.random.default_rng(1)
    x, first, second = (random.standard_normal(shape, np.float32) for shape in [(128, 32), (32, 64), (64, 8)])
    arrays = x, np.tanh(x[:, :8]), first / 6, second / 8
    expected = list(train_in_numpy(*arrays))
    np.testing.assert_allclose(list(train_in_tinygrad(*arrays)), expected, rtol=1e-4)
    assert expected[-1] < expected[0] / 2
