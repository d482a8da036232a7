"""Encoders that need no model, and records whose subjects only their vectors tell apart."""

import zlib

import numpy as np

from tests.samples import topical_lines


def by_spelling(texts):
    """It knows no language: each word has a random vector, and a text has their sum."""
    vector = {
        word: np.random.default_rng(zlib.crc32(word.encode())).normal(size=384) for word in set(" ".join(texts).split())
    }
    return np.array([sum(map(vector.get, text.split()), np.full(384, 1e-3)) for text in texts])


def bilingual(texts):
    """It knows that a word of `samples.foreign` means what it does without its first letter."""
    return by_spelling([" ".join(word.removeprefix("z") for word in text.split()) for text in texts])


def embedded(seed, with_text=True, **sizes):
    """So many records of each subject, whose name is a letter. Their texts are all of one kind."""
    rng = np.random.default_rng([seed, 11])
    subjects = rng.permutation([name for name, size in sizes.items() for _ in range(size)]).tolist()
    texts = topical_lines(len(subjects), seed)
    return [
        {
            "id": f"{subject}{seed}-{at}",
            "subject": subject,
            "vector": (np.random.default_rng(ord(subject)).normal(size=24) + 0.5 * rng.normal(size=24)).tolist(),
            **({"text": texts[at]} if with_text else {}),
        }
        for at, subject in enumerate(subjects)
    ]
