"""The pool of 70,000 images and the standard split, from MNIST's four IDX files."""

from pathlib import Path
from typing import Annotated

from shared import DEFAULT_OUT, Out, Replace
from typer import Argument

from advmnist.cli.common import new_app, plain_errors
from advmnist.dataset.freeze import STANDARD_IDS, STANDARD_INFO, freeze
from advmnist.dataset.idx import read_idx_folder
from advmnist.dataset.manifest import STANDARD

app = new_app()


@app.command(help=__doc__)
@plain_errors
def command(
    folder: Annotated[Path, Argument(help="Where the four files lie, gzipped or not.")],
    out: Out = DEFAULT_OUT,
    replace: Replace = False,
) -> None:
    freeze(out, read_idx_folder(folder), STANDARD, STANDARD_IDS, STANDARD_INFO, replace)
    print(f"Wrote the pool and {STANDARD} to {out}. The files match MNIST's checksums, as the frozen pool does.")


if __name__ == "__main__":
    app()
