"""Writing a split into a dataset folder."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from advmnist.dataset.arrays import PGM_HEADER, Examples, image_table, load_test
from advmnist.dataset.card import pooled_card
from advmnist.dataset.manifest import (
    CARD,
    CLASSES,
    MANIFEST,
    ORDER,
    PACKAGED,
    POOL,
    POOL_SIZE,
    STANDARD,
    TEST_SIZE,
    Folder,
    Manifest,
    SplitInfo,
    sha256,
    split_hash,
    test_file,
)
from advmnist.errors import AdvmnistError
from advmnist.files import LOCK, check_replaceable, check_writable, staged

STANDARD_IDS = np.arange(POOL_SIZE - TEST_SIZE, POOL_SIZE)
STANDARD_INFO = SplitInfo(
    description="MNIST's own test set, the only one that is not class-balanced.",
    hash=split_hash(STANDARD_IDS),
    adversarial=False,
)


def check_target(out: Path, name: str, replace: bool = False) -> None:
    """Raise now what `freeze` would raise after the search."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in ("image", "label", "id", "all", "mean"):
        raise AdvmnistError(f"{name!r} cannot name a split: use lower-case letters, digits and underscores.")
    check_replaceable(out / CARD)
    if (out / MANIFEST).exists():
        manifest = Folder(out).manifest
        if manifest.released and name in manifest.splits and not replace:
            raise AdvmnistError(f"{name} is released in {out}. Choose another --out, or pass --replace.")
    elif taken := [file for file in (CARD, POOL, test_file(name), test_file(STANDARD)) if (out / file).exists()]:
        raise AdvmnistError(f"{out} has no manifest, but already holds {taken[0]}. Choose another --out.")
    check_writable(out)


def freeze(out: Path, pool: Examples, name: str, test_ids: np.ndarray, info: SplitInfo, replace: bool = False) -> None:
    """Add a split to the dataset folder `out`, which keeps its other splits and always holds `standard`."""
    counts = np.bincount(pool.labels[np.unique(test_ids)], minlength=CLASSES)
    if name != STANDARD and (len(test_ids) != TEST_SIZE or (counts != TEST_SIZE // CLASSES).any()):
        raise AdvmnistError(f"A test set needs 1,000 different images of each digit; {name} has {counts}.")
    check_writable(out)
    with FileLock(out / LOCK):
        check_target(out, name, replace)
        splits = {STANDARD: (STANDARD_INFO, STANDARD_IDS)}
        released = out.resolve() == PACKAGED
        if (out / MANIFEST).exists():
            folder = Folder(out)
            released = folder.manifest.released
            others = (other for other in folder.manifest.splits if other != name)
            splits |= {other: (folder.info(other), load_test(other, folder).ids) for other in others}
        splits[name] = info, test_ids
        names = [*(known for known in ORDER if known in splits), *sorted(splits.keys() - set(ORDER))]
        manifest = Manifest(released=released, splits={each: splits[each][0] for each in names})
        _write(out, pool, manifest, {each: np.isin(pool.ids, splits[each][1]) for each in names})


def _write(out: Path, pool: Examples, manifest: Manifest, test_masks: dict[str, np.ndarray]) -> None:
    files = {POOL: _parquet(pool, {name: ~mask for name, mask in test_masks.items()})}
    for name, mask in test_masks.items():
        # A config's filter applies to both sides, so the test file needs the column too.
        files[test_file(name)] = _parquet(pool.take(mask), {name: np.ones(TEST_SIZE, bool)})
    files[CARD] = pooled_card(manifest).encode()
    manifest.files = {name: sha256(content) for name, content in files.items()}
    files[MANIFEST] = manifest.model_dump_json(indent=2).encode() + b"\n"
    with staged(out) as scratch:
        (scratch / "data").mkdir()
        for name, content in files.items():
            (scratch / name).write_bytes(content)


def _parquet(examples: Examples, flags: dict[str, np.ndarray]) -> bytes:
    table = image_table(examples, [PGM_HEADER + image.tobytes() for image in examples.images])
    for name, flag in flags.items():
        table = table.append_column(name, pa.array(flag))
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        compression_level=9,
        row_group_size=5_000,
        use_dictionary=["label"],
        write_statistics=False,
    )
    return sink.getvalue().to_pybytes()
