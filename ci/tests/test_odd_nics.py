"""Ports, limits and drivers that are unusual, on a real kernel in QEMU."""

import pytest

from guests import as_user, guest, in_guest, skips
from nodes import kconfig
from support import built

pytestmark = pytest.mark.guest


def test_a_port_that_is_down_still_registers(tmp_path):
    node, cases = ["--gpus", "1", "--nics", "2"], ["verbs", "gdr.register", "gdr.control"]
    down = "ip link set $(cat /sys/class/infiniband/rxe1/parent) down && exec"
    done = in_guest(tmp_path, node, down, *cases, "--pairs=all", "--require=nic=2")
    assert done.problems == {
        "require.nic": "required 2 active NICs, found 1; the port of rxe1 is down"
    }
    assert (
        done.verdict("gdr.control[rxe1]")
        == done.verdict("verbs.iova[rxe1]")
        == ("skip", "port-down")
    )
    assert done.statuses["verbs.register[rxe1]"] == "pass"
    assert done.statuses["gdr.register[rocm0,rxe1,dmabuf]"] == "pass"


def test_a_port_without_an_address_skips_and_a_link_local_one_is_enough(tmp_path):
    def interface(nic):
        return f"dev $(cat /sys/class/infiniband/{nic}/parent)"

    bare = f"ip addr flush {interface('rxe0')} && ip -4 addr flush {interface('rxe1')} && exec"
    done = in_guest(tmp_path, ["--gpus", "0", "--nics", "2"], bare, "verbs.write")
    assert done.verdict("verbs.write[rxe0]") == ("skip", "no-gid"), done.stdout
    assert done.statuses["verbs.write[rxe1]"] == "pass", done.stdout


def test_a_low_memlock_limit_and_an_empty_gid_are_skips_that_name_themselves(in_shared_guest):
    done = in_shared_guest(guest(0), "verbs.write", "verbs.large", wrapper=as_user(0))
    assert skips(done) == {("write", "memlock"), ("large", "memlock")}
    assert "limit of 0 KiB" in done.results["verbs.large[rxe0]"]["message"]
    done = in_shared_guest(guest(0), "verbs.write", "--gid-index=9")
    assert done.results["verbs.write[rxe0]"]["message"] == "rxe0 has no GID at index 9"


def test_fork_safety_from_the_environment_fails_nothing(in_shared_guest):
    done = in_shared_guest(guest(0), "verbs", env={"RDMAV_FORK_SAFE": "1"})
    assert done.status == 0, done.problems
    assert done.results["verbs.unmapped[rxe0]"]["observed"]["hole"] == "ENOMEM"


def test_a_nic_that_is_not_ours_is_mentioned_but_not_counted(tmp_path):
    node = ["--gpus", "0", "--nics", "2"]
    closed = "rm /dev/infiniband/uverbs0 && chmod 600 /dev/infiniband/uverbs1 && "
    done = in_guest(tmp_path, node, closed + as_user(8 << 20), "verbs.register")
    assert done.verdict("verbs.register") == ("skip", "no-permission")
    assert done.json["properties"]["verbs.withheld"] == "rxe0"


def test_memlock_is_blamed_for_its_own_refusals_and_no_others(in_shared_guest):
    def with_quirk(name):
        return f"{as_user(8 << 20)} env QUIRK={name} LD_PRELOAD={library}:$LD_PRELOAD"

    library = built("tests/libunusual_stack.so")
    wrapper = with_quirk("efault-for-memlock")
    done = in_shared_guest(guest(0), "verbs.memlock", "verbs.large", wrapper=wrapper)
    assert done.results["verbs.memlock[rxe0]"]["observed"]["over_the_limit"] == "EFAULT"
    assert done.status == 0 and skips(done) == {("large", "memlock")}
    id = "perf.largest_gpu_region[rocm0,rxe0,dmabuf]"
    done = in_shared_guest(guest(1), id, wrapper=with_quirk("small-window"))
    assert done.results[id]["observed"]["stopped_by"] == "ENOMEM"


@pytest.mark.parametrize(
    "release, quirk, status",
    [("6.14.0", "none", "pass"), ("6.15.0", "none", "fail"), ("6.14.0", "capable-nic", "fail")],
)
def test_a_move_fails_the_pair_unless_amdgpu_is_too_old_to_pin(
    in_shared_guest, tmp_path, release, quirk, status
):
    (tmp_path / f"config-{release}").write_text(kconfig(release))
    (tmp_path / "release").write_text(release)
    wrapper = f"mount --bind {tmp_path}/release /proc/sys/kernel/osrelease && "
    wrapper += f"mount --bind {tmp_path} /boot && exec env "
    wrapper += f"QUIRK={quirk} LD_PRELOAD={built('tests/libunusual_stack.so')}:$LD_PRELOAD"
    done = in_shared_guest(guest(1), "gdr.route", fault="import-moves-buffer", wrapper=wrapper)
    result = done.results["gdr.route[rocm0,rxe0]"]
    assert (result["status"], result["observed"]["dmabuf"]) == (status, "no"), result
    assert ("amdgpu of Linux 6.15" in result["message"]) == (status == "pass")


def test_a_listed_client_need_not_serve_every_nic(in_shared_guest):
    listed = "mount -t tmpfs x /sys/kernel && mkdir -p /sys/kernel/memory_peers/amdkfd && exec"
    done = in_shared_guest(guest(1, "--no-peermem"), "gdr.register", wrapper=listed)
    id = "gdr.register[rocm0,rxe0,peermem]"
    assert done.verdict(id) == ("skip", "no-peermem")
    assert "amdkfd is loaded; use a build of the NIC's driver" in done.results[id]["message"]
