import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
import pytest

import embsim
from embsim.io.records.folders import input_files
from embsim.io.saved.selections import Parts, recover
from embsim.io.stores.locations import Location
from embsim.io.stores.remote import filesystem_for
from embsim.threads import side_by_side
from tests.cluster.conftest import DATE, scores, write_study
from tests.cluster.services import ROOT, SMALL_WORKERS, as_options, submit
from tests.samples import correlated_spaces
from tests.tasks.test_publishing import shown, staged, two_selections

# Runs the command, but dies without warning just before its Nth write to the store.
DYING_DRIVER = """
import itertools, os, signal, sys
from embsim.cli import main
from embsim.io.stores.locations import Location
create, writes = Location.create, itertools.count(1)
def create_or_die(location):
    if next(writes) == int(sys.argv[1]):
        os.killpg(0, signal.SIGKILL)
    return create(location)
Location.create = create_or_die
main(sys.argv[2:])
"""

# Runs a job in which the first executor to count dies in mid-count.
DYING_EXECUTOR = """
import os, sys, psutil
from embsim.cli import job
from embsim.tasks.embed import building
marker, scatter = os.environ["MARKER"], building.RowPlan.scatter
class Plan(building.RowPlan):
    def scatter(self, triangle):
        yield from scatter(self, triangle)
        try:
            open(marker, "x").close()
        except FileExistsError:
            return
        next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
        os._exit(1)
building.RowPlan = Plan
job("run")
"""

# The same, just after it has written a part.
DYING_WRITER = """
import os, psutil
from embsim.cli import job
from embsim.tasks.select import records, selection
marker = os.environ["MARKER"]
class Parts(selection.Parts):
    def write(self, *part):
        written = super().write(*part)
        try:
            open(marker, "x").close()
        except FileExistsError:
            return written
        next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
        os._exit(1)
selection.Parts, records._PART_TOKENS = Parts, 2000
job("select")
"""


def run_after_a_kill(cli, study, write):
    arguments = ["run", str(study), "--date", DATE, "--json", "--engine", "spark"]
    command = [sys.executable, "-c", DYING_DRIVER, str(write), *arguments]
    assert subprocess.run(command, start_new_session=True, capture_output=True).returncode == -9
    return cli(*arguments).json


@pytest.mark.parametrize("write", [3, 10])
def test_the_driver_is_killed_while_spark_embeds_or_reshuffles(cli, s3, expected, tmp_path, write):
    assert scores(run_after_a_kill(cli, write_study(tmp_path, "s3://bucket", f"killed-{write}"), write)) == expected


@pytest.mark.parametrize("write", range(2, 10))
def test_the_driver_is_killed_between_any_two_writes(cli, s3, tmp_path, write):
    """Vector files take the same way through the store, without the wait for Spark."""
    spaces = correlated_spaces(200, [0.9, 0.5])
    for space in spaces:
        embsim.export(space, tmp_path / f"{space.name}.vec")
    study = {
        "store": f"s3://bucket/cut-{write}",
        "corpora": {"a": "a.vec", "b": "b.vec"},
        "comparisons": [{"a": "a", "b": "b"}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    result = run_after_a_kill(cli, tmp_path / "study.yaml", write)
    assert scores(result) == pytest.approx(scores({"failed": [], **embsim.compare(*spaces).to_dict()}))
    assert len(result["history"]) == 1
    assert Location(f"s3://bucket/cut-{write}/runs/study/{DATE}/report.html").kind() == "file"


def test_killing_an_executor_in_mid_count_changes_no_number(s3, standalone, expected, tmp_path):
    (tmp_path / "dying.py").write_text(DYING_EXECUTOR)
    arguments = write_study(tmp_path, "s3://bucket", "executor"), "--date", DATE, "--json"
    variables = {"MARKER": str(tmp_path / "died"), "PYSPARK_PYTHON": sys.executable}
    done = submit(standalone[0], tmp_path / "dying.py", *arguments, options=as_options(SMALL_WORKERS), **variables)
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "died").exists()
    assert "Lost executor" in done.stderr
    assert scores(json.loads(done.stdout)) == expected


@pytest.mark.parametrize("lasting", [False, True])
def test_the_s3_server_stops_in_mid_write(cli, s3, expected, tmp_path, monkeypatch, lasting):
    """A short outage is ridden out. After a long one, the next run finishes the work."""
    arguments = "run", write_study(tmp_path, "s3://bucket", f"outage-{lasting}"), "--date", DATE, "--json"
    write, stopped = Location.write, []

    def stop_between_data_and_manifest(location, data):
        if location.name == "manifest.json" and not stopped:
            stopped.append(location)
            s3.stop()
            if not lasting:
                pool.submit(s3.start)
        write(location, data)

    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
        patch.setattr(Location, "write", stop_between_data_and_manifest)
        if lasting:
            patch.setattr("embsim.io.stores.remote.ATTEMPTS", 1)
            patch.setattr("s3fs.S3FileSystem.retries", 1)
        first = cli(*arguments)
    assert stopped
    assert first.status == (1 if lasting else 0), first.err
    if lasting:
        assert "could not" in first.err
        s3.start()
    assert scores(cli(*arguments).json) == expected


def test_two_runs_at_once_corrupt_nothing(cli, s3, expected, tmp_path):
    arguments = ["run", str(write_study(tmp_path, "s3://bucket", "twice")), "--date", DATE, "--json"]
    runs = [subprocess.Popen([sys.executable, "-m", "embsim", *arguments], stdout=subprocess.PIPE) for _ in range(2)]
    for run in runs:
        assert scores(json.loads(run.communicate()[0])) == expected
    after = cli(*arguments).json
    assert (after["built"], len(after["history"])) == ([], 2)


def test_killing_an_executor_while_it_writes_a_selection(s3, standalone, tmp_path):
    (tmp_path / "dying.py").write_text(DYING_WRITER)
    inputs = "s3://bucket/corpora/talk.txt", "s3://bucket/corpora/news", "s3://bucket/corpora/law"
    variables = {"MARKER": str(tmp_path / "died"), "PYSPARK_PYTHON": sys.executable}
    arguments = *inputs, "--documents", 800, "--out", "s3://bucket/chosen"
    done = submit(standalone[0], tmp_path / "dying.py", *arguments, options=as_options(SMALL_WORKERS), **variables)
    assert (done.returncode, "Lost executor" in done.stderr) == (0, True), done.stderr[-3000:]
    written = pa.concat_tables(parts := Parts(Location("s3://bucket/chosen/selected")).read()).to_pandas()
    local = embsim.select(*inputs, documents=800, engine="local").to_pandas()
    assert len(parts) > 2
    assert sorted(map(tuple, written.to_numpy())) == sorted(map(tuple, local.to_numpy()))


def test_a_selection_that_is_killed_at_any_write_loses_nothing(s3, tmp_path, monkeypatch):
    """The objects that the store holds just before a write are what a kill at that moment would leave."""
    earlier, later = two_selections(monkeypatch)
    out, store = "s3://bucket/replaced", filesystem_for("s3://bucket")[0]

    def objects(folder):
        store.invalidate_cache()
        paths = store.find(folder)
        return {path.removeprefix(folder[len("s3://") :] + "/"): data for path, data in store.cat(paths).items()}

    earlier.save(out)
    old, moments, call = objects(out), [], Location.with_filesystem

    def note_and_call(location, action, verb="read"):
        if verb != "read" and (now := objects(out)) not in moments:
            moments.append(now)
        return call(location, action, verb)

    with monkeypatch.context() as patch:
        patch.setattr(Location, "with_filesystem", note_and_call)
        patch.setattr("embsim.io.saved.selections.side_by_side", partial(side_by_side, threads=1))
        later.save(out)
    new, half_published = objects(out), 0
    assert shown(old) != shown(new)
    for number, left in enumerate(moments):
        folder = f"s3://bucket/killed/{number}"
        store.pipe({f"{folder}/{name}": data for name, data in left.items()})
        is_ready = any(name.endswith("/.ready") for name in left)
        if shown(left) not in (shown(old), shown(new)):
            half_published += 1
            assert staged(left) == shown(new)
            assert any(shown(left).items() <= shown(run).items() for run in (old, new))
            with pytest.raises(embsim.InputError, match="never finished"):
                input_files(Location(f"{folder}/selected"))
        recover(Location(folder))
        recovered = objects(folder)
        assert shown(recovered) == shown(new if is_ready else left)
        assert recovered.keys() in (old.keys(), new.keys())
    assert half_published > 5


@pytest.mark.slow
def test_no_job_is_hidden_by_or_hides_a_module():
    for job in (ROOT / "jobs").glob("[rs]*.py"):
        assert f"embsim {job.stem}" in subprocess.check_output([sys.executable, job, "--help"], text=True)
