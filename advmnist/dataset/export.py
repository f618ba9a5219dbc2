"""The Hub's usual layout: a plain train and test file per config, which any Parquet reader gets right."""

import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from advmnist.dataset.arrays import image_table, load_pool, load_test
from advmnist.dataset.card import data_files, render_card
from advmnist.dataset.manifest import CARD, CLASSES, MANIFEST, Folder
from advmnist.errors import AdvmnistError
from advmnist.files import check_empty, check_replaceable, check_writable, staged
from advmnist.progress import track

# What `datasets` reads from a Parquet file that comes without its card.
FEATURES = {
    "image": {"_type": "Image"},
    "label": {"_type": "ClassLabel", "names": [str(digit) for digit in range(CLASSES)]},
    "id": {"_type": "Value", "dtype": "int64"},
}
ROWS_PER_GROUP = 1_000  # the Hub's viewer reads a whole group to show a page


def export(out: Path, dataset: Folder, results: str, repository: str) -> None:
    """Write into `out`, which is new, empty or an earlier export. `results` is Markdown for the card."""
    if (out / MANIFEST).exists():
        raise AdvmnistError(f"{out} is a dataset folder, and is kept. Choose another place.")
    if (out / CARD).is_file():
        check_replaceable(out / CARD)
    if not (out / CARD).is_file() or not any(out.glob("*/train.parquet")):
        check_empty(out)
    check_writable(out)

    pool = load_pool(dataset)
    pngs = [_png(image) for image in track(pool.images, len(pool), "Encoding images")]
    table = image_table(pool, pngs).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": FEATURES}})}
    )
    sources = {name: data_files(f"{name}/train.parquet", f"{name}/test.parquet") for name in dataset.manifest.splits}
    with staged(out) as scratch:
        for name in sources:
            (scratch / name).mkdir()
            test = np.isin(pool.ids, load_test(name, dataset).ids)
            for side, rows in (("train", ~test), ("test", test)):
                path = scratch / name / f"{side}.parquet"
                pq.write_table(
                    table.filter(pa.array(rows)),
                    path,
                    ROWS_PER_GROUP,
                    compression="zstd",
                    write_page_index=True,
                )
        card = render_card(dataset.manifest, sources, repository=repository, results=results)
        (scratch / CARD).write_bytes(card.encode())


def _png(image: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return file.getvalue()
