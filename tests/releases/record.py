"""Records what the installed embsim stores and offers, for later versions to be held to.

Run it once for each release, with that release installed: `python -m tests.releases.record NAME`.
With `--tables-only` it leaves out `COMMANDS`, which are slow to check and which an earlier release may cover.
"""

import dataclasses
import inspect
import json
import os
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import embsim
from embsim.cli import commands, main
from tests.samples import tickets, topical_lines, words, write_lines

SMALL = "--min-count 5 --dim 5"
# local:// is relative to the working folder, which keeps this machine's paths out of the cache's keys.
STUDY = """\
store: store
settings: {min_count: 5, dim: 5}
corpora:
  news: {path: "local://inputs/news.txt", language: en}
  daily: {path: "local://inputs/{date}.txt", language: en}
  cipher: {path: "local://inputs/cipher.txt", language: zz}
dictionaries: {en-zz: "local://inputs/en-zz.txt"}
comparisons:
  - {a: daily, b: news, alert_drop: 0.3, alert_below: 0.1, permutations: 3, relative: true}
  - {a: daily, b: cipher, alert_drop: 0.3}
"""
COMMANDS = {
    "embed": f"embed inputs/news.txt --out space {SMALL}",
    "compare": f"compare space inputs/law.txt inputs/2026-01-01.txt --joint --out compared {SMALL}",
    "relative": f"compare inputs/news.txt inputs/law.txt --relative {SMALL}",
    "cleaned": f"compare space inputs/cipher.txt --dictionary inputs/en-zz.txt --clean-dictionary {SMALL}",
    "rank": f"rank space inputs/law.txt inputs/2026-01-01.txt {SMALL}",
    "test": f"test inputs/news.txt inputs/law.txt --permutations 4 --out tested {SMALL}",
    "translated": f"test inputs/news.txt inputs/cipher.txt --dictionary inputs/en-zz.txt --permutations 2 {SMALL}",
    "map": "map space compared/joint/law --loss lmd --map-epochs 2 --both-directions --out mapped",
    "joint map": "map compared/joint/law compared/joint/2026-01-01 space",
    "translate": "translate space compared/joint/law aaab --mapping mapped",
    "plan": "run study.yaml --date 2026-01-01 --dry-run",
    "first run": "run study.yaml --date 2026-01-01",
    "run": "run study.yaml --date 2026-01-02",
    "prune": "prune store --older-than 0 --dry-run",
}

ADDRESS = "quillon.varga@example.com"
BROKEN = '{"text": "Zebulon owes the florist'
TABLE_STUDY = """\
store: store
settings: {min_count: 2, dim: 3}
corpora:
  tickets: "local://inputs/{date}.jsonl"
  baseline: "local://inputs/2026-01-01.jsonl"
  news: "local://inputs/news.txt"
comparisons:
  - {a: tickets, b: baseline, alert_new_share: 0.05, alert_volume: 0.4, group_by: product}
  - {a: tickets, b: news, alert_drop: 0.9, noise: true}
"""
TABLE_COMMANDS = (
    "embed local://inputs/2026-01-02.jsonl --out space --min-count 2 --dim 3",
    "export space exported.vec",
    "select local://inputs/news.txt local://inputs/2026-01-01.jsonl --documents 10 --out selection",
    "run study.yaml --date 2026-01-02",
)
REPORTED = {
    "drift": "drift local://inputs/2026-01-01.jsonl local://inputs/2026-01-02.jsonl --group-by product",
    "no-drift": "drift local://inputs/2026-01-02.jsonl local://inputs/2026-01-03.jsonl --hide-text",
    "words": "words local://inputs/news.txt space --top 5 --min-count 2 --dim 3",
    "rank": "rank space local://inputs/news.txt local://inputs/2026-01-01.jsonl --min-count 2 --dim 3",
}
"""Only their results are kept."""


def write_tables():
    """The later days hold a broken record, and many that name an address."""
    for day in (1, 2, 3):
        records = [{**ticket, "text": ticket["text"][:49]} for ticket in tickets(100, day)]
        for record in records[:30] if day > 1 else ():
            record.update(product=ADDRESS, text=f"refund wanted by {ADDRESS} {record['text'][:9]}")
        write_lines(Path(f"inputs/2026-01-0{day}.jsonl"), [*map(json.dumps, records), *[BROKEN] * (day > 1)])
    write_lines(Path("inputs/news.txt"), topical_lines(100))
    Path("study.yaml").write_text(TABLE_STUDY)


def record_tables():
    write_tables()
    fix_times(Path("inputs"))
    os.environ["EMBSIM_RUN"] = "recorded"
    for command in TABLE_COMMANDS:
        with suppress(SystemExit):
            main(command.split())
    record_results()
    identity = Path("store/studies/study.json")  # the one file that says where it was recorded
    identity.write_text(identity.read_text().replace(str(Path.cwd()), "/recorded"))
    for drawn in [*Path().rglob("*.html"), *Path().rglob("*.tex"), *Path().rglob("*.csv")]:
        drawn.unlink()


def record_results():
    for name, command in REPORTED.items():
        Path("results", name).mkdir(parents=True)
        Path("results", name, "results.json").write_text(json.dumps(output_of(command)) + "\n")


def record_commands():
    write_inputs()
    fix_times(Path("inputs"))
    outputs = {name: {"command": command, "output": output_of(command)} for name, command in COMMANDS.items()}
    Path("outputs.json").write_text(json.dumps(outputs) + "\n")
    for drawn in [*Path("store/runs").rglob("*.*"), *Path("tested").glob("*"), *Path("mapped").glob("*.*")]:
        if drawn.suffix != ".json":
            drawn.unlink()


def write_inputs():
    recipes = {"news": (0, 0), "law": (1, 1), "2026-01-01": (2, 0), "2026-01-02": (3, 0), "2026-01-03": (4, 1)}
    for name, recipe in recipes.items():
        write_lines(Path(f"inputs/{name}.txt"), topical_lines(300, *recipe, size=120, topics=6))
    foreign = topical_lines(300, 5, size=120, topics=6)
    write_lines(Path("inputs/cipher.txt"), ["z" + line.replace(" ", " z") for line in foreign])
    write_lines(Path("inputs/en-zz.txt"), [f"{word} z{word}" for word in words(120)])
    Path("study.yaml").write_text(STUDY)


def fix_times(folder):
    """A cache's keys hold the files' times, which git does not keep."""
    for path in folder.iterdir():
        os.utime(path, (1e9, 1e9))


def output_of(command):
    with redirect_stdout(printed := StringIO()), suppress(SystemExit):
        main([*command.split(), "--json"])
    return json.loads(printed.getvalue())


def flags():
    return {
        name: {
            flag: getattr(each.type, "choices", ())
            for each in commands.get_command(None, name).params
            for flag in spellings(each)
        }
        for name in commands.list_commands(None)
    }


def spellings(parameter):
    return [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]


def callables():
    for name in set(embsim.__all__) - {"__version__", "EmbsimError", "InputError"}:
        yield name, (public := getattr(embsim, name))
        for method, function in inspect.getmembers(public, inspect.isfunction):
            if not method.startswith("_"):
                yield f"{name}.{method}", function


def signatures():
    return {
        name: [
            [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
            for each in inspect.signature(function).parameters.values()
        ]
        for name, function in sorted(callables())
    }


def attributes():
    classes = filter(dataclasses.is_dataclass, (getattr(embsim, name) for name in embsim.__all__))
    return {
        each.__name__: sorted(name for name in {*dir(each), *each.__dataclass_fields__} if not name.startswith("_"))
        for each in classes
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / sys.argv[1]
    jobs = sorted(path.name for path in (Path(__file__).parents[2] / "jobs").glob("*.py"))
    folder.mkdir()
    os.chdir(folder)
    interface = {"flags": flags(), "signatures": signatures(), "attributes": attributes(), "jobs": jobs}
    Path("interface.json").write_text(json.dumps(interface) + "\n")
    if "--tables-only" not in sys.argv:
        record_commands()
    Path("tables").mkdir()
    os.chdir("tables")
    record_tables()
