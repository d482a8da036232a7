"""Real models, which are fetched from the Hugging Face hub. `make test-encoders` installs what they need."""

import json
import shutil
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import embsim
from embsim.encoders.encoder import Encoder
from embsim.encoders.memo import Memo
from embsim.engines.local import LocalEngine
from embsim.io.stores.locations import Location
from tests.cluster.services import SMALL_WORKERS, as_options, standalone_cluster, submit
from tests.samples import tickets, write_records

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs embsim[encoders]"),
]


def encode(model, texts):
    return Encoder.of(model).encode(texts, LocalEngine(), "texts")


@pytest.fixture
def model_folder(tmp_path):
    return shutil.copytree(Encoder.of(MODEL).source.folder, tmp_path / "model")


@pytest.fixture
def sides(tmp_path):
    return [
        write_records(tmp_path / "old.jsonl", tickets(120, 1)),
        write_records(tmp_path / "new.jsonl", tickets(100, 2, strange=30)),
    ]


def change(file, **keys):
    file.write_text(json.dumps(json.loads(file.read_text()) | keys))


def test_the_vectors_are_the_librarys_with_the_models_own_prompt(model_folder):
    from sentence_transformers import SentenceTransformer

    texts = ["My card has not arrived.", "Wo ist meine Karte?", "refund", "My card has not arrived."]
    plain = encode(MODEL, texts)
    change(model_folder / "config_sentence_transformers.json", prompts={"a": "Topic: "}, default_prompt_name="a")
    for model, found in ((MODEL, plain), (str(model_folder), encode(model_folder, texts))):
        assert found == pytest.approx(SentenceTransformer(model).encode(texts, normalize_embeddings=True), abs=1e-4)


def test_the_end_of_a_long_text_counts():
    start, end = "The kettle boils water quickly. " * 80, "The striker scored a late goal. " * 80
    whole, of_start, of_end = encode(MODEL, [start + end, start, end])
    assert whole @ of_end == pytest.approx(whole @ of_start, abs=0.15)


def test_a_models_own_code_is_not_run(model_folder, tmp_path):
    (model_folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    change(model_folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.A", "AutoModel": "own.B"})
    with pytest.raises(embsim.InputError, match="Name another"):
        encode(model_folder, ["a text"])
    assert not (tmp_path / "ran").exists()


def test_a_study_encodes_a_text_once_for_each_revision(model_folder, sides, tmp_path, monkeypatch):
    asked = []
    original = Encoder._encode_distinct
    monkeypatch.setattr(
        Encoder, "_encode_distinct", lambda self, texts, **rest: asked.extend(texts) or original(self, texts, **rest)
    )
    study = {
        "store": "store",
        "settings": {"encoder": "model"},
        "corpora": {"old": "old.jsonl", "new": "new.jsonl"},
        "comparisons": [{"a": "new", "b": "old", "alert_new_share": 0.1}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))

    def run():
        asked.clear()
        result = embsim.run_study(tmp_path / "study.yaml", "2026-03-01")
        return len(asked), [alert.kind for alert in result.alerts]

    assert run() == (220, ["drift"])
    write_records(sides[1], tickets(50, 3))
    assert run() == (50, [])
    change(model_folder / "1_Pooling/config.json", pooling_mode_mean_tokens=False, pooling_mode_cls_token=True)
    assert run() == (170, [])


def test_a_damaged_memo_is_made_again(tmp_path):
    memo = Memo(Location.of(tmp_path), "revision")
    (tmp_path / f"{memo.key_of('corpus')}.npz").write_bytes(b"PK broken")
    assert memo.recall("corpus", ["a", "b"], lambda texts: np.eye(2)).tolist() == [[1, 0], [0, 1]]
    assert memo.recall("corpus", ["b"], None).tolist() == [[0, 1]]


def test_executors_without_the_hub_give_what_the_driver_does(sides, tmp_path):
    expected = embsim.drift(*sides, encoder=MODEL, permutations=99)
    cut_off = {"spark.executorEnv.HF_HUB_OFFLINE": 1, "spark.executorEnv.HF_HOME": tmp_path / "empty"}
    options = as_options(SMALL_WORKERS | cut_off | {"spark.cores.max": 1})
    with standalone_cluster(tmp_path) as (url, _):
        arguments = "drift", *sides, "--encoder", MODEL, "--permutations", 99, "--json"
        done = submit(url, *arguments, options=options, PYSPARK_PYTHON=sys.executable)
    assert done.returncode == 0, done.stderr[-3000:]
    found = json.loads(done.stdout)
    assert (found["engine"], found["p_value"], found["encoder"]) == ("spark", expected.p_value, expected.encoder)
    assert found["new_share"] == pytest.approx(expected.new_share)
    assert list(tmp_path.glob("*/app-*/*/embsim-model-*"))
