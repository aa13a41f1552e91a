"""One table of nodes, and the answers that doctor, a run and report have to give for each."""

import json
from dataclasses import dataclass, field

import pytest

import odd_nodes as odd
from diagnosis import GPU, NIC_CARD, PAIR, diagnose, rooted
from guests import guest
from nodes import ACS_DEFAULT, RELEASE, Node, kconfig
from odd_nodes import BROADCOM, DMABUF_ONLY, SECOND_GPU
from support import built, run, with_quirk

WORKS = "pass - dmabuf=works peermem=works"
NO_OPTIONS = {"configs": {"boot/config-{}": kconfig(move_notify="n")}}
TWO = {"gpus": 2, "nics": 2}


@dataclass
class Row:
    """
    `files` and `run` are the GPUs' verdicts from doctor and from a run. In the run gdr.route
    passes with every NIC that is active, unless `results` says otherwise.
    """

    name: str
    node: dict
    changes: list
    files: str
    run: str
    problems: dict = field(default_factory=dict)  # doctor's, without --require
    words: str = ""
    met: str = None  # a requirement that holds
    unmet: str = None  # one that fails, in doctor and in the run
    results: dict = field(default_factory=dict)  # "CASE GPU NIC ROUTE": the outcome, or None
    script: tuple = ()
    hidden: tuple = ()  # from the runtime, by a variable
    nearest: list = None
    says: str = ""


def problem(status, id, subject):
    return {(id, subject): status}


ROWS = [
    Row("healthy", TWO, [], "possible possible", "proven proven", met="gpu=2,nic=2,gdr"),
    # Which NIC a GPU depends on
    Row("far-nic-for-a-dead-adapter", TWO, [odd.rdma_device_lost], "impossible possible",
        "impossible proven", problem("warn", "nic.provider", NIC_CARD), unmet="gdr"),
    Row("dead-adapter-left-out", TWO, [odd.rdma_device_lost], "possible possible",
        "proven proven", words="--nic=^16:00.0", met="gdr"),
    Row("far-nic-for-a-port-that-is-down", {"management_nics": 1}, [odd.port_down("mlx5_0")],
        "impossible", "impossible", problem("warn", "nic.port", "mlx5_0"), unmet="nic"),
    Row("far-nic-for-one-that-does-not-open", TWO, [odd.written("dev/infiniband/uverbs0", "EIO")],
        "impossible possible", "impossible proven", problem("fail", "nic.provider", "mlx5_0"),
        unmet="gdr"),
    Row("far-nic-for-one-that-cannot-transfer", TWO, [], "possible possible", "unknown proven",
        script=["unmet mlx5_0 nic.transfer no-gid"],
        results={"route rocm0 mlx5_0 -": "skip no-gid"}),
    Row("soft-roce-for-a-port-that-is-down", {}, [odd.soft_roce, odd.port_down("mlx5_0")],
        "impossible", "impossible", {("nic.port", "mlx5_0"): "warn"}, unmet="gdr",
        nearest=["mlx5_0"]),
    Row("spare-port-down-and-all-pairs-tried", {}, [odd.second_port("1: DOWN")], "possible",
        "proven", results={"write rocm0 mlx5_9 dmabuf": "skip port-down"}, met="gdr",
        unmet="nic=2", nearest=["mlx5_0"], says="mlx5_0 on the same card is active"),
    Row("named-port-down", {}, [odd.second_port("1: DOWN")], "impossible", "impossible",
        problem("fail", "nic.port", "mlx5_9"), words="--nic=mlx5_0,mlx5_9", unmet="gdr"),
    Row("named-nic-vanished", {}, [], None, None, words="--nic=mlx5_0,mlx5_7", unmet="nic",
        says="matches no nic"),
    Row("named-gpu-vanished", {}, [], None, None, words="--gpu=rocm0,rocm7", unmet="gdr"),
    Row("named-gpu-not-offered", TWO, [odd.gpu_unlisted], "possible impossible",
        "proven impossible", problem("fail", "gpu.driver", SECOND_GPU),
        words=f"--gpu={GPU},{SECOND_GPU}", unmet="gpu"),
    # What counts as a NIC
    Row("slingshot-and-soft-roce", {"nics": 0} | DMABUF_ONLY | NO_OPTIONS,
        [odd.slingshot_class, odd.soft_roce], "unknown", "unknown", unmet="gdr", says="Slingshot"),
    Row("slingshot-and-a-management-nic", {"nics": 0, "management_nics": 1} | NO_OPTIONS,
        [odd.slingshot_card], "unknown", "unknown", unmet="nic", says="Slingshot NIC"),
    Row("slingshot-and-a-named-nic", {}, [odd.slingshot_card], "possible", "proven",
        words="--nic=mlx5_0", met="gdr"),
    Row("slingshot-and-a-named-nic-that-does-not-open", {},
        [odd.slingshot_card, odd.written("dev/infiniband/uverbs0", "EIO")], "impossible",
        "impossible", problem("fail", "nic.provider", "mlx5_0"), words="--nic=mlx5_0", unmet="gdr",
        results={"route rocm0 mlx5_0 -": None}),
    Row("roce-driver-lost", {"nic": BROADCOM, "management_nics": 1}, [odd.roce_driver_lost],
        "impossible", "impossible", problem("warn", "nic.provider", NIC_CARD), unmet="gdr"),
    Row("virtual-function-for-a-dead-card", TWO,
        [odd.virtual_function("4: ACTIVE"), odd.port_down("mlx5_1")], "possible impossible",
        "proven impossible", problem("warn", "nic.port", "mlx5_1"), unmet="nic=2"),
    Row("front-end-nic-for-a-dead-card", TWO | {"management_nics": 1}, [odd.port_down("mlx5_1")],
        "possible impossible", "proven impossible", problem("warn", "nic.port", "mlx5_1"),
        unmet="nic=2"),
    Row("management-nics-beside-a-whole-fabric", {"gpus": 8, "nics": 8, "management_nics": 3}, [],
        " ".join(["possible"] * 8), " ".join(["proven"] * 8), met="nic=10", unmet="nic=11"),
    Row("management-nic-beside-an-uncabled-port", TWO | {"management_nics": 1},
        [odd.second_port("1: DOWN")], "possible possible", "proven proven", met="nic=3"),
    Row("management-nic-for-a-removed-card", TWO | {"management_nics": 1},
        [odd.ZEN, odd.card_removed], "possible possible", "proven proven", unmet="nic=2"),
    Row("management-nic-for-a-port-that-does-not-open", {"management_nics": 1},
        [odd.second_port("4: ACTIVE"), odd.written("dev/infiniband/uverbs0", "EIO")],
        "impossible", "impossible", problem("fail", "nic.provider", "mlx5_0"), unmet="nic=2"),
    Row("management-nic-for-one-of-two-nearest", TWO | {"management_nics": 1},
        [odd.second_port("4: ACTIVE"), odd.port_down("mlx5_1")], "possible impossible",
        "proven impossible", problem("warn", "nic.port", "mlx5_1"), unmet="nic=3"),
    Row("management-nic-for-that-of-a-gpu-left-out", TWO | {"management_nics": 1},
        [odd.second_port("4: ACTIVE"), odd.port_down("mlx5_1")], "possible unknown",
        "proven unknown", words="--gpu=rocm0", unmet="nic=3"),
    Row("nics-of-gpus-that-are-left-out", TWO, [], "possible unknown", "proven unknown",
        words="--gpu=rocm0", met="nic=2,gdr"),
    Row("idle-virtual-function", {}, [odd.virtual_function("1: DOWN")], "possible", "proven",
        met="nic,gdr", nearest=["mlx5_0"]),
    Row("virtual-function-of-a-narrow-card", {},
        [odd.virtual_function("4: ACTIVE"), odd.card_withheld,
         odd.attributes(NIC_CARD, current_link_width="8\n")],
        "possible", "proven", problem("warn", "pcie.link", "mlx5_8")),
    Row("nvswitch-bridge-by-its-link", {"nvidia": (0,)},
        [odd.nvswitch_bridge(max_link_width="4\n"), odd.port_down("mlx5_0")], "impossible",
        "impossible", {("nic.port", "mlx5_0"): "warn", ("gdr.route", GPU): "fail"}, unmet="nic"),
    Row("nvswitch-bridge-by-its-vpd", {"nvidia": (0,)},
        [odd.nvswitch_bridge(vpd=b"\x82\0MLX:SMDL=SW_MNG:")], "possible", "proven", unmet="nic=2",
        nearest=["mlx5_0"], says="NVSwitches"),
    # Which routes the files allow
    Row("pinning-nic-and-a-dkms-amdgpu", DMABUF_ONLY | {"nic": BROADCOM, "dkms": True}, [],
        "unknown", "proven", problem("unknown", "gdr.route", PAIR.replace("mlx5_", "bnxt_re"))),
    Row("intel-root-complex", DMABUF_ONLY | {"switch_acs": ACS_DEFAULT, "virtual": True},
        [odd.INTEL], "impossible", "impossible",
        {("pcie.acs", PAIR): "warn", ("pcie.distance", PAIR): "warn", ("gdr.route", GPU): "fail"},
        results={"route rocm0 mlx5_0 -": "fail check dmabuf=no peermem=no"}, unmet="gdr"),
    Row("intel-root-complex-and-peer-memory", {"gpus": 2}, [odd.INTEL], "possible possible",
        "proven proven", problem("warn", "pcie.distance", f"{SECOND_GPU} mlx5_0"),
        results={"route rocm1 mlx5_0 -": "pass - dmabuf=no peermem=works"}, met="peermem",
        unmet="dmabuf"),
    Row("listed-root-complex", {"gpus": 2}, [odd.INTEL, odd.xeon_host_bridges],
        "possible possible", "proven proven", met="dmabuf"),
    Row("zen-root-complex", {"gpus": 2}, [odd.ZEN], "possible possible", "proven proven",
        met="dmabuf"),
    Row("doca-lists-no-client", {"peermem": None} | NO_OPTIONS, [], "unknown", "proven",
        {("peermem", "amdkfd"): "unknown", ("kernel.dmabuf", RELEASE): "warn"},
        says="rebuild amdgpu"),
    Row("doca-and-amdgpu-links-to-it", {"peermem": None}, [odd.amdgpu_holds_the_rdma_core],
        "possible", "proven", met="peermem"),
    # The GPU itself
    Row("gpu-off-the-bus", TWO, [odd.off_the_bus(SECOND_GPU)], "possible impossible",
        "proven impossible", problem("fail", "gpu.driver", SECOND_GPU), unmet="gpu=2"),
    Row("nic-off-the-bus", TWO, [odd.off_the_bus(NIC_CARD)], "impossible possible",
        "impossible proven", problem("fail", "nic.provider", "mlx5_0"), unmet="nic=2"),
    Row("gpu-not-offered", TWO, [odd.gpu_unlisted], "possible impossible", "proven impossible",
        problem("fail", "gpu.driver", SECOND_GPU), unmet="gdr"),
    Row("gpu-hidden-by-a-variable", TWO, [], "possible possible", "proven possible",
        hidden=[SECOND_GPU], met="gdr"),
    Row("idle-gpu", {"nvidia": (0,)}, [odd.attributes(GPU, current_link_speed="2.5 GT/s PCIe\n")],
        "possible", "proven"),
    Row("narrow-gpu", {"nvidia": (0,)}, [odd.attributes(GPU, current_link_width="8\n")],
        "possible", "proven", problem("warn", "pcie.link", GPU)),
    # What counts as proof
    *[
        Row(f"wrong-bytes-in-{case.split()[0]}", TWO, [], "possible possible", "failed proven",
            results={case: f"{outcome} bytes=wrong"})
        for case, outcome in {
            "route rocm0 mlx5_1 -": "xfail expected",
            "write rocm0 mlx5_0 peermem": "fail check",
            "read rocm0 mlx5_0 dmabuf": "xfail expected",
            "send rocm0 mlx5_1 dmabuf": "xfail expected",
        }.items()
    ],
    Row("wrong-bytes-in-another-case", {}, [], "possible", "proven",
        results={"range_write rocm0 mlx5_0 dmabuf": "xfail expected bytes=wrong"}),
    Row("one-route-refused-as-expected", {}, [], "possible", "proven", met="dmabuf",
        results={"write rocm0 mlx5_0 peermem": "xfail expected"}),
    Row("route-registers-and-breaks", {}, [], "possible", "failed",
        results={"route rocm0 mlx5_0 -": "xfail expected dmabuf=no peermem=works transfer=failed"}),
    Row("control-failed-on-an-equal-nic", {}, [odd.second_port("4: ACTIVE")], "possible", "failed",
        results={"route rocm0 mlx5_9 -": "skip control-failed"}),
    Row("only-a-far-nic-tried", TWO, [], "possible possible", "possible proven",
        results={"route rocm0 mlx5_0 -": None}),
    Row("one-partition-not-tried", {"partitions": 2}, [], "possible", "unknown",
        results={"route rocm1 mlx5_0 -": None}),
    Row("one-partition-of-unknown-placement", {"partitions": 2}, [], "possible", "unknown",
        results={"route rocm0 mlx5_0 -": "pass - dmabuf=works peermem=no",
                 "route rocm1 mlx5_0 -": "skip placement-unknown dmabuf=unproven peermem=no"}),
]


def script_for(row, root):
    """The probes find every device that the files show to be usable, or only down."""
    devices = [one for one in diagnose("--sysroot", root).json["devices"] if one["pci"] not in
               row.hidden and one["state"] in ("usable", "down", "ignored")]
    gpus = {name: one["pci"] for one in devices for name in one["names"]}
    nics = {one["name"]: one for one in devices if one["class"] == "nic"}
    lines = [f"device gpu {name} {pci}" for name, pci in gpus.items()]
    lines += [f"device nic {name} {nic['pci']}" for name, nic in nics.items()]
    results = {
        f"route {gpu} {name} -": "skip port-down" if nic["state"] == "down" else WORKS
        for gpu in gpus
        for name, nic in nics.items()
    }
    lines += [f"result {id} {how}" for id, how in (results | row.results).items() if how]
    return "\n".join([*lines, *row.script])


def verdicts_in(document):
    return " ".join(verdict["verdict"] for verdict in document["verdicts"])


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_doctor_run_and_report_give_the_right_answer(tmp_path, row):
    node = Node(**row.node).build(tmp_path / "node")
    for change in row.changes:
        change(node)
    env = {"NODE_ROOT": node.root, "SCRIPT": script_for(row, node.root)}
    env |= {"HIP_VISIBLE_DEVICES": "0" if row.hidden else None}

    def doctor(*words):
        return diagnose("--sysroot", node.root, *row.words.split(), *words)

    def scripted(*words):
        return json.loads(run(built("tests/gdrcheck-scripted"), *row.words.split(), *words,
                              env=env).stdout)

    def fails(requirement):
        by_files = {finding["status"] for finding in doctor(requirement).all("require")}
        by_run = {r["status"] for r in scripted(requirement)["results"] if r["suite"] == "require"}
        return "fail" in by_files, "fail" in by_run

    assert not row.met or fails(f"--require={row.met}") == (False, False)
    assert not row.unmet or fails(f"--require={row.unmet}") == (True, True)
    if row.files is None:
        assert row.says in json.dumps(doctor(f"--require={row.unmet}").json)
        return

    by_files, by_run = doctor(), scripted()
    assert (verdicts_in(by_files.json), verdicts_in(by_run)) == (row.files, row.run)
    shown = {key: status for key, status in by_files.problems.items() if "rxe0" not in key[1]}
    assert shown == row.problems and row.says in json.dumps(by_files.json)
    for document in (by_files.json, by_run):
        nearest = [pair["nic"] for pair in document["pairs"] if pair["nearest"]]
        assert row.nearest in (None, nearest)

    proven = set(row.run.split()) == {"proven"}
    if not row.hidden and "--gpu" not in row.words:
        assert fails("--require=gdr") == ("impossible" in row.files or not by_run["pairs"],
                                          not proven)
    (tmp_path / "run.json").write_text(json.dumps(by_run))
    report = run(built("gdrcheck"), "report", tmp_path / "run.json")
    assert ("The node passed" in report.stdout) == proven, report.stdout + report.stderr

    # A capture keeps whatever these answers rest on.
    assert rooted(node.root, "capture", tmp_path / "copy").returncode == 0
    copied = diagnose("--sysroot", tmp_path / "copy", *row.words.split())
    assert (verdicts_in(copied.json), copied.problems) == (row.files, by_files.problems)


def test_a_device_that_has_vanished_gets_fresh_reports_if_it_is_required(gdrcheck):
    for words in (["--gpu=rocm99", "--require=gpu"], ["--nic=gone0", "--require=nic", "verbs"]):
        done = gdrcheck(*words, "pointer.foreign[rocm99]")
        assert done.status == 1 and "matches no" in done.problems[f"require.{words[0][2:5]}"]


@pytest.mark.sim
def test_a_run_records_its_driver_and_the_gpus_that_a_variable_hides(simulated):
    done = simulated([], "pointer.foreign", env={"HIP_VISIBLE_DEVICES": "1"})
    properties = done.json["properties"]
    assert properties["environment.HIP_VISIBLE_DEVICES"] == "1" and properties["amdgpu.version"]
    gpus = {verdict["pci"]: verdict["gpu"] for verdict in done.json["verdicts"]}
    assert gpus.pop(properties["rocm0.pci"]) == "rocm0" and list(gpus) == list(gpus.values()) != []


@pytest.mark.guest
def test_wrong_bytes_are_no_proof_whatever_is_expected(in_shared_guest, tmp_path):
    (tmp_path / "expect").write_text("gdr.route the reads are known to be lost\n")
    words = ["gdr.route", "gdr.send", "--require=gdr", "--expect", tmp_path / "expect"]
    done = in_shared_guest(guest(1), *words, fault="gpu-read-lost")
    assert done.statuses["gdr.route[rocm0,rxe0]"] == "xfail" and "pass" in {
        status for id, status in done.statuses.items() if id.startswith("gdr.send")
    }
    assert (list(done.problems), verdicts_in(done.json)) == (["require.gdr"], "failed")


@pytest.mark.guest
@pytest.mark.parametrize(
    "fault, quirk, cause",
    [("import-moves-buffer", "none", "no-route"), (None, "imports-nothing", "no-import")],
)
def test_an_absent_dmabuf_route_skips_its_cases(in_shared_guest, fault, quirk, cause):
    """The guest's kernel lacks the options, so a move to host memory is to be expected."""
    env = with_quirk(quirk)
    done = in_shared_guest(guest(1), "gdr.route", "gdr.write[*dmabuf]", fault=fault, env=env)
    assert done.status == 0 and done.verdict("gdr.write[rocm0,rxe0,dmabuf]") == ("skip", cause)
    [verdict] = done.json["verdicts"]
    assert (verdict["verdict"], verdict["routes"]) == ("proven", ["peermem"])
