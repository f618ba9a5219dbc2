"""The built-in networks. Each takes (N, 1, 28, 28) in [0, 1] and returns ten scores per image."""

from torch import nn


def linear() -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 10))


def post_mlp() -> nn.Module:
    return _glorot(nn.Flatten(), nn.Linear(784, 300), nn.ReLU(inplace=True), nn.Linear(300, 10))


def post_cnn() -> nn.Module:
    return _glorot(
        nn.Conv2d(1, 64, 5, stride=2),
        nn.ReLU(inplace=True),
        nn.Conv2d(64, 64, 5),
        nn.ReLU(inplace=True),
        nn.Flatten(),
        nn.Linear(64 * 8 * 8, 10),
    )


def fastcnn() -> nn.Module:
    """Strides in place of pooling, and no padding: no value is computed only to be thrown away."""
    return nn.Sequential(
        *convolution(1, 16, 6, stride=2, padded=False),
        *convolution(16, 32, 4, stride=2, padded=False),
        *_head(32 * 5 * 5, 256),
    )


def bestcnn() -> nn.Module:
    return nn.Sequential(
        *convolution(1, 32, 5, stride=2),
        *convolution(32, 32, 3),
        *convolution(32, 64, 3, stride=2),
        *convolution(64, 64, 3),
        *convolution(64, 128, 3, stride=2),
        *_head(128 * 4 * 4, 128),
    )


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1, padded: bool = True) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2 if padded else 0, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    ]


def _head(inputs: int, hidden: int) -> list[nn.Module]:
    return [
        nn.Flatten(),
        nn.Linear(inputs, hidden, bias=False),
        nn.BatchNorm1d(hidden),
        nn.ReLU(inplace=True),
        nn.Linear(hidden, 10),
    ]


def _glorot(*layers: nn.Module) -> nn.Module:
    for layer in layers:
        if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers)
