"""`timeline` on generated tickets as the stream grows, and what a night of `watch` costs after a month and a year."""

import json
from datetime import date, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.generate import generate
from benchmarks.harness import ROUNDS, Count, report_ratios, run_embsim, scratch_folder

_FIRST_DAY = date(2025, 1, 1)
_TOKENS_A_LINE = 25
"""A generated line has a little fewer."""
_TICKETS_OF_A_NIGHT = 2_000


def write_days(folder: Path, days: int, tickets: int) -> list[date]:
    dates = [_FIRST_DAY + timedelta(number) for number in range(days)]
    folder.mkdir()
    with generate(folder.with_suffix(".lines"), days * tickets * _TOKENS_A_LINE, seed=0).open() as lines:
        for day in dates:
            table = pa.table({"text": list(islice(lines, tickets)), "created": [day] * tickets})
            pq.write_table(table, folder / f"{day}.parquet")
    return dates


def growth(folder: Path, days: int, tickets: int) -> None:
    dates = write_days(folder / "large", days, tickets)
    for engine in ("local", "spark"):
        for part in (4, 2, 1):
            files = folder / f"first-{engine}-{part}"
            files.mkdir()
            for day in dates[: days // part]:
                (files / f"{day}.parquet").symlink_to(folder / f"large/{day}.parquet")
            run = run_embsim("timeline", files, "--time-column", "created", "--engine", engine)
            memory = f"Python on the driver holds {run.python_peak_gb:.2f} GB"
            print(f"{engine}, {days // part} days of {tickets:,}: {run.seconds:.1f} s; {memory}", flush=True)
        embed = partial(run_embsim, "embed", files, "--out", folder / "space", "--engine", engine)
        timeline = partial(run_embsim, "timeline", files, "--time-column", "created", "--engine", engine)
        ours, embeds = zip(*((timeline(), embed()) for _ in range(ROUNDS)), strict=True)
        name = f"  timeline over embed on the same {embeds[0].result['tokens']:,} tokens"
        report_ratios(name, [run.seconds for run in ours], [run.seconds for run in embeds])


def nights(folder: Path) -> None:
    dates = write_days(folder / "small", 366, _TICKETS_OF_A_NIGHT)
    for past in (31, 365):
        study = folder / f"after-{past}.yaml"
        corpora = {"tickets": "small/{date}.parquet"}
        study.write_text(json.dumps({"store": "store", "corpora": corpora, "watch": [{"corpus": "tickets"}]}))
        first = run_embsim("run", study, "--date", dates[past - 1])
        night = run_embsim("run", study, "--date", dates[past])
        print(f"learning {past} days takes {first.seconds:.1f} s, and the next night {night.seconds:.2f} s", flush=True)


@click.command(help=__doc__)
@click.option("--days", default=36, show_default=True)
@click.option("--tickets", type=Count(), default="50k", show_default=True, help="Of each day.")
def main(days: int, tickets: int) -> None:
    with scratch_folder() as folder:
        nights(folder)
        growth(folder, days, tickets)


if __name__ == "__main__":
    main()
