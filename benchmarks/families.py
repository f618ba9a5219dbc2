"""timm families that the harness was not tuned to, against the usual loop; and knn against scikit-learn's."""

import statistics
from typing import Annotated, Any

import numpy as np
import typer
from sklearn.neighbors import KNeighborsClassifier
from usual import epoch_seconds, hardware, timed

import advmnist
from advmnist.models.learners import as_rows
from advmnist.models.model import Options
from advmnist.models.neighbours import Neighbours
from advmnist.models.resolve import resolve

MODELS = [
    "convnext_atto",
    "densenet121",
    "efficientnet_b0",
    "mixer_s16_224",
    "mobilenetv3_small_100",
    "regnetx_002",
    "vgg11_bn",
    "vit_tiny_patch16_224",
]


def main(models: Annotated[list[str] | None, typer.Argument()] = None, steps: int = 30, repeats: int = 1) -> None:
    split, ratios = advmnist.load("standard"), []
    print(f"{steps} steps of 128 images; {hardware()}")
    for name in models or MODELS:
        model = resolve(name, Options({"epochs": 1}))
        usual, ours = epoch_seconds(model, split.train.take(np.arange(128 * steps)), repeats).values()
        ratios.append(usual / ours)
        print(f"| `{name}` | {usual:.1f} s | {ours:.1f} s | {ratios[-1]:.1f}× |", flush=True)
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}×")

    def classify(estimator: Any) -> None:
        estimator.fit(as_rows(split.train.images), split.train.labels).predict(as_rows(split.test.images))

    theirs, ours = timed(classify, KNeighborsClassifier(3, n_jobs=-1)), timed(classify, Neighbours(3))
    print(f"| `knn` | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}× |")


if __name__ == "__main__":
    typer.run(main)
