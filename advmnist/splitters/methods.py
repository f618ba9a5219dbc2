"""The methods. Each returns a score per row, from which the selector takes the test set."""

from collections.abc import Sequence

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


def iterative(select: Selector, critic: Critic, start: np.ndarray, rounds: int, weight: float) -> np.ndarray:
    """Hold out the hardest rows, learn from the rest, and score again.

    The running average keeps the search from swinging between two test sets that each make the other easy.
    """
    scores = start
    for _ in range(rounds):
        scores = (1 - weight) * scores + weight * critic(select(scores))
    return scores


def cluster(select: Selector, critic: Critic, embedding: np.ndarray, per_class: int, seed: int) -> np.ndarray:
    """Cluster each class, and rank whole clusters by how hard each is for a model that has not seen it."""
    from sklearn.cluster import KMeans

    labels = select.labels
    members = np.zeros(len(labels), int)
    for label in np.unique(labels):
        points = embedding[labels == label]
        count = min(per_class, len(np.unique(points[:1_000], axis=0)))
        if count > 1:
            members[labels == label] = KMeans(count, n_init=1, random_state=seed).fit_predict(points)
    unseen = np.zeros(len(labels))
    for number in np.unique(members):  # one cluster of every class at a time
        held_out = members == number
        is_only_cluster = np.bincount(labels, ~held_out) == 0
        unseen[held_out] = critic(held_out & ~is_only_cluster[labels])[held_out]

    clusters = np.unique(labels * per_class + members, return_inverse=True)[1]
    ranks = (np.bincount(clusters, unseen) / np.bincount(clusters)).argsort().argsort()
    # Below one, so that a row's own score only decides where the quota cuts the last cluster.
    return ranks[clusters] + unseen.argsort().argsort() / len(labels)
