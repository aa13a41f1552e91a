"""cluster --fabric between simulated nodes. unit-fabric has the schedule, blame and causes."""

import json
import shlex

import pytest

from clusters import Cluster
from guests import guest, need_root_for
from nodes import Node
from odd_nodes import second_port
from support import built, rocm_prefix, run

ONE_ROUTE = guest(2, "--nics", "2", "--no-peermem")


class Outcome:
    def __init__(self, folder, *words, env=None):
        done = run(built("gdrcheck"), "cluster", "--fabric", f"--output={folder}", *words, "fabric",
                   env=env, timeout=1800)
        self.status, self.text = done.returncode, done.stdout + done.stderr
        self.results = {
            (path.stem, result["id"]): result
            for path in sorted(folder.glob("nodes/*.json"))
            for result in json.loads(path.read_text())["results"]
        }
        self.failures = {
            key: result["cause"]
            for key, result in self.results.items() if result["status"] in ("fail", "error")
        }
        print(self.text, *(f"{key} {r['message']}" for key, r in self.results.items()), sep="\n")

    def of(self, case):
        found = [result for result in self.results.values() if result["case"] == case]
        assert found
        return found


@pytest.fixture(scope="module")
def cluster():
    with Cluster(3, *ONE_ROUTE) as cluster:
        yield cluster


def with_fault(cluster, fault, folder, *words):
    with cluster.wired_with(fault):
        return Outcome(folder, *words, env=cluster.env)


def in_guests(test):
    return pytest.mark.guest(pytest.mark.exhaustive(test))


@pytest.mark.guest
@pytest.mark.longest
def test_a_cut_cable_fails_its_own_nic_and_its_partners_pass(tmp_path):
    with Cluster(3, *guest(1, "--no-peermem", "--fault", "rail-cut")) as one_rail:
        done = Outcome(tmp_path, env=one_rail.env)
    cut = "fabric.transfer[rocm0,rxe0]"
    assert (done.status, done.failures) == (1, {("n3", cut): "no-link"})
    assert ". Fix: check the NIC's cable" in done.results["n3", cut]["message"]
    assert [line for line in done.text.splitlines() if "n3 rxe0 (no-link)" in line]
    for node in ("n1", "n2"):
        assert done.results[node, cut]["status"] == "pass"
        assert "failed only with rxe0 of n3" in done.results[node, cut]["message"]
    figures = done.results["n1", "fabric.bandwidth[rocm0,rxe0]"]["observed"]
    assert min(figures[key] for key in ("send_mbit", "receive_mbit", "latency_ns")) > 0


@in_guests
@pytest.mark.parametrize(
    "fault, cause, ids, words",
    [
        ("rail-cut", "no-link", ["fabric.transfer[rocm1,rxe1]"], "nothing answers"),
        ("rail-lossy", "loss", ["fabric.bandwidth[rocm1,rxe1]"], "sequence errors"),
        ("rail-slow", "slow", ["fabric.bandwidth[rocm1,rxe1]"], "the cluster's median"),
        ("switch-mtu", "switch-mtu", ["fabric.transfer[rocm1,rxe1]"], "of 1024 bytes pass"),
        ("rails-swapped", "swapped-rails",
         ["fabric.transfer[rocm0,rxe0]", "fabric.transfer[rocm1,rxe1]", "fabric.rails"],
         "leads to rail 1, not to rail 0"),
    ],
)
def test_a_fault_of_the_wire_fails_that_node_alone(cluster, tmp_path, fault, cause, ids, words):
    done = with_fault(cluster, fault, tmp_path)
    assert (done.status, done.failures) == (1, {("n3", id): cause for id in ids})
    assert words in done.results["n3", ids[0]]["message"]


@in_guests
def test_separate_rails_are_healthy_here_over_ipv6(cluster, tmp_path):
    words = ["--gid-index=2", "--traffic-class=104", "--service-level=3", "--partners=1"]
    done = with_fault(cluster, "rails-isolated", tmp_path, *words, "--require=gdr")
    assert (done.status, {r["status"] for r in done.results.values()}) == (0, {"pass"})
    for result in done.of("rails"):
        assert result["observed"] == {"rails": 2, "reach": "same-rail", "rail0": "0", "rail1": "1"}
    assert "NCCL_CROSS_NIC=0" in done.text and "unproven" not in done.text


@in_guests
def test_of_two_nodes_either_may_be_too_slow_for_min_bandwidth(cluster, tmp_path):
    words = ["--hosts=n1,n2", "--gpu=rocm0", "--nic=rxe0", "--min-bandwidth=400"]
    done = Outcome(tmp_path, *words, env=cluster.env)
    assert set(done.failures) == {(node, "fabric.bandwidth[rocm0,rxe0]") for node in ("n1", "n2")}
    for result in done.of("bandwidth"):
        assert "below --min-bandwidth 400, and either end may be at fault" in result["message"]


@in_guests
def test_no_other_nic_stands_in_for_one_whose_port_is_down(tmp_path):
    need_root_for("taking a guest's port down")
    with Cluster(2, *ONE_ROUTE) as pair:
        assert pair.run("n2", "ip", "link", "set", "eth0", "down").returncode == 0
        done = Outcome(tmp_path, env=pair.env)
    assert done.failures == {("n2", "fabric.transfer[rocm0,rxe0]"): "no-link"}
    assert done.results["n2", "fabric.transfer[rocm1,rxe1]"]["observed"]["rail"] == 1


@in_guests
def test_three_nodes_with_two_rails_pass_by_both_routes(tmp_path):
    with Cluster(3, *guest(2, "--nics", "2")) as healthy:
        done = Outcome(tmp_path, "--partners=all", env=healthy.env)
    assert (done.status, [r["status"] for r in done.results.values()]) == (0, 15 * ["pass"])
    for result in done.of("transfer"):
        assert (result["observed"]["dmabuf"], result["observed"]["peermem"]) == ("works", "works")
    assert {result["observed"]["reach"] for result in done.of("rails")} == {"all"}


@in_guests
def test_a_gpu_that_damages_bytes_is_told_from_the_network(tmp_path):
    with Cluster(3, *guest(1, "--no-peermem", "--fault", "copy-flips-bit")) as faulty:
        done = Outcome(tmp_path, env=faulty.env)
    key = ("n3", "fabric.transfer[rocm0,rxe0]")
    assert (done.status, done.failures) == (1, {key: "gpu-path"})
    assert "wrong bytes" in done.results[key]["message"]


class NodeOfTheSimulatedGpu(Node):
    @staticmethod
    def address(n, bus, device=0):
        return Node.address(n, {0: 5, 5: 0}.get(bus, bus), device)


def over_sysroots(folder, hosts):
    words = ["env", f"GDRCHECK_SIM_SYSROOT={folder}/%h", built("gdrcheck-sim")]
    launcher = shlex.join(map(str, [*words, "--rocm", rocm_prefix(), "--gpus", 1, "--"]))
    return Outcome(folder / "out", f"--hosts={hosts}", f"--launch={launcher}")


@pytest.mark.slow
def test_a_node_with_a_gpu_and_no_nic_says_which_it_lacks(tmp_path):
    for name in "ab":
        NodeOfTheSimulatedGpu(nics=0).build(tmp_path / name)
    assert {result["cause"] for result in over_sysroots(tmp_path, "a,b").of("rails")} == {"no-nic"}


@pytest.mark.slow
@pytest.mark.parametrize("down, tested", [("c", "abc"), ("bc", "a")])
def test_a_second_port_that_is_down_is_a_rail_if_most_nodes_use_theirs(tmp_path, down, tested):
    """libibverbs lists none of these NICs, so each that takes part fails as missing."""
    for name in "abc":
        node = NodeOfTheSimulatedGpu().build(tmp_path / name)
        second_port("1: DOWN" if name in down else "4: ACTIVE")(node)
        node.remove("sys/class/infiniband_verbs/uverbs0", "sys/class/infiniband_verbs/uverbs1")
    done = over_sysroots(tmp_path, "a,b,c")
    second = {node: cause for (node, id), cause in done.failures.items() if "mlx5_9" in id}
    assert second == dict.fromkeys(tested, "no-nic")
    assert "Fix: run gdrcheck doctor" in done.text


def test_a_fabric_test_that_judges_nothing_is_an_error(tmp_path):
    done = Outcome(tmp_path, "--hosts=a,b", "--launch=env H=%h", "--gpu=none")
    assert done.status == 1
    assert done.failures == {(node, "harness.fabric"): "no-checks" for node in "ab"}
    assert {result["status"] for result in done.of("transfer")} == {"skip"}


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--partners=2"], "--partners would judge nothing without --fabric"),
        (["--traffic-class=104"], "--traffic-class would judge nothing"),
        (["--service-level=1"], "--service-level would judge nothing"),
        (["--min-bandwidth=400", "memory.fill"], "--min-bandwidth would judge nothing"),
        (["--fabric", "--partners=0"], "or all"),
        (["--fabric", "--traffic-class=256"], "from 0 to 255"),
        (["--fabric", "--service-level=16"], "from 0 to 15"),
    ],
)
def test_bad_usage(tmp_path, words, complaint):
    done = run(built("gdrcheck"), "cluster", "--hosts=a,b", "--launch=env H=%h",
               f"--output={tmp_path}", *words)
    assert done.returncode == 2 and complaint in done.stderr


def test_min_bandwidth_without_a_figure_for_a_gpu_is_an_error():
    done = run(built("gdrcheck"), "perf.host_bandwidth", "--min-bandwidth=400")
    assert done.returncode == 2 and "would judge nothing" in done.stderr
    words = [built("gdrcheck"), "perf.write_bandwidth", "--gpu=none"]
    assert run(*words).returncode == 0
    done = run(*words, "--min-bandwidth=400")
    assert done.returncode == 1 and "harness.min_bandwidth" in done.stdout
