"""Writes docs/evidence.md and the iterative search's curve. It needs two public tables, which the page names."""

import json
from pathlib import Path
from typing import Annotated

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import typer
from jinja2 import Template
from scipy.stats import kendalltau

from advmnist.dataset.arrays import Examples, load_pool, load_test
from advmnist.dataset.manifest import STANDARD, Folder
from advmnist.leaderboard.formats import markdown_grid, percent
from advmnist.leaderboard.store import Store
from advmnist.models.learners import learner_for
from advmnist.models.model import Options
from advmnist.models.registry import BUILT_INS
from advmnist.models.resolve import resolve
from advmnist.training.device import CPU

ROOT = Path(__file__).resolve().parents[1]
MODEL, SEEDS, WRITER_COLUMN = "fastcnn", 3, 2
Masks = dict[str, np.ndarray]


def label_errors(masks: Masks, votes_file: Path) -> list[list[str]]:
    votes = json.loads(votes_file.read_text())
    ids = [60_000 + each["id"] for each in votes if each["mturk"]["given"] < 3]
    return [
        ["Split", f"Of the {len(ids)} known label errors"],
        *([name, str(test[ids].sum())] for name, test in masks.items()),
    ]


def writers(masks: Masks, folder: Path, pool: Examples) -> list[list[str]]:
    sides = (next(folder.glob(f"qmnist-{side}-labels.tsv*")) for side in ("train", "test"))
    table = pd.concat([pd.read_csv(path, sep="\t", header=None) for path in sides])[: len(pool)]
    assert np.array_equal(table[0], pool.labels)
    writer = table[WRITER_COLUMN].to_numpy()
    hands = writer * 10 + pool.labels
    lines = [["Split", "Test writers", "Writers who give half of it", "Writer unseen %", "Writer's digit unseen %"]]
    for name, test in masks.items():
        counts = pd.Series(writer[test]).value_counts()
        unseen = (percent(float(np.mean(~np.isin(key[test], key[~test]))), 1) for key in (writer, hands))
        lines.append([name, str(len(counts)), str((counts.cumsum() < test.sum() / 2).sum() + 1), *unseen])
    return lines


def overlaps(masks: Masks) -> list[list[str]]:
    rows = ([name, *(percent(other[test].mean(), 0) for other in masks.values())] for name, test in masks.items())
    return [["Split", *(name.removesuffix("_worst") for name in masks)], *rows]


def recovery(masks: Masks, pool: Examples) -> list[list[str]]:
    model = resolve(MODEL, Options())

    def accuracy(train: np.ndarray, test: np.ndarray, seed: int) -> float:
        learner = learner_for(model, seed, CPU, mixed=True)
        learner.fit(pool.images[train], pool.labels[train], None)
        return float(np.mean(learner.predict(pool.images[test]) == pool.labels[test]))

    lines = [["Split", "As frozen %", "With the other half %", "Errors removed %"]]
    for name, test in masks.items():
        runs = []
        for seed in range(SEEDS):
            scored = np.isin(pool.ids, np.random.default_rng(seed).permutation(pool.ids[test])[: test.sum() // 2])
            runs.append((accuracy(~test, scored, seed), accuracy(~scored, scored, seed)))
        before, after = np.mean(runs, axis=0)
        lines.append([name, percent(before, 1), percent(after, 1), percent((after - before) / (1 - before), 0)])
    return lines


def rankings(masks: Masks) -> list[list[str]]:
    rows = Store(ROOT / "leaderboard").table().rows
    rows = [row for row in rows if row.experiment.model in (*BUILT_INS, "resnet18")]
    means = pd.DataFrame({row.experiment.model: {name: row.cells[name].mean for name in masks} for row in rows}).T
    lines = [["Split", "Best first", "Kendall's τ with standard"]]
    for name, column in means.items():
        order = ", ".join(column.sort_values(ascending=False).index)
        lines.append([name, order, f"{kendalltau(column, means[STANDARD]).statistic:.2f}"])
    return lines


def draw_curve(path: Path) -> None:
    curve = 100 * np.array(Folder().info("iterative_worst").settings["curve"])
    figure, axes = plt.subplots(figsize=(6.4, 2.8), layout="constrained")
    axes.plot(range(1, len(curve) + 1), curve, ".-", color="#3d46c9")
    axes.set(xlabel="Round", ylabel="Test accuracy (%)", title="iterative_worst: the small development CNN")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def main(
    qmnist: Annotated[Path, typer.Argument(help="The folder of QMNIST's qmnist-*-labels.tsv files.")],
    votes: Annotated[Path, typer.Argument(help="mnist_mturk.json, from cleanlab/label-errors.")],
) -> None:
    pool = load_pool()
    masks = {name: np.isin(pool.ids, load_test(name).ids) for name in Folder().manifest.splits}
    tables = {
        "label_errors": label_errors(masks, votes),
        "writers": writers(masks, qmnist, pool),
        "overlaps": overlaps(masks),
        "rankings": rankings(masks),
        "recovery": recovery(masks, pool),
    }
    grids = {name: markdown_grid(lines, 2 if name == "rankings" else 1) for name, lines in tables.items()}
    template = Template(Path(__file__).with_name("evidence.md.jinja").read_text("utf-8"), keep_trailing_newline=True)
    (ROOT / "docs/evidence.md").write_text(template.render(model=MODEL, seeds=SEEDS, **grids), "utf-8")
    draw_curve(ROOT / "docs/images/iterative_curve.png")


if __name__ == "__main__":
    typer.run(main)
