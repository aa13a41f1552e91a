"""run, --require, doctor and report give one answer for one node.

Each node is generated, and laid over a guest whose Soft-RoCE devices are remade to match it.
"""

import json
import re
import shlex
from dataclasses import dataclass, field
from typing import Callable

import pytest

import odd_nodes as odd
from clusters import Cluster
from diagnosis import diagnose
from guests import guest, need_root_for, with_fault
from nodes import Node
from support import built, exhaustive_unless, run

pytestmark = pytest.mark.guest

GPU_BUS, NIC_BUS = 5, 6


class SimulatedNode(Node):
    @staticmethod
    def address(n, bus, device=0):
        """The GPUs are where the simulated driver says, and the rest keeps out of their way."""
        return f"0000:{0x10 + n if bus == GPU_BUS else 0x10 * (n + 2) + bus:02x}:{device:02x}.0"

    def remove_rdma_device(self, n):
        card = self.folders[self.address(n, NIC_BUS)]
        self.remove(f"sys/class/infiniband/mlx5_{n}", f"sys/class/infiniband_verbs/uverbs{n}")
        self.remove(f"{card}/infiniband", f"{card}/infiniband_verbs", f"dev/infiniband/uverbs{n}")

    def soft_roce_script(self):
        """The kernel gives out the lowest free uverbs number, so a gap needs a placeholder."""
        lines = ['for nic in $(rdma dev | cut -d" " -f2 | tr -d :); do rdma link delete $nic; done']
        gaps = []
        for number in range(self.rdma_devices):
            named = self.root / f"sys/class/infiniband_verbs/uverbs{number}/ibdev"
            name = named.read_text().strip() if named.exists() else f"gap{number}"
            state = self.root / f"sys/class/infiniband/{name}/ports/1/state"
            up = named.exists() and "ACTIVE" in state.read_text()
            lines += [f"ip link set eth{number} {'up' if up else 'down'}"]
            lines += [f"rdma link add {name} type rxe netdev eth{number}"]
            gaps += [] if named.exists() else [f"rdma link delete {name}"]
        return "\n".join(lines + gaps)


def healthy(node):
    pass


@dataclass
class Story:
    node: SimulatedNode
    change: Callable
    live: list  # for each GPU: its verdict, and the NIC that the verdict is about
    by_files: list  # for each GPU: the verdict of a doctor that may run nothing
    report: str
    options: list = field(default_factory=list)  # of run
    env: dict = field(default_factory=dict)
    fault: str = None
    requirement_met: bool = False  # although a GPU is not proven

    @property
    def files_fail(self):
        """Whether --require gdr fails without a live test. It asks for a verbs device."""
        return "impossible" in self.by_files or self.change is odd.slingshot_class


STORIES = {
    "own-adapter-has-no-rdma-device": Story(
        SimulatedNode(nics=2),
        lambda node: node.remove_rdma_device(0),
        [("impossible", "0000:26:00.0")],
        ["impossible"],
        "unproven",
    ),
    "spare-port-is-down": Story(
        SimulatedNode(nics=2),
        odd.port_down("mlx5_1"),
        [("proven", "mlx5_0")],
        ["possible"],
        "passed",
        options=["--pairs=all"],
    ),
    "pinning-moves-the-buffer": Story(
        SimulatedNode(nic=odd.BROADCOM, peermem=None),
        healthy,
        [("impossible", "bnxt_re0")],
        ["unknown"],
        "failed",  # as gdr.route does when no route works
        fault="import-moves-buffer",
    ),
    "second-gpu-is-hidden": Story(
        SimulatedNode(gpus=2, nics=2),
        healthy,
        [("proven", "mlx5_0"), ("possible", "mlx5_1")],
        ["possible", "possible"],
        "unproven",
        env={"HIP_VISIBLE_DEVICES": "0"},
        requirement_met=True,  # a job asks only about its own GPUs
    ),
    "healthy": Story(
        SimulatedNode(gpus=2, nics=2),
        healthy,
        [("proven", "mlx5_0"), ("proven", "mlx5_1")],
        ["possible", "possible"],
        "passed",
    ),
    "only-nic-is-far-from-one-gpu": Story(
        SimulatedNode(gpus=2),
        healthy,
        [("proven", "mlx5_0"), ("proven", "mlx5_0")],
        ["possible", "possible"],
        "passed",
    ),
    "own-port-is-down": Story(
        SimulatedNode(nics=2),
        odd.port_down("mlx5_0"),
        [("impossible", "mlx5_0")],
        ["impossible"],
        "unproven",
    ),
    "fabric-is-slingshot": Story(
        SimulatedNode(), odd.slingshot_class, [("unknown", "")], ["unknown"], "unproven"
    ),
    "gpu-fell-off-the-bus": Story(
        SimulatedNode(),
        odd.off_the_bus(SimulatedNode.address(0, GPU_BUS)),
        [("impossible", "")],
        ["impossible"],
        "unproven",
    ),
    "wrong-bytes": Story(
        SimulatedNode(),
        healthy,
        [("failed", "mlx5_0")],
        ["possible"],
        "failed",
        fault="gpu-read-lost",
    ),
}
IN_MAKE_TEST = list(STORIES)[:3]


@pytest.fixture(scope="module")
def cluster():
    need_root_for("remaking the guest's NICs")
    with Cluster(1, *guest(1, "--nics", "2")) as cluster:
        yield cluster


def install(cluster, node, folder):
    """Gives the sysroot's place in the guest's memory, where it reads much faster."""
    inside = f"/dev/shm/{folder.name}"
    assert run("tar", "-C", node.root, "-cf", folder / "node.tar", ".").returncode == 0
    script = f"mkdir {inside}; tar -C {inside} -xf {shlex.quote(str(folder))}/node.tar\n"
    done = cluster.run("n1", "sh", "-ec", script + node.soft_roce_script(), timeout=120)
    assert done.returncode == 0, done.stderr
    return inside


def answers(document):
    return [(verdict["verdict"], verdict["nic"]) for verdict in document["verdicts"]]


def nearness(document):
    pairs = document["pairs"]
    return {(pair.get("pci", pair["gpu"]), pair["nic"]): pair["distance"] for pair in pairs}


def reported(folder, document):
    """A simulated run never passes, so report is shown the same run as if it were real."""
    properties = dict(document["properties"])
    del properties["simulation"]
    real = {**document, "simulated": False, "properties": properties}
    (folder / "run.json").write_text(json.dumps(real))
    done = run(built("gdrcheck"), "report", folder / "run.json")
    listed = re.search(r"^  (\w+) +n1$", done.stdout, re.M)
    state = "passed" if done.stdout.startswith("The node passed") else listed[1]
    assert done.returncode == (state == "failed"), done.stdout + done.stderr
    return state, done.stdout


@pytest.mark.parametrize(
    "story", [exhaustive_unless(id in IN_MAKE_TEST, one, id=id) for id, one in STORIES.items()]
)
def test_every_command_gives_the_same_answer(cluster, tmp_path, story):
    node = story.node.build(tmp_path / "node")
    story.change(node)
    env = {
        "GDRCHECK_SIM_SYSROOT": install(cluster, node, tmp_path),
        "GDRCHECK_SIM_GPUS": node.gpus,
        "GDRCHECK_SIM_PEER_MEMORY": int(bool(node.peermem)),
        **story.env,
    }

    def on_node(*words):
        command = [*with_fault(story.fault, env), built("gdrcheck"), *words]
        done = cluster.run("n1", *command, "--format=json", "--timeout=600")
        assert done.returncode in (0, 1), done.stderr
        return done.returncode, json.loads(done.stdout)

    words = ["gdr.route", "--seed=1", *story.options]
    plain_status, plain = on_node(*words)
    required_status, required = on_node(*words, "--require=gdr")
    doctor_status, doctor = on_node("doctor", "--require=gdr")
    by_files = diagnose("--sysroot", node.root, "--require=gdr")

    assert answers(plain) == story.live, plain["verdicts"]
    assert required["verdicts"] == plain["verdicts"]
    assert answers(doctor) == story.live, doctor["verdicts"]
    assert [verdict for verdict, _ in answers(by_files.json)] == story.by_files
    assert nearness(plain).items() <= nearness(by_files.json).items()

    met = story.requirement_met or all(verdict == "proven" for verdict, _ in story.live)
    [requirement] = [result for result in required["results"] if result["id"] == "require.gdr"]
    assert (requirement["status"] == "pass") == met, requirement
    assert required_status == doctor_status == (0 if met else 1)
    assert by_files.status == story.files_fail
    if set(story.by_files) != {"possible"} and story.change is not odd.slingshot_class:
        assert diagnose("--sysroot", node.root, "--strict").status == 1

    state, summary = reported(tmp_path, plain)
    assert (state, plain_status) == (story.report, story.report == "failed"), summary
    if state == "unproven":
        doubts = [one["reason"] for one in plain["verdicts"] if one["verdict"] != "proven"]
        assert doubts and all(doubt in summary for doubt in doubts), summary
