"""gdrcheck cluster through a real sshd on loopback, with keys and settings of the test's own."""

import getpass
import os
import shutil
import signal
import socket
import subprocess

import pytest

from gathered import QUICK, Gathering, assert_all_pass, assert_only_lost, statuses
from slurm import PATH, wait_until, write_script
from support import (
    assert_no_strays, built, cannot_run, marked_processes, need_own_mounts, need_tools, run,
)

pytestmark = pytest.mark.slow

NODES = ["n1", "n2", "n3"]

SERVER = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
Banner {folder}/banner
ForceCommand {folder}/login
AcceptEnv TEST_MARK TRACES
SetEnv HOME={folder}
"""

# Whatever a host is called, it is the test's sshd.
CLIENT = """
Host refusing
    User nobody-at-all
Host *
    HostName 127.0.0.1
    Port {port}
    User {user}
    IdentityFile {folder}/user
    IdentitiesOnly yes
    IdentityAgent none
    HostKeyAlias test
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile /dev/null
    SendEnv TEST_MARK TRACES
"""

# As a login shell whose start-up file prints.
LOGIN = """printf 'Last login: never\\n{ 3 jobs queued'; exec sh -c "$SSH_ORIGINAL_COMMAND" """


@pytest.fixture(scope="module")
def ssh_path(tmp_path_factory):
    """A PATH on which ssh is the real one, with the test's configuration in place of any other."""
    need_tools("sshd", "ssh", "ssh-keygen")
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        assert not run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key).returncode
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "known_hosts").write_text("test " + (folder / "host.pub").read_text())
    (folder / "banner").write_text("Authorized users only\n")
    (folder / "server").write_text(SERVER.format(folder=folder, port=port))
    (folder / "client").write_text(CLIENT.format(folder=folder, port=port, user=getpass.getuser()))
    write_script(folder / "login", LOGIN)
    (folder / "bin").mkdir()
    write_script(folder / "bin/ssh", f'exec {shutil.which("ssh")} -F {folder}/client "$@"')

    log = folder / "log"
    command = [shutil.which("sshd", path=PATH), "-D", "-f", f"{folder}/server", "-E", str(log)]
    if os.getuid() == 0:
        # As root, sshd wants /run/sshd, which its service would have made.
        need_own_mounts()
        own_run = 'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", own_run, "sh", *command]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as server:
        def listens():
            return log.exists() and "Server listening" in log.read_text()

        try:
            wait_until(lambda: listens() or server.poll() is not None, "sshd")
            if not listens():
                cannot_run(f"sshd did not start: {log.read_text() if log.exists() else 'no log'}")
            yield f"{folder}/bin:{os.environ['PATH']}"
        finally:
            server.terminate()


@pytest.fixture
def start(ssh_path, tmp_path):
    def start(*words, hosts="n[1-3]", **more):
        env = {"PATH": ssh_path, "TRACES": tmp_path}
        return Gathering(tmp_path, f"--hosts={hosts}", *words, env=env, **more)

    yield start
    assert_no_strays(tmp_path)


def test_ssh_is_the_default_and_nothing_reaches_its_shell_unquoted(start, tmp_path):
    odd = f"a b'\"$(touch {tmp_path}/ran);*"
    program = tmp_path / "it's $(exit); here"
    program.symlink_to(built("gdrcheck"))
    done = start(*QUICK, "--ucx", odd, "--gdrcheck", program).wait()
    assert_all_pass(done, NODES)
    assert not (tmp_path / "ran").exists()
    log = (done.output / "nodes/n1.log").read_text()
    assert "Authorized users only" in log and "{ 3 jobs queued" in log


def test_a_node_that_refuses_the_login(start):
    done = start(*QUICK, hosts="n1,refusing,n3").wait()
    assert_only_lost(done, "refusing", "ssh ended with status 255 and no report")
    assert "Permission denied" in done.stdout


def test_a_launcher_that_makes_a_terminal(start):
    done = start(*QUICK, "--launch=ssh -tt", hosts="n1").wait()
    assert done.returncode == 1 and "take -t or --pty out of the launcher" in done.stdout


def start_hanging(start, tmp_path):
    running = start(*QUICK, "bad.hang", hosts="n1", program="tests/gdrcheck-misbehaving")
    wait_until((tmp_path / "waiting").exists, "the case that hangs")
    return running


def test_ctrl_c_stops_the_node_and_keeps_its_report(start, tmp_path):
    running = start_hanging(start, tmp_path)
    os.killpg(running.process.pid, signal.SIGINT)
    done = running.wait()
    assert done.returncode == 130, done.stdout + done.stderr
    assert [result["cause"] for result in done.runs["n1"]["results"]] == ["", "cancelled"]


def test_a_lost_connection_leaves_no_process_on_the_node(start, tmp_path):
    running = start_hanging(start, tmp_path)
    names = {pid: open(f"/proc/{pid}/comm").read() for pid in marked_processes(tmp_path)}
    assert list(names.values()).count("gdrcheck-misbeh\n") >= 4  # three of them on the node
    [client] = [pid for pid, name in names.items() if name == "ssh\n"]
    os.kill(client, signal.SIGKILL)
    done = running.wait()
    assert statuses(done) == {"n1": {"error"}} and "ssh ended with SIGKILL" in done.stdout
