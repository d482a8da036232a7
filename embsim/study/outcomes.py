"""How each run ended, for a launcher that cannot see the driver's exit status."""

import os
import uuid
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

from embsim.io.saved.formats import Format, digest
from embsim.io.stores.locations import Location, without_secrets
from embsim.study.model import Study

OUTCOME = Format("embsim outcome", 1)


def record_outcome(study: Study, status: int, messages: Sequence[str]) -> None:
    run = os.environ.get("EMBSIM_RUN") or uuid.uuid4().hex
    finished = datetime.now(timezone.utc).isoformat(timespec="seconds")
    content = {"study": study.name, "run": run, "finished": finished, "status": status}
    OUTCOME.write(_file(study, run), content | {"messages": list(map(without_secrets, messages))})


def outcome_of(study: Study, run: str) -> dict[str, Any] | None:
    file = _file(study, run)
    return OUTCOME.read(file) if file.kind() else None


def _file(study: Study, run: str) -> Location:
    return study.store / "outcomes" / f"{study.name}-{digest(run)}.json"
