"""A word's use in one space is its profile of similarities to all shared words.

Profiles are compared with no mapping fitted, so a word cannot hide by pulling the mapping towards itself.
"""

from collections.abc import Iterator

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.measures.shared_vocabulary import SharedVocabulary

_MOST_LANDMARKS = 20_000


def profile_distances(shared: SharedVocabulary) -> Floats:
    """1 minus the correlation of each row's two profiles. These are over the first rows, or for items a sample."""
    landmarks = shared.take(np.arange(min(len(shared), _MOST_LANDMARKS)))
    landmarks = landmarks if shared.noun == "words" else shared.sample(_MOST_LANDMARKS, 0)
    x, y = unit_rows(landmarks.x), unit_rows(landmarks.y)
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    x, y = unit_rows(x - x_mean), unit_rows(y - y_mean)
    xx, xy, yy = x.T @ x, x.T @ y, y.T @ y

    def distances() -> Iterator[Floats]:
        for block in shared.in_blocks():
            u, v = unit_rows(unit_rows(block.x) - x_mean), unit_rows(unit_rows(block.y) - y_mean)
            own, other, both = (
                np.einsum("ij,ij->i", p @ gram, q) for p, gram, q in ((u, xx, u), (v, yy, v), (u, xy, v))
            )
            yield np.clip(1 - both / np.maximum(np.sqrt(own * other), 1e-12), 0, 2)

    return np.concatenate(list(distances()))


def spread_by_band(values: Floats, banded: bool = True) -> tuple[Floats, Floats]:
    """The median and a robust standard deviation about each row. Bands of rank widen as noise changes more slowly."""
    size, edges = len(values), [0]
    while banded and (following := edges[-1] + max(50, edges[-1] // 2)) + 25 < size:
        edges.append(following)
    bands = np.split(np.arange(size), edges[1:])
    centres = [band.mean() for band in bands]
    medians = np.interp(np.arange(size), centres, [np.median(values[band]) for band in bands])
    deviations = np.abs(values - medians)
    return medians, np.interp(np.arange(size), centres, [1.4826 * np.median(deviations[band]) for band in bands])
