"""Small seeded inputs."""

import gzip
import itertools
import json

import numpy as np

from embsim import Space
from embsim.corpus.encoding import encode
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.io.records.records import Text
from embsim.option import validated
from embsim.settings import Settings, from_options
from embsim.tasks.embed import EmbedOptions

SMALL = {"min_count": 5, "dim": 10}
SMALL_FLAGS = ("--min-count", 5, "--dim", 10)


def settings_of(options):
    return from_options(Settings, validated(EmbedOptions, options))


def words(count):
    return ["".join(letters) for letters in itertools.islice(itertools.product("abcdefghijklmnop", repeat=4), count)]


def topical_lines(count=1500, seed=0, domain=0, size=300, topics=12):
    """Each line draws on one topic; a domain is one way of grouping the words into topics."""
    rng = np.random.default_rng(seed)
    weights = np.random.default_rng(domain).gamma(0.2, size=(topics, size)) / np.arange(5, size + 5) ** 0.5
    weights /= weights.sum(axis=1, keepdims=True)
    names = np.array(words(size))
    return [" ".join(rng.choice(names, rng.integers(3, 20), p=weights[rng.integers(topics)])) for _ in range(count)]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def encoded(lines, tokenizer="gensim"):
    return encode(Text("".join(line + "\n" for line in lines).encode()), TOKENIZERS[tokenizer])


def space_of(vectors, name="space"):
    return Space(tuple(words(len(vectors))), np.asarray(vectors, np.float32), name)


def random_space(size=200, dim=8, seed=0, name="space"):
    return space_of(np.random.default_rng(seed).standard_normal((size, dim)), name)


def correlated_spaces(size, correlations, seed=0):
    """Two spaces whose population canonical correlations are the given ones."""
    rng = np.random.default_rng(seed)
    x, noise = rng.standard_normal((2, size, len(correlations)))
    y = x * correlations + noise * np.sqrt(1 - np.square(correlations))
    return space_of(x, "a"), space_of(y @ rng.standard_normal((len(correlations),) * 2), "b")


def read_lines(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as stream:
        return [line.rstrip("\n") for line in stream]


def rotated_copy(space, noise=0.0, seed=0):
    """The space in another "language", whose words start with z, and the dictionary into it."""
    rng = np.random.default_rng([seed, 1])
    turn = np.linalg.qr(rng.standard_normal((space.dim, space.dim)))[0]
    vectors = space.vectors @ turn + noise * rng.standard_normal(space.vectors.shape)
    copy = Space(tuple("z" + word for word in space.words), vectors.astype(np.float32), "copy")
    return copy, list(zip(space.words, copy.words, strict=True))


def foreign(lines):
    return ["z" + line.replace(" ", " z") for line in lines]


def write_records(path, records):
    return write_lines(path, map(json.dumps, records))


def tickets(count, seed, strange=0, shares=(0.5, 0.5), **columns):
    """About two products, each a domain. The last `strange` are about phones, on a topic with words of its own."""
    rng = np.random.default_rng([seed, 7])
    own = [topical_lines(count, 10 * seed + product, product) for product in range(2)]
    kinds = rng.choice(2, count, p=shares)
    rows = [(("phones", "pans")[kind], own[kind][at]) for at, kind in enumerate(kinds[: count - strange])]
    rows += [("phones", line) for line in foreign(topical_lines(strange, seed, size=30, topics=1))]
    return [{"id": f"{seed}-{at}", "product": kind, "text": text, **columns} for at, (kind, text) in enumerate(rows)]
