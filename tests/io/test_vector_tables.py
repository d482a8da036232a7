"""Matrices and tables of vectors."""

import numpy as np
import pandas as pd
import pytest

import embsim
from embsim import InputError
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_keys
from tests.samples import random_space, write_lines

KEYS = ["007", "NA", "null", "Ab", "ab", *(f"SKU-{number}" for number in range(95))]
MATRIX = random_space(100, 4).vectors
WIDE = pd.DataFrame(MATRIX, KEYS)
LISTS = pd.DataFrame({"key": KEYS, "embedding": MATRIX.tolist()})
FORMS = {
    "a.npz": lambda path: np.savez_compressed(path, ids=KEYS, vectors=MATRIX),
    "wide.csv": WIDE.to_csv,
    "wide.tsv": lambda path: WIDE.to_csv(path, sep="\t"),
    "german.csv": lambda path: WIDE.add_prefix("d").to_csv(path, sep=";", decimal=","),
    "indexed.csv": lambda path: WIDE.rename_axis("sku").reset_index().assign(kind="x").to_csv(path),
    "headless.csv": lambda path: WIDE.to_csv(path, header=False),
    "lists.csv": lambda path: LISTS.to_csv(path, index=False),
    "lists.tsv": lambda path: LISTS.to_csv(path, sep="\t", index=False),
    "arrays.csv": lambda path: LISTS.assign(embedding=list(MATRIX)).to_csv(path),
    "wide.parquet": WIDE.rename(columns=str).to_parquet,
    "lists.parquet": LISTS.to_parquet,
    "reversed.csv": lambda path: WIDE.iloc[:, ::-1].to_csv(path),
    "reversed.parquet": lambda path: WIDE.add_prefix("d").iloc[:, ::-1].to_parquet(path),
    "fenced.csv": lambda path: path.write_text(f"```csv\n{WIDE.to_csv()}```\n"),
}


def assert_is_the_space(space):
    assert (list(space.words), space.keys_are) == (KEYS, "items")
    np.testing.assert_allclose(space.vectors, MATRIX, atol=1e-6)


@pytest.mark.parametrize("name", FORMS)
def test_files_with_keys(tmp_path, name):
    FORMS[name](tmp_path / name)
    assert_is_the_space(embsim.load(tmp_path / name))


@pytest.mark.parametrize("row", ["{},{},{}", "{};{};{}", '{},"[{}, {}]"'])
def test_the_minus_sign_is_read_in_numbers_and_kept_in_keys(tmp_path, row):
    rows = [("a−b", "−0.5", "−1.5"), ("cat", "−2.5", "5e−1"), ("dog", "1.5", "−0.5")]
    space = embsim.load(write_lines(tmp_path / "a.csv", [row.format(*cells) for cells in rows]))
    assert (space.words, space.vectors.tolist()) == (("a−b", "cat", "dog"), [[-0.5, -1.5], [-2.5, 0.5], [1.5, -0.5]])


@pytest.mark.parametrize("options", [{}, {"sep": "\t", "header": False}])
def test_a_total_row_is_dropped_only_if_it_holds_the_sums(tmp_path, options):
    pd.concat([WIDE, WIDE.sum().round(2).to_frame("Total").T]).to_csv(tmp_path / "sums.csv", **options)
    space = embsim.load(tmp_path / "sums.csv")
    assert_is_the_space(space)
    assert [warning.code for warning in space.warnings] == ["total-row"]
    WIDE.rename({KEYS[-1]: "total"}).to_csv(tmp_path / "word.csv", **options)
    assert embsim.load(tmp_path / "word.csv").words[-1] == "total"


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        (["word,count", 'cat,"1,500"', "dog,20", 'Total,"1,520"'], []),
        (["word,count", "cat,30", "dog,20", "total,10"], ["total"]),
        (["cat", "dog", "total"], ["total"]),
        (["```csv", "word,count", "cat,30", "dog,20", "```"], []),
        (["```", "cat", "dog", "```", ""], []),
        (["cat", "dog", "```"], ["```"]),
    ],
)
@pytest.mark.parametrize("is_counted", [True, False])
def test_totals_and_fences_are_no_keys(tmp_path, lines, last, is_counted):
    keys = ["cat", "dog", *last]
    file = Location.of(write_lines(tmp_path / "keys.csv", lines))
    assert read_keys(file, None, len(keys) if is_counted else None) == keys


def test_keys_from_a_file_or_a_list(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX)
    np.savetxt(tmp_path / "vectors.tsv", MATRIX, delimiter="\t")
    metadata = write_lines(tmp_path / "metadata.tsv", ["sku\tcolour", *(f"{key}\tred" for key in KEYS)])
    for source in (tmp_path / "a.npy", tmp_path / "vectors.tsv", MATRIX):
        for keys in (KEYS, metadata, write_lines(tmp_path / "keys.txt", KEYS)):
            assert_is_the_space(embsim.load(source, keys=keys))
    for table in (WIDE, LISTS):
        assert_is_the_space(embsim.load(table))


def test_rows_are_paired_by_place_only_if_there_are_as_many(cli, tmp_path):
    moved = MATRIX.copy()
    moved[17], moved[3] = -moved[17], np.nan
    for name, matrix in {"a": MATRIX, "b": moved, "short": MATRIX[1:]}.items():
        np.save(tmp_path / name, matrix)
    [pair] = embsim.compare(tmp_path / "a.npy", tmp_path / "b.npy").pairs
    assert (pair.shared, pair.changed_words[0].word) == (99, "17")
    printed = cli("compare", tmp_path / "a.npy", tmp_path / "b.npy").out
    assert ("items" in printed, "word" in printed) == (True, False)
    with pytest.raises(InputError, match="100 rows and short has 99 rows"):
        embsim.compare(tmp_path / "a.npy", tmp_path / "short.npy")


def test_a_corpus_with_embeddings_stays_a_corpus_unless_asked(tmp_path):
    LISTS.assign(text=[f"these are the words of {key}" for key in KEYS]).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="is a corpus"):
        embsim.load(tmp_path / "a.parquet")
    assert_is_the_space(embsim.load(tmp_path / "a.parquet", key_column="key"))


def test_sparks_word2vec(spark, tmp_path):
    from pyspark.ml.feature import Word2Vec

    model = Word2Vec(vectorSize=3, minCount=1, inputCol="_1").fit(spark.createDataFrame([(["the", "cat", "sat"],)] * 9))
    model.save(str(tmp_path / "model"))
    model.getVectors().write.parquet(str(tmp_path / "vectors"))
    expected = {row.word: list(row.vector) for row in model.getVectors().collect()}
    for space in (embsim.load(tmp_path / name) for name in ("model", "vectors")):
        assert {word: space[word].tolist() for word in space.words} == expected


@pytest.mark.parametrize("name", ["pandas_vectors.csv", "spark_w2v.parquet", "emb.npy"])
def test_the_reported_cases(data, name):
    space, control = embsim.load(data.parent / "cases" / name), embsim.load(data.parent / "cases/ref.vec")
    np.testing.assert_allclose(space.vectors, control.vectors, atol=1e-4)
    assert name == "emb.npy" or space.words == control.words


@pytest.mark.parametrize("spoilt", ["n/a", "#DIV/0!", "about 0.5"])
def test_a_spoilt_cell_is_named_and_costs_no_dimension(tmp_path, spoilt):
    rows = ["word,p,q,r,s", " cat ,0.5,1.5,2.5,3.5", "  ", "dog,1.5,0.5,0.5,0.5", "eel,0.5,{},0.5,1.5"]
    space = embsim.load(write_lines(tmp_path / "clean.csv", [row.format(2.5) for row in rows]))
    assert (space.words, space.dim) == (("cat", "dog", "eel"), 4)
    with pytest.raises(embsim.InputError, match="column 'q', row 3: something else") as refusal:
        embsim.load(write_lines(tmp_path / "spoilt.csv", [row.format(spoilt) for row in rows]))
    assert spoilt not in str(refusal.value)


@pytest.mark.parametrize(
    "lines",
    [["label,word", "1,cat", "", "2,dog"], ["word\tn", "cat\t1", "dog\t2"], ["cat", "dog", ""], ["word", "cat", "dog"]],
)
def test_files_of_keys(tmp_path, lines):
    assert read_keys(Location.of(write_lines(tmp_path / "keys.csv", lines)), None, 2) == ["cat", "dog"]
