"""Training a model and predicting with it: one interface over networks and estimators."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import nn

from advmnist.errors import AdvmnistError, describe, some
from advmnist.models.model import Model
from advmnist.progress import say
from advmnist.training.device import CPU, fastest_precision, repeatable
from advmnist.training.loop import accelerated, fit, outputs
from advmnist.training.recipe import Recipe

T = TypeVar("T")


class Learner(Protocol):
    device: torch.device
    precision: torch.dtype

    def fit(self, images: np.ndarray, labels: np.ndarray, title: str | None) -> None: ...

    def predict(self, images: np.ndarray) -> np.ndarray: ...


def learner_for(model: Model, seed: int, device: torch.device, mixed: bool) -> Learner:
    if (recipe := model.recipe) is None:
        return EstimatorLearner(model.build, seed)
    # A user's layers may lack fast bfloat16 kernels for the CPU, or the tolerance for them.
    mixed &= device.type != "cpu" or model.experiment.source != "user"
    return NetworkLearner(model.build, recipe, seed, device, fastest_precision(device) if mixed else torch.float32)


@dataclass
class NetworkLearner:
    build: Callable[[], nn.Module]
    recipe: Recipe
    seed: int
    device: torch.device = CPU
    precision: torch.dtype = torch.float32
    fast: bool = True

    def fit(self, images: np.ndarray, labels: np.ndarray, title: str | None = None) -> None:
        def attempt() -> None:
            self.network = self.build().to(self.device)
            torch.manual_seed(self.seed + 1)  # again, since a factory may have set a seed of its own
            with accelerated(self.network, self.device) if self.fast else nullcontext():
                fit(self.network, images, labels, self.recipe, self.device, self.precision, title)

        self._fast_or_as_written(attempt)

    def scores(self, images: np.ndarray) -> np.ndarray:
        def attempt() -> np.ndarray:
            with accelerated(self.network, self.device) if self.fast else nullcontext():
                return outputs(self.network, images, self.device, self.precision, max(self.recipe.batch_size, 100))

        scores = self._fast_or_as_written(attempt)
        if not np.isfinite(scores).all():
            raise AdvmnistError("Training diverged: the network's scores are not finite. Try a lower --lr.")
        return scores

    def predict(self, images: np.ndarray) -> np.ndarray:
        return self.scores(images).argmax(axis=1)

    def _fast_or_as_written(self, attempt: Callable[[], T]) -> T:
        """A valid model may rely on what the speed-ups change, as `.view` does on the memory layout."""
        try:
            with repeatable(self.seed, self.device):
                return attempt()
        except Exception as error:
            if not self.fast or isinstance(error, AdvmnistError):
                raise
            say(f"Running the model as written, since it fails with the speed-ups ({describe(error)[:80]}).")
        self.fast, self.precision = False, torch.float32
        return self._fast_or_as_written(attempt)


@dataclass
class EstimatorLearner:
    build: Callable[[], Any]
    seed: int
    device: torch.device = CPU
    precision: torch.dtype = torch.float32

    def fit(self, images: np.ndarray, labels: np.ndarray, title: str | None = None) -> None:
        from sklearn.base import clone

        with repeatable(self.seed, CPU):
            self.estimator = clone(self.build())
            seeded = [name for name in self.estimator.get_params() if name.endswith("random_state")]
            self.estimator.set_params(**dict.fromkeys(seeded, self.seed)).fit(as_rows(images), labels)

    def predict(self, images: np.ndarray) -> np.ndarray:
        with repeatable(self.seed, CPU):
            labels = np.asarray(self.estimator.predict(as_rows(images))).squeeze()
        if labels.shape != (len(images),) or not np.isin(labels, range(10)).all():
            raise AdvmnistError(
                f"An estimator must predict one digit per image, not shape {labels.shape} ({some(labels.flat[:3])})."
            )
        return labels.astype(int)


def as_rows(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1) / np.float32(255)
