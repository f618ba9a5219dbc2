"""The models that the searches use. cnn, resnet18, bestcnn and forest are held out from all of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import nn

from advmnist.dataset.arrays import Examples
from advmnist.models.learners import NetworkLearner
from advmnist.models.networks import convolution
from advmnist.training.device import CPU
from advmnist.training.loop import outputs
from advmnist.training.recipe import Recipe

HEAD = 3  # layers after the features


@dataclass(frozen=True)
class Network:
    description: str
    build: Callable[[], nn.Module]
    recipe: Recipe

    def train(self, pool: Examples, test: np.ndarray, seed: int, title: str | None = None) -> NetworkLearner:
        """On the CPU in float32, which differs least between machines."""
        learner = NetworkLearner(self.build, self.recipe, seed)
        learner.fit(pool.images[~test], pool.labels[~test], title)
        return learner

    def settings(self) -> dict[str, object]:
        return {"network": self.description, "recipe": self.recipe.model_dump(mode="json")}


def features_and_scores(learner: NetworkLearner, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the last convolution sees in each image, and the class scores, in one pass."""
    assert isinstance(learner.network, nn.Sequential)
    features = outputs(learner.network[:-HEAD], images, CPU)
    hidden, _, last = learner.network[-HEAD:]
    return features, _affine(last, np.maximum(_affine(hidden, features), 0))


def _affine(layer: nn.Module, rows: np.ndarray) -> np.ndarray:
    weight, bias = (values.detach().numpy() for values in layer.parameters())
    return rows @ weight.T + bias


def _strided(width: int) -> nn.Module:
    return nn.Sequential(
        *convolution(1, width, 5, stride=2),
        *convolution(width, 2 * width, 3, stride=2),
        *convolution(2 * width, 4 * width, 3, stride=2),
        nn.Flatten(),
        nn.Linear(4 * width * 4 * 4, 128),
        nn.ReLU(),
        nn.Linear(128, 10),
    )


def _dense() -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10))


SMALL = Network(
    "three stride-2 convolutions (16, 32, 64) with batch norm, then 128 units",
    lambda: _strided(16),
    Recipe(epochs=1, lr=0.01),
)
AUGMENTED = Network(
    "three stride-2 convolutions (24, 48, 96) with batch norm, then 128 units",
    lambda: _strided(24),
    Recipe(epochs=3, lr=0.01, augment=True),
)
DENSE = Network("784–256–128–10", _dense, Recipe(epochs=2, batch_size=256, lr=0.01))
