import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import cli

import advmnist
from advmnist import AdvmnistError
from advmnist.leaderboard.store import Store


@pytest.fixture
def frame():
    test = advmnist.load("mlp_worst").test
    return pd.DataFrame({"id": test.ids, "label": np.where(np.arange(10_000) < 1_234, 9 - test.labels, test.labels)})


def titled(frame, path):
    Path(path).write_text("Predictions, final\n\n" + frame.to_csv(index=False) + ",\n\n")


WRITERS = {
    "labels.npy": lambda frame, path: np.save(path, frame.label),
    "scores.npy": lambda frame, path: np.save(path, np.eye(10)[frame.label]),
    "shuffled.parquet": lambda frame, path: frame.sample(frac=1, random_state=0)[["label", "id"]].to_parquet(path),
    "pandas.csv": lambda frame, path: frame.astype(float).to_csv(path),
    "excel.csv": lambda frame, path: frame.astype(float).to_csv(
        path, sep=";", decimal=",", encoding="utf-8-sig", header=["ID", " Label"]
    ),
    "unicode.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "titled.CSV": titled,
}


@pytest.mark.parametrize("file", WRITERS)
def test_every_form_scores_the_same(frame, file):
    WRITERS[file](frame, file)
    record = advmnist.score(file, "mlp_worst", leaderboard=None)
    assert (record.accuracy, record.experiment.model) == (0.8766, Path(file).stem)


def test_a_file_scored_twice_counts_once_and_pairs_by_label(frame):
    frame.to_csv("hard.csv")
    np.save("easy.npy", advmnist.load("standard").test.labels)
    for file, split in [("hard.csv", "mlp_worst"), ("hard.csv", "mlp_worst"), ("easy.npy", "standard")]:
        assert (
            json.loads(cli("score", file, "--split", split, "--model", "keras", "--json").stdout)[0]["split"] == split
        )
    (row,) = Store(Path("leaderboard")).table(with_reference=False).rows
    assert row.marks == ["self-reported"] and len(row.cells["mlp_worst"].records) == 1
    assert row.cells["mlp_worst"].drop == pytest.approx(0.1234)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame[1:], "missing 1 of"),
        (lambda frame: pd.concat([frame, frame[:2]]), "2 repeated ids"),
        (lambda frame: frame.assign(id=frame.index), "row numbers"),
        (lambda frame: frame.assign(id=advmnist.load("random").test.ids), "belong to random"),
        (lambda frame: frame.assign(label=frame.label.mask(frame.index == 3)), "NaN"),
        (lambda frame: frame.assign(label=frame.label + 1), "outside the digits"),
        (lambda frame: frame.assign(label="seven"), "'seven' in data row 1"),
        (lambda frame: frame.rename(columns={"label": "guess"}), "no header with"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(frame, spoil, message):
    spoil(frame).to_csv("bad.csv", index=False)
    cli("score", "bad.csv", "--split", "mlp_worst", fails_with=message)
    assert not Path("leaderboard").exists()


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(9_999), "shape"),
        (np.full((10_000, 10), np.nan), "NaN"),
        (np.array([print] * 10_000), "Cannot read"),
    ],
)
def test_a_bad_array_is_refused_and_never_unpickled(array, message):
    np.save("bad.npy", array)
    with pytest.raises(AdvmnistError, match=message):
        advmnist.score("bad.npy", "mlp_worst")
