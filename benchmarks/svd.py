"""The block Lanczos SVD against SciPy's `svds`, both on all cores, on the PPMI matrix of CORPUS or generated text."""

import time
from statistics import median

import click
import numpy as np
from scipy.sparse.linalg import svds

from benchmarks.generate import generate
from benchmarks.harness import open_locally, report, scratch_folder
from embsim import machine
from embsim.arrays import unit_rows
from embsim.measures.cca import Moments, fit_cca
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.ppmi import as_matrix
from embsim.spaces.svd import arpack_svd, truncated_svd
from embsim.tasks.embed.building import collect_ppmi
from embsim.threads import single_threaded_blas

_ROUNDS = 3
_FEW_WORDS = 3168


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

    few = FoldedMatrix.of(csr[:_FEW_WORDS, :_FEW_WORDS])
    started = time.perf_counter()
    _, values = truncated_svd(few, 1000, machine.cores())
    between = time.perf_counter()
    with single_threaded_blas():
        np.testing.assert_allclose(values, arpack_svd(few, 1000)[1], rtol=1e-6)
    report(
        f"1,000 dimensions of {_FEW_WORDS:,} words against ARPACK", between - started, time.perf_counter() - between, 5
    )


if __name__ == "__main__":
    main()
