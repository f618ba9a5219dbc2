"""The training loop."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from advmnist.errors import AdvmnistError
from advmnist.progress import track
from advmnist.training.augment import augment
from advmnist.training.device import autocast
from advmnist.training.recipe import Recipe
from advmnist.training.tiny_maps import rewritten, tiny_convolutions

STEPS_BETWEEN_CHECKS = 20  # reading the loss makes a GPU wait


def as_input(images: Tensor) -> Tensor:
    """uint8 (N, 28, 28) as networks get it: float32 (N, 1, 28, 28) in [0, 1]."""
    return images.unsqueeze(1) / 255


def fit(
    network: nn.Module,
    images: np.ndarray,
    labels: np.ndarray,
    recipe: Recipe,
    device: torch.device,
    precision: torch.dtype = torch.float32,
    title: str | None = None,
) -> None:
    """Train in place. All the data stays on the device, and a batch is one indexing operation."""
    pixels, targets = torch.from_numpy(images).to(device), torch.from_numpy(labels).to(device)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(
        weights,
        betas=recipe.betas,
        weight_decay=recipe.weight_decay,
        fused=all(weight.is_floating_point() for weight in weights),
    )
    scaler = torch.amp.GradScaler(device.type, enabled=precision == torch.float16)
    # Every batch is full: batch norm fails on a last batch of one, and a new shape costs new kernels.
    batch_size = min(recipe.batch_size, len(labels))
    steps_per_epoch = len(labels) // batch_size
    steps = recipe.epochs * steps_per_epoch

    network.train()
    for step in track(range(steps), steps, title):
        if step % steps_per_epoch == 0:
            batches = iter(torch.randperm(len(labels)).to(device).split(batch_size))
        rows = next(batches)
        inputs = as_input(pixels.index_select(0, rows))
        if recipe.augment:
            inputs = augment(inputs)
        with autocast(device, precision):
            loss = F.cross_entropy(network(inputs), targets[rows], label_smoothing=recipe.label_smoothing)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        optimizer.param_groups[0]["lr"] = recipe.rate((step + 0.5) / steps)
        scaler.step(optimizer)
        scaler.update()
        if step % STEPS_BETWEEN_CHECKS == 0 and not math.isfinite(loss.item()):
            raise AdvmnistError(f"Training diverged: the loss is {loss.item()} at step {step}. Try a lower --lr.")


@torch.no_grad()
def outputs(
    network: nn.Module,
    images: np.ndarray,
    device: torch.device,
    precision: torch.dtype = torch.float32,
    batch_size: int = 250,
) -> np.ndarray:
    network.eval()
    with autocast(device, precision):
        batches = torch.tensor(images, device=device).split(batch_size)
        return torch.cat([network(as_input(batch)).float() for batch in batches]).cpu().numpy()


@contextmanager
def accelerated(network: nn.Module, device: torch.device) -> Iterator[None]:
    """Channels-last memory and rewritten tiny convolutions, for as long as the block lasts."""
    _set_memory_format(network, torch.channels_last)
    with ExitStack() as stack:
        stack.callback(_set_memory_format, network, torch.contiguous_format)
        if device.type == "cpu":  # a GPU waits for kernel launches, of which the rewrite has more
            for conv, size in tiny_convolutions(network, torch.zeros(2, 1, 28, 28)):
                stack.enter_context(rewritten(conv, size))
            # Adam's moments of a dead unit decay into denormals, which slow the arithmetic many times over.
            torch.set_flush_denormal(True)
            stack.callback(torch.set_flush_denormal, False)
        yield


def _set_memory_format(network: nn.Module, memory_format: torch.memory_format) -> None:
    for layer in network.modules():
        for weight in layer.parameters(recurse=False) if isinstance(layer, nn.Conv2d) else ():
            if not nn.parameter.is_lazy(weight) and weight.dim() == 4:
                # `to`, since `contiguous` leaves the ambiguous strides of a one-channel kernel as they are.
                weight.data = weight.data.to(memory_format=memory_format)
