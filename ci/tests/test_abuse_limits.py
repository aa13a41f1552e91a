"""With too little of something a run may end in an error, but never in a lie or half a report."""

import errno
import itertools
import json
import os
import subprocess

import pytest

from guests import guest, with_fault
from nodes import Node, kconfig
from reports import assert_honest, report_options, run_reporting, statuses_in, surviving_reports
from support import STRESS, assert_no_strays, built, environment, need_tools
from support import need_own_mounts, rocm_prefix, run

pytestmark = pytest.mark.slow

KIB, MIB = 1 << 10, 1 << 20
PASSING = ["good", "later", "bad.hostile_pass", "bad.hostile_skip"]
FAILING = [*PASSING, "bad.wrong_answer", "bad.hostile_*", "bad.long_message", "bad.exit"]
SWEEPS = {
    "descriptors": ("--nofile", range(3, 25)),
    "address_space": ("--as", range(2 * MIB, 24 * MIB, (32 if STRESS else 384) * KIB)),
    "data_size": ("--data", range(128 * KIB, 20 * MIB, (32 if STRESS else 384) * KIB)),
    "file_size": ("--fsize", range(0, 16 * KIB, 64 if STRESS else 512)),
}


def limited(option, amount):
    need_tools("prlimit")
    return ["prlimit", "--core=0", f"{option}={amount}", "--"]


def attempt(folder, *command, env=None):
    folder.mkdir()
    done = run(*command, *report_options(folder), env={"TEST_MARK": folder, **(env or {})})
    assert_no_strays(folder)
    return done


def sweep(folder, command, option, amounts, launcher=(), excuses=("error",), env=None):
    """The sweep has to reach from a limit that hurts to one that does not."""
    whole = attempt(folder / "undisturbed", *launcher, *command, env=env)
    truth, unharmed = statuses_in(folder / "undisturbed"), set()
    for amount in amounts:
        reports = folder / str(amount)
        done = attempt(reports, *launcher, *limited(option, amount), *command, env=env)
        print(f"{option}={amount}: status {done.returncode}: {done.stderr}")
        statuses = assert_honest(reports, done.returncode, truth, excuses)
        unharmed.add(statuses == truth and done.returncode == whole.returncode)
    assert unharmed == {False, True}


@pytest.mark.parametrize("words", [PASSING, [*FAILING, "--jobs=3"]], ids=["passing", "failing"])
@pytest.mark.parametrize("scarce", SWEEPS)
def test_a_run(tmp_path, scarce, words):
    sweep(tmp_path, [built("tests/gdrcheck-misbehaving"), *words], *SWEEPS[scarce])


@pytest.fixture
def sick_node(tmp_path):
    """It fails, and would pass if its GPU or its NIC went unseen."""
    node = Node(configs={"proc/config.gz": kconfig(p2pdma="n")}).build(tmp_path / "node")
    node.write("dev/dri/renderD128", "EIO")
    return node.root


@pytest.mark.parametrize("scarce", ["descriptors", "address_space", "data_size"])
def test_the_node_suite(tmp_path, sick_node, scarce):
    option, amounts = SWEEPS[scarce]
    command = [built("tests/gdrcheck-rooted"), "node.kernel_dmabuf", "node.gpu_access"]
    amounts = [*amounts[::3], 64 * amounts[-1]] if scarce != "descriptors" else amounts
    sweep(tmp_path, command, option, amounts, env={"NODE_ROOT": sick_node})
    assert statuses_in(tmp_path / "undisturbed")["node.gpu_access"] == "fail"


@pytest.mark.parametrize("scarce", ["descriptors", "address_space", "data_size"])
def test_doctor_gives_the_same_answer_or_none(sick_node, scarce):
    command = [built("gdrcheck"), "doctor", "--format=json", "--sysroot", sick_node]
    whole, (option, amounts) = run(*command), SWEEPS[scarce]
    assert whole.returncode == 1
    answered = set()
    for amount in [*amounts, 8 * amounts[-1]]:
        done = run(*limited(option, amount), *command)
        answered.add(done.returncode in (0, 1))
        if done.returncode in (0, 1):
            assert (done.returncode, json.loads(done.stdout)) == (1, json.loads(whole.stdout))
    assert answered == {False, True}


@pytest.mark.parametrize("error", [errno.EMFILE, errno.ENFILE, errno.ENOMEM])
def test_no_file_is_taken_for_absent_when_it_cannot_be_opened(sick_node, error):
    """Others may use up the system's descriptors or memory at any moment, and free them again."""
    command = [built("gdrcheck"), "doctor", "--format=json", "--sysroot", sick_node]
    env = {"LD_PRELOAD": built("tests/libstarved.so"), "STARVE_WITH": error}
    for call in itertools.count(1):
        done = run(*command, env={**env, "STARVE_CALL": call})
        if "starved" not in done.stderr:
            break
        assert (done.returncode, done.stdout) == (2, "") and os.strerror(error) in done.stderr
    assert call > 20 and done.returncode == 1


def test_the_same_in_a_run_is_an_error_in_its_reports(tmp_path, sick_node):
    env = {"LD_PRELOAD": built("tests/libstarved.so"), "NODE_ROOT": sick_node}
    env |= {"STARVE_WITH": errno.EMFILE, "STARVE_CALL": 10}
    done = run_reporting(tmp_path, built("tests/gdrcheck-rooted"), "node.peermem", env=env)
    assert done.verdict("discovery.node") == ("error", "broken")
    assert "Too many open files" in done.problems["discovery.node"]


@pytest.mark.sim
@pytest.mark.parametrize("call, error", [("fork", "EAGAIN"), ("pipe2", "EMFILE")])
def test_a_child_that_cannot_start_is_not_taken_for_a_hung_driver(call, error):
    env = {"LD_PRELOAD": built("tests/libstarved.so"), "STARVE_OF": call, "STARVE_CALL": 1}
    env["STARVE_WITH"] = getattr(errno, error)
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--", *with_fault(None, env)]
    done = run(*launcher, built("gdrcheck"), "doctor", "--brief")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{call} gave {error}: {os.strerror(getattr(errno, error))}" in done.stderr


@pytest.mark.guest
@pytest.mark.exhaustive
def test_a_run_keeps_its_reports_whichever_fork_fails(in_shared_guest):
    env = {"LD_PRELOAD": built("tests/libstarved.so"), "STARVE_OF": "fork"}
    env["STARVE_WITH"] = errno.EAGAIN
    errors = set()
    for call in itertools.count(1):
        done = in_shared_guest(guest(1), "gdr.control", env={**env, "STARVE_CALL": call})
        if "starved" not in done.stderr:
            break
        assert done.status == 1 and "fail" not in done.statuses.values()
        errors |= set(done.problems)
    assert {"discovery.node", "harness.counters"} <= errors


@pytest.mark.sim
@pytest.mark.parametrize(
    "option, amounts",
    [
        ("--nofile", [*range(6, 60, 1 if STRESS else 11), 1024]),
        ("--as", [*(int(2 ** (n / 4)) for n in range(96, 160, 1 if STRESS else 15)), "unlimited"]),
    ],
    ids=["descriptors", "address_space"],
)
def test_a_gpu_is_never_taken_for_absent(tmp_path, option, amounts):
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--gpus=1", "--"]
    command = [built("gdrcheck"), "pointer.foreign", "pointer.after_free", "dmabuf.refused"]
    # A runtime that is refused what it needs does fail its calls.
    sweep(tmp_path, command, option, amounts, launcher, excuses=("error", "fail"))


def test_a_full_disk(tmp_path):
    """A file system of a few pages, in a mount namespace that ends with the run."""
    need_own_mounts()
    disk = tmp_path / "disk"
    disk.mkdir()
    script = """
        mount -t tmpfs -o "$1" tmpfs "$2" || exit
        disk=$2 copy=$3
        shift 3
        "$@"
        status=$?
        cp -rT "$disk" "$copy" && exit $status
    """

    def on_disk(limit, *command):
        copy = tmp_path / limit
        alone = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
        return copy, run(*alone, limit, disk, copy, *command, env={"TEST_MARK": copy})

    command = [built("tests/gdrcheck-misbehaving"), *FAILING, *report_options(disk)]
    truth, counts = statuses_in(on_disk("size=2m", *command)[0]), set()
    pages = [f"nr_blocks={count}" for count in range(1, 20)]
    for limit in pages + [f"nr_inodes={count}" for count in range(1, 7)]:
        copy, done = on_disk(limit, *command)
        assert_no_strays(copy)
        assert_honest(copy, done.returncode, truth, excuses=())
        count = len(surviving_reports(copy))
        assert done.returncode == (1 if count == 3 else 2)
        assert count == 3 or "No space left on device" in done.stderr
        counts.add(count)
    assert {0, 3} < counts


@pytest.mark.parametrize("form", ["text", "tap", "junit", "json"])
@pytest.mark.parametrize("closed", ["stdout", "both"])
def test_a_closed_pipe(tmp_path, form, closed):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*PASSING, f"--format={form}", *report_options(tmp_path)]
    done = subprocess.run(
        [built("tests/gdrcheck-misbehaving"), *words],
        env=environment(TEST_MARK=tmp_path),
        stdout=writer,
        stderr=writer if closed == "both" else subprocess.DEVNULL,
        timeout=600,
    )
    os.close(writer)
    assert_no_strays(tmp_path)
    assert done.returncode == 2 and len(surviving_reports(tmp_path)) == 3
    assert set(statuses_in(tmp_path).values()) == {"pass", "skip"}
