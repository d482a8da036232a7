import os
from pathlib import Path

import pyspark
import pytest

import embsim
from embsim.engines.spark.java import find_java
from embsim.io.stores.locations import Location
from tests.cluster.services import S3Server, standalone_cluster
from tests.samples import topical_lines

STUDY = """
store: {root}/{store}
settings: {{min_count: 5, dim: 10}}
corpora:
  news: {{path: "{root}/corpora/news/"}}
  law: {{path: "{root}/corpora/law/dt={{date}}/*.txt"}}
  talk: {{path: "{root}/corpora/talk.txt"}}
comparisons:
  - {{a: news, b: "*"}}
  - {{a: news, b: law, permutations: 3}}
"""
DATE = "2026-01-31"


@pytest.fixture(scope="session")
def tools(temporary_files):
    folder = os.environ.get("EMBSIM_CLUSTER_TOOLS")
    if not folder:
        pytest.skip("run `make test-cluster`, which fetches the servers")
    os.environ["JAVA_HOME"] = str(find_java(pyspark.__version__))
    os.environ["JAVA_TOOL_OPTIONS"] = f"-Djava.io.tmpdir={temporary_files}"  # Java ignores TMPDIR
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def s3(tools, tmp_path_factory):
    server = S3Server(tools / "minio/bin/minio", tmp_path_factory.mktemp("s3"))
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        Location("s3://bucket").with_filesystem(lambda filesystem, path: filesystem.mkdir(path))
        upload_corpora("s3://bucket")
        yield server
    server.stop()


@pytest.fixture(scope="session")
def standalone(tools, tmp_path_factory):
    with standalone_cluster(tmp_path_factory.mktemp("standalone")) as cluster:
        yield cluster


def upload_corpora(root):
    files = {"news/a.txt": (0, 0), "news/deep/b é.txt": (1, 0), f"law/dt={DATE}/c.txt": (2, 1), "talk.txt": (3, 0)}
    for name, recipe in files.items():
        Location.of(f"{root}/corpora/{name}").write("\n".join(topical_lines(1000, *recipe)).encode())


def write_study(folder, root, store):
    (folder / "study.yaml").write_text(STUDY.format(root=root, store=store))
    return folder / "study.yaml"


def scores(result):
    assert not result["failed"], result["failures"]
    return [
        value for pair in result["pairs"] for value in (pair["cca"], pair["heldout"], *pair.get("null_heldout", ()))
    ]


@pytest.fixture(scope="session")
def expected(tools, tmp_path_factory):
    """The study's scores, computed from local files without the study machinery."""
    root = tmp_path_factory.mktemp("local")
    upload_corpora(root)
    news, law, talk = (root / "corpora" / name for name in ("news", "law", "talk.txt"))
    tested = embsim.permutation_test(news, law, permutations=3, min_count=5, dim=10)
    compared = embsim.compare(news, talk, min_count=5, dim=10).pairs[0]
    return pytest.approx(scores({"failed": [], "pairs": [tested.to_dict(), compared.to_dict()]}), abs=1e-6)
