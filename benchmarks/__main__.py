"""Every speed benchmark in turn. FOLDER holds two corpora as plain text files; without it, text is generated."""

import subprocess
import sys
from pathlib import Path

import click


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False)
def main(folder: Path | None) -> None:
    whole, sides = ([folder], sorted(folder.iterdir())) if folder else ([], [])
    arguments = {"embed": whole, "svd": whole, "permutation": sides, "selection_speed": whole, "driver_share": whole}
    for name in (
        *arguments,
        "first_run",
        "small_jobs",
        "scaling",
        "drift_speed",
        "timeline_speed",
        "awkward_files",
        "vector_files",
        "matrices",
        "study",
    ):
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments.get(name, [])], check=True)


if __name__ == "__main__":
    main()
