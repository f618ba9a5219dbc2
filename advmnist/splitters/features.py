"""Fixed features for the surrogates, in float32 and in time linear in the rows."""

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.extmath import randomized_svd

SAMPLE, SAMPLED_CELLS = 10_000, 50_000_000  # from which directions are estimated
BLOCK = 10_000


def principal_components(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The rows along their main directions, scaled to a mean squared length of one."""
    sample = _draw(rows, min(SAMPLE, max(count, SAMPLED_CELLS // rows.shape[1])), seed).astype(np.float32)
    centre = sample.mean(axis=0)
    _, lengths, directions = randomized_svd(
        sample - centre,
        min(count, *sample.shape),
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=seed,
    )
    directions = directions.T / np.float32(np.sqrt(np.square(lengths).sum() / len(sample)) or 1)
    return np.concatenate([(rows[at : at + BLOCK] - centre) @ directions for at in range(0, len(rows), BLOCK)])


def kernel_features(points: np.ndarray, count: int, seed: int, sharpness: float = 0.5) -> np.ndarray:
    """Nyström features, whose products approximate exp(−sharpness × squared distance)."""
    landmarks = _draw(points, count, seed)
    precise = landmarks.astype(np.float64)
    values, vectors = eigh(_kernel(precise, precise, sharpness), driver="evd")
    kept = values > 1e-4
    whitening = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    features = np.empty((len(points), kept.sum()), np.float32)
    for at in range(0, len(points), BLOCK):
        np.matmul(_kernel(points[at : at + BLOCK], landmarks, sharpness), whitening, out=features[at : at + BLOCK])
    return features


def _kernel(points: np.ndarray, landmarks: np.ndarray, sharpness: float) -> np.ndarray:
    exponent = points @ (2 * sharpness * landmarks.T)
    exponent -= sharpness * np.square(points).sum(axis=1, keepdims=True)
    exponent -= sharpness * np.square(landmarks).sum(axis=1)
    return np.exp(exponent.clip(-30, 0, out=exponent), out=exponent)  # the floor keeps out denormals


def _draw(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    return rows[np.random.default_rng(seed).choice(len(rows), min(count, len(rows)), replace=False)]
