"""The built-in models. An entry here is listed, benchmarked and tested with no other change."""

from dataclasses import dataclass, field
from typing import Any

from advmnist.training.recipe import POST_RECIPE, Recipe


@dataclass(frozen=True)
class BuiltIn:
    description: str
    family: str
    factory: str  # by name, so that listing the models imports no torch
    recipe: Recipe | None = None  # None for an estimator
    arguments: dict[str, Any] = field(default_factory=dict)
    revision: int = 1  # raise it when the model changes, so that old runs keep a row of their own


BUILT_INS = {
    "linear": BuiltIn(
        "Softmax regression on the pixels",
        "linear",
        "advmnist.models.networks:linear",
        Recipe(epochs=10, batch_size=256, lr=0.01, label_smoothing=0),
    ),
    "knn": BuiltIn("A vote of the 3 nearest training images", "knn", "advmnist.models.neighbours:Neighbours"),
    "forest": BuiltIn(
        "A random forest of 100 trees",
        "forest",
        "sklearn.ensemble:RandomForestClassifier",
        arguments={"n_estimators": 100, "n_jobs": -1},
    ),
    "mlp": BuiltIn("The post's 784–300–10 network", "mlp", "advmnist.models.networks:post_mlp", POST_RECIPE),
    "cnn": BuiltIn("The post's two-convolution network", "cnn", "advmnist.models.networks:post_cnn", POST_RECIPE),
    "fastcnn": BuiltIn(
        "The quickest way to 99%",
        "cnn",
        "advmnist.models.networks:fastcnn",
        Recipe(epochs=1, batch_size=200, lr=0.02, betas=(0.8, 0.95), label_smoothing=0.2),
    ),
    "bestcnn": BuiltIn(
        "The most accurate: five convolutions, augmented",
        "cnn",
        "advmnist.models.networks:bestcnn",
        Recipe(epochs=10, lr=0.01, betas=(0.85, 0.99), weight_decay=0.05, label_smoothing=0.2, augment=True),
    ),
}
