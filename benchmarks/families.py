"""timm families that the harness was not tuned to, against the usual loop; and knn against scikit-learn's."""

from typing import Annotated, Any

import numpy as np
import typer
from scipy.stats import gmean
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


def main(models: Annotated[list[str] | None, typer.Argument()] = None, steps: int = 15, repeats: int = 1) -> None:
    split, ratios = advmnist.load("standard"), []
    print(f"{steps} steps of 128 images; {hardware()}")
    for name in models or MODELS:
        model = resolve(name, Options({"epochs": 1}))
        usual, *ours = epoch_seconds(model, split.train.take(np.arange(128 * steps)), repeats).values()
        ratios.append(usual / np.array(ours))
        print(
            f"| `{name}` | {usual:.1f} s | {ours[0]:.1f} s | {ratios[-1][0]:.1f}× | {ratios[-1][1]:.1f}× |", flush=True
        )
    print("Geometric means, by default and in float32: {:.2f}× and {:.2f}×".format(*gmean(ratios)))

    def classify(estimator: Any) -> None:
        estimator.fit(as_rows(split.train.images), split.train.labels).predict(as_rows(split.test.images))

    theirs, mine = timed(classify, KNeighborsClassifier(3, n_jobs=-1)), timed(classify, Neighbours(3))
    print(f"| `knn` | {theirs:.1f} s | {mine:.1f} s | {theirs / mine:.1f}× |")


if __name__ == "__main__":
    typer.run(main)
