"""Random affine transforms, for a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional as F

# The most by which each entry of the affine matrix moves: scale, shear or rotation, and shift (2 pixels).
REACH = torch.tensor([[0.12, 0.2, 0.14], [0.2, 0.12, 0.14]])


def augment(images: Tensor) -> Tensor:
    matrices = torch.eye(2, 3) + REACH * (2 * torch.rand(len(images), 2, 3) - 1)
    grid = F.affine_grid(matrices.to(images.device), list(images.shape), align_corners=False)
    return F.grid_sample(images, grid, align_corners=False)
