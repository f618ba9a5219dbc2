"""`datasets.load_dataset`, from any folder and safe to filter."""

import glob
from pathlib import Path
from typing import Any

import datasets
import pyarrow.compute as pc
import pyarrow.parquet as pq

from advmnist.dataset.card import default_split
from advmnist.dataset.manifest import CARD, MANIFEST, POOL, Folder, test_file
from advmnist.errors import AdvmnistError


def load_dataset(path: str | Path = "advmnist", name: str | None = None, **options: Any) -> Any:
    """Call `datasets.load_dataset`, where "advmnist" means the installed copy.

    Files are checked against the manifest, and `filters=` narrows a side instead of replacing the filter
    that defines it. A path that is not an advmnist dataset folder goes to the stock function as it is.
    """
    if path != "advmnist" and not any((Path(path) / file).exists() for file in (MANIFEST, POOL)):
        if name is None and path in Folder().manifest.splits and not Path(path).exists():
            raise AdvmnistError(f'{path} is a split: call load_dataset("advmnist", "{path}").')
        return datasets.load_dataset(str(path), name, **options)

    folder = Folder(None if path == "advmnist" else path)
    name = name or default_split(folder.manifest)
    folder.info(name)
    for file in (CARD, POOL, test_file(name)):
        folder.read(file)

    filters = options.pop("filters", None)
    if filters is not None:
        options["filters"] = pq.filters_to_expression(filters) & pc.field(name)
        options["verification_mode"] = "no_checks"  # the card's sizes are those of the whole sides
    sides = {"train": POOL, "test": test_file(name)}  # escaped, since `datasets` reads a "[" in a path as a pattern
    files = {side: glob.escape(str(folder.path / file)) for side, file in sides.items()}
    return datasets.load_dataset(str(folder.path), name, data_files=files, **options)
