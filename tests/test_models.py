from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from torch import nn

from advmnist import AdvmnistError
from advmnist.models import timm_models
from advmnist.models.learners import as_rows, learner_for
from advmnist.models.model import Options
from advmnist.models.neighbours import Neighbours
from advmnist.models.registry import BUILT_INS
from advmnist.models.resolve import resolve
from advmnist.training.device import CPU

SOURCE = "from torch import nn\ndef Net():\n    return nn.Sequential(nn.Flatten(), nn.Linear(784, 10))\n"
SHARED = nn.Linear(784, 10)


def key(model, **options):
    return resolve(model, Options(**options)).experiment.key


@pytest.mark.parametrize("name", BUILT_INS)
def test_a_built_in_learns_and_repeats_itself(name, pool):
    model = resolve(name, Options({"epochs": 2, "batch_size": 50}))
    runs = [learner_for(model, 0, CPU, mixed=True) for _ in range(2)]
    for learner in runs:
        learner.fit(pool.images[:2_000], pool.labels[:2_000], None)
    first, second = (learner.predict(pool.images[-500:]) for learner in runs)
    assert np.array_equal(first, second) and np.mean(first == pool.labels[-500:]) > 0.75


def test_knn_agrees_with_scikit_learn(pool):
    rows, labels = as_rows(pool.images[:3_000]), pool.labels[:2_500]
    ours, theirs = (
        model.fit(rows[:2_500], labels).predict(rows[2_500:]) for model in (Neighbours(), KNeighborsClassifier(3))
    )
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("name", "size"), [("resnet18.a1_in1k", 28), ("vit_tiny_patch16_224", 32), ("convnext_atto", 32)]
)
def test_timm_gets_the_smallest_size_that_sees_every_pixel(name, size):
    assert resolve(name, Options()).experiment.input_size == size


def test_an_input_size_is_used_unless_it_hides_pixels():
    assert resolve("test_resnet", Options(input_size=40)).experiment.input_size == 40
    with pytest.raises(AdvmnistError, match="only 256 of the 784"):
        resolve("vit_tiny_patch16_224", Options(input_size=28))


def test_a_pretrained_model_keeps_its_own_normalisation():
    network, seen = timm_models.create("resnet18.a1_in1k", 28, pretrained=True, download=False), []
    network.conv1.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, :, 0, 0]))
    network.eval()(torch.zeros(1, 1, 28, 28))
    assert seen[0].tolist() == pytest.approx([-0.485 / 0.229, -0.456 / 0.224, -0.406 / 0.225])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("resnet81", "Did you mean.*resnet18"),
        ("resnet18.nope", "resnet18.a1_in1k"),
        ("missing.py:Net", "no file"),
        ("net.py", "net.py:Net"),
        ("torch.nn:Lineer", "Linear"),
        (SHARED, "module instance.*fresh weights"),
        (lambda: nn.Sequential(nn.Flatten(), SHARED), "share parameters"),
        (lambda: nn.Sequential(nn.Flatten(), nn.Linear(784, 9)), r"shape \(4, 9\)"),
        (lambda: nn.Linear(784, 10), "fails on a training batch"),
        (lambda: 3, "not a torch module"),
    ],
)
def test_a_bad_model_is_explained(model, message):
    with pytest.raises(AdvmnistError, match=message):
        resolve(model, Options(name="net"))


def test_an_anonymous_model_needs_a_name():
    with pytest.raises(AdvmnistError, match="name="):
        resolve(lambda: nn.Linear(784, 10), Options())


def test_an_edit_or_another_parameter_makes_another_experiment():
    Path("net.py").write_text(SOURCE)
    before = key("net.py:Net")
    assert key("net.py:Net") == before != key("net.py:Net", recipe={"epochs": 1})
    Path("net.py").write_text(SOURCE + "# edited\n")
    assert key("net.py:Net") != before
    assert key(LogisticRegression()) == key(LogisticRegression()) != key(LogisticRegression(C=2))

    def network(rate):
        return nn.Sequential(nn.Flatten(), nn.Dropout(rate), nn.Linear(784, 10))

    assert key(partial(network, 0.1), name="net") != key(partial(network, 0.2), name="net")
