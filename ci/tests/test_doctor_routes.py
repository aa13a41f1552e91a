"""Which NICs a GPU depends on, which routes the files allow, and devices that are broken."""

import pytest

from diagnosis import GPU, NIC_CARD, PAIR, diagnose, diagnose_node, doctor, rooted
from nodes import KFD, MOVE_NOTIFY, P2PDMA, SYMBOLS, Node, kconfig

DMABUF_ONLY = {"peermem": None, "dkms": False, "symbols": SYMBOLS + MOVE_NOTIFY + P2PDMA}
MLX4 = ("mlx5_", "mlx4_core", "mlx4", 4)
SECOND_GPU = Node.address(1, 5)


def judge(node, *words):
    return diagnose("--sysroot", node.root, *words)


def nearest(done):
    return [pair["nic"] for pair in done.json["pairs"] if pair["nearest"]]


def with_management_nic_on_the_switch(root):
    node = Node().build(root)
    switch = node.folders[node.address(0, 1)]
    port = node.add_pci(switch, node.address(0, 2, 2), 0, 0x1000, port_type=6, acs=1)
    node.add_management_nic(node.add_pci(port, node.address(0, 7), 0, 0x8086, 0x020000, "ice"), 0)
    node.set(node.address(0, 7), max_link_width="4\n", current_link_width="4\n")
    return node


@pytest.mark.parametrize("route", ["gdr", "dmabuf", "peermem"])
@pytest.mark.parametrize("down", [(0, 1), (1,)], ids=["all", "one"])
def test_another_nic_does_not_meet_a_requirement_for_the_nearest(tmp_path, route, down):
    node = Node(gpus=2, nics=2, management_nics=2).build(tmp_path)
    assert judge(node, "--require", route).problems == {("require", route): "unknown"}
    for n in down:
        node.set_port(f"mlx5_{n}", state="1: DOWN")
    done = judge(node, "--require", route)
    assert done.status == 1
    assert f"mlx5_{down[0]}, whose port is DOWN" in done.one("require")["evidence"]
    assert judge(node).problems == {("nic.port", f"mlx5_{n}"): "warn" for n in down}
    assert judge(node).status == judge(node, "--require", route, "--nic=irdma0").status == 0


def test_a_required_route_has_to_be_possible_on_the_nearest_nic(tmp_path):
    done = diagnose_node(tmp_path, "--require=dmabuf", nic=MLX4, management_nics=1)
    assert done.status == 1 and "no such route to mlx5_0" in done.one("require")["evidence"]


@pytest.mark.parametrize("down, status", [("mlx5_0", 1), ("irdma0", 0)])
def test_of_two_equally_near_nics_only_the_faster_is_missed(tmp_path, down, status):
    node = with_management_nic_on_the_switch(tmp_path)
    node.set_port(down, state="1: DOWN", rate="40 Gb/sec (4X QDR)")
    assert judge(node, "--require=gdr").status == status
    assert judge(node).problems == ({("nic.port", down): "warn"} if status else {})


def test_a_cards_spare_port_is_not_missed(tmp_path):
    node = Node().build(tmp_path)
    node.write("sys/class/infiniband/mlx5_0/ports/2/state", "1: DOWN\n")
    assert judge(node, "--require=gdr").problems == {("require", "gdr"): "unknown"}


def test_of_equally_near_nics_a_gpu_depends_on_the_faster(tmp_path):
    node = with_management_nic_on_the_switch(tmp_path)
    node.write("dev/infiniband/uverbs1", "EACCES 0600 0")
    done = judge(node)
    assert (done.status, nearest(done)) == (0, ["mlx5_0"])
    for rate in ("400 Gb/sec (4X NDR)", "garbled"):
        node.set_port("irdma0", rate=rate)
        done = judge(node)
        assert (done.status, nearest(done)) == (1, ["irdma0", "mlx5_0"])


def test_nearness_comes_before_speed(tmp_path):
    node = Node(management_nics=1).build(tmp_path)
    node.set_port("mlx5_0", rate="2.5 Gb/sec (1X SDR)")
    assert nearest(judge(node)) == ["mlx5_0"]


@pytest.mark.parametrize(
    "driver, taint, served",
    [
        ("mlx5_core", "", True),
        ("mlx4_core", "OE", True),
        ("mlx4_core", "", False),
        ("efa", "OE", False),
        ("unheard_of", "", False),
    ],
)
def test_a_client_serves_only_drivers_that_use_it(tmp_path, driver, taint, served):
    configs = {"boot/config-{}": kconfig(p2pdma="n")}
    node = Node(nic=("mlx5_", driver, "mlx5", 1), configs=configs).build(tmp_path)
    node.write(f"sys/module/{driver}/taint", f"{taint}\n")
    done = judge(node, "--require=peermem")
    assert (done.status, done.pairs[PAIR]["routes"]) == (0, ["peermem"] * served)
    assert done.problems.get(("gdr.route", PAIR)) == (None if served else "unknown")


@pytest.mark.parametrize(
    "driver, before, first",
    [
        ("mlx5_core", "5.11", "5.12"),
        ("efa", "5.15", "5.16"),
        ("ice", "6.2", "6.3"),
        ("bnxt_en", "6.5", "6.6"),
        ("mana", "6.14", "6.15"),
        ("ionic", "6.17", "6.18"),
    ],
)
def test_dmabuf_is_in_doubt_before_a_drivers_first_kernel(tmp_path, driver, before, first):
    def on(series):
        kernel = {"release": f"{series}.0-9", "configs": {"boot/config-{}": kconfig(f"{series}.0")}}
        node = {"nic": ("mlx5_", driver, "mlx5", 1), "nvidia": (0,), "nvidia_peermem": False}
        return diagnose_node(tmp_path / series, "--require=dmabuf", **node, **kernel)

    old, new = on(before), on(first)
    assert (old.status, old.pairs[PAIR]["routes"]) == (0, [])
    assert old.problems["gdr.route", PAIR] == "unknown"
    assert f"from Linux {first}," in old.one("gdr.route")["evidence"]
    assert new.pairs[PAIR]["routes"] == ["dmabuf"] and not new.all("gdr.route")


@pytest.mark.parametrize(
    "driver, series, direct",
    [("bnxt_en", "6.14", False), ("bnxt_en", "6.15", True), ("mlx5_core", "6.14", True)],
)
def test_an_older_inbox_amdgpu_moves_what_a_nic_pins(tmp_path, driver, series, direct):
    kernel = {"release": f"{series}.0-9", "configs": {"boot/config-{}": kconfig(f"{series}.0")}}
    nic = ("mlx5_", driver, {"bnxt_en": "bnxt_re", "mlx5_core": "mlx5"}[driver], 1)
    done = diagnose_node(tmp_path, nic=nic, **kernel | DMABUF_ONLY)
    assert (done.status, done.pairs[PAIR]["routes"]) == (0, ["dmabuf"] * direct)
    assert done.problems == ({} if direct else {("gdr.route", PAIR): "unknown"})
    assert direct or "to host memory before Linux 6.15" in done.one("gdr.route")["evidence"]


def test_a_node_whose_every_port_is_down_fails(tmp_path):
    node = Node(management_nics=1).build(tmp_path)
    node.set_port("mlx5_0", state="2: INIT")
    node.set_port("irdma0", state="garbled")
    assert judge(node).status == 0
    node.set_port("irdma0", state="1: DOWN")
    done = judge(node)
    assert done.problems == {("nic.port", "mlx5_0"): "warn", ("gdr.route", GPU): "fail"}
    assert "subnet manager" in done.one("gdr.route")["remedy"]


def test_a_nic_without_dmabuf_does_not_fail_while_a_client_may_appear(tmp_path):
    assert diagnose_node(tmp_path, nic=MLX4, peermem=None).status == 0


def test_without_ib_uverbs_no_nic_counts_and_no_route_is_listed(tmp_path):
    node = Node().build(tmp_path)
    node.remove("sys/class/infiniband_verbs", "dev/infiniband")
    done = judge(node)
    assert done.problems == {("nic.provider", "mlx5_0"): "warn"}
    assert done.pairs[PAIR]["routes"] == []
    for requirement in ("nic", "gdr"):
        assert judge(node, "--require", requirement).problems["require", requirement] == "fail"


def test_a_gpu_that_kfd_leaves_out_fails_only_if_that_is_sure(tmp_path):
    node = Node(gpus=2).build(tmp_path)
    node.write(f"{KFD}/1/properties", "garbled\n")
    assert judge(node).problems == {("gpu.driver", GPU): "unknown"}
    node.remove(f"{KFD}/1")
    assert judge(node).problems == {("gpu.driver", GPU): "fail"}
    node.set(GPU, **{"class": "0x030000\n"})
    assert judge(node).problems == {("gpu.driver", GPU): "warn"}


def test_a_gpu_disabled_by_a_hardware_error_fails(tmp_path):
    node = Node().build(tmp_path)
    node.write("dev/dri/renderD128", "EHWPOISON")
    assert judge(node).problems == {("gpu.access", GPU): "fail"}


def test_without_sysfs_the_devices_are_unknown_and_not_absent(tmp_path):
    node = Node().build(tmp_path)
    node.remove("sys")
    done = judge(node, "--strict")
    assert done.status == 1 and judge(node).status == 0
    assert done.problems == {("gpu.driver", "/sys"): "unknown", ("nic.provider", "/sys"): "unknown"}


def test_dev_kfd_is_withheld_only_where_kfd_exists(tmp_path):
    node = Node().build(tmp_path)
    node.remove("dev/kfd")
    assert judge(node).problems == {}
    node.remove(KFD)
    done = judge(node)
    assert (done.status, done.problems) == (1, {("gpu.driver", GPU): "fail"})
    node.remove("dev/dri")
    assert judge(node).problems == {}


def with_a_dead_nic(root, **description):
    node = Node(gpus=2, nics=2, **description).build(root)
    node.remove("sys/class/infiniband/mlx5_0", "sys/class/infiniband_verbs/uverbs0")
    node.remove(f"{node.folders[NIC_CARD]}/infiniband")
    return node


def test_an_infiniband_adapter_without_an_rdma_device_warns(tmp_path):
    node, warning = with_a_dead_nic(tmp_path), {("nic.provider", NIC_CARD): "warn"}
    assert judge(node).problems == warning
    node.remove(f"{node.folders[NIC_CARD]}/driver")
    assert judge(node).problems == warning
    assert judge(node, "--nic=^16:00.0").problems == judge(node, "--nic=mlx5_1").problems == {}


def test_no_other_nic_stands_in_for_a_dead_adapter(tmp_path):
    node = with_a_dead_nic(tmp_path, management_nics=1)
    done = judge(node, "--require=gdr")
    assert done.status == 1 and f"{GPU} depends on {NIC_CARD}" in done.one("require")["evidence"]
    assert judge(node, "--require=gdr", "--nic=^16:00.0").status == 0


def test_an_adapter_in_another_network_namespace_is_not_dead(tmp_path):
    node = with_a_dead_nic(tmp_path / "pod")
    (node.root / node.folders[NIC_CARD] / "infiniband").mkdir()
    withheld = {("container", GPU): "warn"}
    assert judge(node, "--require=gdr").problems == {("require", "gdr"): "unknown"} | withheld
    assert rooted(node.root, "capture", tmp_path / "capture").returncode == 0
    assert diagnose("--sysroot", tmp_path / "capture").problems == withheld


def test_a_dead_adapter_does_not_excuse_a_dead_gpu(tmp_path):
    node = Node().build(tmp_path)
    node.remove("sys/class/infiniband/mlx5_0", "sys/class/infiniband_verbs/uverbs0")
    node.remove(f"{node.folders[NIC_CARD]}/infiniband")
    assert rooted(node.root, "node").returncode == 0
    assert rooted(node.root, "node.nic_provider", "--strict").returncode == 1
    node.unbind_gpu(0)
    assert judge(node).problems["gpu.driver", GPU] == "fail"
    assert rooted(node.root, "node.gpu_driver").returncode == 1


@pytest.mark.parametrize("link, target", [("driver", "vfio-pci"), ("physfn", "pf"), (None, None)])
def test_an_adapter_that_is_meant_for_others_does_not_warn(tmp_path, link, target):
    node = with_a_dead_nic(tmp_path, ours=None if link else (1,))
    node.remove(f"{node.folders[NIC_CARD]}/driver")
    if link:
        node.link(f"{node.folders[NIC_CARD]}/{link}", f"sys/bus/pci/drivers/{target}")
    assert judge(node).problems == {}


def test_a_vga_gpu_without_a_driver_warns_unless_it_is_there_for_a_screen(tmp_path):
    node = Node(gpus=2).build(tmp_path)
    for address in (GPU, SECOND_GPU):
        node.set(address, **{"class": "0x030000\n"})
    node.unbind_gpu(0)
    assert judge(node).problems == {("gpu.driver", GPU): "warn"}
    node.set(GPU, device="0x515e\n")
    assert judge(node).problems == {}
    node.unbind_gpu(1)
    node.remove(KFD, "dev/kfd")
    done = judge(node)
    assert done.status == 0
    assert done.problems == {("gpu.driver", GPU): "warn", ("gpu.driver", SECOND_GPU): "warn"}


def test_a_container_is_not_failed_for_the_hosts_unbound_gpu(tmp_path):
    node = Node(gpus=3, ours=(0,)).build(tmp_path)
    node.unbind_gpu(1)
    done = judge(node, "--strict")
    assert (done.status, done.problems) == (0, {})
    assert SECOND_GPU in [mention["device"] for mention in done.json["withheld"]]


def test_a_gpu_kept_for_a_guest_does_not_excuse_an_unbound_one(tmp_path):
    node = Node(gpus=3).build(tmp_path)
    node.unbind_gpu(0)
    node.unbind_gpu(1)
    node.link(f"{node.folders[SECOND_GPU]}/driver", "sys/bus/pci/drivers/vfio-pci")
    assert judge(node).problems == {("gpu.driver", GPU): "fail", ("gpu.access", GPU): "unknown"}


def test_the_brief_line_stays_readable_without_apostrophes(tmp_path):
    Node(nic=("bnxt_re", "bnxt_en", "bnxt_re", 6)).build(tmp_path)
    assert "rdma-cores bnxt_re provider" in doctor("--sysroot", tmp_path, "--brief").stdout


def test_the_options_of_the_live_test_are_accepted_and_checked(tmp_path):
    Node().build(tmp_path)
    assert doctor("--sysroot", tmp_path, "--gid-index=3", "--timeout=5").returncode == 0
    assert doctor("--sysroot", tmp_path, "--gid-index=256").returncode == 2
