import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

import embsim
from embsim import InputError, Space
from embsim.io.stores.locations import Location
from tests.samples import random_space


@pytest.fixture
def saved(tmp_path):
    embsim.embed(random_space(), tmp_path / "space")
    return tmp_path / "space"


@pytest.mark.parametrize("store", ["local", "memory"])
def test_a_space_comes_back_whole(tmp_path, store):
    url = tmp_path / "a b" if store == "local" else "memory://spaces/a"
    space = random_space()
    embsim.embed(space, url)
    loaded = embsim.load(url)
    assert loaded.words == space.words
    np.testing.assert_array_equal(loaded.vectors, space.vectors)


def test_the_files_are_plain_parquet_and_json(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    assert manifest["format_version"] == 3
    assert pq.read_table(saved / manifest["data"]["file"]).column_names == ["word", "vector"]


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("manifest.json", None, "never finished"),
        ("manifest.json", lambda data: data[:60], "damaged"),
        ("manifest.json", lambda data: data.replace(b'version": 3', b'version": 9'), "Upgrade embsim"),
        ("*.parquet", None, "has lost"),
        ("*.parquet", lambda data: data[:500] + b"x" + data[501:], "checksum"),
    ],
)
def test_a_damaged_space_is_refused(saved, pattern, damage, message):
    [file] = saved.glob(pattern)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(InputError, match=message):
        embsim.load(saved)


def test_an_interrupted_save_leaves_the_earlier_space(saved, monkeypatch):
    write = Location.write

    def fail_at_manifest(location, data):
        if location.name == "manifest.json":
            raise KeyboardInterrupt
        write(location, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Location, "write", fail_at_manifest)
        embsim.embed(random_space(seed=1), saved)
    np.testing.assert_array_equal(embsim.load(saved).vectors, random_space().vectors)
    embsim.embed(random_space(seed=2), saved)
    assert len(list(saved.iterdir())) == 2


def test_other_peoples_folders_are_not_written_to(tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(InputError, match="Name another"):
        embsim.embed(random_space(), tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "{}"


@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.vec.gz", "out.bin.bz2"])
def test_gensim_loads_an_export_exactly(tmp_path, name):
    vectors = (random_space(3, 4).vectors * [1, 1e-8, 1e8, 1]).astype(np.float32)
    embsim.export(Space(("žluť", "New York", "語"), vectors), tmp_path / name)
    loaded = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    assert loaded.index_to_key == ["žluť", "New_York", "語"]
    np.testing.assert_array_equal(loaded.vectors, vectors)
