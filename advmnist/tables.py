"""CSV files as people save them, read as text so that no value changes."""

import csv
import io
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from advmnist.errors import AdvmnistError, explained, some

SEPARATORS = ",;\t|"
MOST_LINES_ABOVE_HEADER = 50
MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"])
NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)$"


def find_column(columns: Sequence[str], name: str, where: object) -> str:
    """The column of this name, whatever its letter case and surrounding spaces."""
    found = [each for each in columns if each == name] or [each for each in columns if _fold(each) == _fold(name)]
    if not found:
        raise AdvmnistError(f"{where} has no column {name!r}. Its columns are {some(columns, 20)}.")
    if len(found) > 1:
        raise AdvmnistError(f"{where} has {len(found)} columns called {name!r}.")
    return found[0]


def read_csv(path: Path, required: Sequence[str]) -> pa.Table:
    """The rows below the header, which is the first line that names the required columns."""
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise AdvmnistError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    text = io.StringIO(str(decoded).removeprefix("\ufeff"), newline="")
    head = list(islice(text, MOST_LINES_ABOVE_HEADER))
    position, separator, names = _find_header(head, required, path)
    body = "".join([*head[position + 1 :], text.read(), "\n"]).encode()
    del text, decoded

    def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(SEPARATORS + ' "') else "skip"

    with explained(f"Cannot read the rows of {path}"):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_empty),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    filled = [pc.not_equal(pc.utf8_trim_whitespace(column), "") for column in table.columns]
    columns = [index for index, name in enumerate(names) if name.strip() or pc.any(filled[index]).as_py()]
    return table.select(columns).filter(reduce(pc.or_, filled))


def _find_header(lines: list[str], required: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    widest: list[str] = []
    for position, line in enumerate(lines):
        for separator in SEPARATORS:
            with explained(f"Cannot read line {position + 1} of {path}"):
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            named = [name for name in names if name.strip()]
            if len(named) > 1 and {_fold(name) for name in required} <= {_fold(name) for name in named}:
                return position, separator, names
            widest = max(widest, named, key=len)
    seen = f" Its first full line has {some(widest, 20)}." if widest else " It is empty."
    raise AdvmnistError(f"{path} has no header with the column{'s' * (len(required) > 1)} {some(required)}.{seen}")


def parse_numbers(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The values as floats, NaN where one is missing or no number; and where the latter is so."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")))
    if _any_match(text, ","):
        text = _without_commas(text)
    is_number = pc.match_substring_regex(text, NUMBER)
    values = pc.if_else(is_number, text, "nan").cast(pa.float64())
    return values.to_numpy(), ~(is_number.to_numpy() | pc.is_in(text, MISSING).to_numpy())


def _without_commas(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """1,234 reads two ways, so it stays unread unless the column's other values tell which is meant."""
    decimal = _any_match(text, r"^[-+]?(\d+,(\d{1,2}|\d{4,})(e.*)?|0,\d+|\d{4,},\d+|\d{1,3}(\.\d{3})+,\d+)$")
    grouping = _any_match(text, r"^[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})$|^[-+]?\d+\.(\d{1,2}|\d{4,})$")
    if decimal == grouping:
        return text
    return (
        pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
        if decimal
        else pc.replace_substring(text, ",", "")
    )


def _any_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def as_numbers(column: pa.ChunkedArray, where: str) -> np.ndarray:
    values, unreadable = parse_numbers(column)
    if unreadable.any():
        row = int(unreadable.argmax())
        raise AdvmnistError(f"{where}: {column[row].as_py()!r} in data row {row + 1:,} is not a plain number.")
    return values


def _fold(name: str) -> str:
    return name.strip().casefold()
