"""Simulated nodes that boot once and then serve many tests."""

import shlex
import subprocess
from contextlib import contextmanager

from guests import launcher
from support import ROOT, built, environment, run

VARIABLES = ["GDRCHECK_HOSTS", "GDRCHECK_LAUNCH", "GDRCHECK_SIM_CLUSTER"]


class Cluster:
    """`gdrcheck-sim --nodes`, with its other options. Give `env` to a program that is to use it."""

    def __init__(self, nodes, *options):
        script = f"printenv {' '.join(VARIABLES)}; exec cat"
        command = [*launcher(["--nodes", str(nodes), *options]), "sh", "-c", script]
        self.process = subprocess.Popen(command, env=environment(), cwd=ROOT, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.env = {name: self.process.stdout.readline().rstrip("\n") for name in VARIABLES}
        assert all(self.env.values()), "the guests did not start"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate(timeout=60)

    def words(self, host, *command):
        launch = [word.replace("%h", host) for word in shlex.split(self.env["GDRCHECK_LAUNCH"])]
        return [*launch, *map(str, command)]

    def run(self, host, *command, **more):
        return run(*self.words(host, *command), env=self.env, **more)

    def start(self, host, *command, **more):
        """Gives a process with pipes of bytes."""
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return subprocess.Popen(self.words(host, *command), env=environment(**self.env),
                                **pipes, **more)

    def rewire(self, fault):
        done = run(built("gdrcheck-sim"), "--rewire", fault, env=self.env)
        assert (done.returncode, done.stderr) == (0, "")

    @contextmanager
    def wired_with(self, fault):
        self.rewire(fault)
        try:
            yield
        finally:
            self.rewire("none")
