"""Hardness for nearest neighbours."""

import numpy as np

DISTANCES_AT_ONCE = 4_000_000


def neighbour_deficits(points: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """From −1 to 1: how much nearer a training row of another class is than one of the row's own.

    A row is never its own neighbour.
    """
    known = np.flatnonzero(~test)
    known = known[np.argsort(labels[known], kind="stable")]
    classes, starts = np.unique(labels[known], return_index=True)
    column = np.full(len(points), -1)
    column[known] = np.arange(len(known))
    lengths = np.square(points).sum(axis=1)
    # One product gives the squared distances, less the row's own squared length.
    rows, references = np.c_[points, np.ones_like(lengths)], np.c_[-2 * points[known], lengths[known]].T

    nearest = np.full((len(points), labels.max() + 1), np.inf, np.float32)
    block = max(1, DISTANCES_AT_ONCE // len(known))
    for at in range(0, len(points), block):
        distances, itself = rows[at : at + block] @ references, column[at : at + block]
        distances[itself >= 0, itself[itself >= 0]] = np.inf
        nearest[at : at + block, classes] = np.minimum.reduceat(distances, starts, axis=1)
    nearest = np.sqrt((nearest + lengths[:, None]).clip(1e-12, 1e12))

    own = nearest[np.arange(len(points)), labels]
    nearest[np.arange(len(points)), labels] = np.inf
    other = nearest.min(axis=1)
    return (own - other) / (own + other)
