"""A leaderboard folder: one file per run in `results/`, and the tables derived from them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from advmnist.errors import AdvmnistError, explained
from advmnist.files import (
    LOCK,
    UNFINISHED,
    check_replaceable,
    check_writable,
    write_atomically,
    write_generated,
)
from advmnist.leaderboard.formats import to_csv, to_markdown
from advmnist.leaderboard.record import Record
from advmnist.leaderboard.table import Table, build_table
from advmnist.progress import say
from advmnist.report.site import to_html

DERIVED = {"README.md": to_markdown, "leaderboard.csv": to_csv, "index.html": to_html}
LARGEST_RECORD = 1_000_000
_HERE = Path(__file__).resolve().parent
# A wheel carries a copy of the reference records; a checkout has the originals.
REFERENCE = _HERE / "reference" if (_HERE / "reference").is_dir() else _HERE.parents[1] / "leaderboard" / "results"


def read_record(path: Path) -> Record:
    try:
        if path.stat().st_size > LARGEST_RECORD:
            raise AdvmnistError(f"{path} is no record: it is larger than {LARGEST_RECORD:,} bytes.")
        return Record.model_validate_json(path.read_bytes())
    except OSError as error:
        raise AdvmnistError(f"Cannot read the record {path}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format",):
            raise AdvmnistError(f"{path} has a record format that needs a newer advmnist.") from error
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise AdvmnistError(f"{path} is a damaged record ({place}: {fault['msg']}).") from error


def read_records(folder: Path) -> tuple[dict[Path, Record], list[str]]:
    """The folder's records, and a message for each damaged one."""
    records, faults = {}, []
    for path in sorted(folder.glob("*.json")):
        try:
            records[path] = read_record(path)
        except AdvmnistError as error:
            faults.append(str(error))
    return records, faults


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def check(self) -> None:
        """Raise before a run what would otherwise be raised after it."""
        for name in DERIVED:
            check_replaceable(self.folder / name)
        with explained(f"Cannot write to the leaderboard {self.folder}"):
            self.results.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / LOCK):
                check_writable(self.folder)
                check_writable(self.results)

    def records(self) -> list[Record]:
        return list(read_records(self.results)[0].values())

    def table(self, rank_by: str | None = None, with_reference: bool = True) -> Table:
        own, faults = read_records(self.results)
        for fault in faults:
            say(f"Skipped: {fault}")
        names = {path.name for path in own}
        reference = read_records(REFERENCE)[0] if with_reference else {}
        others = [record for path, record in reference.items() if path.name not in names]
        return build_table(list(own.values()), others, rank_by)

    def add(self, record: Record) -> Path:
        """Keep the record, or, failing that, hand it over in some other way."""
        path, content = self.results / f"{record.stem}.json", record.model_dump_json(indent=2) + "\n"
        try:
            with FileLock(self.folder / LOCK):
                write_atomically(path, content)
        except OSError as error:
            where = _rescue(path.name, content)
            raise AdvmnistError(
                f"Cannot write to {self.results}: {error.strerror}. The finished run is {where}; "
                f"put it in that folder as {path.name}."
            ) from error
        return path

    def refresh(self) -> Table:
        """Derive the tables again. Under the lock, the last writer has seen every record."""
        with FileLock(self.folder / LOCK):
            for folder in (self.folder, self.results):
                for left_by_a_kill in folder.glob(f".*{UNFINISHED}"):
                    if left_by_a_kill.is_file():
                        left_by_a_kill.unlink(missing_ok=True)
            table = self.table()
            for name, render in DERIVED.items():
                write_generated(self.folder / name, render(table))
        return table


def _rescue(name: str, content: str) -> str:
    try:
        path = Path(tempfile.mkdtemp(prefix="advmnist-")) / name
        write_atomically(path, content)
    except OSError:
        say(content)
        return "printed above"
    return f"in {path}"
