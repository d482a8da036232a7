"""Inducing a dictionary from two comparable corpora."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import click
import numpy as np
from typing_extensions import Unpack

from embsim.encoders.encoder import Encoder, encoder_from
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.outputs import require_free_for_export
from embsim.io.saved.results import DICTIONARY, Product
from embsim.io.stores.locations import Location, PathLike
from embsim.io.word_lists import write_induced
from embsim.mapping.induction import DOUBTFUL_BELOW, FAILED_BELOW, induce
from embsim.mapping.lexicon import InducedPair, Origin
from embsim.mapping.lmd import Translations
from embsim.mapping.pairing import require_bridge
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.report.table import Column, Table
from embsim.report.view import Part, View, table_section
from embsim.settings import Settings, from_options
from embsim.spaces.auto import STEPS_FOR_A_DICTIONARY
from embsim.spaces.space import Space
from embsim.tasks.arguments import Source
from embsim.tasks.bridging import encoded_words
from embsim.tasks.command import task, task_command
from embsim.tasks.dictionary import DictionaryOptions
from embsim.tasks.embed.embedding import engine_of, spaces_of
from embsim.tasks.results import NOT_JSON, Result, check_out

_ENTRIES_SHOWN = 15
_FEWEST_WORDS = 100
_WORDS_A_DIMENSION = 3
_NEEDS = "It needs corpora on the same subjects, at best a million words each, or a multilingual `encoder`."


class DictionaryView(View):
    table_names = ("entries", "inputs")

    def answer(self) -> list[str]:
        result = self.result
        sure = sum(entry["sure"] for entry in result["entries"])
        if result["start"] == "encoder":
            return [
                f"{len(result['entries']):,} words of {result['a']} were paired with {result['b']} by the encoder.",
                f"In the first {sure:,} pairs each word is the other's nearest. "
                "Those are the surest, and many of the others are wrong.",
            ]
        by_spelling = f"{result['spelled_alike']:,} words spelled alike"
        start = by_spelling if result["start"] == "spelling" else "the spaces' shapes"
        return [
            f"{len(result['entries']):,} words of {result['a']} were paired with {result['b']}, starting from {start}.",
            "The dictionary is {verdict}: its trust is {trust:.2f} of 1. Fits on two halves of the words agree on "
            "{agreement:.0%} of the commonest, and from a random start on {chance:.0%}.".format_map(result),
            f"The first {sure:,} pairs are the surest. Even in a sound dictionary, most of the others are wrong.",
            "Its pairs were chosen for agreeing, so scores through it flatter these corpora and may understate others.",
        ]

    def summary(self) -> Table:
        """Return entries that are evenly spaced from the surest to the last."""
        entries = self.result["entries"]
        places = range(0, len(entries), math.ceil(len(entries) / _ENTRIES_SHOWN) or 1)
        rows = ({"line": place + 1, **entries[place]} for place in places)
        return Table.of(rows, *(Column(side, self.result[side]) for side in "ab"))

    def tables(self) -> dict[str, Table]:
        return {"entries": Table.of(self.result["entries"]), **super().tables()}

    def body(self) -> Iterable[Part]:
        return table_section("From the surest pair to the last", self.summary())


@dataclass(frozen=True)
class Entry:
    a: str
    b: str
    similarity: float
    sure: bool
    """Each is the other's nearest, and both halves of the words found the pair."""


@dataclass(frozen=True)
class InducedDictionary(Result):
    command = "dictionary"
    view_type = DictionaryView

    a: str
    b: str
    entries: tuple[Entry, ...] = field(repr=False)
    """One for each word of `a`, surest first. Personal data is masked here, and not in `pairs`."""
    trust: float
    """`agreement` beyond `chance`, from 0 to 1. It is a little above the share of common words that are right."""
    verdict: str
    """Either "sound" or "doubtful". A failure is an error."""
    agreement: float
    """The share of the commonest words that two fits, each on half of the words, translate alike."""
    chance: float
    """The same from a random start."""
    start: str
    """What the first map came from: "spelling" or "structure". With "encoder" there was none, and `trust` is how
    near the commonest words are to their translations."""
    spelled_alike: int
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...] = ()
    engine: str = "local"
    _unmasked_entries: tuple[Entry, ...] = field(default=(), repr=False, metadata=NOT_JSON)

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        origin = self.origin
        pairs = ((entry.a, entry.b) for entry in self._unmasked_entries or self.entries)
        return tuple(InducedPair.of(*pair, origin) if origin else pair for pair in pairs)

    @property
    def origin(self) -> Origin | None:
        """An encoder's pairs were not chosen for agreeing in the corpora, and so need no such warning."""
        if self.start == "encoder":
            return None
        return Origin(self.a, self.b, self.verdict, self.trust, sum(entry.sure for entry in self.entries))

    def _save(self, folder: Location, overwrite: bool) -> Location:
        check_out(type(self), folder.url, {"overwrite": overwrite}, Product.DICTIONARY)
        write_induced(folder / DICTIONARY, self.pairs, self.origin, overwrite)
        return self._save_report(folder, overwrite, Product.DICTIONARY)


@task
def induce_dictionary(
    a: Source, b: Source, out: PathLike | None = None, **options: Unpack[DictionaryOptions]
) -> InducedDictionary:
    """Translate the words of `a` into those of `b`, from the text alone. If that fails, raise `InputError`.

    Parameters
    ----------
    a, b : path, URL, table, list of texts, Space or KeyedVectors
        Corpora on the same subjects in two languages, or their spaces. They need not be translations.
    out : path or URL, optional
        A file for the pairs, one a line, surest first.

    Examples
    --------
    >>> backwards = [line[::-1] for line in Path("scipy-2.txt").read_text("utf-8").splitlines()]
    >>> dict(embsim.induce_dictionary("scipy-1.txt", backwards, min_count=20, dim=50).pairs)["matrix"]
    'xirtam'
    """
    if out is not None:
        require_free_for_export(Location.of(out), options["overwrite"])
    encoder = encoder_from(options)
    first, second = spaces_of([a, b], options, STEPS_FOR_A_DICTIONARY)
    if encoder:
        result = _through_encoder(first, second, encoder, options["top"])
    else:
        result = dictionary_between(first, second, from_options(Settings, options).seed, options["top"])
    result = _masked(result, Masker(options["show_personal"]))
    if out is not None:
        write_induced(Location.of(out), result.pairs, result.origin, options["overwrite"])
    return result


@task_command(DictionaryOptions, DictionaryView, written=("Pairs: {}",))
@click.argument("a")
@click.argument("b")
@click.option("--out", metavar="FILE", required=True, help="Write the pairs here, one a line, surest first.")
def command(a: str, b: str, **options: Any) -> InducedDictionary:
    return induce_dictionary(a, b, **options)


def dictionary_between(a: Space, b: Space, seed: int, top: int | None = None) -> InducedDictionary:
    fewest = max(_FEWEST_WORDS, _WORDS_A_DIMENSION * max(a.dim, b.dim))
    smaller = min(a, b, key=len)
    if len(smaller) < fewest:
        raise InputError(
            f"{smaller.name} has {len(smaller):,} words, and a dictionary between these spaces needs {fewest}. "
            "Give more text, or lower `min_count` or `dim`."
        )
    with stage(f"Inducing a dictionary from {a.name} and {b.name}"):
        induced = induce(a, b, seed)
    if induced.trust < FAILED_BELOW:
        raise InputError(
            f"No dictionary was found between {a.name} and {b.name}: its trust is {induced.trust:.2f}, and under "
            f"{FAILED_BELOW} that may be chance. {_NEEDS}"
        )
    doubts = []
    if induced.trust < DOUBTFUL_BELOW:
        text = f"The trust is only {induced.trust:.2f}, so most pairs are likely wrong. Check them. {_NEEDS}"
        doubts.append(CodedWarning("doubtful-dictionary", text))
    columns = induced.a_rows.tolist(), induced.b_rows.tolist(), induced.similarities.tolist(), induced.sure.tolist()
    entries = [Entry(a.words[a_row], b.words[b_row], *rest) for a_row, b_row, *rest in zip(*columns, strict=True)]
    return InducedDictionary(
        a=a.name,
        b=b.name,
        entries=tuple(filter(_fits_a_line, entries))[:top],
        trust=induced.trust,
        verdict="doubtful" if doubts else "sound",
        agreement=induced.agreement,
        chance=induced.chance,
        start=induced.start,
        spelled_alike=induced.spelled_alike,
        inputs=(a.summary(), b.summary()),
        warnings=(*a.warnings, *b.warnings, *doubts),
        engine=engine_of([a, b]),
    )


def _through_encoder(a: Space, b: Space, encoder: Encoder, top: int | None) -> InducedDictionary:
    first, second = encoded_words(a, encoder), encoded_words(b, encoder)
    trust = require_bridge(first, second)
    found = Translations.of(first.centred(), second.centred())
    entries = (
        Entry(
            first.words[row], second.words[found.rows[row]], float(found.similarities[row]), bool(found.is_mutual[row])
        )
        for row in np.lexsort((-found.similarities, ~found.is_mutual))
    )
    return InducedDictionary(
        a=a.name,
        b=b.name,
        entries=tuple(filter(_fits_a_line, entries))[:top],
        trust=trust,
        verdict="sound",
        agreement=trust,
        chance=0,
        start="encoder",
        spelled_alike=len(set(first.words) & set(second.words)),
        inputs=(a.summary(), b.summary()),
        warnings=(*a.warnings, *b.warnings),
        engine=engine_of([a, b]),
    )


def _fits_a_line(entry: Entry) -> bool:
    return len(f"{entry.a} {entry.b}".split()) == 2


def _masked(dictionary: InducedDictionary, masker: Masker) -> InducedDictionary:
    entries = (replace(entry, a=masker.mask(entry.a), b=masker.mask(entry.b)) for entry in dictionary.entries)
    return replace(dictionary, entries=tuple(entries), _unmasked_entries=dictionary.entries)
