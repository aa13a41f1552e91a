"""gdrcheck cluster with a launcher that runs each node here. A shell line makes one misbehave."""

import os
import pty
import shlex
import signal
from contextlib import suppress

import pytest

from gathered import (
    QUICK, Gathering, assert_all_pass, assert_no_answer, assert_only_lost, stand_in, statuses,
)
from slurm import wait_until
from support import assert_no_strays, built, run

NODES = ["n1", "n2", "n3"]
MISBEHAVING = "tests/gdrcheck-misbehaving"


@pytest.fixture
def start(tmp_path):
    def start(*words, on=None, hosts="n[1-3]", **more):
        launcher = stand_in(tmp_path, on)
        return Gathering(tmp_path, f"--hosts={hosts}", "--launch", launcher, *words, **more)

    yield start
    assert_no_strays(tmp_path)


@pytest.fixture
def gather(start):
    return lambda *words, **more: start(*words, **more).wait()


def test_the_folder_has_every_run_and_the_merged_reports(gather):
    done = gather(*QUICK)
    assert_all_pass(done, NODES)
    report = run(built("gdrcheck"), "report", *sorted(done.output.glob("nodes/*.json"))).stdout
    assert "n1,n2,n3" in report and done.stdout.startswith(report) and not done.stderr
    assert (done.output / "compare.txt").read_text().startswith("Group 1, 3 nodes")
    files = {str(path.relative_to(done.output)) for path in done.output.rglob("*")}
    assert files == {
        ".gdrcheck-slurm", "compare.txt", "gdrcheck.html", "gdrcheck.tap", "gdrcheck.xml", "nodes",
        *(f"nodes/{node}.{suffix}" for node in NODES for suffix in ("json", "log")),
    }


def test_folding_shortens_only_the_junit(gather):
    done = gather(*QUICK, "--fold", on={"n2": "exit 1"})
    junit, tap = ((done.output / f"gdrcheck.{suffix}").read_text() for suffix in ("xml", "tap"))
    assert done.returncode == 1 and 'name="n2/node"' in junit and "results on n1,n3" in junit
    assert 'name="n1/' not in junit and " - n1/" in tap


def test_the_environment_gives_the_defaults(tmp_path):
    env = {"GDRCHECK_HOSTS": "a,b", "GDRCHECK_LAUNCH": f"{stand_in(tmp_path)} %h"}
    assert_all_pass(Gathering(tmp_path, *QUICK, env=env).wait(), ["a", "b"])
    assert_all_pass(Gathering(tmp_path, *QUICK, "--hosts=c", env=env).wait(), ["c"])


def test_a_banner_goes_to_the_log(gather):
    banner = r"printf 'Welcome\r\n{\n@gdr\n\0\377 no line end'; head -c 200000 /dev/zero"
    done = gather(*QUICK, on={"n1": banner, "n2": '"$@"; echo Goodbye; exit'})
    assert_all_pass(done, NODES)
    assert (done.output / "nodes/n1.log").read_bytes().startswith(b"Welcome\r\n{\n@gdr\n\0\377 no")
    assert (done.output / "nodes/n2.log").read_text() == "Goodbye\n"


def test_arguments_and_expectations_of_any_size_and_bytes_arrive(gather, tmp_path):
    lines = "".join(f"gdr.case_{number} ticket {number}\n" for number in range(20000))
    (tmp_path / "known").write_text(lines + "memory.fill the last line")
    odd = b"a b'\"$(id);*\n%h\\\xff"
    spy = {"n1": 'exec "$@" < <(tee got)'}
    done = gather(b"--ucx", odd, "--expect", tmp_path / "known", *QUICK, on=spy)
    assert done.returncode == 0 and sorted(done.runs) == NODES
    assert all("the last line" in each["results"][0]["message"] for each in done.runs.values())
    assert b"\0--ucx\0" + odd + b"\0" in (tmp_path / "got").read_bytes()


@pytest.mark.parametrize("on", [{}, {"*": 'exec sh -c "$*"'}], ids=["as kubectl", "as ssh"])
def test_an_odd_path_suits_a_launcher_with_or_without_a_shell(gather, tmp_path, on):
    program = tmp_path / "a b'\"$(touch ran);é\n"
    program.symlink_to(built("gdrcheck"))
    assert_all_pass(gather(*QUICK, "--gdrcheck", program, on=on), NODES)
    assert not (tmp_path / "ran").exists()


def test_a_warning_names_the_line_of_the_users_file(gather, tmp_path):
    (tmp_path / "known").write_text("# ours\n\nmemory.fill ticket 7\n")
    results = gather(*QUICK, "--expect", tmp_path / "known", hosts="n1").runs["n1"]["results"]
    assert results[-1]["id"] == "harness.expect" and results[-1]["message"].startswith("known:3: ")


def answer(change):
    """A node that sends its real run, less what the shell words `change` do to it."""
    real = f'"$1" --format json --node "$node" {shlex.join(QUICK)} {change}'
    return f'greet "$1"; send run "$({real})"; send status 0; exit'


@pytest.mark.parametrize(
    "line, why",
    [
        ("exec /no/gdrcheck", "launcher ended with status 127 and no report: "),
        ("echo No login today; exit 0", "status 0 and no report: No login today"),
        (r"printf 'a\"\\\033\377\0b\n' >&2; exit 2", 'a"\\??b'),
        ("kill -SEGV $$", "ended with SIGSEGV and no report"),
        ("send hello 9.9; exec sleep 600", "another version of gdrcheck: 9.9, not "),
        ('exec "$1" run "$2"', "another version of gdrcheck, from before"),
        ('exec "$@" </dev/null', "the launcher must pass it on"),
        ('exec "$@" --requier=gpu', "status 2 and no report: gdrcheck: unknown option --requier"),
        ('exec "$@" --node n1', "not a run of this node"),
        ('"$@"; exit 1', "status 1, though its report shows no failure"),
        ('"$@"; "$@"; exit', "damaged or unexpected message"),
        ("echo '@gdrcheck hello 99999999'; exec sleep 600", "damaged or unexpected message"),
        ('greet "$1"; send answer {}; exec sleep 600', "damaged or unexpected message"),
        ('greet "$1"; send ready ""; exec sleep 600', "damaged or unexpected message"),
        ('greet "$1"; send run {; exit', "the report is truncated"),
        (answer("| head -c -5"), "truncated"),
        (answer("| sed 's/\"format\": 1/\"format\": 2/'"), "format 2 is newer"),
        (answer("| sed s/pass/fine/"), "the report cannot be read"),
        ("exec cat /dev/zero", "more than 64 MiB"),
        ("exec cat /dev/zero >&2", "more than 64 MiB"),
    ],
)
def test_a_bad_answer_is_an_error_of_that_node_alone(gather, line, why):
    done = gather(*QUICK, on={"n2": line})
    assert_only_lost(done, "n2", why)
    assert "no-answer" in (done.output / "gdrcheck.xml").read_text()
    (done.output / "nodes/n2.log").unlink()


def test_a_process_that_a_launcher_leaves_holds_up_nobody(gather):
    assert_all_pass(gather(*QUICK, on={"n2": "sleep 600 & true"}), NODES)


@pytest.mark.slow
def test_nodes_that_hang(gather):
    on = {
        "mute": "trap '' TERM; exec sleep 600",
        "frozen": 'greet "$1"; exec sleep 600',
        "endless": 'greet "$1"; while send alive ""; do sleep 1; done',
        "lingering": '"$@"; exec sleep 600',
    }
    done = gather(*QUICK, "--deadline=5", on=on, hosts=",".join([*on, "n1"]))
    assert done.returncode == 1 and statuses(done)["n1"] == statuses(done)["lingering"] == {"pass"}
    assert_no_answer(done, "mute", "no answer in 15 s")
    assert_no_answer(done, "frozen", "no sign of life for 10 s")
    assert_no_answer(done, "endless", "no answer in 15 s")


@pytest.mark.slow
def test_a_long_case_is_not_taken_for_silence(gather, tmp_path):
    words = ["bad.hang", "--deadline=19", "--timeout=13"]
    done = gather(*words, hosts="n1", program=MISBEHAVING, env={"TRACES": tmp_path})
    assert [result["cause"] for result in done.runs["n1"]["results"]] == ["timeout"]


def start_hanging(start, tmp_path, **more):
    """n1 has passed, n2 hangs in its second case, and n3 waits for its turn."""
    on = {"n2": 'exec "$@" bad.hang'}
    env = {"TRACES": tmp_path}
    running = start(*QUICK, "--fanout=1", on=on, program=MISBEHAVING, env=env, **more)
    wait_until((tmp_path / "waiting").exists, "the case that hangs")
    return running


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_whole_reports_and_no_process(start, tmp_path, number):
    running = start_hanging(start, tmp_path)
    os.killpg(running.process.pid, number)
    done = running.wait()
    assert done.returncode == 128 + number, done.stdout + done.stderr
    assert statuses(done)["n1"] == {"pass"} and not done.runs["n2"]["complete"]
    assert [result["cause"] for result in done.runs["n2"]["results"]] == ["", "cancelled"]
    assert_no_answer(done, "n3", "stopped before the node answered")
    assert (done.output / "gdrcheck.html").read_text().endswith("</html>\n")


def test_a_killed_conductor_leaves_no_gap_and_no_process(start, tmp_path):
    running = start_hanging(start, tmp_path)
    running.process.kill()
    assert statuses(running.wait()) == {"n1": {"pass"}, "n2": {"error"}, "n3": {"error"}}


def test_a_terminal_shows_progress(start, tmp_path):
    screen, terminal = pty.openpty()
    running = start_hanging(start, tmp_path, stderr=terminal, before=["env", "TERM=xterm"])
    os.close(terminal)
    shown = b""
    while b"\r1 of 3 nodes done, 1 running" not in shown:
        shown += os.read(screen, 4096)
    running.process.terminate()
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert shown.endswith(b" \r") and "nodes done" not in running.wait().stdout


def test_a_node_refuses_a_terminal(gather):
    under_pty = "import pty, sys; pty.spawn(sys.argv[1:])"
    done = gather(*QUICK, on={"n2": f"exec /usr/bin/python3 -c '{under_pty}' \"$@\""})
    assert_only_lost(done, "n2", "take -t or --pty out of the launcher")


def test_no_more_nodes_run_at_once_than_the_fanout(gather):
    alone = {"*": 'mkdir busy || exit; "$@"; exec rmdir busy'}
    assert_all_pass(gather(*QUICK, "--fanout=1", on=alone), NODES)


def test_few_descriptors_mean_fewer_nodes_at_once(gather):
    few = ["prlimit", "--nofile=20:44"]
    done = gather(*QUICK, hosts="n[1-20]", before=few)
    assert_all_pass(done, [f"n{number}" for number in range(1, 21)])
    done = gather(*QUICK, "--fabric", hosts="n[1-20]", before=few)
    assert done.returncode == 2 and "needs 92 open files, but the hard limit is 44" in done.stderr


@pytest.mark.parametrize("name", ["gdrcheck.xml", "compare.txt", "nodes/n3.log"])
def test_a_file_that_cannot_be_written_is_trouble(gather, name):
    done = gather(*QUICK, "--fanout=1", on={"n1": f"mkdir out/{name}"})
    assert done.returncode == 2 and f"{name}: Is a directory" in done.stderr
    assert statuses(done) == dict.fromkeys(NODES, {"pass"})


@pytest.mark.parametrize(
    "launcher, words, why",
    [
        ("/no/launcher", [], "cannot run /no/launcher: No such file"),
        ("env 'H=%h", [], "--launch: expected one command"),
        ("env H=%h | cat", [], "--launch: expected one command"),
        ("env H=$(id)", [], "--launch: expected one command"),
        (" ", [], "--launch: expected a command"),
        ("env H=%h", ["--gdrcheck=-i"], "would take this path for an option"),
        ("env H=%h", ["--format=json"], "--format makes no sense"),
        ("env H=%h", ["--fabric"], "--fabric needs two or more hosts"),
        ("env H=%h", ["memroy", "--gpu=none"], '"memroy" matches nothing'),
    ],
)
def test_bad_usage_is_not_blamed_on_the_nodes(tmp_path, launcher, words, why):
    done = Gathering(tmp_path, "--hosts=n1", "--launch", launcher, *words).wait()
    assert done.returncode == 2 and why in done.stderr, done.stdout + done.stderr
    assert not done.stdout and not done.runs


def test_a_build_without_jansson_says_so(gather):
    without = "tests/without-jansson/gdrcheck"
    done = gather(program=without)
    assert done.returncode == 2 and "cluster needs Jansson" in done.stderr
    done = gather(*QUICK, on={"n2": f'exec {built(without)} "$2"'})
    assert_only_lost(done, "n2", "needs Jansson")


def hosts_of(gather, tmp_path, given):
    """In the order of their launch. Bytes are the contents of a file."""
    if isinstance(given, bytes):
        (tmp_path / "hosts").write_bytes(given)
        given = f"@{tmp_path}/hosts"
    done = gather("--fanout=1", hosts=given, on={"*": 'echo "$node" >>launched; exit'})
    launched = tmp_path / "launched"
    return done, launched.read_text().split() if launched.exists() else []


@pytest.mark.parametrize(
    "given, names",
    [
        ("n[08-10,3],login", "n08 n09 n10 n3 login"),
        ("n[9-10]", "n9 n10"),
        ("r[1-2]n[1, 3].x", "r1n1.x r1n3.x r2n1.x r2n3.x"),
        ("b a, b,\nme@c 192.0.2.[1-2] 2001:db8::1", "b a me@c 192.0.2.1 192.0.2.2 2001:db8::1"),
        (b"\xef\xbb\xbf# rack 1\r\n\r\n n1\xc2\xa0\r\nn[2-3] # new\rn4", "n1 n2 n3 n4"),
        (b"n1 slots=8 max_slots=8\nn2:8\nn3*8\nn3\n2001:db8::8\n", "n1 n2 n3 2001:db8::8"),
        (b"[gpu]\nn1 ansible_user=me\n[spare]\nn2\n", "n1 n2"),
        (b'"n1",\n"n2";;\nn[3, 4]\n', "n1 n2 n3 n4"),
        (b"n1, n2\tn3\n", "n1 n2 n3"),
    ],
)
def test_hosts_as_people_write_them(gather, tmp_path, given, names):
    assert hosts_of(gather, tmp_path, given)[1] == names.split()


@pytest.mark.parametrize(
    "given, why",
    [
        ("n[1-3", "brackets"),
        ("n1]", "brackets"),
        ("n[3-1]", "expected rising numbers"),
        ("n[1-]", "expected rising numbers"),
        ("n[]", "expected rising numbers"),
        ("n[1-999999999]", "more than 65536 hosts"),
        ("n" * 241, "longer than 240 bytes"),
        (",", "names no host"),
        ("n1,-n2", '"-n2" is not a host name'),
        ("n1;id", "is not a host name"),
        ("n1:22", "is not a host name"),
        ("./hosts", "a file is given as @FILE"),
        ("@/no/file", "cannot read /no/file"),
        ("@/dev/zero", "larger than 4 MiB"),
        (b"# none\n", "hosts: names no host"),
        ("n1\n".encode("utf-16"), "save it as UTF-8"),
        (b"Hostname,rack\nn1,r1\n", 'hosts:1: "Hostname" looks like a heading'),
        (b"\n192.0.2.1 n1\n192.0.2.2 n2\n", 'hosts:2: "n1" follows a name'),
        (b";n9\nn1\n", "hosts:1: the line starts with ;"),
        (b"n1\n[a-c]gpu\n", 'hosts:2: "[a-c]gpu": expected rising numbers'),
        (b"n1\n[n2,n3]\n", 'hosts:2: "[n2,n3]": expected rising numbers'),
        (b"n1 slots=8 n2 slots=8\n", 'hosts:1: "n2" follows a name'),
        (b"batch up infinite 4 idle n[1-4]\n", 'hosts:1: "4" follows a name'),
        (b"NodeName=n1 Arch=x86_64\n", "sinfo -hN -o %N gives the names"),
        (b"n1,rack1\nn2,rack1\n", 'hosts:1: "rack1" follows a name'),
        (b"n1\npod/n2\n", 'hosts:2: "pod/n2" is not a host name'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_hosts_are_named_and_nothing_is_launched(gather, tmp_path, given, why):
    done, launched = hosts_of(gather, tmp_path, given)
    assert done.returncode == 2 and why in done.stderr, done.stderr
    assert not launched and not done.output.exists()


@pytest.mark.parametrize(
    "words, deadline",
    [([], 900), (["--duration=3600", "--repeat=2"], 8100), (["--duration=9", "--deadline=50"], 50)],
)
def test_the_default_deadline_grows_by_the_duration(gather, words, deadline):
    done = gather(*QUICK, *words, hosts="n1")
    given = [word for word in done.runs["n1"]["command"] if word.startswith("--deadline")]
    assert given == [f"--deadline={deadline}"]
