"""Runs gdrcheck in a guest: in one that tests share, or in one that the test has changed."""

import os
import select
import shlex
import signal
import subprocess
from contextlib import ExitStack

from reports import read_reports, report_options, run_reporting
from support import ROOT, built, cannot_run, environment, listed_faults, need_tools, rocm_prefix

# A guest has no standard input, so a signal tells it that the next script is ready.
SERVER = """
trap 'job=$((job + 1)); sh "$0/$job.sh" >"$0/$job.out" 2>"$0/$job.err"; echo $?' USR1
sleep infinity &
echo ready
while :; do wait; done
"""


def need_root_for(what):
    if os.getuid() != 0:
        cannot_run(f"{what} takes root in the guest, so root here")


def launcher(node):
    need_tools("qemu-system-x86_64")
    return [built("gdrcheck-sim"), "--rocm", rocm_prefix(), *node, "--"]


def behind(wrapper, folder):
    """The words that put a shell command, which may give up root's rights, before a program."""
    need_root_for("changing the guest's user or network")
    folder.chmod(0o777)
    return ["sh", "-c", f'{wrapper} "$@"', "sh"]


def with_fault(fault, env):
    """The words that give one command in a running guest a fault, or None, and variables."""
    env = dict(env)
    preloads = [env.pop("LD_PRELOAD")] if "LD_PRELOAD" in env else []
    if fault:
        preloads.append(built("sim/libgdrcheck-faults.so"))
        env["GDRCHECK_SIM_FAULT"] = 1 + list(listed_faults()).index(fault)
    in_front = "".join(f"{path}:" for path in preloads)
    variables = [f"{name}={value}" for name, value in env.items()]
    return ["sh", "-c", 'LD_PRELOAD=$0$LD_PRELOAD exec env "$@"', in_front, *variables]


class Guest:
    """Boots once, and then runs one command after another."""

    def __init__(self, folder, node):
        command = [*launcher(node), "sh", "-c", SERVER, folder]
        folder.mkdir()
        self.folder, self.jobs = folder, 0
        self.process = subprocess.Popen(
            command, env=environment(), cwd=ROOT, stdout=subprocess.PIPE, text=True
        )

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self.process.stdout.close()

    def answer(self):
        answered = select.select([self.process.stdout], [], [], 1800)[0]
        line = self.process.stdout.readline() if answered else ""
        if not line:
            self.process.kill()
            self.process.wait()
        assert line, "the guest ended or does not answer"
        return line

    def run(self, script):
        """Returns the status, the output and the errors."""
        if not self.jobs:
            assert self.answer() == "ready\n"
        self.jobs += 1
        stem = self.folder / str(self.jobs)
        stem.with_suffix(".sh").write_text(script)
        self.process.send_signal(signal.SIGUSR1)
        status = int(self.answer())
        texts = (stem.with_suffix(end).read_bytes() for end in (".out", ".err"))
        return status, *(text.decode(errors="backslashreplace") for text in texts)


class SharedGuests(ExitStack):
    """One guest for each list of gdrcheck-sim's options. Each command chooses its own fault."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.guests, self.boots = folder, {}, 0

    def guest(self, node):
        if node not in self.guests or self.guests[node].process.poll() is not None:
            self.boots += 1
            self.guests[node] = Guest(self.folder / str(self.boots), node)
            self.callback(self.guests[node].stop)
        return self.guests[node]

    def gdrcheck(self, folder, node, *words, fault=None, env=None, wrapper=None):
        command = with_fault(fault, env or {})
        command += ["unshare", "--mount", *behind(wrapper, folder)] if wrapper else []
        command += [built("gdrcheck"), "--timeout=600", *words, *report_options(folder)]
        script = f"exec {shlex.join(map(str, command))}"
        done = read_reports(folder / "r", *self.guest(tuple(node)).run(script))
        assert not fault or f"fault {fault}" in done.stdout
        return done


def guest(gpus, *more, series="6.12"):
    """Spells a node in the one way that lets tests share its guest."""
    return ["--guest", series, "--gpus", str(gpus), *more]


def in_guest(tmp_path, node, wrapper, *words):
    """Runs gdrcheck in a guest of its own, behind a shell command that changes the guest."""
    command = [*launcher(["--guest", "6.12", *node]), *behind(wrapper, tmp_path), built("gdrcheck")]
    env = {"HSA_FORCE_FINE_GRAIN_PCIE": "1"}
    return run_reporting(tmp_path, *command, "--timeout=600", *words, env=env, timeout=1800)


def as_user(memlock):
    # It may only read its way to the programs, which are wherever root keeps them.
    return (
        f"exec prlimit --memlock={memlock} setpriv --reuid=65534 --regid=65534 --clear-groups "
        "--inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
    )


def skips(done):
    return {(r["case"], r["cause"]) for r in done.json["results"] if r["status"] == "skip"}
