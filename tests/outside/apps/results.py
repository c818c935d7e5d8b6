"""What the applications' scripts share: their input, and the lines that are compared with a native run's."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray


def noise(*shape: int, seed: int = 0) -> NDArray[np.float32]:
    """Numbers from 0 to 1, the same in every run."""
    return np.random.default_rng(seed).random(shape, dtype=np.float32)


def report(name: str, values: ArrayLike) -> None:
    """The hash decides. The sum tells a reader how far apart two runs are."""
    array = np.asarray(values)
    digest = hashlib.sha256(array.tobytes()).hexdigest()[:16]
    print(f"result {name}: {digest}, sum {array.sum(dtype=np.float64):.9g}", flush=True)
