"""Who is blamed for a fault, and that a stack which is merely unusual is not."""

import errno

import pytest

from diagnosis import rooted
from guests import guest
from nodes import Node
from support import built, with_quirk

pytestmark = pytest.mark.sim


@pytest.mark.parametrize("variables", [{}, {"ROCR_VISIBLE_DEVICES": "0,1"}])
def test_a_runtime_that_does_not_start_is_no_skip(simulated, variables):
    done = simulated(["--fault=no-start"], "pointer", env=variables)
    assert "hsa_init" in done.problems["discovery.rocm"]


def refusing(path, error):
    library = built("tests/librefusing_nodes.so")
    return {"LD_PRELOAD": library, "REFUSING": path, "REFUSAL": str(getattr(errno, error))}


@pytest.mark.parametrize("error, status", [("ENOENT", 0), ("EPERM", 0), ("ENODEV", 1), ("EIO", 1)])
@pytest.mark.parametrize("path", ["/dev/dri/renderD", "/dev/dri/renderD129"])
def test_an_amd_gpu_that_refuses_is_not_taken_for_withheld(simulated, path, error, status):
    done = simulated([], "memory.all_listed", env=refusing(path, error))
    assert done.status == status, done.stdout
    assert (f"does not open: {error}" in done.stdout) == bool(status)


@pytest.mark.parametrize(
    "error, listed, status",
    [("EPERM", True, 0), ("ENXIO", False, 0), ("ENODEV", False, 0), ("ENODEV", True, 1),
     ("EIO", False, 1)],
)
def test_an_nvidia_gpu_that_refuses_is_not_taken_for_absent(tmp_path, error, listed, status):
    node = Node(nvidia=(0,)).build(tmp_path)
    if not listed:
        node.remove("proc/driver/nvidia/gpus")
    done = rooted(tmp_path, "pointer.foreign", env=refusing("/dev/nvidia", error))
    assert done.returncode == status, done.stdout
    assert (f"does not open: {error}" in done.stdout) == bool(status)


def test_a_busy_gpu_shrinks_sizes_and_a_full_one_skips(simulated):
    id = "memory.sizes[rocm0,device]"
    assert (
        "64 MiB instead of 256" in simulated([], id, env=with_quirk("busy")).results[id]["message"]
    )
    done = simulated([], "*rocm0,pinned]", "memory.select_by_rank", env=with_quirk("full"))
    assert {result["cause"] for result in done.json["results"]} == {"gpu-busy"}


@pytest.mark.guest
def test_a_buffer_that_moves_to_the_host_is_no_route(in_shared_guest):
    words = ["gdr.route", "gdr.register[*dmabuf]", "--require=dmabuf"]
    done = in_shared_guest(guest(1), *words, fault="import-moves-buffer")
    message = done.results["gdr.route[rocm0,rxe0]"]["message"]
    assert message.startswith("verified by peermem; dmabuf: the driver moved the buffer")
    assert done.results["gdr.route[rocm0,rxe0]"]["observed"]["dmabuf_placement"] == "host"
    assert "to host memory" in done.problems["gdr.register[rocm0,rxe0,dmabuf]"]
    assert "require.dmabuf" in done.problems


@pytest.mark.guest
def test_a_nic_that_fails_on_host_memory_is_blamed_once(in_shared_guest):
    done = in_shared_guest(guest(2), "gdr.route", "gdr.write", fault="rights-withheld")
    assert list(done.problems) == ["gdr.control[rxe0]"]
    assert "IBV_WC_REM_ACCESS_ERR" in done.problems["gdr.control[rxe0]"]
    assert {r["cause"] for r in done.json["results"][1:]} == {"control-failed"}
    assert "No GPU was tested" in done.stdout


@pytest.mark.guest
def test_a_nic_that_pages_on_demand_and_reregisters_passes(in_shared_guest):
    cases = ["verbs.on_demand[rxe0]", "verbs.reregister[rxe0]"]
    done = in_shared_guest(guest(0), *cases, env=with_quirk("capable-nic"))
    assert [done.statuses[id] for id in cases] == ["pass", "pass"], done.stdout


@pytest.mark.guest
def test_the_seam_is_crossed_where_a_route_takes_it(in_shared_guest):
    node = guest(1, series="6.1")
    done = in_shared_guest(node, "gdr.seam[*peermem]", env=with_quirk("pinnable-vmm"))
    assert done.statuses["gdr.seam[rocm0,rxe0,peermem]"] == "pass", done.stdout


@pytest.mark.guest
def test_bytes_in_an_unknown_place_prove_nothing_on_a_kernel_that_may_move_them(in_shared_guest):
    words = ["gdr.route", "gdr.write[*dmabuf]", "--require=gdr"]
    done = in_shared_guest(guest(1, "--no-peermem"), *words, env=with_quirk("no-accounts"))
    assert done.verdict("gdr.route[rocm0,rxe0]") == ("skip", "placement-unknown")
    assert done.statuses["gdr.write[rocm0,rxe0,dmabuf]"] == "pass"
    assert list(done.problems) == ["require.gdr"]
