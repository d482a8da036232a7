"""Every option, declared once. The command line, Python's keywords and study files are all made from these.

Messages name an option by its keyword in backticks, as `dim` or `dim=50`. The command line respells those as flags.
The defaults of a space are those of Beyer, Kauermann and Schütze.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from embsim.declaring import LARGEST, Option, Options, declared_in, flag, mistakes_in, option
from embsim.errors import InputError

CORPUS_FORMATS = ("text", "jsonl", "json", "parquet", "arrow", "orc", "avro", "xlsx", "csv", "tsv", "wikiextractor")
VECTOR_FORMATS = ("word2vec", "word2vec-binary", "fasttext", "gensim", "numpy", "vector-table")
_TOKENIZERS = ("gensim", "whitespace", "unicode")


def _never(_: "Settings") -> bool:
    return False


def _with_ppmi(settings: "Settings") -> bool:
    return settings.model == "ppmi"


def _when_sampling(settings: "Settings") -> bool:
    return settings.sample_tokens is not None


@dataclass(frozen=True)
class FileOptions(Options):
    format: str = option(
        "auto",
        "What the input files hold, if their content does not tell.",
        choices=("auto", *CORPUS_FORMATS, *VECTOR_FORMATS),
        shapes_scores=_never,
    )
    encoding: str | None = option(
        None, "Of text without a byte order mark, if it is not UTF-8.", metavar="NAME", shapes_scores=_never
    )
    max_vocab: int | None = option(None, "Keep at most this many words, commonest first.", limits=(2, LARGEST))
    key_column: str | None = option(None, "Of a table of vectors, the column with the keys.", metavar="NAME")
    vector_column: str | None = option(None, "Of a table of vectors, the column with those.", metavar="NAME")
    allow_pickle: bool = option(False, "Open gensim's own files, which can run any code.", shapes_scores=_never)


@dataclass(frozen=True)
class ReadSettings(FileOptions):
    tokenizer: str = option("gensim", "How text is cut into words.", choices=_TOKENIZERS)
    text_column: str | None = option(
        None,
        "The column that holds the text: a name, a path such as messages.content, or several.",
        metavar="NAME",
        several=True,
    )
    delimiter: str | None = option(
        None, "Between the cells of CSV: one character, or tab.", metavar="CHAR", shapes_scores=_never
    )
    quoting: str = option(
        "auto",
        "How CSV writes a quotation mark in a cell. With escaped, a backslash protects delimiters and line breaks.",
        choices=("auto", "doubled", "backslash", "escaped", "none"),
        shapes_scores=_never,
    )
    no_header: bool = option(
        False, "CSV starts with data. Its columns are called 1, 2 and so on.", shapes_scores=_never
    )
    document_column: str | None = option(
        None, "The column that says which document a record is from.", metavar="NAME", shapes_scores=_when_sampling
    )
    document_per_file: bool = option(False, "Each file is one document.", shapes_scores=_when_sampling)
    where: str | None = option(
        None,
        "Read only the records whose column has this value. It can be repeated.",
        metavar="COLUMN=VALUE",
        several=True,
    )
    time_column: str | None = option(
        None, "The column that says when a record was made.", metavar="NAME", shapes_scores=_never
    )
    days: str | None = option(
        None, "Read only the records of this day in UTC, or of FIRST..LAST.", metavar="YYYY-MM-DD", shapes_scores=_never
    )
    seed: int = option(0, "Of every random choice.", limits=(0, LARGEST))

    @property
    def by_document(self) -> bool:
        return self.document_per_file or self.document_column is not None

    @property
    def label_columns(self) -> list[str]:
        """Those that are read beside the text."""
        named = (self.document_column, self.time_column, *self.conditions)
        return [name for name in named if name is not None]

    @property
    def conditions(self) -> dict[str, list[str]]:
        """By column, the values of which a record must have one."""
        found: dict[str, list[str]] = {}
        for condition in re.split(r",(?=[^,=]+=)", self.where) if self.where else ():
            column, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"`where` takes COLUMN=VALUE, not {condition!r}.")
            found.setdefault(column, []).append(value)
        return found

    @property
    def day_range(self) -> tuple[date, date] | None:
        if self.days is None:
            return None
        if self.time_column is None:
            raise InputError("`days` needs `time_column`.")
        first, _, last = self.days.partition("..")
        try:
            return date.fromisoformat(first), date.fromisoformat(last or first)
        except ValueError:
            raise InputError(f"`days` takes YYYY-MM-DD or two such with .. between, not {self.days!r}.") from None


@dataclass(frozen=True)
class SpaceOptions(Options):
    min_count: int = option(50, "Keep words seen at least this often.")
    window: int = option(5, "Words on each side that count as context.", limits=(1, 100))
    smoothing: float = option(0.75, "Power of the context counts in PPMI.", limits=(0, 1))
    shift: float = option(1.0, "Subtract the log of this from PMI.", limits=(1e-6, math.inf), shapes_scores=_with_ppmi)
    dim: int = option(100, "Dimensions of a space.", limits=(1, 4096))
    eig: float = option(0.0, "Power of the singular values in the vectors.", limits=(0, 1), shapes_scores=_with_ppmi)
    drop_rare: bool = option(False, "Close the gap that a rare word leaves.", shapes_scores=_with_ppmi)
    model: str = option(
        "ppmi", "PPMI with SVD as in the paper, or word2vec through gensim.", choices=("ppmi", "cbow", "skipgram")
    )
    epochs: int = option(
        5, "Passes over the text for cbow and skipgram.", shapes_scores=lambda settings: not _with_ppmi(settings)
    )
    workers: int = option(
        1, "Threads for cbow and skipgram. Only 1 repeats exactly.", limits=(1, 1024), shapes_scores=_never
    )
    keep_duplicates: bool = option(False, "Keep repeated lines.")
    sample_tokens: int | None = option(None, "Use a random sample of this many tokens.")
    sample_index: int = option(0, "Which of several disjoint samples to use.", limits=(0, LARGEST))

    def __post_init__(self) -> None:
        if self.sample_index and not self.sample_tokens:
            raise InputError("`sample_index` picks one of several samples, so it needs `sample_tokens`.")


@dataclass(frozen=True)
class Settings(ReadSettings, SpaceOptions):
    """How an input becomes a space."""

    def __post_init__(self) -> None:
        SpaceOptions.__post_init__(self)
        _ = self.conditions, self.day_range  # each checks its option

    def changed(self) -> dict[str, Any]:
        """Those that differ from their defaults. A setting that a later version adds leaves this as it is."""
        declared = self.declared()
        return {name: value for name, value in vars(self).items() if value != declared[name].default}

    def shaping_scores(self) -> dict[str, Any]:
        return {name: value for name, value in self.changed().items() if OPTIONS[name].shapes_scores(self)}


@dataclass(frozen=True)
class DocumentOptions(ReadSettings):
    """For the commands that need no space, and so need not follow the paper's tokeniser."""

    tokenizer: str = option("unicode", "How text is cut into words.", choices=_TOKENIZERS)

    def as_settings(self) -> Settings:
        return Settings(**vars(self))


@dataclass(frozen=True)
class MaskingOptions(Options):
    show_personal: bool = option(False, "Do not mask e-mail addresses, phone numbers, card numbers and access tokens.")


@dataclass(frozen=True)
class QuotingOptions(MaskingOptions):
    hide_text: bool = option(False, "Quote no text in the results.")


@dataclass(frozen=True)
class ExplainingOptions(QuotingOptions):
    group_by: str | None = option(None, "Also test each segment that this column names.", metavar="COLUMN")


@dataclass(frozen=True)
class SelectOptions(QuotingOptions):
    documents: int | None = option(None, "Take this many documents.")
    tokens: int | None = option(None, "Take documents up to this many tokens.")
    all: bool = option(False, "Write every document with its score, without choosing.")
    sample: bool = option(False, "Draw in proportion to the scores, for diversity, in place of taking the best.")
    target_column: str | None = option(None, "The target's text column, if it is not the pool's.", metavar="NAME")

    def __post_init__(self) -> None:
        if sum(map(bool, (self.documents, self.tokens, self.all))) != 1:
            raise InputError("Give one of `documents`, `tokens` and `all=True`.")

    @property
    def unit(self) -> str:
        return "tokens" if self.tokens else "documents"

    def budget(self, available: int) -> int:
        return self.tokens or self.documents or available


@dataclass(frozen=True)
class DriftOptions(ExplainingOptions):
    permutations: int = option(999, "Shuffles of the documents to draw.", limits=(1, 1_000_000))
    alpha: float = option(0.05, "Call them different at this p-value or below.", limits=(1e-9, 1))


@dataclass(frozen=True)
class ReferenceOptions(Options):
    reference_days: str | None = option(
        None,
        "As --days, which applies to the new text. By default all, or in the same file, all earlier days.",
        metavar="FIRST..LAST",
    )


@dataclass(frozen=True)
class EngineOptions(Options):
    engine: str = option(
        "auto",
        "Where corpora are processed: in this process, on Spark, or on whichever suits the input.",
        choices=("auto", "local", "spark"),
    )
    master: str | None = option(None, "The Spark master, if it is not this machine.", metavar="URL")

    def __post_init__(self) -> None:
        if self.master and self.engine == "local":
            raise InputError("`master` names a Spark, and `engine='local'` uses none. Leave one out.")


@dataclass(frozen=True)
class OutputOptions(Options):
    overwrite: bool = option(False, "Replace files that embsim did not write.")


@dataclass(frozen=True)
class NoiseAwareOptions(Options):
    em: str = option("hard", "The kind of EM that finds a dictionary's clean pairs.", choices=("hard", "soft"))


@dataclass(frozen=True)
class CleaningOptions(NoiseAwareOptions, MaskingOptions):
    clean_dictionary: bool | None = option(
        None, "Find the dictionary's pairs that fit. Unless this says otherwise, only a test does."
    )


@dataclass(frozen=True)
class ScoringOptions(CleaningOptions):
    relative: bool = option(False, "Add a score that barely depends on corpus size.")
    sample_words: int | None = option(None, "Score a random sample of this many shared words.")
    noise: bool | None = option(
        None, "Measure noise from each corpus's halves. Unless this says otherwise, commands do up to 12M tokens."
    )


@dataclass(frozen=True)
class RankOptions(ScoringOptions):
    group_by: str | None = option(None, "Take each group that this column names as a corpus.", metavar="COLUMN")
    equal_size: bool = option(False, "Sample every corpus down to the smallest one.")


@dataclass(frozen=True)
class CompareOptions(RankOptions):
    joint: bool = option(False, "Also fit one generalised CCA to all the inputs.")


@dataclass(frozen=True)
class WordsOptions(QuotingOptions):
    top: int | None = option(None, "Give only this many of the words that moved most.")


@dataclass(frozen=True)
class DictionaryOptions(MaskingOptions):
    top: int | None = option(None, "Give only this many of the surest pairs.")


@dataclass(frozen=True)
class PermutationOptions(Options):
    permutations: int = option(100, "Reshuffles to draw.", limits=(1, 1_000_000))
    alpha: float = option(0.05, "Call them different at this p-value or below.", limits=(1e-9, 1))
    stop_after: int | None = option(None, "Stop once H reshuffles score as low as the real pair.", metavar="H")
    score_on: str = option("driver", "Where the reshuffles' SVDs run.", choices=("driver", "executors"))


@dataclass(frozen=True)
class AlertOptions(Options):
    alert_on: str = option("heldout", "The measure that alerts watch.")
    alert_below: float | None = option(None, "Alert if the measure is below this.", limits=(-1, math.inf))
    alert_drop: float | None = option(
        None, "Alert if the measure is this far below its recent median.", limits=(1e-12, 1)
    )
    alert_different: bool = option(False, "Alert if the same-domain test calls the pair different.")
    alert_new_share: float | None = option(
        None,
        "Alert if the drift test is significant at 0.01 and this share of the documents is new in kind.",
        limits=(0, 1),
    )
    alert_volume: float | None = option(
        None, "Alert if the number of documents is off its recent median by this share.", limits=(1e-9, 5)
    )
    recent_runs: int = option(7, "The earlier dates in those medians.", limits=(1, 90))


@dataclass(frozen=True)
class RetrievalOptions(Options):
    retrieval: str = option("cosine", "How the nearest target words are found.", choices=("cosine", "csls"))


@dataclass(frozen=True)
class TranslationOptions(RetrievalOptions):
    k: int = option(5, "Candidates for each word.")


@dataclass(frozen=True)
class MappingOptions(NoiseAwareOptions):
    method: str = option(
        "procrustes", "What to fit.", choices=("procrustes", "noise-aware", "cca", "least-squares", "mlp")
    )
    loss: str | None = option(
        None, "Train with this, from the method's result. mlp takes cosine by itself.", choices=("cosine", "lmd")
    )
    centre: bool = option(False, "Procrustes: match the means first.", aliases=("--center",))
    scale: bool = option(False, "Procrustes: fit one scale factor too.")
    self_learning: bool = option(False, "Fit again, with the pairs that the first fit finds.")
    map_epochs: int | None = option(None, "Passes of training, if not 200 for cosine and 20 for lmd.")
    both_directions: bool = option(False, "Also fit and score the way back.")

    def __post_init__(self) -> None:
        if (self.centre or self.scale) and self.method != "procrustes":
            raise InputError("`centre` and `scale` go with `method='procrustes'`.")
        if self.em == "soft" and self.method != "noise-aware":
            raise InputError("`em` goes with `method='noise-aware'`.")


def _descendants(group: type[Options]) -> Iterator[type[Options]]:
    for child in group.__subclasses__():
        yield child
        yield from _descendants(child)


OPTIONS = declared_in(*_descendants(Options), Settings, PermutationOptions)
"""Where two groups give one name different defaults, these last ones stand."""


def check(values: Mapping[str, Any], known: Mapping[str, Option] = OPTIONS) -> None:
    """Report every mistake at once."""
    if mistakes := [f"`{name}` {mistake}" for name, mistake in mistakes_in(values, known)]:
        raise InputError("\n".join(mistakes))


def with_flags(message: str) -> str:
    """A message as the command line words it."""

    def respelled(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in (*OPTIONS, "dictionary", "out", "date", "until", "keys", "words"):
            return found[0]
        return flag(name) if value in (None, "True") else flag(name) + " " + value.strip("'")

    return re.sub(r"`(\w+)(?:=([^`]*))?`", respelled, message)
