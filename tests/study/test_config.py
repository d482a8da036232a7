from datetime import date
from pathlib import Path

import pytest

from embsim import InputError
from embsim.io.stores.locations import Location
from embsim.study.config import read_study
from embsim.study.plan import make_plan

VALID = """\
store: store
settings: {min_count: 5}
corpora:
  no: {path: 2026-01-31, language: no}
  wiki-en: &wiki {path: "wiki/{date:%Y/%m/%d}", language: en, last_days: 2, dim: 50}
  news-en: {<<: *wiki, path: "news/{date}"}
dictionaries: {en-no: en-no.txt}
comparisons:
  - {a: "*", b: "*-en"}
  - {a: news-en, b: wiki-en, permutations: 99}
  - {a: news-en, days_ago: 7}
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        (tmp_path / "study.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_study(Location.of(tmp_path / "study.yaml"))

    return write_and_read


@pytest.mark.parametrize("content", [VALID, "\ufeff" + VALID.replace("\n", "\r\n"), VALID.encode("utf-16")])
def test_patterns_dictionaries_and_dates(read, tmp_path, content):
    plan = make_plan(read(content), date(2026, 3, 1))
    assert [
        (p.a.name, p.b.name, any(leg.reverse for leg in p.entry.route), p.entry.given.get("permutations", 0))
        for p in plan.pairs
    ] == [
        ("no", "wiki-en", True, 0),
        ("no", "news-en", True, 0),
        ("wiki-en", "news-en", False, 99),
        ("news-en", "news-en@-7d", False, 0),
    ]
    paths = {
        name: [str(Path(each.url).relative_to(tmp_path)) for each in corpus.listing.locations]
        for name, corpus in plan.corpora.items()
    }
    assert paths["no"] == ["2026-01-31"]
    assert paths["wiki-en"] == ["wiki/2026/02/28", "wiki/2026/03/01"]
    assert paths["news-en@-7d"] == ["news/2026-02-21", "news/2026-02-22"]
    assert (plan.corpora["news-en"].settings.dim, plan.corpora["news-en"].settings.min_count) == (50, 5)


def test_every_mistake_is_reported_at_once_with_its_line(read):
    with pytest.raises(InputError) as raised:
        read("""\
stor: store
settings: {min_cuont: 5, dim: many}
corpora:
  en: {path: a, language: en}
  de: {path: "${NOT_SET}", language: de, last_days: 3}
  fr: {language: fr}
  en: {path: b, language: en}
comparisons:
  - {a: en, b: de}
  - {a: enn, b: de, permutations: -1}
""")
    assert all(
        mistake in str(raised.value)
        for mistake in (
            "has 11 mistakes",
            "line 1: stor: is not known. Did you mean 'store'?",
            "line 1: store: is missing",
            "line 2: settings.min_cuont: is not a setting. Did you mean 'min_count'?",
            "line 2: settings.dim: must be a whole number",
            "line 5: corpora.de.last_days: needs {date}",
            "line 5: corpora.de.path: the environment variable NOT_SET",
            "line 6: corpora.fr.path: is missing",
            "line 7: corpora.en: is given twice",
            "line 9: comparisons[1]: needs a dictionary. Add de-en",
            "line 10: comparisons[2].a: 'enn' matches no corpus. Did you mean 'en'?",
            "line 10: comparisons[2].permutations",
        )
    ), raised.value


def test_the_example_study_is_valid():
    assert len(read_study(Location.of(Path(__file__).parents[2] / "conf/nightly.yaml")).pairs) == 3
