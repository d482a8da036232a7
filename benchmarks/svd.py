"""The block Lanczos SVD against SciPy's `svds`, both on all cores, on the PPMI matrix of CORPUS or generated text."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import median
from timeit import timeit

import click
import numpy as np
from scipy.sparse.linalg import svds

from benchmarks.generate import generate
from benchmarks.harness import open_locally, report, scratch_folder
from embsim import machine
from embsim.arrays import unit_rows
from embsim.measures.cca import Moments, fit_cca
from embsim.spaces.folded import FoldedMatrix, Products
from embsim.spaces.lanes import WIDTH
from embsim.spaces.ppmi import as_matrix
from embsim.spaces.svd import arpack_svd, truncated_svd
from embsim.tasks.embed.building import collect_ppmi
from embsim.threads import single_threaded_blas

_ROUNDS = 3
_FEW_WORDS = 3168
_PRODUCTS = 30
_ROWS_IN_FASTEST_CACHE = 128


def product_seconds(matrices: Sequence[FoldedMatrix]) -> list[float]:
    """Return the median time of each matrix's product on one core. They take turns, since the machine drifts."""
    block = np.ones((len(matrices[0]), WIDTH), np.float32)
    with ThreadPoolExecutor(1) as pool:
        products = [partial(Products(matrix, pool, 1).times, block) for matrix in matrices]
        rounds = [[timeit(product, number=1) for product in products] for _ in range(_PRODUCTS)]
    return np.median(rounds, axis=0).tolist()


def without_cache_misses(matrix: FoldedMatrix) -> FoldedMatrix:
    """Return as many cells in so few columns that no order of the real ones could be quicker."""
    narrowed = (replace(strip.sparse, columns=strip.sparse.columns % _ROWS_IN_FASTEST_CACHE) for strip in matrix.strips)
    return FoldedMatrix([replace(strip, sparse=sparse) for strip, sparse in zip(matrix.strips, narrowed, strict=True)])


@click.command(help=__doc__)
@click.argument("corpus", required=False)
def main(corpus: str | None) -> None:
    with scratch_folder() as folder, open_locally(corpus or generate(folder / "text", 40_000_000)) as opened:
        matrix = as_matrix(collect_ppmi(opened, opened.stats.vocabulary(opened.settings)))
    matrix.filled_rows()  # which loads the kernel
    csr = matrix.to_scipy()
    csr.indices, csr.indptr = csr.indices.astype(np.int32), csr.indptr.astype(np.int32)  # SciPy's fastest form
    ours, theirs = [], []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        left, _ = truncated_svd(matrix, 100, machine.cores())
        ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        exact = svds(csr, 100, return_singular_vectors="u")[0]
        theirs.append(time.perf_counter() - started)
        time.sleep(1)  # until BLAS's threads stop spinning
    report("SVD against svds", median(ours), median(theirs))
    score = fit_cca(Moments.of(unit_rows(left), unit_rows(exact))).correlations.mean()
    print(f"its space against svds's: cca {score:.7f}")

    real, ideal = product_seconds([matrix, without_cache_misses(matrix)])
    print(f"a sparse product takes {real / ideal:.2f} times as long as one whose vectors all lie in the fastest cache")

    few = FoldedMatrix([strip.within(0, _FEW_WORDS) for strip in matrix.strips if strip.first_row < _FEW_WORDS])
    started = time.perf_counter()
    _, values = truncated_svd(few, 1000, machine.cores())
    between = time.perf_counter()
    with single_threaded_blas():
        np.testing.assert_allclose(values, arpack_svd(few, 1000)[1], rtol=1e-6)
    report(f"1,000 dimensions of {_FEW_WORDS:,} words against ARPACK", between - started, time.perf_counter() - between)


if __name__ == "__main__":
    main()
