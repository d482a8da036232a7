"""Which fields are named like the id of a document. Whether one is such an id, only its values can tell."""

import re
from collections.abc import Iterable, Mapping

from embsim.io.records.cells import Path

KINDS_OF_DOCUMENT = (
    *("doc", "document", "article", "paper", "story", "thread", "conversation", "conv", "dialogue", "dialog"),
    *("chat", "ticket", "page"),
)
"""If a table has ids of several, the first is taken."""
_ID_WORDS = ("id", "uuid", "key", "no", "num", "number", "url")
_ABOUT_THE_RECORD = ("meta", "metadata")
_MOST_CANDIDATES = 4


def id_candidates(fields: Iterable[Path], text: Path, records_in: Path) -> dict[str, Path]:
    """Return such fields by their dotted names, the likeliest first. `records_in` is the list of the records."""
    ranks = {path: _rank(path, text, records_in) for path in fields}
    ranked = sorted((rank, path) for path, rank in ranks.items() if rank is not None)
    return {".".join(path): path for _, path in ranked[:_MOST_CANDIDATES]}


def says_id_of_what(path: Path) -> bool:
    """Tell `doc_id` from `document`, `page`, `url` and `id`, which may well be something else."""
    kind, suffix = _parts(path)
    return kind in KINDS_OF_DOCUMENT and bool(suffix)


def naming_column(candidates: Mapping[str, Path]) -> str | None:
    """Return the candidate by which people would look a record up. One that may hold anything else is never taken."""
    by_suffix = {_plain(path[-1]): name for name, path in candidates.items()}
    of_documents = next((name for name, path in candidates.items() if says_id_of_what(path)), None)
    return by_suffix.get("id") or of_documents or by_suffix.get("url")


def _rank(path: Path, text: Path, records_in: Path) -> int | None:
    kind, suffix = _parts(path)
    if kind == "page" and path[: len(records_in)] != records_in:  # a page of an API's answers
        return None
    if kind in KINDS_OF_DOCUMENT:
        return KINDS_OF_DOCUMENT.index(kind)
    is_the_records_own = path[:-1] in ((), text[:-1]) or kind in _ABOUT_THE_RECORD  # unlike user.id
    if is_the_records_own and suffix in ("url", "id") and _plain(path[-1]) == suffix:
        return len(KINDS_OF_DOCUMENT) + (suffix == "id")
    return None


def _parts(path: Path) -> tuple[str, str]:
    """Return what a name speaks of, and its word for an id. Both `threadId` and `thread.id` give thread and id."""
    name = _plain(path[-1])
    suffix = max((word for word in _ID_WORDS if name.endswith(word)), key=len, default="")
    parent = _plain(path[-2]) if len(path) > 1 else ""
    return name.removesuffix(suffix) or parent, suffix


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
