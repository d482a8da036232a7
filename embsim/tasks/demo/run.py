"""The demo, on real text that embsim's dependencies already ship."""

import textwrap
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from embsim.options import RunOptions
from embsim.scratch import temporary_folder
from embsim.tasks.command import out_flag, task_command
from embsim.tasks.compare.view import printed_words
from embsim.tasks.demo.corpora import write_corpora
from embsim.tasks.rank.run import Ranking, RankingView, rank
from embsim.tasks.results import check_out, saved


class DemoView(RankingView):
    def terminal(self) -> list[str]:
        nearest, *_, farthest = self.pairs
        explanation = (
            f"Nearest to scipy-1 is {nearest['b']}, and farthest is {farthest['b']}. scipy-1 and scipy-2 are random "
            "halves of SciPy's manual. similarity is how alike the words are: 1 for one source, whatever the sizes. "
            "heldout is how alike their use is, beside what one domain gives at this size. cca is the paper's score, "
            "and chance is what it gives for words paired at random."
        )
        return [self.summary().to_text(), textwrap.fill(explanation, 100), printed_words(farthest)]


@dataclass(frozen=True)
class Demo(Ranking):
    command = "demo"
    view_type = DemoView


@task_command(RunOptions, DemoView)
@out_flag()
def command(out: str | None, **options: Any) -> Demo:
    check_out(Demo, out, options)
    with temporary_folder() as scratch:
        folder = Path(out, "corpora") if out and "://" not in out else Path(scratch)
        target, *candidates = write_corpora(folder, bool(options.get("overwrite")))
        ranking = rank(target, *candidates, **options)
    return saved(Demo(*(getattr(ranking, field.name) for field in fields(ranking))), out, options)
