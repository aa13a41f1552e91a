"""Runs that are killed at any moment leave no half report, no false pass and no process."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from reports import assert_honest, report_options, statuses_in, surviving_reports
from support import STRESS, assert_no_strays, built, environment, is_marked, marked_processes, run

RUNS_PER_SEED = 25
SEEDS = range(80 if STRESS else 8)
CANCELLING = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT]
SIGNALS = [*CANCELLING, signal.SIGKILL, signal.SIGKILL, signal.SIGUSR1, signal.SIGABRT]
PASSING = ["good", "later", "bad.hostile_pass", "bad.hostile_skip", "--repeat=8"]
FAILING = [*PASSING, "bad.wrong_answer", "bad.hostile_failure", "bad.exit"]
MANNERS = [[], ["--jobs=3"], ["--isolate"]]


def usual_signals():
    for number in CANCELLING:
        signal.signal(number, signal.SIG_DFL)


def start(folder, words):
    folder.mkdir()
    command = [built("tests/gdrcheck-misbehaving"), *words, *report_options(folder)]
    return subprocess.Popen(
        ["sh", "-c", 'ulimit -c 0 && exec "$@"', "sh", *command],
        env=environment(TEST_MARK=folder),
        stdout=subprocess.DEVNULL,
        preexec_fn=usual_signals,
    )


def signal_a_worker(supervisor, mark, number):
    """True if there was one before the run ended."""
    while supervisor.poll() is None:
        with suppress(OSError), open(f"/proc/{supervisor.pid}/task/{supervisor.pid}/children") as f:
            for worker in map(int, f.read().split()):
                # The descriptor keeps to this process, even if its number goes to another.
                handle = os.pidfd_open(worker)
                try:
                    # Only a worker leads a group; LeakSanitizer has a child of its own at exit.
                    if is_marked(worker, mark) and os.getpgid(worker) == worker:
                        signal.pidfd_send_signal(handle, number)
                        return True
                finally:
                    os.close(handle)
    return False


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_killed_at_random_moments(tmp_path, seed):
    chance = random.Random(seed)
    words = [PASSING, FAILING][seed % 2] + MANNERS[seed % 3]
    began = time.monotonic()
    start(tmp_path / "undisturbed", words).wait(600)
    length, truth = time.monotonic() - began, statuses_in(tmp_path / "undisturbed")

    hits = 0
    for turn in range(20 * RUNS_PER_SEED):
        folder, number = tmp_path / str(turn), chance.choice(SIGNALS)
        at_worker, moment = chance.random() < 0.4, chance.uniform(0, length)
        with start(folder, words) as process:
            time.sleep(moment)
            if at_worker:
                hit = signal_a_worker(process, folder, number)
            else:
                process.send_signal(number)
            status = process.wait(600)
        print(f"{turn}: {number.name} at {'a worker' if at_worker else 'the supervisor'}: {status}")
        assert_no_strays(folder)
        assert_honest(folder, status, truth)
        # Only a signal that the supervisor itself died of can cost a report.
        assert len(surviving_reports(folder)) == 3 or (status == -number and not at_worker)

        if not at_worker:
            hit = status in (-number, 128 + number)
        hits += hit
        if hits == RUNS_PER_SEED:
            return
        length *= 1 if hit else 0.9  # the machine may have become faster
    pytest.fail(f"only {hits} runs were still going when the signal came")


@pytest.mark.parametrize("old", [None, "the last run's"])
def test_killed_while_a_report_is_written(tmp_path, old):
    if old:
        (tmp_path / "r.json").write_text(old)
    env = {"LD_PRELOAD": built("tests/libkilled_at_fsync.so")}
    done = run(built("tests/gdrcheck-misbehaving"), "good", "--json=r.json", env=env, cwd=tmp_path)
    assert done.returncode == -signal.SIGKILL
    (tmp_path / "r.json.journal").unlink()
    assert [path.read_text() for path in tmp_path.iterdir()] == ([old] if old else [])


def test_a_stray_would_be_seen(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=environment(TEST_MARK=tmp_path)) as p:
        while marked_processes(tmp_path) != [p.pid]:
            assert p.poll() is None
    assert_no_strays(tmp_path)
