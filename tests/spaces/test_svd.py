from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse.linalg import svds

from embsim import InputError
from embsim.settings import Settings
from embsim.spaces.basis import Basis
from embsim.spaces.factorise import factorise
from embsim.spaces.folded import FoldedMatrix, Products
from embsim.spaces.svd import hint_from, lanczos_svd, truncated_svd
from tests import oracles
from tests.samples import topical_lines, words


@pytest.fixture(scope="module")
def ppmi():
    lines = oracles.clean(topical_lines(6000, size=900, topics=30))
    return oracles.ppmi(oracles.window_counts(lines, oracles.vocabulary(lines, 2), 5))


@pytest.mark.parametrize("threads", [1, 3])
def test_product_equals_numpys(ppmi, threads):
    block = np.random.default_rng(0).standard_normal((len(ppmi), 16)).astype(np.float32)
    whole = FoldedMatrix.of(ppmi)
    in_blocks = FoldedMatrix([strip.within(*rows) for rows in pairwise([0, 1, 500, 900]) for strip in whole.strips])
    np.testing.assert_array_equal(in_blocks.times(block), whole.times(block))
    np.testing.assert_array_equal(in_blocks.to_scipy().toarray(), ppmi.astype(np.float32))
    with ThreadPoolExecutor(threads) as pool:
        products = Products(in_blocks, pool, threads)
        np.testing.assert_allclose(products.times(block), ppmi @ block, atol=1e-3)
        np.testing.assert_allclose(products.times(block, transposed=True), ppmi.T @ block, atol=1e-3)


@pytest.mark.parametrize(("size", "threads"), [(1, 1), (2, 3), (67, 1), (301, 3)])
def test_products_with_the_basis_equal_numpys(size, threads):
    rng = np.random.default_rng(size)
    vectors, block = (rng.standard_normal((size, columns), np.float32) for columns in (48, 16))
    weights = rng.standard_normal((48, 21))
    with ThreadPoolExecutor(threads) as pool:
        basis = Basis(size, 80, pool, threads)
        for part in np.split(vectors, 3, axis=1):
            basis.append(part)
        remainder = block.copy()
        overlaps = basis.project_out(remainder, 16)
        np.testing.assert_allclose(basis.times(weights), vectors @ weights, atol=1e-4)
    np.testing.assert_allclose(overlaps, vectors[:, 16:].T @ block, atol=1e-4)
    np.testing.assert_allclose(remainder, block - vectors[:, 16:] @ overlaps, atol=1e-3)


@pytest.mark.parametrize(("dim", "threads"), [(1, 1), (20, 2), (70, 2)])
def test_lanczos_equals_svds(ppmi, dim, threads):
    left, values = lanczos_svd(FoldedMatrix.of(ppmi), dim, threads)
    exact, exact_values, _ = svds(ppmi, dim)
    np.testing.assert_allclose(values, np.sort(exact_values)[::-1], rtol=1e-4)
    assert oracles.canonical_correlations(left, exact).mean() > 0.9999


@pytest.mark.parametrize("kept", [slice(0, 20), slice(5, 25), slice(40, 42)])
def test_a_hint_changes_nothing_even_if_it_misleads(ppmi, kept):
    exact, exact_values, _ = np.linalg.svd(ppmi)
    hint = hint_from(FoldedMatrix.of(ppmi), exact[:, kept].astype(np.float32), exact_values[kept])
    left, values = truncated_svd(FoldedMatrix.of(ppmi), 20, 1, hint)
    np.testing.assert_allclose(values, exact_values[:20], rtol=1e-4)
    assert oracles.canonical_correlations(left, exact[:, :20]).mean() > 0.9999


@pytest.mark.parametrize("size", [12, 400])
def test_tiny_and_low_rank_matrices_are_solved_too(size):
    rng = np.random.default_rng(0)
    matrix = rng.random((size, 8)) @ rng.random((8, size))
    np.testing.assert_allclose(truncated_svd(FoldedMatrix.of(matrix), 5, 2)[1], np.linalg.svd(matrix)[1][:5], rtol=1e-4)


def test_a_word_with_an_empty_row_is_dropped(ppmi):
    matrix = ppmi.copy()
    matrix[3] = 0
    space, _ = factorise("corpus", words(len(matrix)), FoldedMatrix.of(matrix), Settings(dim=10), 2)
    assert set(words(len(matrix))) - set(space.words) == {words(4)[3]}
    np.testing.assert_allclose(np.linalg.norm(space.vectors, axis=1), 1, atol=1e-5)


def test_too_low_a_rank_is_refused():
    with pytest.raises(InputError, match="Lower `dim`"):
        factorise("corpus", words(300), FoldedMatrix.of(np.ones((300, 300))), Settings(dim=5), 2)


def test_few_words_in_many_dimensions_equal_lapack():
    dense = np.random.default_rng(0).random((150, 150)).astype(np.float32)
    dense[dense < 0.8] = 0
    left, values = truncated_svd(FoldedMatrix.of(dense), 100, 2)
    expected_left, expected, _ = np.linalg.svd(dense.astype(float))
    np.testing.assert_allclose(values, expected[:100], rtol=1e-9)
    np.testing.assert_allclose(np.abs(left), np.abs(expected_left[:, :100]), atol=1e-6)
