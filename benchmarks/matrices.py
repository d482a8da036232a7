"""`embsim compare` on two large matrices in .npy files, against one product of the two in NumPy."""

import time

import click
import numpy as np

from benchmarks.harness import Count, run_embsim, scratch_folder


@click.command(help=__doc__)
@click.option("--rows", type=Count(), default="1M", show_default=True)
@click.option("--dim", default=384, show_default=True)
def main(rows: int, dim: int) -> None:
    rng = np.random.default_rng(0)
    with scratch_folder() as folder:
        a, b = (np.lib.format.open_memmap(folder / f"{name}.npy", "w+", np.float32, (rows, dim)) for name in "ab")
        for start in range(0, rows, 50_000):
            shared, noise = rng.standard_normal((2, len(a[start : start + 50_000]), dim), np.float32)
            a[start : start + 50_000], b[start : start + 50_000] = shared, shared + noise / 2
        b[rows // 2] *= -1
        started = time.perf_counter()
        a.T @ b
        product, mapped = time.perf_counter() - started, 2 * a.nbytes / 1e9
        run = run_embsim("compare", folder / "a.npy", folder / "b.npy")
    assert run.result["pairs"][0]["changed_words"][0]["word"] == str(rows // 2)
    print(f"{run.seconds:.0f} s, {run.seconds / product:.0f} times one product")
    print(f"{run.peak_gb - mapped:.2f} GB beyond the mapped files")


if __name__ == "__main__":
    main()
