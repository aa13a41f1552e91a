"""gdrcheck-sim --nodes: the launcher, and the wire between the guests."""

import os
import random
import re
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from clusters import Cluster
from guests import guest, launcher, need_root_for
from support import built, environment, need_tools, run

in_guests = pytest.mark.guest

LINK_LOCAL, IPV4, IPV6 = range(3)
PERFTEST_PORT = 18515
COUNTERS = "/sys/class/infiniband/rxe1/ports/1/hw_counters"


@pytest.fixture(scope="module")
def cluster():
    with Cluster(2, *guest(1, "--nics", "2", "--fault", "fill-short", series="6.1")) as cluster:
        yield cluster


def wait_in(cluster, host, condition):
    done = cluster.run(host, "sh", "-c", f"until {condition}; do sleep 0.5; done", timeout=90)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("--nodes 2 true", "--nodes needs --guest"),
        ("--guest 6.1 --nodes 0 true", "--nodes takes a number from 1 to 4"),
        ("--guest 6.1 --nodes 5 true", "--nodes takes a number from 1 to 4"),
        ("--guest 6.1 --fault rail-cut true", "a fault of the wire needs --nodes"),
        ("--guest 6.1 --nodes 2 --nics 0 --fault rail-cut true", "rail-cut needs --nics 1"),
        ("--guest 6.1 --nodes 2 --fault rails-swapped true", "rails-swapped needs --nics 2"),
        ("--guest 6.1 --nodes 2 --fault rails-isolated true", "rails-isolated needs --nics 2"),
        ("--on n1", "no command given"),
        ("--on n1 --gpus 1 true", "--on takes no other option"),
        ("--on n1 true", "only under gdrcheck-sim --nodes"),
        ("--rewire none", "only under gdrcheck-sim --nodes"),
        ("--rewire none true", "--rewire takes no command"),
        ("--rewire fill-short", "the wire has no fault 'fill-short'"),
        ("--rewire rail", "the wire has no fault 'rail'"),
    ],
)
def test_bad_usage(words, complaint):
    done = run(built("gdrcheck-sim"), *words.split(), env={"GDRCHECK_SIM_CLUSTER": None})
    assert done.returncode == 2 and complaint in done.stderr


@in_guests
def test_each_guest_has_its_name_and_only_the_last_has_the_fault(cluster):
    assert cluster.env["GDRCHECK_HOSTS"] == "n1,n2"
    script = 'hostname; echo "$GDRCHECK_SIM_FAULT" >&2; exit 42'
    first, last = (cluster.run(host, "sh", "-c", script) for host in ("n1", "n2"))
    assert (first.returncode, first.stdout, first.stderr) == (42, "n1\n", "0\n")
    assert (last.returncode, last.stdout) == (42, "n2\n") and int(last.stderr) > 0


@in_guests
def test_what_cannot_be_run_is_named(cluster):
    for host, command, status, complaint in [
        ("n3", "true", 125, "no guest 'n3' is running"),
        ("", "true", 125, "no guest '' is running"),
        ("n1", "no-such-program", 127, "cannot run no-such-program"),
    ]:
        done = cluster.run(host, command)
        assert done.returncode == status and complaint in done.stderr


@in_guests
def test_commands_run_at_once_and_one_that_is_stuck_holds_up_no_other(cluster):
    with cluster.start("n1", "yes") as unread:
        echoes = [cluster.start("n1", "cat") for _ in range(16)]
        for number, echo in enumerate(echoes):
            os.write(echo.stdin.fileno(), b"%d\n" % number)
        assert [int(echo.stdout.readline()) for echo in echoes] == list(range(16))
        data = random.randbytes(3 << 20)
        assert echoes.pop().communicate(data, 120)[0] == data
        assert {(echo.communicate()[0], echo.returncode) for echo in echoes} == {(b"", 0)}
        unread.stdout.close()
        assert unread.wait(60) == 128 + signal.SIGPIPE


@in_guests
def test_a_signal_overtakes_input_that_is_not_read(cluster):
    with cluster.start("n1", "sh", "-c", "echo; exec sleep 600") as sleeper:
        sleeper.stdout.readline()
        while select.select([], [sleeper.stdin], [], 1)[1]:
            os.write(sleeper.stdin.fileno(), bytes(select.PIPE_BUF))
        sleeper.terminate()
        assert sleeper.wait(60) == 128 + signal.SIGTERM


@in_guests
def test_as_with_ssh_a_process_that_was_left_behind_lives_on(cluster):
    left = cluster.run("n1", "sh", "-c", "sleep 600 & echo $!").stdout.strip()
    assert cluster.run("n1", "sh", "-c", f"kill {left}").returncode == 0


@in_guests
def test_a_killed_launcher_ends_the_commands_input(cluster, tmp_path):
    with cluster.start("n1", "sh", "-c", 'echo; cat; touch "$0"', tmp_path / "ended") as reader:
        reader.stdout.readline()
        reader.kill()
        wait_in(cluster, "n1", f"[ -e '{tmp_path}/ended' ]")


@contextmanager
def writing(cluster, from_rail, to_rail, gid):
    """Gives the process that makes RDMA writes from n2 to n1. It would retry for ever."""
    need_tools("ib_write_bw")
    # It needs no GPU, and a simulator that was built with sanitizers would crash it.
    perftest = "env -u LD_PRELOAD ib_write_bw -s 65536 -n 5 --qp-timeout=16 -F --output=bandwidth"
    perftest += f" -x {gid} -d rxe"
    with cluster.start("n1", *f"{perftest}{to_rail}".split()) as server:
        wait_in(cluster, "n1", f"grep -qs ':{PERFTEST_PORT:X} 0*:0000' /proc/net/tcp*")
        with cluster.start("n2", *f"{perftest}{from_rail} 198.18.0.1".split()) as client:
            try:
                yield client
            finally:
                client.terminate()
                server.terminate()


def megabits(cluster, *path):
    with writing(cluster, *path) as client:
        output = client.communicate(timeout=90)[0]
        assert client.returncode == 0
        return float(output.split()[-1]) * 8 * 2**20 / 1e6


def counter(cluster, host, name):
    return int(cluster.run(host, "cat", f"{COUNTERS}/{name}").stdout)


@in_guests
@pytest.mark.parametrize("to_rail, gid", [(1, IPV4), (0, IPV4), (0, IPV6)])
def test_rdma_crosses_a_rail_and_the_router(cluster, to_rail, gid):
    assert megabits(cluster, 1, to_rail, gid)


@in_guests
@pytest.mark.exhaustive
def test_swapped_rails_reach_only_the_other_rails_link(cluster):
    with cluster.wired_with("rails-swapped"):
        received = counter(cluster, "n1", "rcvd_pkts")
        retries = counter(cluster, "n2", "completer_retry_err") + 10
        with writing(cluster, 1, 1, IPV4):
            wait_in(cluster, "n2", f"[ $(cat {COUNTERS}/completer_retry_err) -gt {retries} ]")
        assert counter(cluster, "n1", "rcvd_pkts") == received
        assert megabits(cluster, 1, 0, LINK_LOCAL)
    assert megabits(cluster, 1, 1, IPV4)


def pings(cluster, from_rail, to_rail, size=56, count=1, wait=10):
    """How many of n2's pings n1 answers."""
    need_root_for("ping")
    words = f"-q -i 0.01 -I eth{from_rail} -s {size} -c {count} -W {wait} 198.18.{to_rail}.1"
    done = cluster.run("n2", "busybox", "ping", *words.split())
    return int(re.search(r"(\d+) packets received", done.stdout)[1])


@in_guests
@pytest.mark.parametrize(
    "fault, passes, fails",
    [
        ("rail-cut", (0, 0), (1, 1)),
        ("switch-mtu", (1, 1, 1472), (1, 1, 1473)),
        ("rails-isolated", (1, 1), (1, 0)),
    ],
)
def test_a_fault_of_the_wire_comes_and_goes(cluster, fault, passes, fails):
    with cluster.wired_with(fault):
        assert pings(cluster, *passes) and not pings(cluster, *fails, wait=1)
    assert pings(cluster, *fails)


@in_guests
def test_a_lossy_rail_loses_some_frames(cluster):
    def missing():
        counts = [("n2", "tx_bytes"), ("n1", "rx_bytes")]
        sent, received = (
            int(cluster.run(host, "cat", f"/sys/class/net/eth1/statistics/{name}").stdout)
            for host, name in counts
        )
        return (sent - received) / 4000

    with cluster.wired_with("rail-lossy"):
        before = missing()
        pings(cluster, 1, 1, size=4000, count=400, wait=2)
        assert 0.9 < missing() - before < 40


@in_guests
def test_a_slow_rail_works_below_its_rate(cluster):
    with cluster.wired_with("rail-slow"):
        assert 0 < megabits(cluster, 1, 1, IPV4) < 4.1


SMALLEST = guest(0, "--nics", "0", series="6.1")


@in_guests
def test_nothing_outlives_a_killed_simulator():
    with Cluster(1, *SMALLEST) as cluster, cluster.start("n1", "cat") as inside:
        pid, name = cluster.process.pid, cluster.env["GDRCHECK_SIM_CLUSTER"]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        qemu_and_command = [os.pidfd_open(int(child)) for child in children]
        assert len(children) == 2 and name in Path("/proc/net/unix").read_text()
        cluster.process.kill()
        assert all(select.select([child], [], [], 30)[0] for child in qemu_and_command)
        assert inside.wait(30) == 125
        assert name not in Path("/proc/net/unix").read_text()


@in_guests
def test_the_command_runs_outside_and_gets_signals_and_hears_of_a_guest_that_died():
    need_root_for("stopping a guest")
    script = """
        trap 'exit 7' TERM
        "$0" --on n1 -- busybox reboot -f
        echo "$? ${LD_PRELOAD-outside}"
        while :; do sleep 0.1; done
    """
    command = [*launcher(["--nodes", "1", *SMALLEST]), "sh", "-c", script, built("gdrcheck-sim")]
    with subprocess.Popen(command, env=environment(LD_PRELOAD=None), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as simulator:
        said = simulator.stdout.readline()
        simulator.terminate()
        errors = simulator.communicate(timeout=60)[1]
    assert (said, simulator.returncode) == ("125 outside\n", 7)
    assert "n1 ended before the command did; the end of its console" in errors
