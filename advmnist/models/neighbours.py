"""Nearest neighbours by float32 matrix products; scikit-learn's search widens to float64."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

QUERIES_AT_ONCE = 500


class Neighbours(ClassifierMixin, BaseEstimator):
    """A vote of the `k` nearest training rows. A tie goes to the smallest label, as in scikit-learn."""

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        self.varying_ = np.ptp(rows, axis=0) > 0  # a constant column adds the same to every distance
        self.rows_ = np.compress(self.varying_, rows, axis=1)
        self.half_norms_ = np.einsum("ij,ij->i", self.rows_, self.rows_) / 2
        return self

    def predict(self, rows: np.ndarray) -> np.ndarray:
        queries = np.compress(self.varying_, rows, axis=1)
        votes = np.zeros((len(rows), len(self.classes_)), int)
        for start in range(0, len(rows), QUERIES_AT_ONCE):
            closeness = queries[start : start + QUERIES_AT_ONCE] @ self.rows_.T
            closeness -= self.half_norms_
            each = np.arange(len(closeness))
            for _ in range(self.k):  # for a small k, far quicker than a partition
                nearest = closeness.argmax(axis=1)
                votes[start + each, self.codes_[nearest]] += 1
                closeness[each, nearest] = -np.inf
        return self.classes_[votes.argmax(axis=1)]
