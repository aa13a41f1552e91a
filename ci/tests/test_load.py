"""The load suite, and the gdr cases on atomics, order and sharing, where they do not fail."""

import re

import pytest

from guests import as_user, guest
from support import built, run, with_quirk


def all_pass(done):
    assert set(done.statuses.values()) == {"pass"}, done.stdout


@pytest.mark.parametrize("value", ["0", "-1", "1m", ""])
def test_a_duration_is_a_number_of_seconds(value):
    done = run(built("gdrcheck"), "load.soak", f"--duration={value}")
    assert done.returncode == 2 and "--duration" in done.stderr


@pytest.mark.sim
def test_without_a_nic_only_the_buffers_run_and_only_when_named(simulated):
    done = simulated(["--gpus", "1"], "load")
    passed = {id for id, status in done.statuses.items() if status == "pass"}
    assert passed == {f"load.large_buffer[rocm0,{kind}]" for kind in ("device", "vmm")}
    assert done.status == 0 and done.verdict("load.soak") == ("skip", "no-nic")
    assert not simulated(["--gpus", "0"]).of_suite("load")


@pytest.mark.guest
def test_a_soak_records_each_pair(in_shared_guest):
    done = in_shared_guest(guest(2), "load.soak", "--duration=3")
    all_pass(done)
    observed = done.results["load.soak"]["observed"]
    for gpu in ("rocm0", "rocm1"):
        assert (observed[f"{gpu}.nic"], observed[f"{gpu}.route"]) == ("rxe0", "dmabuf")
        assert observed[f"{gpu}.alone_mbit"] > 0 < observed[f"{gpu}.together_mbit"]
    assert "No GPU was tested" not in done.stdout
    assert re.search(r"; [1-9]\d* short-lived regions", done.results["load.soak"]["message"])


@pytest.mark.guest
@pytest.mark.exhaustive
def test_a_long_soak_outlasts_the_timeout_and_does_not_grow(in_shared_guest):
    # Unless HIP pins small copies, they fill its 4 MiB staging pool, which looks like a leak.
    pinned = {"GPU_PINNED_MIN_XFER_SIZE": "0"}
    done = in_shared_guest(guest(1), "load.soak", "--duration=40", "--timeout=30", env=pinned)
    all_pass(done)
    message = done.results["load.soak"]["message"]
    assert int(re.search(r"grew by (-?\d+) KiB", message)[1]) < 1024, message


@pytest.mark.guest
def test_a_modest_nic_is_asked_for_no_more_than_it_offers(in_shared_guest):
    env = with_quirk("modest-nic")
    cases = ["gdr.atomic", "gdr.shared", "load.*_regions", "load.queue_pairs"]
    done = in_shared_guest(guest(1), *cases, "--exclude=*peermem*", env=env)
    assert done.status == 0, done.problems
    assert done.verdict("gdr.atomic[rocm0,rxe0,dmabuf]") == ("skip", "unsupported")
    assert done.results["gdr.atomic[rocm0,rxe0,dmabuf]"]["observed"]["atomics"] == "none"
    assert done.verdict("gdr.shared[rocm0,rxe0,dmabuf]") == ("skip", "one-nic")
    assert done.results["load.gpu_regions[rocm0,rxe0,dmabuf]"]["observed"]["regions"] == 32
    assert done.results["load.queue_pairs[rxe0]"]["observed"]["queue_pairs"] == 32


@pytest.mark.guest
@pytest.mark.exhaustive
def test_too_little_memory_or_memlock_is_a_skip(in_shared_guest):
    cases = ["load.host_total", "load.large_gpu_region[*peermem]"]
    done = in_shared_guest(guest(1), *cases, wrapper=as_user(8 << 20))
    assert done.verdict("load.host_total[rxe0]") == ("skip", "memlock")
    assert done.verdict("load.large_gpu_region[rocm0,rxe0,peermem]") == ("skip", "gpu-busy")


@pytest.mark.guest
@pytest.mark.exhaustive
def test_a_flag_that_overtakes_its_data_is_only_recorded(in_shared_guest):
    id = "gdr.ordering[rocm0,rxe0,peermem]"
    result = in_shared_guest(guest(1), id, fault="signal-overtakes").results[id]
    assert result["observed"]["flag"] == result["observed"]["relaxed_flag"] == "overtakes"
    assert "round 1 of data and then a write with immediate" in result["message"]


@pytest.mark.guest
@pytest.mark.exhaustive
def test_a_flag_that_is_never_seen_is_not_called_in_order(in_shared_guest):
    id = "gdr.ordering[rocm0,rxe0,peermem]"
    result = in_shared_guest(guest(1), id, env=with_quirk("late-flags")).results[id]
    orders = [result["observed"][key] for key in ("flag", "relaxed_flag", "immediate", "send")]
    assert orders == ["not-seen", "not-seen", "in-order", "in-order"]
    assert result["status"] == "pass"
    assert "a flag was not seen within a second in 4 of 4" in result["message"]


@pytest.mark.guest
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "node, cases",
    [
        (guest(1), ["load.*_regions", "load.*_total", "load.queue_pairs"]),
        (guest(1, "--ram", "16"), ["load.far_gpu_region"]),
        (guest(1, "--ram", "16", series="6.1"), ["load.large_*_region", "--exclude=*dmabuf*"]),
    ],
    ids=["many", "far", "large"],
)
def test_a_healthy_node_holds_it_all(in_shared_guest, node, cases):
    all_pass(in_shared_guest(node, *cases))


@pytest.mark.guest
@pytest.mark.exhaustive
def test_soft_roce_has_atomics_and_keeps_every_order(in_shared_guest):
    done = in_shared_guest(guest(1), "gdr.atomic", "gdr.ordering")
    all_pass(done)
    assert done.results["gdr.atomic[rocm0,rxe0,dmabuf]"]["observed"]["reply_order"] == "host"
    observed = done.results["gdr.ordering[rocm0,rxe0,dmabuf]"]["observed"]
    assert {observed[key] for key in ("flag", "relaxed_flag", "immediate", "send")} == {"in-order"}
