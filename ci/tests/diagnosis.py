"""Runs gdrcheck doctor and reads its JSON."""

import json
from dataclasses import dataclass

from nodes import Node
from support import built, run

GPU, NIC_CARD, PAIR = "0000:15:00.0", "0000:16:00.0", "0000:15:00.0 mlx5_0"
OLD_RCCL, NEW_RCCL = "rccl 2.27", "rccl 2.28"


@dataclass
class Diagnosis:
    status: int
    json: dict

    def all(self, id):
        return [finding for finding in self.json["findings"] if finding["id"] == id]

    def one(self, id, subject=None):
        [finding] = [found for found in self.all(id) if subject in (None, found["subject"])]
        return finding

    @property
    def problems(self):
        """The status of whatever is not ok, by id and subject."""
        bad = [finding for finding in self.json["findings"] if finding["status"] != "ok"]
        return {(finding["id"], finding["subject"]): finding["status"] for finding in bad}

    @property
    def pairs(self):
        return {f"{pair['gpu']} {pair['nic']}": pair for pair in self.json["pairs"]}

    def library(self, start):
        libraries = self.json["libraries"]
        [found] = [one for one in libraries if f"{one['name']} {one['version']}".startswith(start)]
        return found


def doctor(*words, **more):
    return run(built("gdrcheck"), "doctor", *words, **more)


def diagnose(*words, **more):
    done = doctor("--format", "json", *words, **more)
    assert done.returncode in (0, 1), done.stderr
    return Diagnosis(done.returncode, json.loads(done.stdout))


def diagnose_node(root, *words, **description):
    Node(**description).build(root)
    return diagnose("--sysroot", root, *words)


def rooted(root, *words, env={}):
    """gdrcheck's own commands, with the folder in place of the running node."""
    return run(built("tests/gdrcheck-rooted"), *words, env={"NODE_ROOT": root, **env})
