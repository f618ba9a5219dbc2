"""The selector that every method ends in."""

import numpy as np


class Selector:
    """Turns a score per row into a test mask: the highest scores fill each class's quota.

    `labels` and `groups` are codes from 0. A group goes whole or not at all, by its mean score; the quotas are
    then met as nearly as the groups allow, and every class keeps a training row.
    """

    def __init__(self, labels: np.ndarray, quotas: np.ndarray, groups: np.ndarray | None = None) -> None:
        self.labels, self.quotas = labels, np.asarray(quotas)
        self.groups = np.arange(len(labels)) if groups is None else groups
        self.class_sizes = np.bincount(labels, minlength=len(quotas))
        self.group_sizes = np.bincount(self.groups)
        # A part is the rows of one class in one group. Parts are sorted by class.
        width = len(self.group_sizes)
        parts, self.part_size = np.unique(labels.astype(np.int64) * width + self.groups, return_counts=True)
        self.part_class, self.part_group = np.divmod(parts, width)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        means = np.bincount(self.groups, scores) / np.maximum(self.group_sizes, 1)
        taken = np.zeros(len(means), bool)
        self._fill(taken, means)
        self._overshoot(taken, means)
        return taken[self.groups]

    def _fill(self, taken: np.ndarray, means: np.ndarray) -> None:
        """Take the best groups that fit, many in each pass."""
        parts = np.lexsort((-means[self.part_group], self.part_class))
        while True:
            room = self._room(taken)[self.part_class]
            parts = parts[~(taken | self._any(self.part_size > room))[self.part_group[parts]]]
            if not len(parts):
                return
            classes, sizes, groups = self.part_class[parts], self.part_size[parts], self.part_group[parts]
            total = np.cumsum(sizes)
            before_class = np.maximum.accumulate(np.where(np.diff(classes, prepend=-1), total - sizes, 0))
            taken[groups] = True
            taken[groups[total - before_class > room[parts]]] = False

    def _overshoot(self, taken: np.ndarray, means: np.ndarray) -> None:
        """Add groups that do not fit, while that brings the counts nearer to the quotas."""
        while (room := self._room(taken)).any():
            gap, left = room[self.part_class], (self.class_sizes - self.quotas + room)[self.part_class]
            gain = np.bincount(self.part_group, np.abs(gap) - np.abs(gap - self.part_size))
            gain[taken | self._any(self.part_size >= left) | (self.group_sizes == 0)] = -np.inf
            if gain.max() <= (0 if taken.any() else -np.inf):
                return
            taken[np.where(gain == gain.max(), means, -np.inf).argmax()] = True

    def _room(self, taken: np.ndarray) -> np.ndarray:
        held = np.bincount(self.part_class, self.part_size * taken[self.part_group], len(self.quotas))
        return self.quotas - held.astype(int)

    def _any(self, of_parts: np.ndarray) -> np.ndarray:
        return np.bincount(self.part_group, of_parts) > 0
