"""The library suite and doctor's predictions, with the real UCX, libfabric and RCCL."""

import json

import pytest

from guests import guest
from support import built, cached_library, rocm_prefix, run, with_quirk

UCX, LIBFABRIC = (f"library.{name}[rocm0,rxe0,device]" for name in ("ucx", "libfabric"))
RCCL = "library.rccl[rocm0,rxe0]"
NO_PEER_MEMORY = {"GDRCHECK_SIM_PEER_MEMORY": 0}
# The libraries believe the config, and Debian's lacks both options.
CAPABLE_CONFIG = (
    "config=/boot/config-$(uname -r); mount -t tmpfs boot /dev/shm; "
    "sed -E 's/# (CONFIG_(PCI_P2PDMA|DMABUF_MOVE_NOTIFY)) is not set/\\1=y/' $config >/dev/shm/c; "
    "mount --bind /dev/shm/c $config; exec"
)


@pytest.fixture
def ucx():
    return cached_library("ucx")


@pytest.fixture
def result_of(in_shared_guest):
    def ask(id, *words, node=guest(1), **more):
        done = in_shared_guest(node, id, *words, **more)
        result = done.results[id]
        assert done.status == (result["status"] == "fail"), done.stdout
        return {"cause": None, **result, **result["observed"], **done.json["properties"]}

    return ask


def assert_has(result, **expected):
    assert {key: result.get(key) or None for key in expected} == expected, result["message"]


@pytest.mark.guest
def test_ucx_goes_direct_by_peer_memory(result_of, ucx):
    result = result_of(UCX)
    assert_has(result, status="pass", path="direct", route="peermem", cache="on")
    assert result["added"].startswith("UCX_NET_DEVICES=rxe0:1 ")
    assert result["ucx.version"] == "1.18.1" and result["ucx.path"].startswith(str(ucx.resolve()))


@pytest.mark.guest
def test_ucx_goes_direct_by_dmabuf(result_of, ucx):
    env = {"UCX_ROCM_COPY_DMABUF": "try", **NO_PEER_MEMORY}
    result = result_of(UCX, env=env, wrapper=CAPABLE_CONFIG)
    assert_has(result, status="pass", path="direct", route="dmabuf", cache="on")


@pytest.mark.guest
def test_staging_fails_where_verbs_goes_direct_and_the_advice_was_tried(result_of, ucx):
    result = result_of(UCX, env={"UCX_IB_GPU_DIRECT_RDMA": "no"})
    assert_has(result, status="fail", cause="staged", path="staged", route="none")
    assert_has(result, advice="unset UCX_IB_GPU_DIRECT_RDMA", advised_path="direct")
    assert "put in, put out, get in, get out, tagged send in, tagged send out" in result["message"]


UNUSUAL_UCX = {
    "registers and then stages": (
        {"UCX_RNDV_THRESH": "auto", "UCX_RNDV_SCHEME": "auto"},
        None,
        {
            "cause": "staged",
            "route": "peermem",
            "advice": "export UCX_RNDV_THRESH=64k UCX_RNDV_SCHEME=get_zcopy UCX_ZCOPY_THRESH=64k",
        },
    ),
    "only dmabuf": (
        NO_PEER_MEMORY,
        CAPABLE_CONFIG,
        {"cause": "library", "advice": "export UCX_ROCM_COPY_DMABUF=try", "advised_path": "direct"},
    ),
    "a kernel that it rejects": (
        NO_PEER_MEMORY,
        None,
        {"status": "fail", "advice": "export UCX_IB_GPU_DIRECT_RDMA=no", "advised_path": "staged"},
    ),
    "tcp": (
        {"UCX_NET_DEVICES": "lo"},
        None,
        {"cause": "staged", "advice": "unset UCX_NET_DEVICES", "advised_path": "direct"},
    ),
    "a transport that is not there": (
        {"UCX_TLS": "dc"},
        None,
        {"cause": "library", "host": "unproven", "advice": "unset UCX_TLS"},
    ),
    "shared memory in its list": (
        {"UCX_TLS": "sm,self,rc,rocm", "UCX_RCACHE_ENABLE": "n"},
        None,
        {"status": "pass", "path": "direct", "cache": "off"},
    ),
}


@pytest.mark.exhaustive
@pytest.mark.guest
@pytest.mark.parametrize("env, wrapper, expected", UNUSUAL_UCX.values(), ids=list(UNUSUAL_UCX))
def test_ucx_in_other_environments(result_of, ucx, env, wrapper, expected):
    assert_has(result_of(UCX, env=env, wrapper=wrapper), **expected)


@pytest.mark.exhaustive
@pytest.mark.guest
def test_staging_passes_where_verbs_has_no_direct_path_either(result_of, ucx):
    env = {"UCX_IB_GPU_DIRECT_RDMA": "no", **NO_PEER_MEMORY}
    result = result_of(UCX, env=env, fault="import-moves-buffer")
    assert_has(result, status="pass", path="staged", verbs_route="none")


@pytest.mark.exhaustive
@pytest.mark.guest
def test_requests_that_cannot_be_seen_leave_the_path_unknown(result_of, ucx):
    result = result_of(UCX, env={"LD_PRELOAD": built("tests/libunseen_posts.so")})
    assert_has(result, status="pass", path="unknown", route="peermem")


@pytest.mark.exhaustive
@pytest.mark.guest
def test_the_users_choice_of_another_nic_stands(result_of, ucx):
    result = result_of(UCX, node=guest(2, "--nics", "2"), env={"UCX_NET_DEVICES": "rxe1:1"})
    assert_has(result, status="skip", cause="other-nic")


@pytest.mark.exhaustive
@pytest.mark.guest
def test_ucx_with_every_kind_of_device_memory(in_shared_guest, ucx):
    rocm_prefix("7.2.4")
    done = in_shared_guest(guest(1), "library.ucx", env={"HSA_FORCE_FINE_GRAIN_PCIE": 1})
    pool, vmm = (UCX.replace("device", kind) for kind in ("pool", "vmm"))
    assert done.defects == {pool: "pool-unknown-to-hsa", vmm: "vmm-unknown-to-hsa"}
    assert done.results[pool]["observed"]["advice"] == "export DEBUG_HIP_MEM_POOL_VMHEAP=0"
    direct = [r for r in done.results.values() if r["observed"].get("path") == "direct"]
    assert done.status == 0 and len(direct) == 4


@pytest.mark.exhaustive
@pytest.mark.guest
def test_taking_device_memory_for_the_hosts_explains_a_crash(result_of, ucx):
    rocm_prefix("7.2.4")
    crash = result_of(UCX.replace("device", "pool"), env={"UCX_NET_DEVICES": "lo"})
    assert_has(crash, status="xfail", known_defect="pool-unknown-to-hsa")
    assert "killed by SIGSEGV" in crash["message"]


@pytest.mark.exhaustive
@pytest.mark.guest
def test_taking_device_memory_for_the_hosts_does_not_explain_wrong_bytes(result_of, ucx):
    rocm_prefix("7.2.4")
    env = with_quirk("vmm-host-pages")
    env["LD_PRELOAD"] = f"{env['LD_PRELOAD']}:libibverbs.so.1"  # UCX would load it out of reach
    corrupt = result_of(UCX.replace("device", "vmm"), env=env)
    assert_has(corrupt, status="fail", bytes="wrong", known_defect=None)
    assert "HSA does not know this device memory" in corrupt["message"]


@pytest.mark.exhaustive
@pytest.mark.guest
def test_the_host_pages_of_rocm_6_3_explain_wrong_bytes(simulated, ucx):
    vmm = UCX.replace("device", "vmm")
    done = simulated(guest(1), vmm, rocm="6.3.3")
    assert done.defects == {vmm: "vmm-host-pages"}, done.stdout
    assert done.results[vmm]["observed"]["bytes"] == "wrong"


@pytest.fixture
def libfabric_by_address(tmp_path):
    (tmp_path / "libfabric.so.1").symlink_to(built("tests/libfabric_by_address.so"))
    real = run("pkg-config", "--variable=libdir", "libfabric").stdout.strip() + "/libfabric.so.1"
    return {"LD_LIBRARY_PATH": f"{tmp_path}:{rocm_prefix('7.2.4')}/lib", "REAL_LIBFABRIC": real}


@pytest.mark.exhaustive
@pytest.mark.guest
@pytest.mark.parametrize(
    "kind, fault, status, cause",
    [
        ("vmm", None, "skip", "unsupported"),
        ("pool", None, "skip", "unsupported"),
        ("vmm", "peermem-refused", "fail", "library"),
        ("device", "peermem-refused", "fail", "library"),
    ],
)
def test_a_refused_kind_skips_only_on_a_route_that_takes_ordinary_memory(
    result_of, libfabric_by_address, kind, fault, status, cause
):
    result = result_of(LIBFABRIC.replace("device", kind), env=libfabric_by_address, fault=fault)
    assert_has(result, status=status, cause=cause, host="works")
    assert "refused to register the buffer by peermem" in result["message"]


@pytest.mark.guest
def test_debians_builds_without_rocm_say_so_and_libfabric_moves_host_memory(in_shared_guest):
    done = in_shared_guest(guest(1), UCX, LIBFABRIC, "--ucx=/usr")
    for id in (UCX, LIBFABRIC):
        assert done.verdict(id) == ("skip", "no-gpu-support")
        assert "was built without GPU support" in done.results[id]["message"]
    assert done.results[LIBFABRIC]["observed"] == {"host": "works"}
    properties = done.json["properties"]
    assert properties["libfabric.version"] == "1.17"
    assert "/libfabric.so" in properties["libfabric.path"]


@pytest.mark.exhaustive
@pytest.mark.guest
def test_rccl_decides_for_a_near_nic_and_against_a_far_one(result_of):
    cached_library("rccl")
    node = guest(2, "--nics", "2")
    near = result_of("library.rccl[rocm1,rxe1]", node=node)
    assert_has(near, status="pass", path="direct", rccl_nic="rxe1", network="IB")
    assert near["rccl.version"] == "2.27.7" and "NCCL_IB_HCA" not in near["added"]

    far = result_of("library.rccl[rocm0,rxe1]", "--nic=rxe1", node=node)
    assert_has(far, cause="staged", rccl_nic="rxe1", advice="export NCCL_NET_GDR_LEVEL=SYS")
    assert "too far from the GPU (distance 8 > 5)" in far["message"]


def predictions(*words, env=None):
    """With a ROCm for which the cache never has an RCCL."""
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix("6.3.3"), "--"]
    done = run(*launcher, built("gdrcheck"), "doctor", "--format=json", *words, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return {library["name"]: library for library in json.loads(done.stdout)["libraries"]}


@pytest.mark.sim
def test_doctor_shows_only_what_is_installed_by_its_release(ucx, tmp_path):
    found = predictions()
    assert set(found) == {"ucx", "libfabric", "perftest"}
    assert (found["ucx"]["version"], found["ucx"]["route"]) == ("1.18.1", "peermem")
    for name in ("libfabric", "perftest"):
        assert found[name]["decision"] == "was built without ROCm"

    (tmp_path / "libfabric.so.1").write_text("not a library")
    found = predictions("--ucx=/usr", env={"LD_LIBRARY_PATH": tmp_path, "PATH": "/none"})
    assert set(found) == {"ucx"} and found["ucx"]["decision"] == "was built without ROCm"


@pytest.mark.guest
def test_an_absent_library_skips(in_shared_guest):
    env = {"LD_LIBRARY_PATH": rocm_prefix() / "lib"}
    assert in_shared_guest(guest(1), RCCL, env=env).verdict(RCCL) == ("skip", "no-rccl")
