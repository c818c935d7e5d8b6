"""Trains a small convolutional network for three steps with tinygrad's OpenCL backend."""

import sys

from results import noise, report
from tinygrad.device import Device
from tinygrad.tensor import Tensor


def main() -> None:
    if Device.DEFAULT != "CL":
        sys.exit("OpenCL is not used")

    pictures = Tensor(noise(32, 3, 34, 34))
    wanted = Tensor(noise(32, 32, seed=1))
    filters = Tensor(noise(8, 3, 3, 3, seed=2) - 0.5)
    weights = Tensor((noise(2048, 32, seed=3) - 0.5) / 32)
    for step in range(3):
        features = pictures.conv2d(filters).relu().avg_pool2d().flatten(1)
        loss = ((features @ weights).softmax() - wanted).square().mean()
        to_filters, to_weights = loss.gradient(filters, weights)
        filters, weights = (filters - to_filters).detach(), (weights - to_weights).detach()
        Tensor.realize(loss, filters, weights)
        report(f"loss {step}", loss.numpy())
    report("filters", filters.numpy())
    report("weights", weights.numpy())


if __name__ == "__main__":
    main()
