"""Runs gdrcheck cluster on stand-in nodes, and reads the folder that it writes."""

import json
import os
import shlex
import subprocess

from slurm import write_script
from support import built, environment

QUICK = ("memory.fill", "--gpu", "none")
NO_CLUSTER = {name: None for name in os.environ if name.startswith("SLURM")}
NO_CLUSTER.update(GDRCHECK_HOSTS=None, GDRCHECK_LAUNCH=None)


class Gathering:
    """One gdrcheck cluster, which a test can signal before it waits for the end."""

    def __init__(self, folder, *words, program="gdrcheck", env=None, before=(), **more):
        self.output = folder / "out"
        command = [*before, built(program), "cluster", "--output", self.output, *words]
        self.process = subprocess.Popen(
            [word if isinstance(word, bytes) else str(word) for word in command],
            env=environment(**{**NO_CLUSTER, "TEST_MARK": folder, **(env or {})}),
            encoding="utf-8", start_new_session=True, stdin=subprocess.DEVNULL,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **more},
        )

    def wait(self):
        self.stdout, self.stderr = self.process.communicate(timeout=300)
        self.returncode = self.process.returncode
        self.runs = read_runs(self.output)
        return self


def stand_in(folder, on=None):
    """A launcher that runs each node on this machine. `on` maps patterns of nodes to shell lines
    that run first, with gdrcheck's command line in "$@". `send KIND TEXT` prints a message."""
    branches = "".join(f"{node}) {line} ;;\n" for node, line in (on or {}).items())
    script = f"""node=$1; shift; cd {shlex.quote(str(folder))}
send() {{ printf '\\n@gdrcheck %s %d\\n%s\\n' "$1" ${{#2}} "$2"; }}
greet() {{ send hello "$("$1" --version | cut -d ' ' -f 2)"; }}
case $node in\n{branches}esac\nexec "$@" """
    return shlex.quote(str(write_script(folder / "launcher", script)))


def read_runs(output):
    runs = {path.stem: json.loads(path.read_text()) for path in output.glob("nodes/*.json")}
    assert all(document["node"] == node for node, document in runs.items())
    return runs


def statuses(done):
    return {node: {r["status"] for r in run["results"]} for node, run in done.runs.items()}


def assert_no_answer(done, node, why):
    document = done.runs[node]
    [result] = document["results"]
    assert (document["format"], document["complete"]) == (1, False)
    assert why in result["message"]
    assert not any(document.get(key) for key in ("devices", "verdicts", "properties"))
    assert {**result, "message": ""} == {
        "id": "harness.node", "suite": "harness", "case": "node", "axes": {}, "status": "error",
        "cause": "no-answer", "message": "", "seconds": 0, "observed": {},
    }


def assert_all_pass(done, nodes):
    assert done.returncode == 0, done.stdout + done.stderr
    assert statuses(done) == dict.fromkeys(nodes, {"pass"})


def assert_only_lost(done, node, why):
    """Of three nodes."""
    assert done.returncode == 1, done.stdout + done.stderr
    assert statuses(done) == {**dict.fromkeys(done.runs, {"pass"}), node: {"error"}}, done.stdout
    assert_no_answer(done, node, why)
    assert done.stdout.startswith("1 of 3 nodes did not finish, ")
    assert f": {node} (no-answer): harness.node: " in done.stdout
