"""Faults that users have reported in public, each on a small node of our own making."""

import pytest

from diagnosis import GPU, NEW_RCCL, OLD_RCCL, PAIR, diagnose, diagnose_node
from nodes import ACS_DEFAULT, INTERFACE, MOVE_NOTIFY, P2PDMA, RELEASE, SYMBOLS, Node, kconfig

KERNEL, PEERMEM = ("kernel.dmabuf", RELEASE), ("peermem", "amdkfd")
DMABUF_ONLY = {"peermem": None, "dkms": False, "symbols": SYMBOLS + MOVE_NOTIFY + P2PDMA}
BROADCOM, PENSANDO = ("bnxt_re", "bnxt_en", "bnxt_re"), ("ionic_", "ionic", "ionic", 1)


def boot(**options):
    return {"boot/config-{}": kconfig(**options)}


def assert_says(finding, evidence, remedy):
    assert evidence in finding["evidence"] and remedy in finding["remedy"], finding


def test_a_missing_option_warns_while_peer_memory_works(tmp_path):
    done = diagnose_node(tmp_path, configs=boot(move_notify="n"))
    assert (done.status, done.problems) == (0, {KERNEL: "warn"})
    assert_says(done.one("kernel.dmabuf"), "MOVE_NOTIFY is not set", "CONFIG_DMABUF_MOVE_NOTIFY")
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == (["peermem"], "ok")
    assert "wrongly accepts" in done.library("ucx 1.23")["decision"]
    assert not done.library("ucx 1.22")["differs"]
    assert diagnose("--sysroot", tmp_path, "--require", "dmabuf").problems[KERNEL] == "fail"


def test_a_container_without_the_config_is_unknown_not_unsupported(tmp_path):
    done = diagnose_node(tmp_path, configs={}, **DMABUF_ONLY)
    assert done.status == 0 and done.problems[KERNEL] == "unknown"
    assert_says(done.one("kernel.dmabuf"), f"/boot/config-{RELEASE}", "--kconfig")
    assert not done.library("ucx 1.22")["accepts_kernel"]
    assert done.library("perftest")["accepts_kernel"]


def test_a_config_beside_the_modules_is_missed_by_some_libraries(tmp_path):
    done = diagnose_node(tmp_path, configs={"usr/lib/modules/{}/config": kconfig()}, **DMABUF_ONLY)
    assert done.problems == {}
    for name in ("ucx 1.22", "libfabric"):
        library = done.library(name)
        assert library["differs"] and "wrongly rejects" in library["decision"]
        assert f"at /boot/config-{RELEASE}" in library["decision"]
    assert done.library("ucx 1.22")["variables"] == {"UCX_ROCM_COPY_DMABUF": "try"}
    assert done.library("libfabric")["variables"] == {}
    assert done.library("perftest")["accepts_kernel"]
    assert "--use_rocm_dmabuf" in done.library("perftest")["decision"]


def test_a_compressed_config_is_read_as_text_by_an_older_rccl(tmp_path):
    done = diagnose_node(tmp_path, configs={"proc/config.gz": kconfig(), **boot()}, **DMABUF_ONLY)
    assert done.problems == {}
    assert "reads /proc/config.gz as plain text" in done.library(OLD_RCCL)["decision"]
    assert done.library(OLD_RCCL)["variables"]["RCCL_FORCE_ENABLE_DMABUF"] == "1"
    assert (done.library(NEW_RCCL)["route"], done.library(NEW_RCCL)["differs"]) == ("dmabuf", False)


def test_a_distribution_kernel_without_the_options_and_no_other_route_fails(tmp_path):
    done = diagnose_node(tmp_path, configs=boot(move_notify="n", amd_p2p="n"), **DMABUF_ONLY)
    assert (done.status, done.problems) == (1, {KERNEL: "fail", PEERMEM: "warn"})
    assert_says(done.one("kernel.dmabuf"), "P2PDMA=y", "with CONFIG_DMABUF_MOVE_NOTIFY, or install")
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == ([], "fail")


def test_the_option_for_traffic_between_gpus_does_not_decide(tmp_path):
    done = diagnose_node(tmp_path, configs=boot(amd_p2p="n"), **DMABUF_ONLY)
    assert done.problems == {} and "only between GPUs" in done.one("kernel.dmabuf")["evidence"]


def test_every_library_rejects_a_capable_linux_7_1(tmp_path):
    description = DMABUF_ONLY | {"symbols": SYMBOLS + P2PDMA + ("dma_buf_invalidate_mappings",)}
    configs = boot(version="7.1.7", move_notify=None)
    done = diagnose_node(tmp_path, release="7.1.7", configs=configs, **description)
    assert done.problems == {} and len(done.json["libraries"]) == 6
    assert all(one["differs"] and not one["accepts_kernel"] for one in done.json["libraries"])
    assert done.library(NEW_RCCL)["variables"] == {"RCCL_FORCE_ENABLE_DMABUF": "1"}


@pytest.mark.parametrize(
    "dkms, words", [(True, "DKMS amdgpu 6.10.5; the kernel's"), (False, "inbox")]
)
def test_the_driver_is_named_as_dkms_or_inbox(tmp_path, dkms, words):
    assert words in diagnose_node(tmp_path, dkms=dkms).one("gpu.driver")["evidence"]


def test_peer_memory_needs_both_vendors_drivers(tmp_path):
    done = diagnose_node(tmp_path, configs=boot(p2pdma="n"), **DMABUF_ONLY)
    assert done.problems[PEERMEM] == "warn"
    assert_says(done.one("peermem"), "core does not offer the interface", "NIC driver with peer")
    assert_says(done.one("peermem"), "inbox amdgpu has no client", "DKMS build of amdgpu")


@pytest.mark.parametrize("place", ["sys/kernel/mm", "sys/kernel", "sys"])
def test_the_client_is_found_in_each_place(tmp_path, place):
    finding = diagnose_node(tmp_path, peermem=place).one("peermem")
    assert (finding["status"], finding["evidence"]) == ("ok", f"/{place}/memory_peers shows amdkfd")


def test_the_symbol_without_a_client_misleads_an_older_rccl(tmp_path):
    configs = boot(version="6.18.2")
    done = diagnose_node(
        tmp_path, peermem=None, dkms=False, nic=PENSANDO, release="6.18.2", configs=configs
    )
    assert (done.status, done.problems) == (0, {PEERMEM: "warn"})
    assert_says(done.one("peermem"), "core offers the interface", "have libraries use dmabuf")
    assert (done.library(OLD_RCCL)["route"], done.library(OLD_RCCL)["differs"]) == ("peermem", True)
    assert "may still prefer" in done.library(OLD_RCCL)["decision"]
    assert (done.library(NEW_RCCL)["route"], done.library(NEW_RCCL)["differs"]) == ("dmabuf", False)


@pytest.mark.parametrize(
    "nic, route",
    [((*BROADCOM, 1), "peermem"), (PENSANDO, "peermem"), (("ib", "mlx4_core", "mlx4", 4), "none")],
)
def test_libfabric_falls_back_to_peer_memory_on_a_nic_that_imports(tmp_path, nic, route):
    library = diagnose_node(tmp_path, nic=nic, configs=boot(p2pdma="n")).library("libfabric")
    assert library["route"] == route
    assert ("offers FI_HMEM on none" in library["decision"]) == (route == "none")


def test_without_a_route_ucx_and_libfabric_fail_unless_told_to_stage(tmp_path):
    done = diagnose_node(tmp_path, configs=boot(p2pdma="n"), **DMABUF_ONLY)
    for name, variables in [
        ("ucx 1.22", {"UCX_IB_GPU_DIRECT_RDMA": "no"}),
        ("libfabric", {"FI_HMEM_DISABLE_P2P": "1"}),
    ]:
        library = done.library(name)
        assert library["differs"] and library["variables"] == variables
        assert "uses peermem, which is not there" in library["decision"]


@pytest.mark.parametrize("gpus, route", [("1", "none"), ("0,1", "peermem")])
def test_rccl_turns_gpu_direct_off_for_a_gpu_whose_nic_is_far(tmp_path, gpus, route):
    Node(gpus=2, nics=1).build(tmp_path)
    addresses = ",".join(Node.address(int(n), 5) for n in gpus.split(","))
    done = diagnose("--sysroot", tmp_path, "--gpu", addresses)
    for name in (OLD_RCCL, NEW_RCCL):
        library = done.library(name)
        assert (library["route"], library["differs"]) == (route, True)
        assert library["variables"] == {"NCCL_NET_GDR_LEVEL": "SYS"}
        assert "off for 1 of" in library["decision"]
    assert not done.library("ucx 1.22")["differs"]


def test_a_client_that_may_yet_appear_does_not_drain_the_node(tmp_path):
    done = diagnose_node(tmp_path, peermem=None, nic=(*BROADCOM, 1), configs=boot(p2pdma="n"))
    assert (done.status, done.problems) == (0, {KERNEL: "warn", PEERMEM: "unknown"})
    assert "just after boot" in done.one("peermem")["remedy"]


def test_another_vendors_client_is_not_ours(tmp_path):
    Node(peermem=None).build(tmp_path).write("sys/kernel/mm/memory_peers/nv_mem/version", "1\n")
    done = diagnose("--sysroot", tmp_path)
    assert done.problems == {PEERMEM: "warn"} and done.pairs[PAIR]["routes"] == ["dmabuf"]
    assert (done.library(NEW_RCCL)["route"], done.library(NEW_RCCL)["differs"]) == ("peermem", True)


@pytest.mark.parametrize("symbols", [INTERFACE, ()], ids=["interface", "no interface"])
def test_on_a_node_with_dmabuf_only_the_variables_are_printed(tmp_path, symbols):
    done = diagnose_node(tmp_path, **DMABUF_ONLY | {"symbols": DMABUF_ONLY["symbols"] + symbols})
    assert done.problems == ({PEERMEM: "warn"} if symbols else {})
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == (["dmabuf"], "ok")
    ucx = done.library("ucx 1.22")
    assert ucx["differs"] and "uses peermem, which is not there" in ucx["decision"]
    assert ucx["variables"] == {"UCX_ROCM_COPY_DMABUF": "yes"}
    assert done.library(OLD_RCCL)["variables"] == {"NCCL_DMABUF_ENABLE": "1"}
    assert not done.library("libfabric")["differs"]


def test_a_nic_that_does_not_import_has_no_dmabuf_route(tmp_path):
    done = diagnose_node(tmp_path, nic=("mlx5_", "mlx4_core", "mlx4", 4), **DMABUF_ONLY)
    assert (done.status, done.problems) == (1, {PEERMEM: "warn", ("gdr.route", GPU): "fail"})
    assert_says(done.one("gdr.route"), "does not import dma-bufs", "DKMS build")
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == ([], "fail")


def test_acs_redirect_on_a_switch(tmp_path):
    done = diagnose_node(tmp_path, switch_acs=ACS_DEFAULT)
    assert done.problems == {("pcie.acs", PAIR): "warn"}
    remedy = '"pci=disable_acs_redir=0000:12:00.0;0000:12:01.0"'
    assert_says(done.one("pcie.acs"), "0000:12:00.0 has ReqRedir+ CmpltRedir+", remedy)


@pytest.mark.parametrize("cmdline", ["intel_iommu=on", "iommu=pt"])
def test_a_translating_iommu_whatever_the_command_line_says(tmp_path, cmdline):
    done = diagnose_node(tmp_path, iommu="DMA-FQ", cmdline=cmdline)
    assert done.problems == {("iommu", GPU): "warn", ("iommu", "mlx5_0"): "warn"}
    assert_says(done.one("iommu", GPU), f"DMA-FQ; the command line has {cmdline}", "iommu=pt")
    assert ("boot with" in done.one("iommu", GPU)["remedy"]) == (cmdline != "iommu=pt")


def test_a_small_bar(tmp_path):
    done = diagnose_node(tmp_path, bar=256 << 20)
    assert done.problems == {("gpu.bar", GPU): "warn"}
    assert_says(done.one("gpu.bar"), "256 MiB for 192 GiB", "above-4G decoding")


def test_memlock_is_the_processs_and_not_the_files(tmp_path):
    Node(memlock="65536").build(tmp_path).write("etc/security/limits.conf", "* - memlock unlimited")
    done = diagnose("--sysroot", tmp_path)
    assert done.problems == {("limits.memlock", "process"): "warn"}
    assert_says(done.one("limits.memlock"), "64 KiB", "LimitMEMLOCK=infinity")


@pytest.mark.parametrize(
    "node, answer, finding, evidence, remedy",
    [
        ("kfd", "EACCES 0660 0 render", ("gpu.access", "/dev/kfd"), "0660", "-aG render"),
        ("kfd", "EINVAL", ("gpu.access", "/dev/kfd"), "EINVAL", "dmesg"),
        ("dri/renderD128", "EACCES 0660 0 video", ("gpu.access", GPU), "EACCES", "-aG video"),
        ("infiniband/uverbs0", "EACCES 0600 0", ("nic.provider", "mlx5_0"), "EACCES", "udev"),
    ],
)
def test_a_device_node_that_does_not_open(tmp_path, node, answer, finding, evidence, remedy):
    Node().build(tmp_path).write(f"dev/{node}", answer)
    done = diagnose("--sysroot", tmp_path)
    assert (done.status, done.problems) == (1, {finding: "fail"})
    assert_says(done.one(*finding), evidence, remedy)
    assert done.pairs[PAIR]["status"] == "fail"


def test_a_driver_whose_abi_the_provider_may_not_accept(tmp_path):
    done = diagnose_node(tmp_path, nic=(*BROADCOM, 6))
    assert done.problems["nic.provider", "bnxt_re0"] == "unknown"
    assert_says(done.one("nic.provider"), "ABI 6", "provider library")


@pytest.mark.parametrize("modes", [1, 2, 3])
def test_numa_balancing_warns_in_any_mode(tmp_path, modes):
    done = diagnose_node(tmp_path, numa_balancing=modes)
    assert (done.status, done.problems) == (0, {("numa_balancing", "kernel"): "warn"})
    assert_says(done.one("numa_balancing"), f"is {modes}", "numa_balancing=0")
