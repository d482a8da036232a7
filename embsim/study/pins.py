"""The settings that a study took from the data on its first run. They are kept, so that its dates stay comparable."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import date
from typing import Any

from embsim.errors import EmbsimError
from embsim.io.saved.formats import Format
from embsim.io.stores.locations import Location
from embsim.options import PRESETS, asked_for, completed
from embsim.progress import log
from embsim.settings import Options
from embsim.spaces.auto import choose_settings, is_enough
from embsim.study.history import History
from embsim.study.model import Study
from embsim.study.plan import Plan, PlannedCorpus
from embsim.tasks.inputs import Input, settings_to_inherit, with_text

PINS = Format("embsim pinned settings", 1)
Pins = dict[str, Options]
"""By the name of a corpus."""
Reading = Callable[[PlannedCorpus], AbstractContextManager[list[Input]]]
_PINNED = ("tokenizer", "find_documents", "min_count", "dim")
_LAST_HISTORY_WITHOUT_PINS = 2
_BEFORE_THERE_WERE_PINS = PRESETS["paper"] | {"drift_tokenizer": "unicode"}


def with_pins(study: Study) -> Study:
    """Return the study with its kept settings, wherever its file asks for no others."""
    return _pinned(study, _stored_pins(study))


def pin_settings(plan: Plan, reading: Reading) -> Study:
    """Choose the settings that are still open, keep them in the store, and return the study with them."""
    study = plan.study
    pins: Pins = {name: corpus.pins for name, corpus in study.corpora.items() if corpus.pins}
    provisional: Pins = {}
    for group in _compared_with_each_other(plan):
        unpinned = [name for name in group if name not in pins]
        if not unpinned:
            continue
        common, is_lasting = _common_settings(plan, group, pins, reading)
        for name in unpinned:
            options = completed({**common, **asked_for(study.corpora[name].asked)})
            (pins if is_lasting else provisional)[name] = common | {key: options[key] for key in _PINNED}

    stored = PINS.read(_file(study))["corpora"] if _file(study).kind() else {}
    if not stored.keys() >= pins.keys():
        pins |= stored  # a run of another date may have come first
        PINS.write(_file(study), {"corpora": pins})
    return _pinned(study, provisional | pins)


def _pinned(study: Study, pins: Pins) -> Study:
    corpora = {name: replace(corpus, pins=pins.get(name, {})) for name, corpus in study.corpora.items()}
    return replace(study, corpora=corpora)


def _file(study: Study) -> Location:
    return study.store / "studies" / "settings" / f"{study.name}.json"


def _stored_pins(study: Study) -> Pins:
    if _file(study).kind():
        return PINS.read(_file(study))["corpora"]
    rows, unreadable = History(study.store, study.name).up_to(date.max)
    versions = [row["format_version"] for row in rows]
    if (rows or unreadable) and min(versions, default=0) <= _LAST_HISTORY_WITHOUT_PINS:
        return dict.fromkeys(study.corpora, _BEFORE_THERE_WERE_PINS)
    return {}


def _compared_with_each_other(plan: Plan) -> Iterator[list[str]]:
    """Yield the groups of corpora that comparisons and induced dictionaries link, directly or through others."""
    links: list[tuple[str, ...]] = [(pair.entry.a, pair.entry.b) for pair in plan.pairs]
    links += [tuple(side.name for side in source.corpora) for pair in plan.pairs for source in pair.dictionaries]
    group_of: dict[str, frozenset[str]] = {}
    for link in links:
        joined = frozenset(link).union(*(group_of.get(name, ()) for name in link))
        group_of |= dict.fromkeys(joined, joined)
    for group in dict.fromkeys(group_of.values()):
        yield [name for name in plan.study.corpora if name in group]


def _common_settings(plan: Plan, group: list[str], pins: Pins, reading: Reading) -> tuple[dict[str, Any], bool]:
    """Return the settings for a group's new members, and whether there was the text to settle them for good."""
    for name in group:
        if name in pins:
            options = completed(plan.study.corpora[name].options)
            return {**pins[name], **{key: options[key] for key in _PINNED}}, True

    entries = [plan.study.corpora[name].entry for name in group]
    members = [corpus for corpus in plan.corpora.values() if any(corpus.entry is entry for entry in entries)]
    inputs = []
    for corpus in members:
        with suppress(EmbsimError):  # preparing the corpus will report it
            inputs.append((corpus, corpus.input()))
    common = settings_to_inherit([source for _, source in inputs])
    asked = {key: value for name in reversed(group) for key, value in asked_for(plan.study.corpora[name].asked).items()}
    common = {key: asked[key] for key in _PINNED if key in asked} | common
    if common.keys() >= {"min_count", "dim"}:
        return common, True

    counted = []
    for corpus, _ in inputs:
        with suppress(EmbsimError), reading(corpus) as [source], with_text(source, "").tokenised() as tokenised:
            counted.append(tokenised.stats.counted())
    min_count, dim = choose_settings(counted, common.get("min_count"), common.get("dim"))
    log.info("%s: words seen at least %s times, in %s dimensions", ", ".join(group), min_count, dim)
    return common | {"min_count": min_count, "dim": dim}, any(map(is_enough, counted))
