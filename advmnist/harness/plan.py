"""From a request to its jobs, refusing all that can be refused before training starts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from advmnist.dataset.arrays import load_pool, load_test
from advmnist.dataset.manifest import CLASSES, POOL_SIZE, STANDARD, TEST_SIZE, Folder
from advmnist.errors import AdvmnistError
from advmnist.models.model import Model, Options
from advmnist.models.resolve import resolve
from advmnist.splitters.select import Selector

Sides = dict[str, tuple[np.ndarray, np.ndarray]]  # training and test ids, by split


def choose_sides(names: Sequence[str], dataset: Folder, validate: bool) -> Sides:
    names = [name.strip().lower() for name in names]
    names = [each for name in names for each in (dataset.manifest.splits if name == "all" else [name])]
    if validate and len(set(names)) != 1:
        raise AdvmnistError("--validate takes exactly one split.")
    sides = {}
    for name in dict.fromkeys(names if validate else [STANDARD, *names]):
        test_ids = load_test(name, dataset).ids
        sides[name] = np.setdiff1d(np.arange(POOL_SIZE), test_ids, assume_unique=True), test_ids
    return {name: _held_out(train_ids) for name, (train_ids, _) in sides.items()} if validate else sides


def choose_models(requested: Sequence[Any], options: Options, save: bool) -> list[Model]:
    if not requested:
        raise AdvmnistError("Name at least one model.")
    if options.name is not None and len(requested) > 1:
        raise AdvmnistError("--name names one model, but there are several.")
    resolved = (resolve(model, options) for model in requested)
    models = list({model.experiment.key: model for model in resolved}.values())

    sources = {model.experiment.source for model in models}
    networks = [model for model in models if model.recipe]
    idle = {
        **{option: "networks" for option in options.recipe if not networks},
        **({"pretrained": "timm models"} if options.pretrained and "timm" not in sources else {}),
        **({"input_size": "timm models"} if options.input_size is not None and "timm" not in sources else {}),
        **({"name": "your own models"} if options.name is not None and "user" not in sources else {}),
        **({"save": "networks"} if save and not networks else {}),
    }
    for option, users in idle.items():
        names = ", ".join(model.name for model in models)
        raise AdvmnistError(f"--{option.replace('_', '-')} applies to {users} only, and has no effect on {names}.")
    return models


def _held_out(train_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A fixed, balanced part of the training side, to validate on."""
    select = Selector(load_pool().labels[train_ids], np.full(CLASSES, TEST_SIZE // CLASSES))
    held_out = select(np.random.default_rng(0).random(len(train_ids)))
    return train_ids[~held_out], train_ids[held_out]
