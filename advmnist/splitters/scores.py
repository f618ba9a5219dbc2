"""Measures of how hard a row is. Higher is harder."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_softmax

# Learns from the rows outside a test mask, and returns a score for every row.
Critic = Callable[[np.ndarray], np.ndarray]


def rivals(outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's highest wrong class."""
    wrong = outputs.copy()
    wrong[np.arange(len(labels)), labels] = -np.inf
    return wrong.argmax(axis=1)


def deficits(outputs: np.ndarray, labels: np.ndarray, rival: np.ndarray | None = None) -> np.ndarray:
    """By how much the highest wrong class leads the true one: positive for a mistake."""
    rows = np.arange(len(labels))
    return outputs[rows, rivals(outputs, labels) if rival is None else rival] - outputs[rows, labels]


def soft_errors(outputs: np.ndarray, labels: np.ndarray, softness: float = 1) -> np.ndarray:
    return expit(deficits(outputs, labels) / softness)


def losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Cross-entropy, in float64: a confident row's rounds to zero in float32."""
    return -log_softmax(logits.astype(np.float64), axis=1)[np.arange(len(labels)), labels]
