"""`embsim drift` on generated documents of 100 tokens, against `embed` on the same text and at ten times the size."""

from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import click

from benchmarks.generate import generate
from benchmarks.harness import Count, run_embsim, scratch_folder


def generate_documents(path: Path, tokens: int, seed: int) -> Path:
    """One a line. A generated line has 22 tokens."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = generate(path.with_suffix(".lines"), tokens, seed)
    with lines.open() as source, path.open("w") as documents:
        for size in range(tokens):
            if not (taken := list(islice(source, 4 + size % 2))):
                break
            documents.write(" ".join(line.rstrip() for line in taken) + "\n")
    lines.unlink()
    return path


@click.command(help=__doc__)
@click.option("--tokens", type=Count(), default="40M", show_default=True, help="Of both sides, at the smaller size.")
def main(tokens: int) -> None:
    with scratch_folder() as folder, ProcessPoolExecutor() as pool:
        paths = [folder / side / f"{number}.txt" for side in "ab" for number in range(10)]
        list(pool.map(generate_documents, paths, [tokens // 2] * 20, range(20)))
        run_embsim("drift", *(generate_documents(folder / f"warm-up/{n}.txt", 100_000, n) for n in range(2)))
        for engine in ("local", "spark"):
            embed = run_embsim("embed", folder / "[ab]/0.txt", "--out", folder / "space", "--engine", engine)
            small = run_embsim("drift", folder / "a/0.txt", folder / "b/0.txt", "--engine", engine)
            large = run_embsim("drift", folder / "a", folder / "b", "--engine", engine)
            count = small.result["documents"] + small.result["reference_documents"]
            print(
                f"{engine}, {count:,} documents: {small.seconds:.1f} s, {small.seconds / embed.seconds:.2f} times "
                f"embed; ten times as many take {large.seconds / small.seconds:.1f} times as long"
                f", and the driver holds {large.driver_peak_gb:.2f} GB against {small.driver_peak_gb:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
