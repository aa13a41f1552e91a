"""doctor on generated nodes with NVIDIA GPUs."""

import re

import pytest

from diagnosis import GPU, PAIR, diagnose, diagnose_node, doctor
from nodes import RELEASE, SYMBOLS, Node, kconfig

PEERMEM, SECOND_GPU = ("peermem", "nv_mem"), Node.address(1, 5)
NO_OPTIONS = {"configs": {"boot/config-{}": kconfig(p2pdma="n", move_notify="n")}}
NO_PEERMEM = {"nvidia_peermem": False, "symbols": SYMBOLS}


def test_a_healthy_node_needs_no_kernel_options(tmp_path):
    done = diagnose_node(tmp_path, "--require=gpu", "--gpu=cuda0", nvidia=(0,), **NO_OPTIONS)
    assert (done.problems, done.pairs[PAIR]["routes"]) == ({}, ["dmabuf", "peermem"])
    assert "nvidia_peermem" in done.one("peermem")["evidence"]
    assert done.one("gpu.bar")["evidence"] == "BAR1 is 256 GiB"


def test_nvidia_peermem_is_not_loaded(tmp_path):
    done = diagnose_node(tmp_path, nvidia=(0,), nvidia_peermem=False)
    assert (done.problems, done.pairs[PAIR]["routes"]) == ({PEERMEM: "warn"}, ["dmabuf"])
    assert "nvidia_peermem is not loaded" in done.one("peermem")["evidence"]
    assert "modprobe nvidia_peermem" in done.one("peermem")["remedy"]


def test_the_proprietary_module_has_only_peer_memory(tmp_path):
    done = diagnose_node(tmp_path / "with", nvidia=(0,), nvidia_open=False)
    assert (done.problems, done.pairs[PAIR]["routes"]) == ({}, ["peermem"])
    done = diagnose_node(tmp_path / "without", nvidia=(0,), nvidia_open=False, **NO_PEERMEM)
    assert (done.status, done.problems) == (1, {PEERMEM: "warn", ("gdr.route", GPU): "fail"})
    assert "open kernel modules" in done.one("peermem")["remedy"]


def test_a_small_bar1(tmp_path):
    done = diagnose_node(tmp_path, nvidia=(0,), bar=256 << 20)
    assert done.problems == {("gpu.bar", GPU): "warn"}
    assert done.one("gpu.bar")["evidence"] == "BAR1 is 256 MiB"


def test_a_container_has_only_the_gpus_that_it_was_given(tmp_path):
    done = diagnose_node(tmp_path, gpus=2, nics=2, nvidia=(0, 1), ours=(1,))
    assert (done.problems, list(done.pairs)) == ({}, [f"{SECOND_GPU} mlx5_{n}" for n in (0, 1)])


@pytest.mark.parametrize(
    "description",
    [
        {},
        {"configs": {}, "symbols": None, "nvidia_peermem": False},
        {"ours": ()} | NO_OPTIONS,
        {"bar": 256 << 20, "nvidia_open": False} | NO_OPTIONS | NO_PEERMEM,
    ],
)
def test_no_advice_is_meant_for_amdgpu(tmp_path, description):
    Node(nvidia=(0,), **description).build(tmp_path)
    for form in (["--verbose"], ["--brief"], ["--format=json"]):
        output = doctor("--sysroot", tmp_path, "--node=n", "--require=dmabuf", *form).stdout
        assert output and not re.findall("(?i)amdgpu|kfd|rocm|p2pdma|move_notify|dkms", output)


def test_each_of_two_vendors_is_judged_by_its_own_rules(tmp_path):
    Node(gpus=2, nics=2, nvidia=(1,), peermem=None, dkms=False, **NO_OPTIONS).build(tmp_path)
    done = diagnose("--sysroot", tmp_path, "--require=gpu=2")
    assert done.problems == {("kernel.dmabuf", RELEASE): "fail", ("peermem", "amdkfd"): "warn"}
    amd, nvidia = done.pairs[PAIR], done.pairs[f"{SECOND_GPU} mlx5_1"]
    assert (amd["routes"], amd["status"]) == ([], "fail")
    assert (nvidia["routes"], nvidia["status"]) == (["dmabuf", "peermem"], "ok")
    page = doctor("--sysroot", tmp_path).stdout
    assert f"rocm0    {GPU}" in page and f"cuda0    {SECOND_GPU}" in page
    assert diagnose("--sysroot", tmp_path, "--gpu=cuda0").problems == {}
