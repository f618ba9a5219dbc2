"""Whole clusters of each digit, in a CNN's embedding: those that are hardest for a network that has not seen them."""

import numpy as np
from development import SMALL, features_and_scores
from shared import Build, main

from advmnist.progress import say
from advmnist.splitters.features import principal_components
from advmnist.splitters.methods import cluster
from advmnist.splitters.scores import soft_errors

CLUSTERS_PER_DIGIT, COMPONENTS = 6, 64


def search(build: Build) -> np.ndarray:
    pool = build.pool
    embedder = SMALL.train(pool, np.zeros(len(pool), bool), build.seed, "Learning the embedding")
    embedding = principal_components(features_and_scores(embedder, pool.images)[0], COMPONENTS, build.seed)
    turns = iter(range(1, CLUSTERS_PER_DIGIT + 1))

    def critic(test: np.ndarray) -> np.ndarray:
        say(f"Holding out cluster {next(turns)} of {CLUSTERS_PER_DIGIT}")
        return soft_errors(SMALL.train(pool, test, build.seed).scores(pool.images), pool.labels)

    return cluster(build.select, critic, embedding, CLUSTERS_PER_DIGIT, build.seed)


if __name__ == "__main__":
    settings = {"clusters_per_digit": CLUSTERS_PER_DIGIT, "components": COMPONENTS, "models": [SMALL.settings()]}
    description = "Whole clusters of each digit, in a CNN's embedding."
    main("cluster_worst", description, search, {"method": "cluster", **settings}, ["cnn"])
