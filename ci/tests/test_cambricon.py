"""The Cambricon back end, on a stand-in for libcndrv.so that refuses misuse."""

import re
import shutil
from collections import Counter

import pytest

from reports import run_reporting
from support import BUILD, ROOT, built, need_tools, rocm_prefix, run

SOURCES = ROOT / "ci/tests/programs/cambricon"
MLUS, KINDS, ROUTES = ("mlu0", "mlu1"), ("device", "peerable"), ("dmabuf", "peermem")
NO_CONSTANTS = (
    "gdrcheck was built without the dma-buf constants of cn_api.h; "
    "run make clean, and build it with NEUWARE_HOME set"
)


def succeed(*command, **more):
    done = run(*command, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cc(target, *words):
    flags = ["-std=c11", "-D_GNU_SOURCE", "-I.", "-pthread", "-O1", "-Wall", "-Wextra", "-Werror"]
    shared = ["-shared", "-fPIC"] if target.suffix == ".so" else []
    succeed("cc", *flags, *shared, "-o", target, *words)
    return target


@pytest.fixture(scope="module")
def neuware(tmp_path_factory):
    """A prefix that is laid out as Cambricon's."""
    prefix = tmp_path_factory.mktemp("neuware")
    for folder in ("include", "lib64"):
        (prefix / folder).mkdir()
    shutil.copy(SOURCES / "cn_api.h", prefix / "include")
    cc(prefix / "lib64/libcndrv.so", SOURCES / "devices.c", SOURCES / "memory.c")
    return prefix


def build(folder, home, target):
    """Starts from the main build's objects, since only one of them depends on the header."""
    built("gdrcheck")
    shutil.copytree(BUILD / "objects", folder / "objects")
    (folder / "objects/fixtures/memory/mlu/export.o").unlink()
    succeed("make", f"BUILD={folder}", "WERROR=1", folder / target, env={"NEUWARE_HOME": home})
    return folder / target


@pytest.fixture(scope="module")
def with_header(neuware, tmp_path_factory):
    return build(tmp_path_factory.mktemp("with"), neuware, "gdrcheck")


@pytest.fixture(scope="module")
def without_header(tmp_path_factory):
    folder = tmp_path_factory.mktemp("without")
    return build(folder, folder, "gdrcheck")


@pytest.fixture(scope="module")
def start_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start_up")
    return build(folder, folder, "tests/gdrcheck-cambricon/start_up")


@pytest.fixture
def on_mlu(neuware, without_header, tmp_path):
    """Runs on the stand-in, whose variables are keywords. `calls` counts the lines of its log."""

    def run_on(*words, program=without_header, node=None, env=None, **settings):
        log = tmp_path / "calls"
        log.write_text("")
        env = {"NEUWARE_HOME": neuware, "STAND_IN_LOG": log, **(env or {})}
        env |= {f"STAND_IN_{name.upper()}": value for name, value in settings.items()}
        sim = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), *node, "--"] if node else []
        # The machine may have real GPUs too.
        own = [] if node or settings.get("devices") == 0 or "fail" in settings else ["--gpu=mlu*"]
        done = run_reporting(tmp_path, *sim, program, *own, *words, env=env)
        done.calls = Counter(tuple(line.split()) for line in log.read_text().splitlines())
        return done

    return run_on


def of_mlus(done, status):
    return {id: r for id, r in done.results.items() if "[mlu" in id and r["status"] == status}


def refusals(done):
    return {(call, detail) for _, call, detail in done.calls if detail.startswith("CN_")}


def ids(suite, cases, *axes):
    cells = list(MLUS)
    for axis in axes:
        cells = [f"{cell},{value}" for cell in cells for value in axis]
    return {f"{suite}.{case}[{cell}]" for case in cases.split() for cell in cells}


def test_the_stand_in_refuses_misuse(neuware, tmp_path):
    program = cc(tmp_path / "misuse", SOURCES / "misuse.c", neuware / "lib64/libcndrv.so")
    expected = {
        "CN_ERROR_NOT_INITIALIZED": ["count before cnInit", "allocation before cnInit"],
        "CN_ERROR_INVALID_DEVICE": [
            "ordinal too high", "ordinal for a context", "ordinal for a name", "handle of 32 bits",
        ],
        "CN_ERROR_INVALID_VALUE": [
            "no room for the PCI address", "unknown attribute", "export of part of a page",
            "export of another type",
        ],
        "CN_CONTEXT_ERROR_INVALID": [
            "allocation without a context", "unknown context", "another thread's context",
            "free in another device's context",
        ],
        "CN_MEMORY_ERROR_INVALID_ADDRESS": [
            "write past the end", "read past the end", "host memory as a device's",
            "export past the end", "free of the middle", "free of the pointer's address",
            "double free", "copy after free",
        ],
        "SIGSEGV": ["CPU read", "CPU write"],
    }
    answers = dict(line.split(": ") for line in succeed(program).splitlines())
    assert answers == {what: answer for answer, whats in expected.items() for what in whats}


def test_the_cases_pass_for_both_kinds_and_the_rest_say_why_not(on_mlu):
    done = on_mlu("memory", "hooks", "pointer", "managed", "dmabuf", "--exclude=*kernel_config")
    assert done.status == 0, done.problems
    assert set(of_mlus(done, "pass")) == (
        ids("memory", "sizes size_zero no_overlap impossible copy", KINDS)
        | ids("memory", "copy_large", ["device"])
        | ids("dmabuf", "descriptors", KINDS)
        | {"memory.select_invalid[mlu0]"}
    )
    reasons = {(r["cause"], r["message"]) for r in of_mlus(done, "skip").values()}
    assert {cause for cause, _ in reasons} == {"unsupported", "no-export"}
    for cause, message in reasons:
        why = "does not offer|no address or descriptor is lost, but neither"
        assert message == NO_CONSTANTS if cause == "no-export" else re.search(why, message)
    # CNDrv itself may well have them.
    assert done.results["memory.fill[mlu0,device]"]["message"] == (
        "gdrcheck's CNDrv back end does not offer fills"
    )
    # Only what size_zero, impossible and select_invalid ask for, so no refusal went unnoticed.
    assert refusals(done) == {("cnDeviceGet", "CN_ERROR_INVALID_DEVICE")} | {
        (call, code)
        for call in ("cnMalloc", "cnMallocPeerAble")
        for code in ("CN_ERROR_INVALID_VALUE", "CN_MEMORY_ERROR_OUT_OF_MEMORY")
    }


@pytest.mark.parametrize("kind, call", [("device", "cnMalloc"), ("peerable", "cnMallocPeerAble")])
def test_a_result_uses_the_allocator_and_the_device_that_it_names(on_mlu, kind, call):
    done = on_mlu(f"memory.sizes[mlu1,{kind}]")
    assert done.statuses == {f"memory.sizes[mlu1,{kind}]": "pass"}
    assert {line[1:] for line in done.calls if "Malloc" in line[1]} == {(call, "mlu1")}


def test_devices_are_listed_with_names_and_addresses(on_mlu, neuware):
    done = on_mlu("memory.size_zero", "--require=gpu=3", devices=3)
    assert done.status == 0, done.problems
    properties = done.json["properties"]
    assert properties["cndrv.path"] == str(neuware / "lib64/libcndrv.so")
    assert properties["cndrv.version"] == "0.1.2" and "mlu3.name" not in properties
    for ordinal, letter in enumerate("ABC"):
        name, pci = f"Stand-in MLU {letter}", f"00ca:b{ordinal}:00.0"
        assert (properties[f"mlu{ordinal}.name"], properties[f"mlu{ordinal}.pci"]) == (name, pci)
        assert re.search(f"mlu{ordinal} +{pci} +{name}, CNDrv 0.1.2", done.stdout)


def test_the_loader_finds_the_library_without_neuware_home(on_mlu, neuware):
    env = {"NEUWARE_HOME": None, "LD_LIBRARY_PATH": neuware / "lib64"}
    done = on_mlu("memory.size_zero", env=env)
    assert set(of_mlus(done, "pass")) == ids("memory", "size_zero", KINDS)


def assert_started_once(done):
    """The probe starts CNDrv and makes no context. The one worker makes one for each device."""
    by_process = {}
    for (process, call, detail), count in done.calls.items():
        if call in ("cnInit", "cnCtxCreate"):
            by_process.setdefault(process, {})[call, detail] = count
    once = {("cnInit", "called"): 1}
    assert list(by_process.values()) == [once, once | {("cnCtxCreate", mlu): 1 for mlu in MLUS}]


def test_a_warm_worker_starts_once(on_mlu):
    done = on_mlu("memory.copy", "memory.no_overlap", "--jobs=1")
    assert len(of_mlus(done, "pass")) == 8
    assert_started_once(done)


def test_racing_threads_start_once(on_mlu, start_up):
    done = on_mlu("start_up.race", program=start_up, fault="slow-start")
    assert done.statuses == {"start_up.race[mlu0]": "pass"} and not refusals(done)
    assert_started_once(done)


def test_a_context_that_failed_is_not_kept(on_mlu, start_up):
    id = "start_up.no_context[mlu0]"
    done = on_mlu(id, program=start_up, fail="cnCtxCreate=100100")
    assert done.statuses == {id: "pass"}, done.problems


@pytest.mark.parametrize(
    "fail, words",
    [
        ("cnCtxCreate=100201", "CN_CONTEXT_ERROR_INVALID"),
        ("cnMallocPeerAble=100050", "CN_OPS_ERROR_NOT_SUPPORTED"),
        ("cnMemcpyDtoD=100102", "CN_MEMORY_ERROR_INVALID_ADDRESS"),
        ("cnFree=100006", "CN_ERROR_INVALID_VALUE"),
        ("cnMemcpy=4711", "4711"),
    ],
)
def test_a_failure_names_the_call_and_the_error(on_mlu, fail, words):
    id = "memory.copy[mlu0,peerable]"
    assert re.search(rf"{fail.split('=')[0]}\(.*{words}", on_mlu(id, fail=fail).problems[id])


@pytest.mark.parametrize(
    "fault, case, words",
    [
        ("flipped-bit", "copy", "wrong bytes|changed that should not"),
        ("long-copy", "copy", "1 byte changed that should not"),
        ("leak", "returned", "address_space_bytes"),
    ],
)
def test_a_faulty_library_fails_the_case(on_mlu, fault, case, words):
    done = on_mlu(f"memory.{case}", fault=fault)
    assert done.status == 1 and set(done.problems) == ids("memory", case, KINDS)
    assert all(re.search(words, message) for message in done.problems.values()), done.problems


def test_no_device_is_a_clean_skip(on_mlu):
    done = on_mlu("memory.size_zero", devices=0)
    assert done.status == 0 and not [id for id in done.results if "mlu" in id]
    assert done.json["properties"]["mlu.absent"] == "no Cambricon MLU"


def test_a_library_that_does_not_start_is_no_skip(on_mlu):
    done = on_mlu("memory.size_zero", fail="cnInit=100009")
    assert re.search("cnInit.*CN_ERROR_SYSTEM_DRIVER_MISMATCH", done.problems["discovery.mlu"])


def test_export_is_built_only_with_the_header(on_mlu, with_header):
    id = "dmabuf.export[mlu0,device]"
    done = on_mlu(id)
    assert (done.verdict(id), done.results[id]["message"]) == (("skip", "no-export"), NO_CONSTANTS)
    # Only a build that has the constants can ask. A driver from before dma-buf does not know them.
    for code, name in ((100006, "CN_ERROR_INVALID_VALUE"), (100050, "CN_OPS_ERROR_NOT_SUPPORTED")):
        done = on_mlu(id, program=with_header, fail=f"cnDeviceGetAttribute={code}")
        assert done.verdict(id) == ("skip", "no-export")
        assert re.match(f"CNDrv does not export.*{name}", done.results[id]["message"])


def test_another_error_about_export_is_no_skip(on_mlu, with_header):
    done = on_mlu("dmabuf.export", program=with_header, fail="cnDeviceGetAttribute=100009")
    assert "CN_ERROR_SYSTEM_DRIVER_MISMATCH" in done.problems["discovery.mlu"]


@pytest.mark.sim
def test_a_node_with_two_vendors_tests_both(on_mlu):
    cases = ["memory.copy[*,device]", "memory.copy_to_peer[*,device]", "memory.select_invalid"]
    done = on_mlu(*cases, "--require=gpu=4", node=["--gpus", "2"])
    assert done.status == 0, done.problems
    for gpu in (*MLUS, "rocm0", "rocm1"):
        assert re.search(f"{gpu} +{done.json['properties'][f'{gpu}.pci']}", done.stdout)
        assert done.statuses[f"memory.copy[{gpu},device]"] == "pass"
    assert {done.statuses[f"memory.select_invalid[{gpu}]"] for gpu in ("mlu0", "rocm0")} == {"pass"}
    axes = [r["axes"] for r in done.of_suite("memory") if r["case"] == "copy_to_peer"]
    peers = {(cell["gpu"], cell["peer"]) for cell in axes}
    assert peers == {("mlu0", "mlu1"), ("mlu1", "mlu0"), ("rocm0", "rocm1"), ("rocm1", "rocm0")}


@pytest.fixture
def in_guest(on_mlu, tmp_path):
    need_tools("qemu-system-x86_64")

    def run_in(*words, client=True, **more):
        built("gdrcheck-sim")
        preload = cc(tmp_path / "client.so", SOURCES / "peer_memory.c", "-ldl") if client else None
        node = ["--guest", "6.12", "--gpus", "0"]
        return on_mlu("--timeout=600", *words, node=node, env={"LD_PRELOAD": preload}, **more)

    return run_in


@pytest.mark.guest
def test_a_nic_reaches_mlu_memory_by_both_routes(in_guest, with_header):
    done = in_guest("gdr", "dmabuf", "--require=gdr,peermem", program=with_header)
    assert done.status == 0 and not refusals(done), done.problems
    assert set(of_mlus(done, "pass")) == (
        ids("dmabuf", "export interior shared_block descriptors", KINDS)
        | ids("dmabuf", "rounded no_leak range_handle range_shared_block")
        | ids("gdr", "route", ["rxe0"])
        | ids("gdr", "register write read send large same_address", ["rxe0"], ROUTES)
        | ids("gdr", "keys far_offsets large_region atomic ordering", ["rxe0"], ROUTES)
        | ids("gdr", "kinds", ["rxe0"], ROUTES, ["peerable"])
        | ids("gdr", "fd_closed range_interior range_shared_block", ["rxe0"], ["dmabuf"])
        | ids("gdr", "range_whole", ["rxe0"], ["dmabuf"], ["device"])
        | {f"gdr.to_peer[{a},{b},rxe0,{route}]" for a, b in (MLUS, MLUS[::-1]) for route in ROUTES}
    )
    assert {r["cause"] for r in of_mlus(done, "skip").values()} == {"unsupported", "one-nic"}
    assert done.results["gdr.route[mlu1,rxe0]"]["message"] == "verified by dmabuf and peermem"


@pytest.mark.guest
def test_no_client_and_no_export_fail_with_both_remedies(in_guest):
    done = in_guest("gdr.route", "gdr.write", client=False, devices=1)
    assert list(done.problems) == ["gdr.route[mlu0,rxe0]"]
    for words in (NO_CONSTANTS, "EFAULT", "install Cambricon's peer-memory client"):
        assert words in done.problems["gdr.route[mlu0,rxe0]"]
    assert done.verdict("gdr.write[mlu0,rxe0,peermem]") == ("skip", "no-peermem")


@pytest.mark.guest
def test_a_client_that_refuses_only_peerable_memory_is_reported(in_guest):
    done = in_guest("gdr.route", "gdr.kinds", fault="unpinnable-peerable", devices=1)
    assert done.results["gdr.route[mlu0,rxe0]"]["message"] == "verified by peermem"
    result = done.results["gdr.kinds[mlu0,rxe0,peermem,peerable]"]
    assert result["status"] == "skip" and re.search("peerable memory: .*EINVAL", result["message"])
