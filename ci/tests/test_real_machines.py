"""doctor on sysroots that were made from dumps of real servers, or after reports from the field."""

import json
import os
from pathlib import Path

import pytest

from diagnosis import diagnose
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
def test_real_machines_have_their_devices_and_nearest_nics_and_no_warning(tmp_path):
    folder = optional("REAL_MACHINES", "a folder of sysroots with an expected.json")
    machines = json.loads((folder / "expected.json").read_text())
    assert machines
    for name, expected in machines.items():
        done = diagnose("--sysroot", unpacked(folder / f"{name}.tar.gz", tmp_path / name))
        assert done.status == 0 and set(done.problems.values()) <= {"unknown"}, name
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
}


@pytest.mark.slow
def test_nodes_from_the_field_get_their_right_answers(tmp_path):
    unpacked(optional("FIELD_NODES", "an archive of sysroots"), tmp_path)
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

    assert statuses(now) == statuses(then) and now["withheld"] == then["withheld"] != []
    assert [{key: pair[key] for key in then["pairs"][0]} for pair in now["pairs"]] == then["pairs"]
