"""The methods. Each returns a score per row, from which the selector takes the test set."""

from collections.abc import Callable, Sequence

import numpy as np

from advmnist.splitters.scores import Critic
from advmnist.splitters.select import Selector


def loss(select: Selector, critic: Critic) -> np.ndarray:
    """What one model finds hardest after learning from every row."""
    return critic(np.zeros(len(select.labels), bool))


def ensemble(select: Selector, critics: Sequence[Critic]) -> np.ndarray:
    """What several models find hardest, each in standard deviations of its own scores."""
    opinions = (loss(select, critic) for critic in critics)
    return np.mean([(scores - scores.mean()) / (scores.std() or 1) for scores in opinions], axis=0)


def iterative(
    select: Callable[[np.ndarray], np.ndarray], critic: Critic, start: np.ndarray, rounds: int, weight: float
) -> np.ndarray:
    """Hold out the hardest rows, learn from the rest, and score again.

    The running average keeps the search from swinging between two test sets that each make the other easy.
    """
    scores = start
    for _ in range(rounds):
        scores = (1 - weight) * scores + weight * critic(select(scores))
    return scores


def cluster(
    select: Selector, critic: Critic, embedding: np.ndarray, per_class: int, rounds: int, seed: int
) -> np.ndarray:
    """Cluster each class, and search as `iterative` does, but over whole clusters."""
    clusters = _clusters(embedding, select.labels, per_class, seed)

    def by_cluster(scores: np.ndarray) -> np.ndarray:
        ranks = (np.bincount(clusters, scores) / np.bincount(clusters)).argsort().argsort()
        # Below one, so that a row's own score only decides where the quota cuts the last cluster.
        return ranks[clusters] + scores.argsort().argsort() / len(scores)

    start = loss(select, critic)
    return by_cluster(iterative(lambda scores: select(by_cluster(scores)), critic, start, rounds, weight=0.2))


def _clusters(embedding: np.ndarray, labels: np.ndarray, per_class: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans  # slow to import, and only this method needs it

    members = np.zeros(len(labels), int)
    for label in np.unique(labels):
        points = embedding[labels == label]
        count = min(per_class, len(np.unique(points[:1_000], axis=0)))
        members[labels == label] = KMeans(count, n_init=1, max_iter=50, random_state=seed).fit_predict(points)
    return np.unique(labels * per_class + members, return_inverse=True)[1]
