"""MNIST's four original IDX files."""

import gzip
from pathlib import Path

import numpy as np

from advmnist.dataset.arrays import Examples
from advmnist.dataset.manifest import POOL_SIZE, SIDE, sha256
from advmnist.errors import AdvmnistError, explained

# Of the unpacked files, in id order.
CHECKSUMS = {
    "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
LARGEST_FILE = 50_000_000


def read_idx_folder(folder: Path) -> Examples:
    """Read the four files, gzipped or not, and check that they are MNIST's."""
    train_images, test_images, train_labels, test_labels = (_read(folder, name) for name in CHECKSUMS)
    images = np.frombuffer(train_images[16:] + test_images[16:], np.uint8).reshape(-1, SIDE, SIDE)
    labels = np.frombuffer(train_labels[8:] + test_labels[8:], np.uint8).astype(np.int64)
    return Examples(images, labels, np.arange(POOL_SIZE))


def _read(folder: Path, name: str) -> bytes:
    # The archives unpack to "train-images.idx3-ubyte" where the name stored inside them is used.
    pattern = name.replace("-idx", "[-.]idx")
    found = sorted(path for end in ("", ".gz") for path in folder.glob(pattern + end) if path.is_file())
    if not found:
        raise AdvmnistError(f"{folder} holds neither {name} nor {name}.gz.")
    path = found[0]
    with explained(f"Cannot read {path}"), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        content = file.read(LARGEST_FILE)
    if sha256(content) != CHECKSUMS[name]:
        raise AdvmnistError(f"{path} is not MNIST's {name}: its checksum differs.")
    return content
