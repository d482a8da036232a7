"""Truncated SVD by block Lanczos on Mᵀ M, in single precision with full reorthogonalisation."""

import math
from contextlib import nullcontext

import numpy as np

from embsim.arrays import Floats
from embsim.spaces.basis import Basis
from embsim.spaces.decompositions import eigh
from embsim.spaces.folded import FoldedMatrix, Products
from embsim.spaces.lanes import WIDTH, aligned_block
from embsim.threads import single_threaded_blas, step_pool

TOLERANCE = 2e-3  # the largest residual of a wanted eigenpair, relative to its eigenvalue
_HINT_STRENGTH = 3
_WORTH_THREADS = 1000  # rows of a dense matrix
_DEAR_TO_CHECK = 1000  # with so large a basis, one check costs more than dozens of steps
_BEST_GAIN_A_STEP = 3  # the factor by which a step can shrink the residual
_NOISE = 1e-4  # directions this much weaker than the strongest drown in single precision


def truncated_svd(matrix: FoldedMatrix, dim: int, threads: int, hint: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the left singular vectors and the values, largest first. `dim` must be below the matrix's size.

    A `hint` from a similar matrix saves steps, and changes the result only within the tolerance.
    """
    if is_done_densely(len(matrix), dim):
        with nullcontext() if threads > 1 and len(matrix) > _WORTH_THREADS else single_threaded_blas():
            left, values = dense_svd(matrix, dim)
    else:
        with single_threaded_blas():
            left, values = lanczos_svd(matrix, dim, threads, hint) or arpack_svd(matrix, dim)
    # A singular vector's sign is arbitrary; fix it so that equal corpora give equal files.
    return left * np.where(left.sum(axis=0) < 0, -1, 1).astype(np.float32), values


def hint_from(matrix: FoldedMatrix, left: Floats, values: Floats) -> Floats:
    """Fold the right singular vectors into one block, whose columns have about unit length.

    The weakest are the last to converge, so they weigh most.
    """
    folds = math.ceil(len(values) / WIDTH)
    values = np.maximum(values, _NOISE * values[0])
    weights = (values[-1] / values) ** 4
    scaled = left * (weights / np.sqrt(np.mean(weights**2)) / values).astype(np.float32)
    padded = np.pad(scaled, ((0, 0), (0, folds * WIDTH - len(values))))
    return matrix.times(padded.reshape(len(left), folds, WIDTH).sum(axis=1), transposed=True) / folds**0.5


def is_done_densely(size: int, dim: int) -> bool:
    """Tell whether Lanczos would need a basis about as large as the matrix."""
    return size < 4 * dim + 8 * WIDTH


def dense_svd(matrix: FoldedMatrix, dim: int) -> tuple[Floats, Floats]:
    dense = matrix.to_scipy().astype(np.float64).toarray()
    dense = dense @ dense.T
    squares, left = eigh(dense)
    return left[:, : -dim - 1 : -1].astype(np.float32), np.sqrt(np.maximum(squares[: -dim - 1 : -1], 0))


def arpack_svd(matrix: FoldedMatrix, dim: int) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import svds

    start = np.random.default_rng(0).standard_normal(len(matrix))
    left, values, _ = svds(matrix.to_scipy().astype(np.float64), dim, v0=start, return_singular_vectors="u")
    order = np.argsort(-values)
    return left[:, order].astype(np.float32), values[order]


def lanczos_svd(
    matrix: FoldedMatrix, dim: int, threads: int, hint: Floats | None = None
) -> tuple[Floats, Floats] | None:
    """Return None if the matrix is too degenerate for this method to converge."""
    size = len(matrix)
    largest_basis = min(size, 8 * dim + 40 * WIDTH) // WIDTH * WIDTH
    projected = np.zeros((largest_basis, largest_basis))
    # The noise stays, so that a direction which the hint lacks is found all the same.
    noise = np.random.default_rng(0).standard_normal((size, WIDTH), np.float32)
    block = np.linalg.qr(noise if hint is None else noise + _HINT_STRENGTH * size**0.5 * hint)[0]
    remainder = aligned_block(size)
    next_check = 2 * dim if hint is None else 3 * dim  # a hint is for many SVDs, whose early checks would add up

    with step_pool(threads) as pool:
        products = Products(matrix, pool, threads)
        basis, images = (Basis(size, largest_basis, pool, threads) for _ in range(2))
        for used in range(WIDTH, largest_basis + 1, WIDTH):
            newest = slice(used - WIDTH, used)
            image = products.times(block)
            basis.append(block)
            images.append(image)
            remainder[:] = products.times(image, transposed=True)
            # The last two blocks take nearly everything; the pass over all removes what rounding left.
            for first in (max(used - 2 * WIDTH, 0), 0):
                projected[first:used, newest] += basis.project_out(remainder, first)
            factors = _orthonormalise(remainder, floor=_NOISE * np.abs(projected[:used, :used]).max())
            if factors is None:
                return None
            block, coupling = factors
            if used < next_check:
                continue

            eigenvalues, rotation = eigh(projected[:used, :used].T)
            eigenvalues, rotation = eigenvalues[::-1][:dim], rotation[:, ::-1][:, :dim]
            if eigenvalues[-1] < _NOISE * eigenvalues[0]:
                return None
            residual = (np.linalg.norm(coupling @ rotation[newest], axis=0) / eigenvalues).max()
            if residual < TOLERANCE:
                values = np.sqrt(eigenvalues)
                return images.times(rotation / values), values
            # Skip the checks that could not pass even if every step gained the most.
            next_check = used + WIDTH * math.ceil(math.log(residual / TOLERANCE, _BEST_GAIN_A_STEP))
            if used > _DEAR_TO_CHECK:
                next_check = min(max(next_check, used + used // 5), largest_basis)
    return None


def _orthonormalise(block: Floats, floor: float) -> tuple[Floats, Floats] | None:
    """Return the block's Q and R, by Cholesky's method in double precision, or None if it lost rank."""
    precise = block.astype(np.float64)
    gram = precise.T @ precise
    if eigh(gram)[0][0] <= floor**2:
        return None
    triangle = np.linalg.cholesky(gram).T
    return (precise @ np.linalg.inv(triangle)).astype(np.float32), triangle
