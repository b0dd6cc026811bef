"""Threads, forks, first runs, kills and full disks."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from wenlei import parallel

posix = pytest.mark.skipif(os.name == "nt", reason="needs fork, signals or resource limits")


def command(*arguments, **options):
    line = [sys.executable, "-m", "wenlei", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


@pytest.fixture
def large(example_path, tmp_path):
    header, *rows = example_path.read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "large.csv").write_text(header + "".join(rows) * 600, "utf-8")
    return tmp_path / "large.csv"


def test_many_threads_share_a_model(model, tickets):
    batches = [tickets[0][start:] * (1 + start % 7) for start in range(0, 480, 5)]
    expected = [model.predict_proba(batch, threads=1).tolist() for batch in batches]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda batch: model.predict_proba(batch, threads=3).tolist(), batches)) == expected


@posix
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_model_works_after_a_fork(model, tickets):
    texts = tickets[0] * 20
    expected = model.predict(texts, threads=2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(model.predict(texts, threads=2) != expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_one_threads_failure_stops_the_others():
    failed = threading.Event()

    def work(item):
        if item == 1:
            failed.set()
            raise ValueError("the cause")
        failed.wait(30)
        for _ in range(3000):
            parallel.check_stopped()
            time.sleep(0.01)
        finished.append(item)

    finished = []
    with parallel.limit(2), pytest.raises(ValueError, match="the cause"):
        parallel.each(work, range(100))
    assert not finished


def test_two_first_runs_at_once_fill_a_cache_that_a_third_only_reads(model_path, tmp_path):
    environment = os.environ | {"WENLEI_CACHE": str(tmp_path)}
    racing = [command("predict", model_path, "--input", "请重开发票", env=environment) for _ in range(2)]
    results = [process.communicate() for process in racing]
    assert all(out.startswith("发票开具") for out, _ in results)
    assert any("Compiling" in err for _, err in results)
    cached = {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.iterdir()]}
    assert command("predict", model_path, "--input", "请重开发票", env=environment).communicate() == (results[0][0], "")
    assert cached == {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.iterdir()]}


def test_a_kernel_is_compiled_again_after_an_edit_to_its_callee_and_needs_no_cache(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from callee import step\nfrom wenlei.kernels import kernel\n@kernel\ndef run(): return step()\nprint(run())",
        "utf-8",
    )
    for value, cache in ((1, "cache"), (22, "cache"), (333, "caller.py/not a folder")):
        (tmp_path / "callee.py").write_text(
            f"from wenlei.kernels import inner\n@inner\ndef step(): return {value}", "utf-8"
        )
        environment = os.environ | {"WENLEI_CACHE": str(tmp_path / cache)}
        assert int(subprocess.check_output([sys.executable, tmp_path / "caller.py"], env=environment)) == value


@posix
@pytest.mark.parametrize("job", ["train", "predict"])
def test_a_kill_midway_leaves_the_earlier_file_whole(job, large, model_path, tmp_path):
    target = shutil.copy(model_path, tmp_path / "earlier.csv")
    with command(job, *[model_path] * (job == "predict"), large, "-o", target) as process:
        while not list(tmp_path.glob(".wenlei-*")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -9
    assert target.read_bytes() == model_path.read_bytes()


@posix
@pytest.mark.parametrize("job", ["train", "predict"])
def test_a_full_disk_leaves_the_earlier_file_whole(job, example_path, model_path, tmp_path):
    import resource

    target = shutil.copy(model_path, tmp_path / "earlier.csv")
    arguments = [job, *[model_path] * (job == "predict"), example_path, "-o", target]
    process = command(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)))
    assert "Cannot write" in process.communicate()[1]
    assert process.returncode == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [model_path.read_bytes()]
