"""`advmnist.bench`: the harness from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from advmnist.errors import AdvmnistError
from advmnist.harness.sweep import sweep
from advmnist.models.model import Options


class SweepError(AdvmnistError):
    """Some runs failed. The others are recorded, and are in `results`."""

    results: pd.DataFrame


def bench(
    model: Any,
    splits: str | Sequence[str] = "mlp_worst",
    seeds: int = 1,
    *,
    name: str | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    augment: bool | None = None,
    pretrained: bool = False,
    input_size: int | None = None,
    device: str = "auto",
    mixed_precision: bool = True,
    leaderboard: str | Path | None = "leaderboard",
    dataset: str | Path | None = None,
    save: str | Path | None = None,
    validate: bool = False,
    resume: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train fresh models on `standard` and on `splits`, record the runs, and return a row for each.

    `model` is a built-in's or timm's name, "file.py:Name", a factory, a scikit-learn estimator, or a list of
    these. The options are those of `advmnist-bench`; `leaderboard=None` writes nothing.
    """
    done = sweep(
        list(model) if isinstance(model, list | tuple) else [model],
        [splits] if isinstance(splits, str) else splits,
        Options.of(name, pretrained, input_size, epochs=epochs, batch_size=batch_size, lr=lr, augment=augment),
        seeds=seeds,
        device=str(device),
        mixed_precision=mixed_precision,
        leaderboard=leaderboard,
        dataset=dataset,
        save=save,
        validate=validate,
        resume=resume,
        jobs=jobs,
        scheduler=scheduler,
    )
    results = pd.DataFrame([record.summary() for record in done.records])
    if done.failures:
        error = SweepError("\n".join(done.failures))
        error.results = results
        raise error
    return results
