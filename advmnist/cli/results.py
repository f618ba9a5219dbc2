"""The commands on run records."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from advmnist.cli.common import LEADERBOARD, Dataset, Json, Leaderboard, print_table
from advmnist.errors import AdvmnistError


class Format(StrEnum):
    markdown = "markdown"
    csv = "csv"
    json = "json"
    latex = "latex"
    html = "html"


SUFFIXES = {
    ".md": Format.markdown,
    ".csv": Format.csv,
    ".json": Format.json,
    ".tex": Format.latex,
    ".html": Format.html,
}


def score(
    file: Annotated[Path, Argument(help=".npy in test order, or CSV or Parquet with id and label columns.")],
    split: Annotated[str, Option(help="The split whose test set was predicted.")],
    model: Annotated[str | None, Option(metavar="LABEL", help="By default, the file's stem.")] = None,
    leaderboard: Leaderboard = LEADERBOARD,
    dataset: Dataset = None,
    as_json: Json = False,
) -> None:
    """Score predictions made elsewhere, and add them to the leaderboard as self-reported."""
    from advmnist.harness.score import score

    record = score(file, split, model, leaderboard, dataset)
    if as_json:
        typer.echo(json.dumps([record.summary()], indent=2))
    else:
        typer.echo(f"{record.experiment.model} on {record.split}: {record.accuracy:.2%} (self-reported)")
        typer.echo(f"Leaderboard: {leaderboard / 'README.md'}")


def leaderboard(
    leaderboard: Leaderboard = LEADERBOARD,
    rank_by: Annotated[
        str | None, Option(metavar="SPLIT", help="A split, or mean. By default, influence_worst.")
    ] = None,
    form: Annotated[Format | None, Option("--format", case_sensitive=False, help="By default, --out's.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the table to this file.")] = None,
    reference: Annotated[bool, Option(help="Include the reference results.")] = True,
    update: Annotated[bool, Option("--update", help="Derive the folder's own tables again.")] = False,
) -> None:
    """Print the leaderboard, or write it as Markdown, CSV, JSON, LaTeX or HTML."""
    from advmnist.files import write_generated
    from advmnist.leaderboard import formats
    from advmnist.leaderboard.store import Store
    from advmnist.report.site import to_html

    if out and not (form := form or SUFFIXES.get(out.suffix.lower())):
        raise AdvmnistError(
            f"Cannot tell the format of {out}. End its name in {', '.join(SUFFIXES)}, or pass --format."
        )
    store = Store(leaderboard)
    if leaderboard != LEADERBOARD and not store.results.is_dir():
        raise AdvmnistError(f"{leaderboard} is no leaderboard: it has no results folder.")
    if update:
        store.check()
        store.refresh()
    table = store.table(rank_by, reference)

    if form is None:
        by = table.ranked_by
        title = f"Ranked by {formats.ranking_text(table)}"
        if by in table.splits:
            print_table(formats.details(table, by), 2, title)
        print_table(formats.brief(table), 1, "All splits" if by in table.splits else title)
        typer.echo(formats.LEGEND)
        return
    text = to_html(table) if form == Format.html else getattr(formats, f"to_{form}")(table)
    if out:
        write_generated(out, text)
        typer.echo(f"Saved {out}")
    else:
        typer.echo(text, nl=False)


def verify(
    leaderboard: Leaderboard = LEADERBOARD,
    retrain: Annotated[
        Path | None, Option(metavar="RECORD", help="Instead, train this built-in or timm record again.")
    ] = None,
    dataset: Dataset = None,
) -> None:
    """Score every record again, and check the split hashes and the tables."""
    from advmnist.dataset.manifest import Folder
    from advmnist.leaderboard.store import Store
    from advmnist.leaderboard.verify import verify

    if retrain:
        return _retrain(retrain, dataset)
    store = Store(leaderboard)
    if not store.results.is_dir():
        raise AdvmnistError(f"{leaderboard} is no leaderboard: it has no results folder.")
    count, faults = verify(store, Folder(dataset))
    if faults:
        raise AdvmnistError("The leaderboard does not verify.\n" + "\n".join(faults))
    typer.echo(f"Verified {count} records, the dataset's files and the tables.")


def _retrain(path: Path, dataset: Path | None) -> None:
    from advmnist.dataset.manifest import Folder
    from advmnist.harness.retrain import retrain
    from advmnist.leaderboard.store import read_record

    result = retrain(read_record(path), Folder(dataset))
    typer.echo(
        f"Recorded {result.recorded:.2%}, retrained {result.retrained:.2%}; "
        f"{result.same_predictions:.2%} of the predictions are the same."
    )
    if not result.agrees:
        raise AdvmnistError("The accuracies differ by more than another machine would explain.")
