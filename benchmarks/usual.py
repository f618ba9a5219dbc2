"""The loop that most people write, and a way to time it beside the harness's."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from advmnist.dataset.arrays import Examples
from advmnist.models.learners import learner_for
from advmnist.models.model import Model
from advmnist.training.device import CPU, device_name


def usual_epoch(network: nn.Module, train: Examples, batch_size: int) -> None:
    """The stock network, a DataLoader over ready tensors (kinder than Pillow's), and AdamW."""
    data = TensorDataset(torch.from_numpy(train.images)[:, None] / 255, torch.from_numpy(train.labels))
    optimizer = torch.optim.AdamW(network.parameters(), 0.001)
    network.train()
    for images, labels in DataLoader(data, batch_size, shuffle=True, drop_last=True):
        optimizer.zero_grad()
        F.cross_entropy(network(images), labels).backward()
        optimizer.step()


def epoch_seconds(model: Model, train: Examples, repeats: int) -> dict[str, float]:
    """Median seconds for building the model and one pass over `train`, taking turns."""
    assert model.recipe is not None and model.recipe.epochs == 1
    batch_size = model.recipe.batch_size
    loops: dict[str, Callable[[Examples], None]] = {
        "usual": lambda rows: usual_epoch(model.build(), rows, batch_size),
        "advmnist": lambda rows: learner_for(model, 0, CPU, True).fit(rows.images, rows.labels, None),
        "advmnist, float32": lambda rows: learner_for(model, 0, CPU, False).fit(rows.images, rows.labels, None),
    }
    for loop in loops.values():  # the first call of a kernel compiles it
        loop(train.take(torch.arange(batch_size).numpy()))
    turns = [{name: timed(loop, train) for name, loop in loops.items()} for _ in range(repeats)]
    return {name: statistics.median(turn[name] for turn in turns) for name in loops}


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def hardware() -> str:
    return f"{device_name(CPU)}, {torch.get_num_threads()} threads, torch {torch.__version__}"
