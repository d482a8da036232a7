import logging

from embsim import progress


def test_only_a_long_stage_is_logged(caplog, monkeypatch):
    with caplog.at_level(logging.INFO, "embsim"):
        for title, notable_seconds in (("Quick", float("inf")), ("Long", 0)):
            monkeypatch.setattr(progress, "NOTABLE_SECONDS", notable_seconds)
            with progress.stage(title):
                pass
    assert [record.stage for record in caplog.records] == ["Long"]
