"""Convolutions on tiny maps, as dense products over the taps that touch a pixel.

At 28×28, an ImageNet network's last stages see 2×2 and 1×1 maps, where most of a kernel lies over padding and
yet is multiplied, differentiated and updated. Leaving that out changes neither the function nor its gradients.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

MAX_LIVE_SHARE = 0.5
UNCONNECTED = -1

Size = tuple[int, int]


def connecting_taps(conv: nn.Conv2d, size: Size) -> Tensor:
    """The tap that joins each output position (row, column) to each input position, or UNCONNECTED."""
    per_axis = []
    for length, kernel, stride, pad, dilation in zip(
        size, conv.kernel_size, conv.stride, map(int, conv.padding), conv.dilation, strict=True
    ):
        starts = torch.arange(-pad, length + pad - dilation * (kernel - 1), stride)
        offsets = torch.arange(length) - starts[:, None]
        joined = (offsets >= 0) & (offsets % dilation == 0) & (offsets < dilation * kernel)
        per_axis.append(torch.where(joined, offsets // dilation, UNCONNECTED))
    rows, columns = per_axis[0][:, None, :, None], per_axis[1][None, :, None, :]
    taps = torch.where((rows >= 0) & (columns >= 0), rows * conv.kernel_size[1] + columns, UNCONNECTED)
    return taps.flatten(2)


def is_worth_rewriting(conv: nn.Conv2d, size: Size) -> bool:
    kernel_area = conv.kernel_size[0] * conv.kernel_size[1]
    if conv.padding_mode != "zeros" or isinstance(conv.padding, str) or size[0] * size[1] > kernel_area:
        return False
    live = (connecting_taps(conv, size) != UNCONNECTED).sum(-1)
    # With one output position the layer is a matrix product already, for which the convolution kernels are slow.
    return bool(0 < live.float().mean() / kernel_area <= (1 if live.numel() == 1 else MAX_LIVE_SHARE))


class LiveTaps(nn.Module):
    """A convolution's weights for one input size, holding only the taps that touch a pixel."""

    live: Tensor
    table: Tensor

    def __init__(self, conv: nn.Conv2d, size: Size) -> None:
        super().__init__()
        taps = connecting_taps(conv, size).to(conv.weight.device)
        live = taps[taps != UNCONNECTED].unique()
        self.size, self.output_size, self.groups = size, taps.shape[:2], conv.groups
        self.has_gaps = bool((taps == UNCONNECTED).any())
        self.is_identity = taps.flatten().tolist() == live.tolist()
        self.register_buffer("live", live)
        # Unconnected pairs point past the live taps, at a tap of zeros.
        self.register_buffer("table", torch.where(taps >= 0, torch.searchsorted(live, taps), len(live)).flatten())
        weight = conv.weight.detach().flatten(2)[:, :, live].transpose(1, 2)
        self.weight = nn.Parameter(weight.contiguous(), conv.weight.requires_grad)  # (out, tap, in / groups)

    def forward(self, images: Tensor, bias: Tensor | None) -> Tensor:
        if images.shape[2:] != self.size:
            raise RuntimeError(f"A convolution prepared for {self.size} maps got {tuple(images.shape)}.")
        batch, positions = len(images), self.size[0] * self.size[1]
        weight: Tensor = self.weight
        if torch.is_autocast_enabled(images.device.type):  # before spreading, so that less is copied
            weight = weight.to(torch.get_autocast_dtype(images.device.type))
        if self.has_gaps:
            weight = F.pad(weight, (0, 0, 0, 1))
        if not self.is_identity:
            weight = weight.index_select(1, self.table)
        matrices = weight.reshape(self.groups, -1, positions * weight.shape[2])
        pixels = images.permute(0, 2, 3, 1).reshape(batch, positions, self.groups, -1)
        if self.groups == 1:
            output = F.linear(pixels.flatten(1), matrices.squeeze(0))
        else:
            output = (pixels.permute(2, 0, 1, 3).flatten(2).contiguous() @ matrices.mT).transpose(0, 1)
        output = output.reshape(batch, -1, *self.output_size).contiguous(memory_format=torch.channels_last)
        return output if bias is None else output + bias.to(output.dtype)[:, None, None]

    def write_back(self, weight: Tensor) -> None:
        full = weight.detach().flatten(2).index_copy(2, self.live, self.weight.detach().transpose(1, 2))
        weight.data.copy_(full.view(weight.shape))


@contextmanager
def rewritten(conv: nn.Conv2d, size: Size) -> Iterator[None]:
    """Train `conv` through its live taps. It stays the same object, so its hooks and every reference hold."""
    taps, weight = LiveTaps(conv, size), conv.weight
    layer: Any = conv
    del layer.weight  # whoever still asks for it gets an error, not stale values
    layer.taps, layer.forward = taps, lambda images: taps(images, conv.bias)
    try:
        yield
    finally:
        del layer.taps, layer.forward
        taps.write_back(weight)
        layer.weight = weight


class _Uses(TorchFunctionMode):
    """For each tensor: the size of each map that it is convolved with, and None for any other use."""

    def __init__(self) -> None:
        self.of: dict[int, list[Any]] = defaultdict(list)

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        for leaf in tree_leaves((args, kwargs)):
            if isinstance(leaf, nn.Parameter):
                self.of[id(leaf)].append(tuple(args[0].shape[2:]) if func is torch.conv2d else None)
        return func(*args, **kwargs or {})


def tiny_convolutions(network: nn.Module, sample: Tensor) -> list[tuple[nn.Conv2d, Size]]:
    """The stock convolutions that are worth rewriting, and whose weights are used once and by nothing else."""
    with torch.no_grad(), _Uses() as uses:
        network.eval()(sample)
    owners = [id(weight) for _, weight in network.named_parameters(remove_duplicate=False)]
    found = []
    for conv in network.modules():
        if type(conv) is nn.Conv2d and "forward" not in vars(conv) and owners.count(id(conv.weight)) == 1:
            sizes = uses.of[id(conv.weight)]
            unwatched = not conv.weight._backward_hooks and not conv.weight._post_accumulate_grad_hooks
            if len(sizes) == 1 and len(sizes[0] or ()) == 2 and unwatched and is_worth_rewriting(conv, sizes[0]):
                found.append((conv, sizes[0]))
    return found
