import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, SPLITS, bench_cli

import advmnist
from advmnist.dataset.manifest import Folder

sys.path.append(str(ROOT / "builders"))


def build(name, *arguments):
    return subprocess.run([sys.executable, ROOT / f"builders/{name}.py", *arguments], capture_output=True, text=True)


def shared_percent(done):
    assert done.returncode == 0, done.stderr
    return float(re.search(r"\(([\d.]+)%\)", done.stdout)[1])


def test_the_random_split_rebuilds_exactly_and_another_seed_differs():
    assert shared_percent(build("random_split")) == 100
    assert 12 < shared_percent(build("random_split", "--seed", "1")) < 17
    assert Folder("build/splits").info("random").settings["seed"] == 1


def test_mlp_worst_rebuilds_into_a_folder_that_the_harness_uses():
    assert shared_percent(build("mlp_worst", "--out", "mine")) > 55  # exact only on the same kind of processor
    bench_cli("--model", "linear", "--epochs", 1, "--dataset", "mine")
    assert len(list(Path("leaderboard/results").iterdir())) == 2


def test_a_released_split_is_not_replaced_unasked(dataset_copy):
    done = build("random_split", "--seed", "1", "--out", dataset_copy)
    assert done.returncode == 1 and "--replace" in done.stderr and "Traceback" not in done.stderr
    assert Folder(dataset_copy).manifest == Folder().manifest


def test_the_pool_is_built_from_idx_files(pool):
    for side, rows in {"train": slice(60_000), "t10k": slice(60_000, None)}.items():
        for kind, array in {"images-idx3": pool.images[rows], "labels-idx1": pool.labels[rows]}.items():
            content = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.astype(np.uint8).tobytes()
            Path(f"{side}-{kind}-ubyte.gz").write_bytes(gzip.compress(content, 1))
    assert build("pool", ".", "--out", "new").returncode == 0
    assert np.array_equal(advmnist.load("standard", "new").train.images, pool.images[:60_000])

    Path("t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(b"other"))
    assert "t10k-labels-idx1-ubyte.gz is not MNIST's" in build("pool", ".").stderr


@pytest.mark.parametrize("name", ["ensemble_worst", "cluster_worst", "iterative_worst", "influence_worst"])
def test_a_search_beats_chance_on_part_of_the_pool_and_resumes_exactly(name, pool, tmp_path, monkeypatch):
    from development import SMALL
    from shared import Build

    from advmnist.splitters.select import Selector

    builder = __import__(name)
    monkeypatch.setattr(builder, "ROUNDS", 2, raising=False)
    anchors = np.ravel(getattr(builder, "ANCHORS", [])).astype(int)
    part = pool.take(np.union1d(np.arange(3_000), anchors))
    job = Build(part, 0, tmp_path)
    job.select = Selector(part.labels, np.full(10, 40))
    test = job.select(builder.search(job))

    def accuracy(test):
        return np.mean(SMALL.train(part, test, 7).predict(part.images[test]) == part.labels[test])

    assert accuracy(test) < accuracy(job.select(np.random.default_rng(0).random(len(part)))) - 0.05
    for last in sorted(tmp_path.glob("*.npy"))[-1:]:
        last.unlink()
    assert np.array_equal(job.select(builder.search(job)), test)


def test_no_split_was_built_with_a_held_out_model():
    from advmnist.models.registry import BUILT_INS

    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("builders/*.py"))
    held_out = [BUILT_INS[name].factory.partition(":")[2] for name in ("cnn", "bestcnn", "forest")]
    assert not re.search(rf"import.*({'|'.join(held_out)}|timm|registry|resolve)", sources)
    assert all(Folder().info(name).settings["models"] for name in SPLITS if Folder().info(name).adversarial)
