"""Pictures of training against test examples, one row per class."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from advmnist.dataset.arrays import Split
from advmnist.files import MARKER

COLUMNS = 14
ZOOM, MARGIN, HEADING = 2, 24, 56


def sample_rows(labels: np.ndarray, side: np.ndarray, classes: int, columns: int = COLUMNS) -> list[np.ndarray]:
    """For each class, rows of this side drawn at random, so that the picture flatters no split."""
    rows = np.flatnonzero(side)
    rows = rows[np.argsort(rows.astype(np.uint32) * np.uint32(2654435761))]  # a shuffle that no library version changes
    return [rows[labels[rows] == label][:columns] for label in range(classes)]


def mosaic(images: np.ndarray, rows: list[np.ndarray]) -> Image.Image:
    height, _, *channels = images.shape[1:]
    tiles = np.zeros((len(rows), max(map(len, rows)), *images.shape[1:]), np.uint8)
    for line, chosen in zip(tiles, rows, strict=True):
        line[: len(chosen)] = images[chosen]
    return Image.fromarray(tiles.swapaxes(1, 2).reshape(len(rows) * height, -1, *channels))


def digits(images: np.ndarray, labels: np.ndarray, side: np.ndarray | None = None) -> Image.Image:
    """Ten rows of digits, dark on white."""
    side = np.ones(len(labels), bool) if side is None else side
    return mosaic(images, sample_rows(labels, side, 10)).point(lambda value: 255 - value)


def side_by_side(split: Split) -> Image.Image:
    panels = {"training": split.train, "test": split.test}
    width, height = COLUMNS * 28 * ZOOM, 10 * 28 * ZOOM
    picture = Image.new("L", (2 * width + 4 * MARGIN, height + HEADING + MARGIN), "white")
    draw = ImageDraw.Draw(picture)
    for position, (side, examples) in enumerate(panels.items()):
        left = MARGIN + position * (width + 2 * MARGIN)
        panel = digits(examples.images, examples.labels).resize((width, height), Image.Resampling.NEAREST)
        picture.paste(panel, (left, HEADING))
        draw.text((left, 14), f"{split.name}: {side}", fill="black", font=ImageFont.load_default(26))
        draw.rectangle((left - 1, HEADING - 1, left + width, HEADING + height), outline=190)
    return picture


def png(picture: Image.Image) -> bytes:
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", MARKER)
    file = io.BytesIO()
    picture.save(file, "PNG", pnginfo=info)
    return file.getvalue()


def data_uri(picture: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png(picture)).decode()
