"""Inducing a dictionary from two comparable corpora."""

from dataclasses import dataclass, field, replace
from typing import Any

from embsim.api.embeddings import embed_all, engine_of, succeeded
from embsim.api.inputs import Source, resolve
from embsim.api.keywords import accepts
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.outputs import require_free_for_export
from embsim.io.stores.locations import Location, PathLike
from embsim.io.word_lists import write_induced
from embsim.mapping.induction import DOUBTFUL_BELOW, FAILED_BELOW, induce
from embsim.mapping.lexicon import InducedPair, Origin
from embsim.options import DictionaryOptions, EngineOptions, OutputOptions, Settings
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.results import NOT_JSON, Result, require_free
from embsim.spaces.space import Space

_FEWEST_WORDS = 100
_WORDS_A_DIMENSION = 3
_BEST_SETTINGS = {"min_count": 10, "dim": 100}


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
    """What the first map came from: "spelling" or "structure"."""
    spelled_alike: int
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...] = ()
    engine: str = "local"
    _unmasked_entries: tuple[Entry, ...] = field(default=(), repr=False, metadata=NOT_JSON)

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        origin = self.origin
        return tuple(InducedPair.of(each.a, each.b, origin) for each in self._unmasked_entries or self.entries)

    @property
    def origin(self) -> Origin:
        return Origin(self.a, self.b, self.verdict, self.trust, sum(each.sure for each in self.entries))

    def save(self, folder: PathLike, *, overwrite: bool = False) -> str:
        """Write dictionary.txt and a report, and give the path of the report."""
        require_free(self.command, folder, {"overwrite": overwrite})
        write_induced(Location.of(folder) / "dictionary.txt", self.pairs, self.origin, overwrite)
        return super().save(folder, overwrite=overwrite)


@accepts(DictionaryOptions, Settings, EngineOptions, OutputOptions)
def induce_dictionary(a: Source, b: Source, out: PathLike | None = None, **settings: Any) -> InducedDictionary:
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
    chosen, overwrite = Settings.of(settings), OutputOptions.of(settings).overwrite
    inputs, file = resolve([a, b], chosen, EngineOptions.of(settings)), None if out is None else Location.of(out)
    if file:
        require_free_for_export(file, overwrite)
    first, second = (succeeded(each).space for each in embed_all(inputs))
    options = DictionaryOptions.of(settings)
    result = _masked(dictionary_between(first, second, chosen.seed, options.top), Masker(options.show_personal))
    if file:
        write_induced(file, result.pairs, result.origin, overwrite)
    return result


def dictionary_between(a: Space, b: Space, seed: int, top: int | None = None) -> InducedDictionary:
    fewest = max(_FEWEST_WORDS, _WORDS_A_DIMENSION * max(a.dim, b.dim))
    if len(smaller := min(a, b, key=len)) < fewest:
        raise InputError(
            f"{smaller.name} has {len(smaller):,} words, and a dictionary between these spaces needs {fewest}. "
            "Give more text, or lower `min_count` or `dim`."
        )
    with stage(f"Inducing a dictionary from {a.name} and {b.name}"):
        found = induce(a, b, seed)
    if found.trust < FAILED_BELOW:
        raise InputError(
            f"No dictionary was found between {a.name} and {b.name}: its trust is {found.trust:.2f}, and under "
            f"{FAILED_BELOW} that may be chance. {_cure(a, b)}"
        )
    doubts = []
    if found.trust < DOUBTFUL_BELOW:
        text = f"The trust is only {found.trust:.2f}, so most pairs are likely wrong. Check them. {_cure(a, b)}"
        doubts.append(CodedWarning("doubtful-dictionary", text))
    columns = found.a_rows.tolist(), found.b_rows.tolist(), found.similarities.tolist(), found.sure.tolist()
    entries = (Entry(a.words[own], b.words[other], *rest) for own, other, *rest in zip(*columns, strict=True))
    return InducedDictionary(
        a=a.name,
        b=b.name,
        entries=tuple(each for each in entries if len(f"{each.a} {each.b}".split()) == 2)[:top],  # as a line holds them
        trust=found.trust,
        verdict="doubtful" if doubts else "sound",
        agreement=found.agreement,
        chance=found.chance,
        start=found.start,
        spelled_alike=found.spelled_alike,
        inputs=(a.summary(), b.summary()),
        warnings=(*a.warnings, *b.warnings, *doubts),
        engine=engine_of([a, b]),
    )


def _masked(dictionary: InducedDictionary, masker: Masker) -> InducedDictionary:
    entries = (replace(entry, a=masker.mask(entry.a), b=masker.mask(entry.b)) for entry in dictionary.entries)
    return replace(dictionary, entries=tuple(entries), _unmasked_entries=dictionary.entries)


def _cure(a: Space, b: Space) -> str:
    built_with = [vars(each.settings) for each in (a, b) if each.settings]
    others = [f"`{key}={best}`" for key, best in _BEST_SETTINGS.items() if any(s[key] != best for s in built_with)]
    needs = "It needs corpora on the same subjects, at best a million words each."
    return f"{needs} Try {' and '.join(others)}." if others else needs
