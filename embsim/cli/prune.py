from dataclasses import asdict

import click

from embsim.cli import options
from embsim.cli.output import Output
from embsim.report.table import Table


@click.command("prune")
@click.argument("store", metavar="STORE|STUDY.yaml")
@click.option("--older-than", type=click.FloatRange(0), default=30, show_default=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="List the entries and remove nothing.")
@options.output(None)
def command(store: str, older_than: float, dry_run: bool, output: Output) -> None:
    """Remove cache entries that no run has used for some days. History and results stay."""
    from embsim.io.stores.locations import Location
    from embsim.study.config import read_study
    from embsim.study.store import prune

    location = Location.of(store)
    pruned = prune(read_study(location).store if location.kind() == "file" else location, older_than, dry_run)
    total = (
        f"{'Would remove' if dry_run else 'Removed'} {len(pruned):,} entries, {sum(p.bytes for p in pruned):,} bytes."
    )
    entries = list(map(asdict, pruned))
    output.publish({"dry_run": dry_run, "entries": entries}, [Table.of(entries).to_text(header=False), total])
