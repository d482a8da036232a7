import shutil

import pytest
from playwright.sync_api import sync_playwright

import embsim
from tests.report.conftest import HOSTILE, SCRIPTS, results_for
from tests.samples import tickets, write_records
from tests.streams import FAULTS, OUTAGE, about, stream

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report on a phone, and fails the test on any error, dialog, request or sideways scrolling."""
    page = browser.new_page(viewport={"width": 390, "height": 800})
    incidents = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda incident: incidents.append(incident))
    page.on("request", lambda request: request.url.startswith("data:") or incidents.append(request.url))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert incidents.pop(0) == page.url
        return page

    yield open_report
    assert incidents == []
    page.close()


@pytest.mark.parametrize("corpora", [2, 12, 40])
@pytest.mark.slow
def test_reports_fit_a_phone_and_keep_words_as_text(visit, report_of, corpora):
    page = visit(report_of(results_for(corpora)))
    text = page.inner_text("body")
    assert all(word in text for word in (*HOSTILE, *SCRIPTS))
    assert page.locator("script").count() == 1
    assert page.locator("figure svg").count() == (3 if corpora == 2 else 4)


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<svg"), ("png", b"\x89PNG")])
@pytest.mark.slow
def test_figures_can_be_saved(visit, report_of, kind, start):
    page = visit(report_of(results_for(3)))
    with page.expect_download() as download:
        page.click(f"#matrix button[value={kind}]")
    assert download.value.suggested_filename == f"matrix.{kind}"
    assert download.value.path().read_bytes().startswith(start)


@pytest.mark.slow
def test_a_study_shows_its_tests_languages_and_history(visit, report_of):
    document = results_for(4) | {"command": "run", "study": "s", "date": "2026-01-02", "alerts": []}
    for each, (language, domain) in zip(document["inputs"], ("ax", "ay", "bx", "by"), strict=True):
        each |= {"language": language, "domain": domain}
    first = document["pairs"][0]
    first |= {"permutations": 3, "null_cca": [0.9] * 3, "null_heldout": [0.8, 0.9, 0.85], "unit": "line"}
    first |= {"p_value": 0.25, "p_value_cca": 0.25, "different": False, "effect_size": 0.1}
    day = {"a": first["a"], "b": first["b"], "heldout": 0.5, "heldout_low": 0.4, "heldout_high": 0.6}
    document["history"] = [{**day, "date": "2026-01-01", "alert": None}, {**day, "date": "2026-01-02", "alert": "fell"}]
    page = visit(report_of(document))
    assert "no evidence" in page.inner_text(".answer")
    assert page.locator("#null-1, #domains-1, #history").count() == 3


@pytest.mark.slow
def test_quoted_documents_stay_text(visit, report_of, tmp_path):
    new = [row | {"id": HOSTILE[0], "text": f"{HOSTILE[0]} {row['text']}"} for row in tickets(100, 1, strange=50)]
    sides = write_records(tmp_path / "a.jsonl", tickets(100, 0)), write_records(tmp_path / "b.jsonl", new)
    embsim.drift(*sides, group_by="id").save(tmp_path)
    page = visit(tmp_path)
    assert (HOSTILE[0] in page.inner_text(".examples"), page.locator("script").count()) == (True, 1)


@pytest.mark.slow
def test_a_timeline_opens_with_one_sentence_and_one_chart(visit, tmp_path):
    topic = [row | {"text": f"{row['text']} {HOSTILE[2]}", "product": HOSTILE[0]} for row in about(OUTAGE, 37, 30)]
    embsim.timeline(
        [*stream(38, {36: FAULTS["fall"]}), *topic], time_column="created", group_by="product", out=tmp_path
    )
    page = visit(tmp_path)
    assert "is unusual" in page.inner_text(".answer")
    assert all(text in page.inner_text("body") for text in (HOSTILE[0], HOSTILE[2], "Too few records"))
    assert (page.locator("figure svg").count(), page.locator("script").count()) == (3, 1)
