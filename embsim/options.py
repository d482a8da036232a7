"""What a user can ask for, as typed keywords. The flags of the commands and the keys of a study are the same.

These options are shared by several commands; each command adds its own in `embsim.tasks`. Messages name an option by
its keyword in backticks, as `dim` or `dim=50`, which the command line respells as a flag.
"""

import codecs
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from annotated_types import Interval, Predicate

from embsim.option import (
    AUTO,
    LARGEST,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    SOFT_DEFAULTS,
    Auto,
    Help,
)
from embsim.settings import Options

PRESETS = {"paper": {"tokenizer": "gensim", "min_count": 50, "dim": 100, "find_documents": False}}


def _is_delimiter(text: str | None) -> bool:
    return text in ("tab", r"\t") or (len(text or "") == 1 and text not in ('"', "\r", "\n"))


def _is_encoding(name: str | None) -> bool:
    try:
        codecs.getincrementaldecoder(str(name))
        "a".encode(str(name))
    except (LookupError, ValueError):
        return False
    return True


Alpha = Annotated[float, Interval(ge=1e-9, le=1), Help("Call them different at this p-value or below.", 0.05)]
Em = Annotated[Literal["hard", "soft"], Help("The kind of EM that finds a dictionary's clean pairs.", "hard")]
_Tokenizer = Literal["prose", "unicode", "gensim", "whitespace"]
_CorpusFormat = Literal[
    "text", "jsonl", "json", "parquet", "arrow", "orc", "avro", "xlsx", "csv", "tsv", "wikiextractor"
]
_VectorFormat = Literal["word2vec", "word2vec-binary", "fasttext", "gensim", "numpy", "vector-table"]


class FileOptions(TypedDict, total=False):
    format: Annotated[
        Literal["auto", _CorpusFormat, _VectorFormat],
        Help("What the input files hold, if their content does not tell."),
    ]
    encoding: Annotated[
        str | None,
        Predicate(_is_encoding),
        Help("The encoding of text that is not UTF-8.", expected="an encoding such as utf-16, cp1252 or latin-1"),
    ]
    max_vocab: Annotated[int | None, Interval(ge=2, le=LARGEST), Help("Keep at most this many of the commonest words.")]
    key_column: Annotated[str | None, Help("The column of keys in a table of vectors.")]
    vector_column: Annotated[str | None, Help("The column of vectors in such a table.")]
    allow_pickle: Annotated[bool, Help("Open gensim's own files, which can run any code.")]


class DocumentOptions(FileOptions, total=False):
    tokenizer: Annotated[_Tokenizer, Help("How text is cut into words.")]
    text_column: Annotated[
        str | Sequence[str] | None,
        Help("The column that holds the text: a name, a path such as messages.content, or several."),
    ]
    delimiter: Annotated[
        str | None,
        Predicate(_is_delimiter),
        Help("What stands between the cells of CSV.", metavar="CHAR|tab", expected="one character, or tab"),
    ]
    quoting: Annotated[
        Literal["auto", "doubled", "backslash", "escaped", "none"],
        Help("How CSV writes a quotation mark in a cell. With escaped, a backslash protects delimiters and newlines."),
    ]
    no_header: Annotated[bool, Help("CSV starts with data. Its columns are called 1, 2 and so on.")]
    document_column: Annotated[str | None, Help("The column that says which document a record is from.")]
    document_per_file: Annotated[bool, Help("Each file is one document.")]
    find_documents: Annotated[
        bool | None, Help("Unless documents are named, go by an obvious id column or boundary. Only select does not.")
    ]
    id_scope: Annotated[
        Literal["auto", "corpus", "file"],
        Help("Whether a document's id holds in the whole corpus, or only within its file."),
    ]
    where: Annotated[
        str | Sequence[str] | Mapping[str, Any] | None,
        Help("Read only the records whose column has this value. It can be repeated.", metavar="COLUMN=VALUE"),
    ]
    time_column: Annotated[str | None, Help("The column that says when a record was made.")]
    days: Annotated[
        str | None, Help("Read only the records of this day in UTC, or of FIRST..LAST.", metavar="YYYY-MM-DD")
    ]
    seed: Annotated[int, NOT_NEGATIVE, Help("The seed of every random choice.")]


class SpaceOptions(DocumentOptions, total=False):
    preset: Annotated[
        Literal["paper"] | None,
        Help("Use the paper's settings: gensim's tokeniser, a count of 50, 100 dimensions."),
    ]
    min_count: Annotated[int | Auto, POSITIVE, Help("Keep words seen at least this often.", metavar="COUNT|auto")]
    window: Annotated[int, Interval(ge=1, le=100), Help("Words on each side that count as context.")]
    smoothing: Annotated[float, SHARE, Help("Power of the context counts in PPMI.")]
    shift: Annotated[float, Interval(ge=1e-6, le=LARGEST), Help("Subtract the log of this from PMI.")]
    dim: Annotated[int | Auto, Interval(ge=1, le=4096), Help("Dimensions of a space.", metavar="COUNT|auto")]
    eig: Annotated[float, SHARE, Help("Power of the singular values in the vectors.")]
    drop_rare: Annotated[bool, Help("Close the gap that a rare word leaves.")]
    model: Annotated[
        Literal["ppmi", "cbow", "skipgram"], Help("PPMI with SVD as in the paper, or word2vec through gensim.")
    ]
    epochs: Annotated[int, POSITIVE, Help("Passes over the text for cbow and skipgram.")]
    workers: Annotated[int, Interval(ge=1, le=1024), Help("Threads for cbow and skipgram. Only 1 repeats exactly.")]
    keep_duplicates: Annotated[bool, Help("Keep repeated lines.")]
    sample_tokens: Annotated[int | None, POSITIVE, Help("Use a random sample of this many tokens.")]
    sample_index: Annotated[int, NOT_NEGATIVE, Help("Which of several disjoint samples to use.")]


class EncoderOptions(TypedDict, total=False):
    encoder: Annotated[
        str | Path | Callable[[list[str]], Any] | None,
        Help(
            "A sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2. A multilingual one bridges languages.",
            metavar="NAME|FOLDER",
            expected="the name or the folder of a model, or a function",
        ),
    ]


class EmbeddingOptions(TypedDict, total=False):
    embedding_column: Annotated[str | None, Help("The column that holds each record's own embedding.")]


class FeatureOptions(EncoderOptions, EmbeddingOptions, total=False):
    """Where documents' vectors come from, if they are to be judged by more than their words."""


class MaskingOptions(TypedDict, total=False):
    show_personal: Annotated[bool, Help("Do not mask e-mail addresses, phone numbers, card numbers and access tokens.")]


class QuotingOptions(MaskingOptions, total=False):
    hide_text: Annotated[bool, Help("Quote no text in the results.")]


class MasterOptions(TypedDict, total=False):
    master: Annotated[str | None, Help("The Spark master, if it is not this machine.", metavar="URL")]


class OutputOptions(TypedDict, total=False):
    overwrite: Annotated[bool, Help("Replace files that embsim did not write.")]


class RunOptions(MasterOptions, OutputOptions, total=False):
    engine: Annotated[
        Literal["auto", "local", "spark"],
        Help("Where corpora are processed: in this process, on Spark, or on whichever suits the input.", "auto"),
    ]


def asked_for(options: Options) -> dict[str, Any]:
    """Return the options that were given a value of their own, with a preset spelled out."""
    given = {name: value for name, value in options.items() if value is not None}
    given = PRESETS.get(given.pop("preset", ""), {}) | given
    return {name: value for name, value in given.items() if not (name in SOFT_DEFAULTS and value == AUTO)}


def completed(options: Options) -> dict[str, Any]:
    """Return the options with their defaults, but without the numbers that are to be chosen from the data."""
    return asked_for(SOFT_DEFAULTS) | asked_for(options)
