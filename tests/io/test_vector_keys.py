"""Vectors pair by key, however the keys are spelled and wherever they stand."""

import json
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import embsim
from embsim import InputError, Space
from tests.samples import random_space, write_lines, write_records

IDS = np.arange(1001, 1061)
MATRIX = random_space(60, 4).vectors
ORDER = np.random.default_rng(0).permutation(60)
SHUFFLED = Space(tuple(map(str, IDS[ORDER])), MATRIX[ORDER], "shuffled", keys_are="items")
SPELLINGS = {
    "float": IDS.astype(float),
    "float32": IDS.astype(np.float32),
    "integer": IDS,
    "text": [f"{number}.0" for number in IDS],
    "exponent": [f"{number:.3e}" for number in IDS],
}


def wide(ids, name="sku", position=0, dimensions=("d0", "d1", "d2", "d3")):
    table = pd.DataFrame(MATRIX, columns=list(dimensions))
    table.insert(position, name, ids)
    return table


def assert_pairs_by_key(source, other=SHUFFLED, **options):
    [pair] = embsim.compare(source, other, **options).pairs
    assert (pair.shared, len(pair.correlations)) == (60, 4)
    assert (pair.heldout, pair.cka) == pytest.approx((1, 1), abs=1e-5)


def records(ids):
    return [{"values": row, "sku": key} for key, row in zip(np.asarray(ids).tolist(), MATRIX.tolist(), strict=True)]


FILES = {
    "first.csv": lambda path, ids: wide(ids).to_csv(path, index=False),
    "last.tsv": lambda path, ids: wide(ids, "id", 4).to_csv(path, sep="\t"),
    "numbered.csv": lambda path, ids: wide(ids, "code1", 2).to_csv(path, index=False),
    "unnumbered.csv": lambda path, ids: wide(ids, "sku", 2, "wxyz").to_csv(path, index=False),
    "series.csv": lambda path, ids: wide(ids, "V1", 0, ["V2", "V3", "V4", "V5"]).set_axis(range(1, 61)).to_csv(path),
    "headless.csv": lambda path, ids: wide(ids).to_csv(path, index=False, header=False),
    "words.txt": lambda path, ids: wide(ids).to_csv(path, sep=" ", index=False, header=False),
    "wide.parquet": lambda path, ids: wide(ids, position=4).to_parquet(path),
    "indexed.parquet": lambda path, ids: wide(ids).set_index("sku").to_parquet(path),
    "lists.parquet": lambda path, ids: pd.DataFrame(records(ids)).to_parquet(path),
    "lists.jsonl": lambda path, ids: write_records(path, records(ids)),
    "arrays.npz": lambda path, ids: np.savez(path, vectors=MATRIX, sku=ids),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files(tmp_path, name, spelling):
    FILES[name](tmp_path / name, SPELLINGS[spelling])
    assert_pairs_by_key(tmp_path / name)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_python_objects(tmp_path, spelling):
    ids = SPELLINGS[spelling]
    assert_pairs_by_key(wide(ids))
    assert_pairs_by_key(wide(ids).set_index("sku"))
    assert_pairs_by_key(wide(ids, "sku", 1, "wxyz"), key_column="sku")
    assert_pairs_by_key(pd.Series(list(MATRIX), ids))
    assert_pairs_by_key(dict(zip(ids, MATRIX, strict=True)))
    assert_pairs_by_key(MATRIX, keys=ids)
    assert_pairs_by_key(MATRIX, keys=write_lines(tmp_path / "keys.txt", map(str, ids)))


def test_a_range_of_ids_is_kept_in_pandas_metadata(tmp_path):
    table = pd.DataFrame(MATRIX, range(1001, 1061), list("wxyz"))
    table.to_parquet(tmp_path / "a.parquet")
    for source in (table, pa.table(table), tmp_path / "a.parquet"):
        assert_pairs_by_key(source)


def test_an_index_with_gaps_holds_keys(tmp_path):
    ids = [0, 1, 2, *range(10, 67)]
    pd.DataFrame(MATRIX, ids).to_csv(tmp_path / "a.csv")
    assert embsim.load(tmp_path / "a.csv").words == tuple(map(str, ids))


def test_uuids_as_bytes_meet_their_text():
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(number)) for number in IDS]
    table = pa.table({"sku": pa.array([key.bytes for key in ids], pa.binary(16)), "values": MATRIX.tolist()})
    assert_pairs_by_key(table, wide(list(map(str, ids)))[::-1])


def test_mappings_and_joint_spaces_pair_numbers_too():
    spelled = wide(SPELLINGS["text"])
    assert embsim.fit_mapping(spelled, SHUFFLED).test.lmd_accuracy[1] == 1
    assert embsim.compare(spelled, SHUFFLED, joint=True).joint.shared == 60


@pytest.mark.parametrize("name", ["first.csv", "wide.parquet", "lists.jsonl", "arrays.npz"])
def test_large_ids_stay_exact(tmp_path, name):
    ids = IDS + 2**62
    FILES[name](tmp_path / name, ids)
    assert_pairs_by_key(tmp_path / name, wide([f"{number}.0" for number in ids])[::-1])


@pytest.mark.parametrize("ids", [IDS * 2.0**44, np.float32(IDS * 2**15)])
def test_floats_that_may_have_lost_digits_are_refused(ids):
    with pytest.raises(InputError, match="row 1: the key is a float too large"):
        embsim.load(wide(ids))


def test_keys_that_are_text_stay_apart():
    keys = ["007", "7", "1.1", "1.10", "1", "1.0", *map(str, IDS[6:])]
    assert_pairs_by_key(wide(keys, "id"), wide(keys, "id")[::-1])
    with pytest.raises(InputError, match=r"share 0 items.*digits with leading zeros.*are numbers"):
        embsim.compare(wide([f"0{number}" for number in IDS]), SHUFFLED)


def test_rows_without_a_key_are_not_paired():
    table = wide(np.where(IDS % 20, IDS, np.nan))
    result = embsim.compare(table, table[::-1])
    assert (result.pairs[0].shared, "3 rows without a key" in result.warnings[0]) == (57, True)


@pytest.mark.parametrize("name", ["id", "sku"])
def test_rows_that_were_exported_several_times_count_once(name):
    assert_pairs_by_key(pd.concat([wide(IDS.astype(float), name)] * 5, ignore_index=True))


@pytest.mark.parametrize("column", [IDS // 2, IDS + 0.5, [f"page {number % 30}" for number in IDS]])
def test_a_column_that_may_hold_keys_is_never_paired_by_place(column):
    table = wide(column)
    with pytest.raises(InputError, match=r"whether sku holds its keys.*`key_column`"):
        embsim.compare(table, table)
    assert_pairs_by_key(table, keys=IDS)


def test_labels_and_flat_dimensions_are_no_keys():
    table = wide(["cat", "dog"] * 30, "kind").assign(d4=0.0, d5=[0.0, 1.0, 1.0] * 20)
    space = embsim.load(table)
    assert (space.keys_are, space.dim, space.warnings) == ("60 rows", 6, ())


@pytest.mark.parametrize(
    ("form", "shape"), [("/c/en/{}", "start with the same prefix"), ("{}_NOUN", "end in an underscore and a tag")]
)
def test_keys_that_do_not_match_are_described_and_not_quoted(form, shape):
    plain = random_space(60, 4)
    marked = embsim.load(MATRIX, keys=[form.format(word) for word in plain.words])
    with pytest.raises(InputError, match=shape) as refusal:
        embsim.compare(marked, plain)
    assert not any(part in str(refusal.value) for part in (*plain.words, "/c/", "NOUN", "languages"))


def test_a_dictionary_that_does_not_match_is_not_quoted():
    space = random_space(60, 4)
    with pytest.raises(InputError, match=r"2 pairs, 1 have their first word in .* 0 their second") as refusal:
        embsim.compare(space, space, dictionary=[("aaaa", "secret"), ("hidden", "secret")])
    assert not any(word in str(refusal.value) for word in ("aaaa", "secret", "hidden"))


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("a.vec", ["cat 0.5 0.5", "dog 0.5 1.5", "secret 0.5 secret"], "line 3"),
        ("a.csv", ["id,v", 'cat,"[0.5, 1]"', 'dog,"[0.5, 2]"', 'secret,"[0.5, secret]"'], "row 3"),
        ("a.csv", ["id,v", 'cat,"[0.5, 1]"', 'secret,"[0.5, 1, 2]"', 'dog,"[0.5, 2]"'], "row 2: 3 numbers where 2"),
        ("a.jsonl", [json.dumps({"id": "cat", "v": [0.5, 1]}), "", '{"id": "secret", "v": [0.5'], "line 3"),
        ("a.jsonl", [json.dumps({"id": n, "v": [0.5, n]}) for n in (1, 2, "secret")], "row 3"),
    ],
)
def test_errors_name_the_place_and_quote_nothing(tmp_path, name, lines, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        embsim.load(write_lines(tmp_path / name, lines))
    assert "secret" not in str(refusal.value)
