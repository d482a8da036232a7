"""The study file, checked piece by piece so that every mistake is reported at once."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from embsim.settings import DEFAULTS, Settings
from embsim.storage.locations import Location
from embsim.study.checking import section, valid_settings, validated
from embsim.study.comparisons import PairEntry, read_pairs
from embsim.study.schema import CorpusEntry, Outline
from embsim.study.yaml_file import YamlFile


@dataclass(frozen=True)
class Study:
    name: str
    folder: Location
    """Relative paths start here."""
    store: Location
    corpora: Mapping[str, tuple[CorpusEntry, Settings]]
    pairs: tuple[PairEntry, ...]
    dictionary_encoding: str | None


def read_study(location: Location) -> Study:
    file = YamlFile.read(location)
    outline = validated(Outline, file.content, (), file)
    shared = valid_settings(section(file, "settings", dict), ("settings",), file)
    corpora = {name: _corpus(key, raw, shared, file) for key, name, raw in _with_domains_found(file)}
    pairs = read_pairs(file, corpora)
    file.raise_mistakes()
    assert outline
    name = outline.name or location.name.rsplit(".", 1)[0].lstrip("._") or "study"
    valid = {name: corpus for name, corpus in corpora.items() if corpus}
    store = Location.of(outline.store, location.parent)
    return Study(name, location.parent, store, valid, pairs, shared.get("encoding"))


def _with_domains_found(file: YamlFile) -> Iterator[tuple[str, str, Any]]:
    """Each corpus's key in the file, name and entry. A key with {domain} stands for every file that fits its path."""
    for key, raw in section(file, "corpora", dict).items():
        entry = {"path": raw} if isinstance(raw, str) else raw
        if "{domain}" not in key or not isinstance(entry, dict) or not isinstance(path := entry.get("path"), str):
            yield key, key, entry
            continue
        before, marker, after = path.partition("{domain}")
        if not marker or "{date" in path:
            file.complain(("corpora", key, "path"), "needs {domain} too, and cannot have {date} beside it.")
            continue
        folder, _, prefix = before.rpartition("/")
        pattern = re.compile(f"{re.escape(prefix)}(.+){re.escape(after.split('/')[0])}")
        names = Location.of(folder or ".", file.location.parent).children()
        domains = [found[1] for found in map(pattern.fullmatch, names) if found]
        if not domains:
            file.complain(("corpora", key, "path"), f"no file fits {path}. Check the path.")
        for domain in domains:
            yield key, key.replace("{domain}", domain), {"domain": domain, **entry, "path": before + domain + after}


def _corpus(name: str, raw: Any, shared: dict[str, Any], file: YamlFile) -> tuple[CorpusEntry, Settings] | None:
    place = ("corpora", name)
    entry = validated(CorpusEntry, raw, place, file, also=DEFAULTS)
    own = valid_settings(
        {key: raw[key] for key in DEFAULTS if key in raw} if isinstance(raw, dict) else {}, place, file
    )
    settings = Settings(**shared | own)
    if settings.sample_index and not settings.sample_tokens:
        file.complain((*place, "sample_index"), "picks one of several samples, so it needs sample_tokens.")
    if entry and entry.last_days > 1 and "{date" not in entry.path:
        file.complain((*place, "last_days"), "needs {date} in the path.")
    return (entry, settings) if entry else None
