"""A dict of vectors is one space, and any other dict names inputs."""

import numpy as np
import pandas as pd
import pytest

import embsim
from embsim import InputError
from tests.samples import correlated_spaces

A, B = correlated_spaces(200, [0.99, 0.95, 0.9])
FORMS = {"array": np.asarray, "list": np.ndarray.tolist, "tuple": tuple, "series": pd.Series, "row": np.atleast_2d}


def as_dict(space, form=np.asarray):
    return {word: form(space[word]) for word in space.words}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_scores_as_the_space_does(form):
    [pair] = embsim.compare(as_dict(A, FORMS[form]), dict(reversed(as_dict(B, FORMS[form]).items()))).pairs
    assert (pair.shared, pair.heldout) == (200, embsim.compare(A, B).pairs[0].heldout)


def test_every_function_takes_one(tmp_path):
    a, b = as_dict(A), as_dict(B)
    assert embsim.load(a).words == embsim.embed(a).words == embsim.export(a, tmp_path / "a.vec").words == A.words
    assert [len(embsim.rank(a, candidates).pairs) for candidates in (b, [b, a], {"x": b, "y": a})] == [1, 2, 2]
    assert embsim.words(a, b).scored == 200
    assert embsim.fit_mapping(a, b).test == embsim.fit_mapping(A, B).test
    assert embsim.lmd_accuracy(a, dict(reversed(a.items())), a) == embsim.lmd_accuracy(a, A.words, a) == 1
    with pytest.raises(InputError, match="finished space"):
        embsim.select(["some words here"] * 30, b, documents=5)


def test_a_dict_of_matrices_names_them():
    [pair] = embsim.compare({"old": A.vectors, "new": B.vectors.tolist()}).pairs
    assert (pair.a, pair.b, pair.shared) == ("old", "new", 200)


@pytest.mark.parametrize("value", [[0.5], "secret"])
def test_an_entry_that_is_no_vector_is_refused_by_its_number(value):
    assert len(embsim.load(as_dict(A) | {"missing": None})) == 200
    with pytest.raises(InputError, match=r"^dict, entry 201: this is not a vector of 3 numbers\. Mend it\.$"):
        embsim.load(as_dict(A) | {"secret": value})
