"""One epoch of timm's resnet18: the usual loop against the harness."""

import numpy as np
import typer
from usual import epoch_seconds, hardware

import advmnist
from advmnist.models.model import Options
from advmnist.models.resolve import resolve


def main(images: int = 60_000, repeats: int = 1) -> None:
    train = advmnist.load("standard").train.take(np.arange(images))
    seconds = epoch_seconds(resolve("resnet18", Options({"epochs": 1})), train, repeats)
    print(f"{images:,} images; {hardware()}")
    for name, each in seconds.items():
        print(f"| {name} | {each:.1f} s | {seconds['usual'] / each:.1f}× |")


if __name__ == "__main__":
    typer.run(main)
