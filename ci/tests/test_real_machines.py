"""doctor on sysroots that were made from dumps of real servers, or after reports from the field."""

import json
import os
from pathlib import Path

import pytest

from diagnosis import diagnose, doctor
from support import ROOT, run


def optional(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"optional: {variable} does not name {holding}")
    return Path(os.environ[variable])


def unpacked(archive, folder, *members):
    folder.mkdir(exist_ok=True)
    assert run("tar", "-C", folder, "-xf", archive, *members).returncode == 0
    return folder


def nearest_in(done):
    nearest = {}
    for pair in done.json["pairs"]:
        nearest.setdefault(pair["gpu"], set()).update([pair["nic"]] * pair["nearest"])
    return nearest


@pytest.mark.slow
def test_real_machines_have_their_devices_and_nearest_nics_and_no_false_warning(tmp_path):
    folder = optional("REAL_MACHINES", "a folder of sysroots with an expected.json")
    machines = json.loads((folder / "expected.json").read_text())
    assert machines
    for name, expected in machines.items():
        done = diagnose("--sysroot", unpacked(folder / f"{name}.tar.gz", tmp_path / name))
        assert done.status == 0, name
        for (id, subject), status in done.problems.items():
            # Some have their NICs beyond the reach that RCCL and NCCL allow by default.
            is_far = id == "pcie.distance" and done.pairs[subject]["distance"] != "switch"
            assert status == "unknown" or is_far, (name, id)
        judged = [one["class"] for one in done.json["devices"] if one["state"] != "ignored"]
        assert (judged.count("gpu"), judged.count("nic")) == (expected["gpus"], expected["nics"])
        assert len(done.json["verdicts"]) == expected["gpus"], name
        ignored = [one["name"] for one in done.json["devices"] if one["state"] == "ignored"]
        assert set(expected.get("not_network", [])) <= set(ignored), name
        assert len(ignored) >= expected.get("nics_without_verbs", 0), name
        nearest = nearest_in(done)
        assert nearest.keys() == expected["nearest"].keys(), name
        for gpu, nics in nearest.items():
            assert nics and nics <= set(expected["nearest"][gpu]), (name, gpu)


# Files show neither its provider's ABI nor its routes.
VENDOR_DRIVER = {("nic.provider", "unknown"), ("gdr.route", "unknown")}
# The ids and statuses of their problems, and a requirement that has to fail.
FIELD_NODES = {
    "healthy_amd": (set(), None),
    "healthy_nvidia": (set(), None),
    "slingshot_with_rxe": (set(), "gdr"),
    "slingshot_with_management_nic": (set(), "gdr"),
    "doca_healthy": ({("peermem", "unknown")}, None),
    "idle_virtual_function": (set(), "nic=9"),
    "roce_driver_lost": ({("nic.provider", "warn")}, "gdr"),
    "vm_fabric_port_down": ({("nic.port", "warn")}, "gpu=8,nic=8,gdr"),
    "gpu_off_the_bus": ({("gpu.driver", "fail"), ("pcie.link", "unknown")}, "gpu=2,nic=2,gdr"),
    "capture_gpu_not_offered": ({("gpu.driver", "fail")}, None),
    "container_without_infiniband": ({("container", "warn")}, "nic"),
    "pod_with_far_nic": ({("container", "warn"), ("pcie.distance", "warn")}, "nic=2"),
    "dmabuf_only": (set(), None),
    "one_slow_port": ({("nic.rate", "warn")}, "rate=400"),
    "error_counters": ({("pcie.errors", "warn")}, None),
    "acs_on_eight_switches": ({("pcie.acs", "warn"), ("iommu", "warn")}, None),
    "r46_provider_abi": (VENDOR_DRIVER, None),
    "r46_provider_abi_fixed": (VENDOR_DRIVER, None),
    "r48_memlock": ({("limits.memlock", "warn")}, None),
    "r48_memlock_fixed": (set(), None),
    "r49_ipv6_only_gids": (VENDOR_DRIVER | {("nic.gid", "warn")}, None),
    "r50_mtu": ({("nic.mtu", "warn")}, "mtu=4096"),
    "r50_mtu_peer": (set(), None),
    "r51_no_route_off_the_link": (VENDOR_DRIVER | {("nic.route", "warn")}, None),
    "r51_no_route_off_the_link_fixed": (VENDOR_DRIVER, None),
    "r53_traffic_class": (set(), None),
    "r54_acs": ({("pcie.acs", "warn")}, None),
    "r55_flat_virtual_machine": ({("pcie.distance", "warn")}, None),
    "r56_client_root_complex": ({("pcie.distance", "warn"), ("peermem", "warn")}, None),
    "r57_thor2_driver_and_atomics": (VENDOR_DRIVER, None),
}
# What their pages have to say.
FIELD_WORDS = {
    "container_without_infiniband": ["fall back to TCP", "--device /dev/infiniband", "Kubernetes"],
    "dmabuf_only": ["UCX_ROCM_COPY_DMABUF=", "NCCL_DMABUF_ENABLE=1"],
    "error_counters": ["12 fatal", "link_downed 250", "packet_seq_err 9999999"],
    "r48_memlock": ["--ulimit memlock=-1", "--cap-add IPC_LOCK"],
    "r49_ipv6_only_gids": ["MC_GID_INDEX=1"],
    "r51_no_route_off_the_link": ["ip route add default via 198.51.100.3 dev rail0"],
    "r53_traffic_class": ["NCCL_IB_TC=236", "MORI_RDMA_TC=236", "local_ack_timeout_err 5120"],
    "r55_flat_virtual_machine": ["NCCL_TOPO_FILE"],
    "r57_thor2_driver_and_atomics": ["bnxt_re 237.1.137.0", "firmware 238.1.138.0"],
}


@pytest.mark.slow
def test_nodes_from_the_field_get_their_right_answers(tmp_path):
    unpacked(optional("FIELD_NODES", "an archive of sysroots"), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == FIELD_NODES.keys()
    for name, words in FIELD_WORDS.items():
        page = doctor("--sysroot", tmp_path / name).stdout
        assert [word for word in words if word not in page] == [], name
    for name, (problems, unmet) in FIELD_NODES.items():
        done = diagnose("--sysroot", tmp_path / name)
        assert {(id, status) for (id, _), status in done.problems.items()} == problems, name
        if unmet:
            required = diagnose("--sysroot", tmp_path / name, "--require", unmet).all("require")
            assert "fail" in [finding["status"] for finding in required], name


def test_a_capture_of_release_0_1_0_gives_the_findings_that_it_gave_then(tmp_path):
    data = ROOT / "ci/tests/data"
    then = json.loads((data / "0.1.0-capture-diagnosis.json").read_text())
    now = diagnose("--sysroot", unpacked(data / "0.1.0-capture.tar.gz", tmp_path)).json

    def statuses(document):
        return {(one["id"], one["subject"], one["status"]) for one in document["findings"]}

    # These need no file that the capture lacks.
    added = {(id, status) for id, _, status in statuses(now) - statuses(then)}
    assert added == {("nic.rate", "ok"), ("pcie.distance", "ok"), ("container", "ok")}
    assert statuses(now) >= statuses(then) and now["withheld"] == then["withheld"] != []
    assert [{key: pair[key] for key in then["pairs"][0]} for pair in now["pairs"]] == then["pairs"]
