"""The method written the slow, obvious way, with nothing from embsim."""

import unicodedata
from collections import Counter

import numpy as np
import scipy.sparse as sp
from gensim.corpora.wikicorpus import tokenize
from scipy.linalg import subspace_angles


def clean(lines, keep_duplicates=False):
    tokenised = [tuple(tokenize(unicodedata.normalize("NFC", line))) for line in lines]
    kept = [line for line in tokenised if len(line) >= 2]
    return kept if keep_duplicates else list(dict.fromkeys(kept))


def vocabulary(lines, min_count):
    counts = Counter(word for line in lines for word in line)
    return sorted((word for word in counts if counts[word] >= min_count), key=lambda word: (-counts[word], word))


def window_counts(lines, words, window, drop_rare=False):
    index = {word: row for row, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)), int)
    for line in lines:
        slots = [index.get(word) for word in line if word in index or not drop_rare]
        for here, row in enumerate(slots):
            for there in range(max(here - window, 0), min(here + window + 1, len(slots))):
                if there != here and row is not None and slots[there] is not None:
                    counts[row, slots[there]] += 1
    return counts


def ppmi(counts, smoothing=0.75, shift=1):
    rows, contexts = counts.sum(axis=1), counts.sum(axis=0) ** float(smoothing)
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(counts * contexts[rows > 0].sum() / np.outer(rows, contexts)) - np.log(shift)
    return np.where(counts > 0, np.maximum(pmi, 0), 0)


def canonical_correlations(x, y):
    x, y = np.asarray(x, float), np.asarray(y, float)
    return np.sort(np.cos(subspace_angles(x - x.mean(axis=0), y - y.mean(axis=0))))[::-1]


def as_dense(rows):
    return sp.csr_array((rows.values, rows.columns, rows.offsets), (len(rows), len(rows))).toarray()
