"""How alike are two corpora or embedding spaces, is the difference real, and which words make it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from embsim.errors import EmbsimError, InputError
from embsim.version import __version__

if TYPE_CHECKING:
    from embsim.mapping.mapping import Mapping as Mapping
    from embsim.study.day import StudyRun as StudyRun
    from embsim.study.run import run_study as run_study
    from embsim.tasks.compare.pairs import Pair as Pair
    from embsim.tasks.compare.run import Comparison as Comparison
    from embsim.tasks.compare.run import compare as compare
    from embsim.tasks.dictionary.run import InducedDictionary as InducedDictionary
    from embsim.tasks.dictionary.run import induce_dictionary as induce_dictionary
    from embsim.tasks.drift.run import Drift as Drift
    from embsim.tasks.drift.run import drift as drift
    from embsim.tasks.embed.run import Space as Space
    from embsim.tasks.embed.run import embed as embed
    from embsim.tasks.embed.run import load as load
    from embsim.tasks.export.run import export as export
    from embsim.tasks.map.run import MappingFit as MappingFit
    from embsim.tasks.map.run import fit_joint_mappings as fit_joint_mappings
    from embsim.tasks.map.run import fit_mapping as fit_mapping
    from embsim.tasks.permutation.run import PermutationTest as PermutationTest
    from embsim.tasks.permutation.run import permutation_test as permutation_test
    from embsim.tasks.rank.run import Ranking as Ranking
    from embsim.tasks.rank.run import rank as rank
    from embsim.tasks.select.run import select as select
    from embsim.tasks.select.selection import Selection as Selection
    from embsim.tasks.timeline.run import Timeline as Timeline
    from embsim.tasks.timeline.run import timeline as timeline
    from embsim.tasks.translate.run import lmd_accuracy as lmd_accuracy
    from embsim.tasks.translate.run import load_mapping as load_mapping
    from embsim.tasks.words.run import Words as Words
    from embsim.tasks.words.run import words as words

# These are imported on first use, so that `--help` and Spark's workers load only what they need.
_NAMES_BY_MODULE = {
    "mapping.mapping": ("Mapping",),
    "study.day": ("StudyRun",),
    "study.run": ("run_study",),
    "tasks.compare.pairs": ("Pair",),
    "tasks.compare.run": ("Comparison", "compare"),
    "tasks.dictionary.run": ("InducedDictionary", "induce_dictionary"),
    "tasks.drift.run": ("Drift", "drift"),
    "tasks.embed.run": ("Space", "embed", "load"),
    "tasks.export.run": ("export",),
    "tasks.map.run": ("MappingFit", "fit_joint_mappings", "fit_mapping"),
    "tasks.permutation.run": ("PermutationTest", "permutation_test"),
    "tasks.rank.run": ("Ranking", "rank"),
    "tasks.select.run": ("select",),
    "tasks.select.selection": ("Selection",),
    "tasks.timeline.run": ("Timeline", "timeline"),
    "tasks.translate.run": ("lmd_accuracy", "load_mapping"),
    "tasks.words.run": ("Words", "words"),
}
__all__ = ["EmbsimError", "InputError", "__version__"]
__all__ += sorted(name for names in _NAMES_BY_MODULE.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"embsim.{module}"), name)
    raise AttributeError(f"module 'embsim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
