"""fastcnn against the fastest published way to 99%, written anew from tuomaso/train_mnist_fast's figures."""

import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from usual import hardware, timed

import advmnist
from advmnist.dataset.arrays import Split
from advmnist.models.learners import learner_for
from advmnist.models.model import Options
from advmnist.models.resolve import resolve
from advmnist.training.device import CPU

SEEDS = 5


def record_recipe(split: Split, seed: int) -> tuple[float, float]:
    torch.manual_seed(seed)
    start = time.perf_counter()
    train, test = (
        (torch.from_numpy(side.images)[:, None] / 255 - 0.1307) / 0.3081 for side in (split.train, split.test)
    )
    labels = torch.from_numpy(split.train.labels)
    network = nn.Sequential(
        *(nn.Conv2d(1, 24, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(24, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(800, 256), nn.ReLU(), nn.Linear(256, 10)),
    )
    batches = torch.randperm(len(labels)).split(256)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.7, 0.9))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, len(batches), cycle_momentum=False)
    for rows in batches:
        optimizer.zero_grad()
        F.cross_entropy(network(train[rows]), labels[rows]).backward()
        optimizer.step()
        schedule.step()
    seconds = time.perf_counter() - start
    with torch.no_grad():
        predictions = torch.cat([network(batch).argmax(1) for batch in test.split(500)]).numpy()
    return seconds, np.mean(predictions == split.test.labels)


def fastcnn(split: Split, seed: int, mixed: bool) -> tuple[float, float]:
    learner = learner_for(resolve("fastcnn", Options()), seed, CPU, mixed)
    seconds = timed(learner.fit, split.train.images, split.train.labels, None)
    return seconds, np.mean(learner.predict(split.test.images) == split.test.labels)


if __name__ == "__main__":
    split = advmnist.load("standard")
    fastcnn(split, 0, True)  # torch imports much on its first optimiser step
    runs = [
        (record_recipe(split, seed), fastcnn(split, seed, True), fastcnn(split, seed, False)) for seed in range(SEEDS)
    ]
    means = np.mean(runs, axis=0)
    print(f"Means of {SEEDS} seeds; {hardware()}")
    for name, (seconds, accuracy) in zip(("record recipe", "fastcnn", "fastcnn, float32"), means, strict=True):
        print(f"| {name} | {accuracy:.2%} | {seconds:.2f} s | {means[0, 0] / seconds:.1f}× |")
