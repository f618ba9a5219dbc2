"""The splits as NumPy arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from advmnist.dataset.manifest import MANIFEST, POOL, SIDE, Folder, split_hash, test_file
from advmnist.errors import AdvmnistError

# Binary PGM: Pillow decodes it for `datasets`, and NumPy needs only a reshape.
PGM_HEADER = b"P5\n28 28\n255\n"


@dataclass(frozen=True)
class Examples:
    images: np.ndarray  # uint8, (N, 28, 28)
    labels: np.ndarray  # int64, (N,)
    ids: np.ndarray  # int64, (N,), ascending

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.images[rows], self.labels[rows], self.ids[rows])


@dataclass(frozen=True)
class Split:
    name: str
    hash: str
    train: Examples
    test: Examples


def load(split: str = "mlp_worst", dataset: str | Path | None = None) -> Split:
    """Load a split from the installed dataset, or from the folder `dataset` that a builder wrote."""
    folder = Folder(dataset)
    test = load_test(split, folder)
    pool = load_pool(folder)
    return Split(split, folder.info(split).hash, pool.take(~np.isin(pool.ids, test.ids)), test)


def load_pool(folder: Folder | None = None) -> Examples:
    """All 70,000 images, in id order."""
    return _read(folder or Folder(), POOL)


def load_test(split: str, folder: Folder | None = None) -> Examples:
    folder = folder or Folder()
    expected = folder.info(split).hash
    test = _read(folder, test_file(split))
    if split_hash(test.ids) != expected:
        raise AdvmnistError(f"{folder.path / MANIFEST} is damaged: it has another hash for {split}.")
    return test


def image_table(examples: Examples, files: list[bytes]) -> pa.Table:
    """The examples with their image files, in the columns that `datasets` expects."""
    images = pa.StructArray.from_arrays([pa.array(files), pa.nulls(len(files), pa.string())], ["bytes", "path"])
    return pa.table({"image": images, "label": examples.labels, "id": examples.ids})


def _read(folder: Folder, name: str) -> Examples:
    table = pq.ParquetFile(pa.BufferReader(folder.read(name))).read(["image", "label", "id"])
    files = table["image"].combine_chunks().field("bytes")
    row = len(PGM_HEADER) + SIDE * SIDE
    pixels = np.frombuffer(files.buffers()[2], np.uint8, len(files) * row).reshape(-1, row)
    images = pixels[:, len(PGM_HEADER) :].reshape(-1, SIDE, SIDE).copy()
    # Through DLPack, because `to_numpy` imports pandas, which would double the time of a fresh process.
    labels, ids = (np.from_dlpack(table[column].combine_chunks()).copy() for column in ("label", "id"))
    return Examples(images, labels, ids)
