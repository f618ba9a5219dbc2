import csv
import io
import json
import re
from pathlib import Path

import pytest
from conftest import ROOT, SPLITS, cli, make_record
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from advmnist.leaderboard import formats
from advmnist.leaderboard.store import Store
from advmnist.leaderboard.table import build_table, wilson_interval
from advmnist.models.model import Options
from advmnist.models.registry import BUILT_INS
from advmnist.models.resolve import resolve


@pytest.fixture
def store():
    store = Store(Path("leaderboard"))
    store.check()
    store.add(make_record())
    store.refresh()
    return store


def test_a_cell_has_the_right_figures():
    runs = [make_record(wrong=wrong, seed=seed, family="mlp") for seed, wrong in [(0, 9_000), (0, 1_000), (1, 3_000)]]
    (row,) = build_table([*runs, make_record(split="standard", wrong=100, family="mlp")]).rows
    cell = row.cells["mlp_worst"]
    assert len(cell.records) == 2  # of a repeated seed, the newest
    assert (cell.mean, cell.spread, cell.drop, cell.error_ratio) == pytest.approx((0.8, 0.02**0.5, 0.19, 20))
    assert cell.family_built_split and not row.cells["standard"].family_built_split


@given(st.integers(0, 10_000))
def test_the_interval_is_wilsons(right):
    assert wilson_interval(right / 10_000) == pytest.approx(
        binomtest(right, 10_000).proportion_ci(method="wilson"), abs=1e-9
    )


def test_only_complete_rows_are_ranked_by_the_mean():
    runs = [make_record("complete", split, 5_000) for split in SPLITS] + [make_record("partial", wrong=0)]
    assert [(row.experiment.model, row.rank) for row in build_table(runs, rank_by="mean").rows] == [
        ("complete", 1),
        ("partial", None),
    ]
    assert build_table(runs, rank_by="mlp_worst").rows[0].experiment.model == "partial"
    assert build_table(runs).ranked_by == "influence_worst"


def test_other_recipes_and_rebuilt_splits_are_kept_apart():
    rebuilt = make_record(seed=1).model_copy(update={"split_hash": "0" * 64})
    table = build_table([make_record(), make_record(recipe={"epochs": 3}), rebuilt])
    assert len(table.rows) == 2 and table.splits == ["mlp_worst", "mlp_worst@00000000"]


@given(st.text("=+-@;,\"'|<>&\\_*`[]{}$%#~^ a", min_size=1, max_size=12).filter(str.strip))
def test_a_name_stays_text(name):
    table = build_table([make_record(name)])
    assert json.loads(formats.to_json(table))["rows"][0]["model"] == name
    (line,) = csv.DictReader(io.StringIO(formats.to_csv(table)))
    assert not re.search(r"(^|;)\s*[=+\-@]", line["model"]) and line["model"].replace("'", "") == name.replace("'", "")
    header, _, row = formats.markdown_grid(formats.overview(table), 3).splitlines()
    unescaped = re.sub(r"\\.", "", row)
    assert unescaped.count("|") == header.count("|") and not set(unescaped) & set("<>*`[]&")
    latex = re.sub(r"\\[&%$#_{}]|\\text\w+\{\}|\{.\}", "", formats.to_latex(table).splitlines()[-3].removesuffix(r"\\"))
    assert latex.count("&") == header.count("|") - 2 and not set(latex) & set("\\%$#_{}~^")


@pytest.mark.parametrize("file", ["table.md", "table.csv", "table.json", "table.tex", "table.html"])
def test_the_command_writes_each_format_and_keeps_a_users_file(store, file):
    for _ in range(2):
        cli("leaderboard", "--out", file)
    assert "90" in Path(file).read_text() and "resnet18" in Path(file).read_text()
    Path(file).write_text("Mine")
    cli("leaderboard", "--out", file, fails_with="is kept")


def test_a_users_row_stands_among_the_reference_rows(store):
    printed = cli("leaderboard", "--rank-by", "mlp_worst").stdout
    assert "resnet18 (reference)" in printed and "90.00" in printed
    assert "resnet18" not in cli("leaderboard", "--no-reference").stdout


@pytest.mark.parametrize("content", ["{", "[]", '{"format": 2}', "[" * 100_000])
def test_a_damaged_record_is_named_and_costs_no_other_row(store, content):
    (store.results / "damaged.json").write_text(content)
    result = cli("leaderboard", "--no-reference")
    assert "damaged.json" in result.stderr and "90.0" in result.stdout
    cli("verify", fails_with="damaged.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"accuracy": 0.99}, "predictions score 90.00%"),
        ({"split_hash": "0" * 64}, "hash"),
        ({"seed": 5}, "does not match"),
    ],
)
def test_verify_finds_a_false_record_or_a_stale_table(store, change, message):
    cli("verify")
    store.add(make_record().model_copy(update=change))
    cli("verify", fails_with=message)


def test_the_committed_leaderboard_verifies_and_is_of_todays_built_ins():
    cli("verify", "--leaderboard", ROOT / "leaderboard")
    rows = {row.experiment.key: row for row in Store(ROOT / "leaderboard").table().rows}
    for name in [*BUILT_INS, "resnet18"]:
        assert set(rows[resolve(name, Options()).experiment.key].cells) == set(SPLITS)
