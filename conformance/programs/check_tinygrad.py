"""Runs a small convolutional network in tinygrad, compares it with NumPy, and trains it for a few steps."""

from typing import Any

import numpy as np
from tinygrad import Context, Device, Tensor, nn


def reference(images: Any, first: Any, second: Any, dense: Any) -> Any:
    for weights in [first, second]:
        windows = np.lib.stride_tricks.sliding_window_view(images, weights.shape[2:], axis=(2, 3))
        images = np.maximum(np.einsum("ncyxij,kcij->nkyx", windows, weights, optimize=True), 0)
        count, channels, height, width = images.shape
        images = images.reshape(count, channels, height // 2, 2, width // 2, 2).max(axis=(3, 5))
    return images.reshape(len(images), -1) @ dense


def network(images: Any, first: Any, second: Any, dense: Any) -> Any:
    return images.conv2d(first).relu().max_pool2d().conv2d(second).relu().max_pool2d().flatten(1) @ dense


def main() -> None:
    assert Device.DEFAULT == "CL", Device.DEFAULT
    random = np.random.default_rng(1)
    shapes = [(32, 1, 28, 28), (16, 1, 5, 5), (32, 16, 5, 5), (512, 10)]
    arrays = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    images, *weights = map(Tensor, arrays)
    np.testing.assert_allclose(network(images, *weights).numpy(), reference(*arrays), atol=1e-4)

    labels = Tensor(random.integers(0, 10, 32, dtype=np.int32))
    optimiser = nn.optim.Adam(weights, lr=0.01)
    losses = []
    with Context(TRAINING=1):
        for _ in range(12):
            optimiser.zero_grad()
            loss = network(images, *weights).sparse_categorical_crossentropy(labels).backward()
            loss.realize(*optimiser.schedule_step())
            losses.append(loss.item())
    print(f"loss {losses[0]:.3f} to {losses[-1]:.3f}")
    assert losses[-1] < losses[0] / 2


if __name__ == "__main__":
    main()
