from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.declaring import flag
from embsim.errors import with_codes
from embsim.options import MappingOptions, RetrievalOptions
from embsim.report.contents import mappings_table
from embsim.report.findings import Findings


@click.command("map")
@click.argument("sources", metavar="SOURCE [SOURCE ...]", nargs=-1, required=True)
@click.argument("target")
@click.option("--dictionary", metavar="FILE", multiple=True, help="Training pairs; one file for each source.")
@click.option("--test-dictionary", metavar="FILE", multiple=True, help="[default: hold out a fifth of the words]")
@options.flags(MappingOptions, RetrievalOptions)
@options.building
@options.output()
def command(
    sources: tuple[str, ...],
    target: str,
    dictionary: tuple[str, ...],
    test_dictionary: tuple[str, ...],
    output: Output,
    **settings: Any,
) -> None:
    """Map one space into another, or several by generalised Procrustes. --out saves the mappings."""
    from embsim.api.mapping import save_mappings
    from embsim.io.saved.bundles import SAVED_MAPPING
    from embsim.io.saved.results import MAPPING
    from embsim.io.stores.locations import Location

    if max(len(dictionary), len(test_dictionary)) > len(sources):
        raise click.UsageError("There are more dictionaries than sources.")
    if len(sources) > 1:
        return _map_jointly(sources, target, dictionary, test_dictionary, output, settings)
    training, testing = (given[0] if given else None for given in (dictionary, test_dictionary))
    if output.folder:
        SAVED_MAPPING.require_free(Location.of(output.folder) / MAPPING, output.overwrite)
    with showing_progress():
        fit = embsim.fit_mapping(sources[0], target, training, test_dictionary=testing, **settings)
    content = fit.to_dict()
    table = mappings_table(Findings(content).mappings).to_text()
    return output.publish(content, [table], save_first=partial(save_mappings, {MAPPING: fit.mapping}))


def _map_jointly(
    sources: Sequence[str],
    target: str,
    dictionaries: Sequence[str],
    tests: Sequence[str],
    output: Output,
    settings: dict[str, Any],
) -> None:
    from embsim.api.mapping import save_mappings
    from embsim.io.saved.results import MAPPINGS

    for name in MappingOptions.declared():
        if settings.pop(name, "procrustes") != "procrustes":
            raise click.UsageError(f"Several sources are mapped by generalised Procrustes, without {flag(name)}.")
    with showing_progress():
        fits = embsim.fit_joint_mappings(sources, target, dictionaries, test_dictionaries=tests, **settings)
    warnings = dict.fromkeys(warning for fit in fits for warning in fit.warnings)
    mappings = [fit.to_dict() for fit in fits]
    content = {
        "mappings": mappings,
        **with_codes(warnings),
        "engine": "spark" if any(fit.engine == "spark" for fit in fits) else "local",
    }
    by_path = {f"{MAPPINGS}/{fit.source.replace('/', '_')}": fit.mapping for fit in fits}
    output.publish(content, [mappings_table(mappings).to_text()], save_first=partial(save_mappings, by_path))
