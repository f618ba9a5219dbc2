"""Where, and in what precision, a network trains."""

import os
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
import psutil
import torch

from advmnist.errors import AdvmnistError

CPU = torch.device("cpu")


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in available.items() if count))
    valid = ["auto", *(kind for kind, count in available.items() if count)]
    valid += [f"cuda:{index}" for index in range(available["cuda"])]
    if name.lower() not in valid:
        raise AdvmnistError(f"There is no device {name!r} on this machine. Choose from {', '.join(valid)}.")
    return torch.device(name.lower())


def fastest_precision(device: torch.device) -> torch.dtype:
    """The type for mixed precision. Where bfloat16 is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, precision: torch.dtype) -> AbstractContextManager:
    return nullcontext() if precision == torch.float32 else torch.autocast(device.type, precision)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    processor = str(torch.cpu.get_capabilities().get("cpu_name", "CPU"))
    return processor if device.type == "cpu" else f"{processor} (MPS)"


def free_memory(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else psutil.virtual_memory().available


@contextmanager
def repeatable(seed: int, device: torch.device) -> Iterator[None]:
    """Seed every generator that a model may draw from, and put the caller's random state back afterwards."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng(range(torch.cuda.device_count()) if device.type == "cuda" else []):
        torch.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        cudnn.deterministic, cudnn.benchmark = True, False
        try:
            yield
        finally:
            cudnn.deterministic, cudnn.benchmark = before
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
