"""RoCE settings, errors, distances, containers and variables."""

import ipaddress
import json
import shlex

import pytest

from diagnosis import GPU, NIC_CARD, diagnose, doctor, rooted
from faulty_nodes import FAULTY_NODES, SLOW, TWO_RAILS
from guests import behind, guest, launcher
from nodes import KFD, SERIAL, Node
from support import built, run

SECOND_GPU = "0000:25:00.0"


@pytest.fixture
def node(tmp_path):
    return Node(**TWO_RAILS).build(tmp_path / "node")


def judge(node, *words):
    return diagnose("--sysroot", node.root, "--node=n", *words)


def warning(node, id, subject):
    """The words of the node's only problem."""
    done = judge(node)
    assert (done.status, done.problems) == (0, {(id, subject): "warn"})
    return "{evidence}; {remedy}".format(**done.one(id, subject))


def test_a_healthy_node_shows_its_gid_and_versions_once(node):
    node.write("sys/module/mlx5_ib/version", "24.10-1.1.4\n")
    done = doctor("--sysroot", node.root, "--strict", "--require=rate=400,mtu=4096")
    assert done.returncode == 0
    assert "mlx5_0, mlx5_1: it uses GID 3 (RoCE v2, IPv4)" in done.stdout
    assert "mlx5_0, mlx5_1: driver mlx5_ib 24.10-1.1.4, firmware 28.43.1014" in done.stdout


@pytest.mark.parametrize(
    "addresses, words",
    [
        ([], "its best is GID 0 (RoCE v1, link-local)"),
        (["169.254.3.4"], "its best is GID 3 (RoCE v2, link-local IPv4)"),
        (["fd00:1::2"], "MC_GID_INDEX=3`"),
        (["169.254.3.4", "10.1.1.2"], "take GID 3 (RoCE v2, link-local IPv4)"),
        (["fd00:1::2", "10.1.1.2"], "it uses GID 5 (RoCE v2, IPv4), and mlx5_0 uses GID 3"),
    ],
)
def test_gids(node, addresses, words):
    node.set_addresses(1, *addresses)
    assert words in warning(node, "nic.gid", "mlx5_1")


def test_an_empty_table_and_a_named_gid(node):
    assert "GID 9 (empty)" in judge(node, "--gid-index=9").one("nic.gid", "mlx5_0")["evidence"]
    node.set_addresses(1, link_local=False)
    assert "empty in this network namespace" in warning(node, "nic.gid", "mlx5_1")


def test_the_printed_variables_mend_a_node_with_only_ipv6(node):
    node.set_addresses(1, "fd00:1::2")
    node.set_environment(UCX_IB_GID_INDEX=3)
    words = warning(node, "nic.gid", "mlx5_1").split("`")[1].split()[1:]
    node.set_environment(**dict(word.split("=") for word in words))
    assert judge(node).problems == {}
    node.set_routes("rail1 fd00:1::2/127", "rail1 fe80::/64", path="proc/net/ipv6_route")
    assert "ip -6 route add default via fd00:1::3 dev rail1" in warning(node, "nic.route", "mlx5_1")
    node.set_routes("rail1 fd00:1::2/127", "rail1 fd00::/16 fd00:1::3", path="proc/net/ipv6_route")
    assert judge(node).problems == {}


@pytest.mark.parametrize("interface, rdma", [(1500, 1024), (4191, 2048), (4192, 4096)])
def test_the_mtu_follows_the_interface(node, interface, rdma):
    node.write("sys/class/net/rail1/mtu", f"{interface}\n")
    done = judge(node, "--require=mtu=4096")
    assert f"MTU is {rdma}" in done.one("nic.mtu", "mlx5_1")["evidence"]
    assert done.status == (rdma < 4096)
    if rdma < 4096:
        assert warning(node, "nic.mtu", "mlx5_1").endswith("`ip link set rail1 mtu 4200`")


def test_infiniband_iwarp_and_spare_ports_have_no_roce_findings(tmp_path):
    node = Node(gpus=2, nics=3, roce=True).build(tmp_path)
    for n in range(3):
        node.write(f"sys/class/net/rail{n}/mtu", "1500\n")
    node.set_port("mlx5_0", link_layer="InfiniBand")
    node.write("sys/class/infiniband/mlx5_1/node_type", "4: RNIC\n")
    node.set_port("mlx5_2", rate=SLOW)
    assert judge(node, "--strict").status == 0
    assert judge(node, "--require=mtu=4096").problems == {("require", "mtu"): "unknown"}


def test_a_slow_port(node):
    node.set_port("mlx5_1", rate=SLOW)
    assert "100 Gbit/s, and mlx5_0 at 400" in warning(node, "nic.rate", "mlx5_1")
    assert "mlx5_1 has 100" in judge(node, "--require=rate=400").one("require")["evidence"]
    assert [judge(node, f"--require=rate={rate}").status for rate in (100, 101)] == [0, 1]
    node.set(node.address(1, 6), device="0x101d\n")
    assert judge(node).problems == {}


@pytest.mark.parametrize("term, cause", [("rate", "need a value"), ("mtu=9000", "gives 4096")])
def test_a_requirement_that_makes_no_sense(term, cause):
    done = doctor("--brief", "--require", term)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize(
    "own, via", [("10.1.1.2/31", "10.1.1.3"), ("10.1.1.0/30", "10.1.1.1"), ("10.1.1.2/32", "SW")]
)
def test_a_nic_that_reaches_only_its_switch_port(node, own, via):
    others = ["mgmt0 0.0.0.0/0 203.0.113.1", "rail0 10.1.0.0/24"]
    node.set_routes(*others, f"rail1 {own}")
    assert f"`ip route add default via {via}" in warning(node, "nic.route", "mlx5_1")
    node.set_routes("rail1 10.1.0.0/16 10.1.1.3", path="proc/net/route_by_rule")
    assert judge(node).problems == {}


@pytest.mark.parametrize(
    "settings, has_tables, is_sound",
    [
        ({}, False, False),
        ({}, True, False),
        ({"arp_ignore": 1}, False, True),
        ({"arp_ignore": 1, "rp_filter": 1}, False, False),
        ({"arp_ignore": 2, "rp_filter": 1}, True, True),
        ({"arp_filter": 1}, False, False),
        ({"arp_filter": 1}, True, True),
    ],
)
def test_nics_on_one_subnet(node, settings, has_tables, is_sound):
    routes = ["rail0 10.1.0.0/16", "rail1 10.1.0.0/16"]
    node.set_routes(*routes)
    node.set_routes(*routes * has_tables, path="proc/net/route_by_rule")
    for name, value in settings.items():
        node.write(f"proc/sys/net/ipv4/conf/all/{name}", f"{value}\n")
    both = {("nic.route", f"mlx5_{n}"): "warn" for n in range(2)}
    assert judge(node).problems == ({} if is_sound else both)


def test_a_container_that_sees_the_hosts_gids_but_not_its_routes(node):
    node.remove("sys/class/net/rail0", "sys/class/net/rail1")
    node.set_routes("eth0 0.0.0.0/0 172.17.0.1", "eth0 172.17.0.0/16")
    assert judge(node).problems == {}


def test_the_traffic_class(node):
    node.force_class("mlx5_0", 106)
    assert "`echo 106 > /sys/class/infiniband/mlx5_1/tc/1/" in warning(node, "nic.qos", "mlx5_1")
    node.force_class("mlx5_1", 106)
    node.set_environment(NCCL_IB_TC=104)
    done = doctor("--sysroot", node.root, "--strict")
    assert done.returncode == 0 and "NCCL_IB_TC=106" in done.stdout
    node.set_environment(MORI_RDMA_TC=160)
    assert set(judge(node).problems) == {("nic.qos", "mlx5_0"), ("nic.qos", "mlx5_1")}


def test_old_errors_are_shown_and_only_fatal_ones_warn(node):
    node.set_port("mlx5_0", **{"counters/link_downed": 250, "counters/symbol_error": "N/A"})
    node.set(NIC_CARD, aer_dev_correctable="TOTAL_ERR_COR 7\n")
    done = doctor("--sysroot", node.root, "--strict")
    assert done.returncode == 0 and "link_downed 250" in done.stdout
    assert f"7 corrected at {NIC_CARD}" in done.stdout
    node.set("0000:12:00.0", aer_dev_fatal="TOTAL_ERR_FATAL 2\n")
    assert "2 fatal at 0000:12:00.0" in warning(node, "pcie.errors", GPU)


@pytest.mark.parametrize(
    "variables",
    [{"NCCL_NET_GDR_LEVEL": "phb"}, {"NCCL_NET_GDR_LEVEL": 5}, {"NCCL_TOPO_FILE": "/a.xml"}],
)
def test_a_virtual_machine_without_switches(tmp_path, variables):
    node = Node(gpus=2, nvidia=(0, 1), ours=(1,), virtual=True).build(tmp_path)
    assert "NCCL_TOPO_FILE" in warning(node, "pcie.distance", f"{SECOND_GPU} mlx5_0")
    node.write("etc/nccl.conf", "".join(f"# a\r\n{n}={v}\r\n" for n, v in variables.items()))
    assert judge(node).problems == {}


def test_containers(tmp_path):
    node = Node(gpus=5, nics=5, ours=(0,)).build(tmp_path)
    node.remove(*(f"dev/infiniband/uverbs{n}" for n in (1, 2, 3)))
    assert judge(node).problems == {}
    node.remove("dev/infiniband/uverbs0")
    done = judge(node)
    assert set(done.problems) == {("container", GPU), ("pcie.distance", f"{GPU} mlx5_4")}
    assert done.one("container")["remedy"].endswith("`--device /dev/infiniband/uverbs0`")
    node.remove("dev/infiniband/uverbs4")
    assert "fall back to TCP" in warning(node, "container", GPU)
    assert "withholds mlx5_0, mlx5_1" in judge(node, "--require=nic").one("require")["evidence"]
    assert judge(node, "--nic=none").problems == {}
    node.remove("dev/dri/renderD128", "dev/kfd")
    assert judge(node).problems == {}


HARMFUL = """NCCL_IB_DISABLE=1 NCCL_NET=Socket NCCL_NET_GDR_LEVEL=LOC NCCL_NET_GDR_READ=0
    NCCL_IB_HCA=mlx5_0,mlx5_9 NCCL_IB_HCA=^mlx5 NCCL_IB_HCA==mlx5 NCCL_IB_HCA=mlx5_0:2
    NCCL_IB_GID_INDEX=7 NCCL_IB_GID_INDEX=0 UCX_IB_GID_INDEX=99999999999 FI_VERBS_GID_IDX=2
    UCX_TLS=tcp,rocm UCX_TLS=rc,sm UCX_TLS=^ib UCX_TLS=^rocm UCX_IB_GPU_DIRECT_RDMA=no
    UCX_NET_DEVICES=rail0 UCX_NET_DEVICES=mlx5_2:1 FI_PROVIDER=tcp FI_PROVIDER=^verbs FI_HMEM=cuda
    FI_HMEM_DISABLE_P2P=1 FI_VERBS_DEVICE_NAME=bnxt_re0""".split()
HARMLESS = """NCCL_IB_DISABLE=0 NCCL_IB_DISABLE= NCCL_NET=IB NCCL_NET_GDR_LEVEL=SYS NCCL_IB_HCA=mlx5
    NCCL_IB_HCA=^mlx5_1,mlx5_9 NCCL_IB_HCA==mlx5_0:1,mlx5_1:1 NCCL_IB_GID_INDEX=3
    NCCL_IB_GID_INDEX=-1 UCX_IB_GID_INDEX=auto NCCL_DMABUF_ENABLE=0 UCX_TLS=all UCX_TLS=^tcp
    UCX_TLS=rc_x,sm,rocm UCX_NET_DEVICES=all UCX_NET_DEVICES=mlx5_0:1,rail1
    FI_PROVIDER=verbs;ofi_rxm FI_EFA_USE_DEVICE_RDMA=0""".split()


@pytest.mark.slow
def test_variables(node):
    for setting in HARMFUL + HARMLESS:
        name, value = setting.split("=", 1)
        node.set_environment(**{name: value})
        expected = {("environment", name): "warn"} if setting in HARMFUL else {}
        assert judge(node).problems == expected, setting


def test_a_pod_may_list_the_nics_of_other_namespaces(tmp_path):
    node = Node(gpus=2, nics=2, ours=(0,)).build(tmp_path)
    card = node.folders[node.address(1, 6)]
    node.remove("sys/class/infiniband/mlx5_1", f"{card}/infiniband/mlx5_1")
    node.set_environment(NCCL_IB_HCA="mlx5_0,mlx5_1")
    assert judge(node).problems == {}
    node.set_environment(NCCL_IB_HCA="mlx5_1")
    assert "no mlx5_1" in warning(node, "environment", "NCCL_IB_HCA")


def test_dmabuf_may_be_turned_off_only_beside_peer_memory(tmp_path):
    node = Node(peermem=None, dkms=False).build(tmp_path)
    node.set_environment(NCCL_DMABUF_ENABLE=0)
    assert judge(node).problems["environment", "NCCL_DMABUF_ENABLE"] == "warn"


def test_the_capability_lifts_the_memlock_limit_outside_a_user_namespace(tmp_path):
    node = Node(memlock="65536").build(tmp_path)
    node.write("proc/self/status", "Name:\tjob\nCapEff:\t00000000a80425fb\n")
    assert "--cap-add IPC_LOCK" in warning(node, "limits.memlock", "process")
    node.write("proc/self/status", "Name:\tjob\nCapEff:\t00000000a80465fb\n")
    assert judge(node).problems == {}
    node.write("proc/self/uid_map", "0 1000 1\n")
    assert warning(node, "limits.memlock", "process")


def captured(node, folder):
    assert rooted(node.root, "capture", folder).returncode == 0
    return diagnose("--sysroot", folder, "--node=n")


def test_a_capture_keeps_the_findings_and_no_address_or_other_variable(tmp_path):
    node = Node(gpus=4, nics=4, roce=True).build(tmp_path / "node")
    node.set_addresses(2, "169.254.3.4", "198.51.100.77")
    node.set_addresses(3, "fd00:1234:5678::2")
    node.set_routes("rail0 10.1.0.0/23", "rail1 10.1.0.0/23", "rail2 198.51.100.76/31",
                    "enx02005e005301 169.254.3.0/24")
    node.set_routes("rail2 198.51.0.0/16 198.51.100.76", path="proc/net/route_by_rule")
    node.set_routes("rail3 fd00:1234:5678::/64", path="proc/net/ipv6_route")
    node.force_class("mlx5_0", 106)
    node.set_environment(TOKEN=f"{SERIAL:x}", NCCL_TOPO_FILE=f"/{SERIAL:x}", NCCL_IB_DISABLE=1)
    copy = tmp_path / "copy"
    assert captured(node, copy) == judge(node)
    ids = {id for id, _ in judge(node).problems}
    assert ids == {"nic.gid", "nic.route", "nic.qos", "environment"}

    def text(root):
        files = [path for path in root.rglob("*") if path.is_file()]
        return b"".join(path.read_bytes() for path in files).lower()

    marks = ["ffff:0a01:0002", "c633:644d", "a9fe:0304", "1234:5678", "fd0012345678", "5ec2:e7ff",
             "\t0000010a", "4c6433c6", "10.1.0.2", "02005e005301", f"{SERIAL:x}"]
    before, after = text(node.root), text(copy)
    assert [m for m in marks if m.encode() not in before or m.encode() in after] == []
    gid = (copy / "sys/class/infiniband/mlx5_0/ports/1/gids/3").read_text().strip()
    assert ipaddress.IPv6Address(gid).ipv4_mapped in ipaddress.ip_network("10.0.0.0/8")


def test_a_capture_offers_no_stand_in_to_paste(tmp_path):
    node = Node(roce=True).build(tmp_path / "node")
    node.set_routes("rail0 10.1.0.2/31")
    assert "via SWITCH_ADDRESS" in captured(node, tmp_path / "copy").one("nic.route")["remedy"]


def test_a_capture_has_no_empty_folder_for_git_to_drop(node, tmp_path):
    node.remove(f"{KFD}/2")
    assert captured(node, tmp_path / "copy").problems["gpu.driver", SECOND_GPU] == "fail"
    folders = [path for path in (tmp_path / "copy").rglob("*") if path.is_dir()]
    assert folders and all(any(folder.iterdir()) for folder in folders)


def test_the_node_suite_skips_what_does_not_apply_even_if_strict(tmp_path):
    done = rooted(Node().build(tmp_path).root, "--strict", "--format=json", "node")
    causes = {result["id"]: result["cause"] for result in json.loads(done.stdout)["results"]}
    assert done.returncode == 0 and causes["node.nic_gid"] == "unsupported"


def test_brief_finds_what_the_page_finds(tmp_path):
    for name in ("node-fatal-aer", "node-link-recovers", "node-old-firmware", "node-far-nic"):
        FAULTY_NODES[name](tmp_path / name)
        assert doctor("--brief", "--sysroot", tmp_path / name).stdout.startswith("gdrcheck: warn")


# A change to the guest, which stays, and the ids that then warn.
ON_A_REAL_KERNEL = [
    ("true", ""),
    ("ip link set dummy1 mtu 1500", "nic.mtu"),
    ("ip link set dummy1 mtu 4200; ip route del 198.18.0.0/16 dev dummy1", "nic.route"),
    ("ip route add default via 192.0.2.6 dev dummy1 table 1001", "nic.route"),
    ("ip rule add from 192.0.2.5 table 1001", ""),
    ("export NCCL_IB_GID_INDEX=9", "environment"),
    ("unset NCCL_IB_GID_INDEX; ip -4 address flush dummy1", "nic.gid"),
    ("ip address add fd00:1::2/127 dev dummy1", "nic.gid nic.route"),
    ("ip route add fd00::/16 via fd00:1::3 dev dummy1", "nic.gid"),
    ("ip address del fd00:1::2/127 dev dummy1; ip -4 address flush dummy0; sleep 1; "
     "ip address add 10.0.0.1/24 dev dummy0; ip address add 10.0.0.2/24 dev dummy1", "nic.route"),
    ("echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore", ""),
    ("ip link set dummy1 down; sleep 1; ip link set dummy1 up", ""),
]


@pytest.mark.guest
def test_each_setting_made_wrong_on_a_real_kernel(tmp_path):
    program = f"{shlex.quote(str(built('gdrcheck')))} "
    script = [f"cd {shlex.quote(str(tmp_path))}"]
    for n, (change, _) in enumerate(ON_A_REAL_KERNEL):
        # The kernel fills the GID table from a work queue.
        script += [change, "sleep 1", program + f"doctor --brief --format json >{n}.json"]
        script += [program + f"capture capture{n} >/dev/null"] * (n in (4, 7))
    script += [
        "ip link set dummy0 mtu 1500",
        program + "--timeout=600 --require mtu=4096 --json run.json 'verbs.write[rxe0]' >/dev/null",
    ]
    run(*launcher(guest(2, "--nics", "2")), *behind("\n".join(script) + "\nexec", tmp_path), "true",
        timeout=900)

    def warned(findings):
        ids = {one["id"] for one in findings if one["status"] != "ok"} - {"nic.provider"}
        return {id for id in ids if id.startswith(("nic.", "environment"))}

    for n, (change, ids) in enumerate(ON_A_REAL_KERNEL):
        findings = json.loads((tmp_path / f"{n}.json").read_text())["findings"]
        assert warned(findings) == set(ids.split()), change
        if (tmp_path / f"capture{n}").exists():
            copy = diagnose("--sysroot", tmp_path / f"capture{n}")
            assert warned(copy.json["findings"]) == set(ids.split()), change
    assert any("link_downed" in one["evidence"] for one in findings if one["subject"] == "rxe1")

    done = json.loads((tmp_path / "run.json").read_text())
    facts = done["properties"]
    assert (facts["rxe0.mtu"], facts["rxe0.atomics"], facts["rxe0.srq"]) == ("1024", "yes", "yes")
    assert facts["rxe0.counters_moved"] == "none"
    [required] = [result for result in done["results"] if result["id"] == "require.mtu"]
    assert required["status"] == "fail" and "rxe0 has 1024" in required["message"]
