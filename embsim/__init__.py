"""How alike are two corpora or embedding spaces, is the difference real, and which words make it?"""

from importlib import import_module
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.version import __version__

__all__ = [
    "Comparison",
    "Drift",
    "EmbsimError",
    "InducedDictionary",
    "InputError",
    "Mapping",
    "MappingFit",
    "Pair",
    "PermutationTest",
    "Ranking",
    "Selection",
    "Space",
    "StudyRun",
    "Words",
    "__version__",
    "compare",
    "drift",
    "embed",
    "export",
    "fit_joint_mappings",
    "fit_mapping",
    "induce_dictionary",
    "lmd_accuracy",
    "load",
    "load_mapping",
    "permutation_test",
    "rank",
    "run_study",
    "select",
    "words",
]

# Imported on first use, so that `--help` and Spark's workers load only what they need.
# Editors and type checkers read __init__.pyi.
_HOMES = {
    "api.compare": ("Comparison", "compare", "permutation_test"),
    "api.rank": ("Ranking", "rank"),
    "api.words": ("Words", "words"),
    "api.dictionary": ("InducedDictionary", "induce_dictionary"),
    "api.drift": ("Drift", "drift"),
    "api.embed": ("embed", "export", "load"),
    "api.lmd": ("lmd_accuracy",),
    "api.mapping": ("MappingFit", "fit_joint_mappings", "fit_mapping", "load_mapping"),
    "api.permutation_test": ("PermutationTest",),
    "api.select": ("Selection", "select"),
    "mapping.mapping": ("Mapping",),
    "api.pair": ("Pair",),
    "spaces.space": ("Space",),
    "study.day": ("StudyRun",),
    "study.run": ("run_study",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"embsim.{module}"), name)
    raise AttributeError(f"module 'embsim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
