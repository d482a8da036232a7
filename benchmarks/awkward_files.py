"""The same 100 MB of generated text as ordinary files, as one line, and as 20,000 files."""

from functools import partial

import click

from benchmarks.generate import generate
from benchmarks.harness import ROUNDS, report_ratios, run_embsim, scratch_folder


@click.command(help=__doc__)
def main() -> None:
    with scratch_folder() as folder:
        lines = generate(folder / "ordinary", 23_200_000).read_bytes().splitlines(keepends=True)
        (folder / "one line").write_bytes(b"".join(lines).replace(b"\n", b" "))
        (folder / "20,000 files").mkdir()
        for number in range(20_000):
            (folder / "20,000 files" / f"{number}.txt").write_bytes(b"".join(lines[number::20_000]))
        print(f"{(folder / 'ordinary').stat().st_size / 1e6:.0f} MB")
        embed = partial(run_embsim, "embed", "--out", folder / "space")
        embed(folder / "ordinary")  # which compiles the kernels
        names = "ordinary", "one line", "20,000 files"
        rounds = [[embed(folder / name).seconds for name in names] for _ in range(ROUNDS)]
    ordinary, *others = zip(*rounds, strict=True)
    for name, seconds in zip(names[1:], others, strict=True):
        report_ratios(f"{name} over one ordinary file", seconds, ordinary)


if __name__ == "__main__":
    main()
