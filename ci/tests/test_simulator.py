"""gdrcheck-sim without a guest: the launcher, and real ROCm libraries on the model."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from nodes import RELEASE, Node
from support import (BUILD, DEFAULT_ROCM, EACH_ROCM, ROOT, built, environment, need_tools,
                     rocm_prefix, run)

pytestmark = pytest.mark.sim

PROBE = [sys.executable, "-B", ROOT / "tools/sim/tests/probe.py"]
DMA_BUF_MAGIC, TMPFS_MAGIC = 0x444D4142, 0x01021994
# Debian's build of ROCm 7.2.4 has its debugging checks on, and says this at exit.
LEAK_WARNING = re.compile(r"Warning: Resource leak detected by SharedSignalPool, .*\n")


def simulate(*words, version=DEFAULT_ROCM, **more):
    return run(built("gdrcheck-sim"), "--rocm", rocm_prefix(version), *words, **more)


def ask(options, *questions, **more):
    done = simulate(*options, "--", *PROBE, *questions, **more)
    assert (done.returncode, LEAK_WARNING.sub("", done.stderr)) == (0, "")
    return json.loads(done.stdout)


def empty_rocm(prefix):
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/libamdhip64.so.6").touch()
    (prefix / "lib/libhsa-runtime64.so.1").touch()
    return prefix


def assert_is_dmabuf(answer, kind):
    assert answer["kind"] == kind
    assert answer["types"] == [DMA_BUF_MAGIC, DMA_BUF_MAGIC]
    assert answer["type of another memfd"] == TMPFS_MAGIC
    assert len(set(answer["sizes"])) == 1
    assert answer["imported bytes"] == "hello"


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "no command"),
        ("--gpus 1 --", "no command"),
        ("--gpus", "--gpus needs a value"),
        ("--gpus 9 -- true", "from 0 to 8, not '9'"),
        ("--gpus -1 -- true", "not '-1'"),
        ("--gpus 1x -- true", "not '1x'"),
        ("--guest 6.2 -- true", "6.1, 6.12 or 7, not '6.2'"),
        ("--guest 6.1 --nics 9 -- true", "from 0 to 8, not '9'"),
        ("--nics 1 -- true", "--nics needs --guest"),
        ("--no-peermem -- true", "--no-peermem needs --guest"),
        ("--frobnicate -- true", "unknown option '--frobnicate'"),
        ("--rocm /etc -- true", "no ROCm runtime"),
    ],
)
def test_bad_usage(words, message):
    done = run(built("gdrcheck-sim"), *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_gpus_sit_in_a_pci_tree_that_doctor_and_lspci_can_read():
    done = simulate("--small-bar", "--", built("gdrcheck"), "doctor", "--brief", "--format=json")
    found = {(one["id"], one["subject"]): one for one in json.loads(done.stdout)["findings"]}
    assert "256 MiB" in found["gpu.bar", "0000:11:00.0"]["evidence"]
    assert found["pcie.link", "0000:11:00.0"]["status"] == "ok"
    done = simulate("--", "realpath", "/sys/bus/pci/devices/0000:11:00.0/..")
    assert done.stdout == "/sys/devices/pci0000:84/0000:84:01.0/0000:85:00.0/0000:86:00.0\n"
    need_tools("lspci")
    listing = simulate("--", "lspci", "-vv", "-s", "86:00.0").stdout
    assert "Downstream Port" in listing and "Speed 32GT/s, Width x16" in listing
    assert re.search("ACSCtl:.*ReqRedir- CmpltRedir-", listing)


def test_a_sysroot_takes_the_place_of_all_but_the_gpu_driver(tmp_path):
    Node(gpus=3, peermem=None).build(tmp_path)
    script = """
        cat /proc/sys/kernel/osrelease /sys/class/infiniband/mlx5_0/device/vendor
        cat /sys/module/amdgpu/version /sys/module/amdgpu/initstate
        ls /sys/devices/virtual/kfd/kfd/topology/nodes | wc -l
        test -e /sys/bus/pci/devices/0000:10:00.0 -o -e /sys/kernel/mm/memory_peers || echo hidden
        test -e /sys/devices/system/cpu/online && grep -q 'cpu time' /proc/self/limits && echo kept
    """
    env = {"GDRCHECK_SIM_SYSROOT": tmp_path}
    done = simulate("--", "sh", "-ec", script, env=env)
    assert done.stdout.split() == [RELEASE, "0x15b3", "6.10.5", "live", "3", "hidden", "kept"]
    done = simulate("--", "ls", "/sys/bus/pci", env={"GDRCHECK_SIM_SYSROOT": tmp_path / "none"})
    assert done.returncode == 125 and f"cannot read {tmp_path}/none: No such file" in done.stderr


def test_help_and_manual_name_the_same_options():
    done = run(built("gdrcheck-sim"), "--help")
    options = [line.split()[0] for line in done.stdout.splitlines() if line.startswith("  --")]
    manual = (ROOT / "docs/simulator.md").read_text()
    assert done.returncode == 0 and "--guest" in options
    assert [option for option in options if option not in manual] == []


def test_choice_of_rocm(tmp_path):
    def chosen(*options, **variables):
        env = {"GDRCHECK_CACHE": tmp_path, **variables}
        done = run(built("gdrcheck-sim"), *options, "--", "printenv", "ROCM_PATH", env=env)
        return done.stdout.strip() or done.stderr

    old, new = empty_rocm(tmp_path / "rocm/6.9.0"), empty_rocm(tmp_path / "rocm/6.10.0")
    (tmp_path / "rocm/7.0.0/lib").mkdir(parents=True)
    assert chosen() == str(new)
    assert chosen(ROCM_PATH=old) == str(old)
    assert chosen("--rocm", os.path.relpath(new, ROOT), ROCM_PATH=old) == str(new)
    assert "ROCM_PATH: no ROCm runtime" in chosen(ROCM_PATH=tmp_path / "rocm/7.0.0")


def test_the_copy_kernels_are_compiled_once(tmp_path):
    def compiles(**variables):
        env = {"GDRCHECK_CACHE": tmp_path, "AMD_COMGR_EMIT_VERBOSE_LOGS": 1, **variables}
        done = simulate("--gpus=1", "--", *PROBE, "copies", version="7.2.4",
                        env={**env, "AMD_COMGR_REDIRECT_LOGS": "stderr"})
        assert json.loads(done.stdout)["copies"]
        return "Comgr cache: found entry" not in done.stderr

    assert compiles(AMD_COMGR_CACHE=0) and not list(tmp_path.glob("comgr/*"))
    assert compiles() and not compiles()


def test_other_libraries_of_a_prefix_do_not_reach_system_programs(tmp_path):
    prefix = empty_rocm(tmp_path / "prefix")
    (prefix / "lib/libtinfo.so.6").write_text("not a library")
    (tmp_path / "file").touch()
    for cache, warns in (tmp_path / "cache", False), (tmp_path / "file", True):
        done = run(built("gdrcheck-sim"), "--rocm", prefix, "--", "bash", "-c", "echo fine",
                   env={"GDRCHECK_CACHE": cache})
        assert done.stdout == "fine\n"
        assert ("cannot write to the cache" in done.stderr) == warns


@pytest.mark.parametrize(
    "command, status",
    [(["sh", "-c", "exit 42"], 42), (["no-such-command"], 127), (["/etc/passwd"], 126)],
)
def test_status(command, status):
    assert simulate("--", *command).returncode == status


def test_the_command_replaces_the_launcher():
    command = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--"]
    with subprocess.Popen([*command, "sh", "-c", "echo $$; exec sleep 60"],
                          stdout=subprocess.PIPE, env=environment()) as launcher:
        pid = int(launcher.stdout.readline())
        launcher.terminate()
    assert (pid, launcher.returncode) == (launcher.pid, -signal.SIGTERM)


def test_an_earlier_preload_stays_in_front():
    preload = simulate("--", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert preload == f"libm.so.6:{BUILD.resolve()}/sim/libgdrcheck-sim.so\n"


def test_a_moved_copy_runs_through_a_link(tmp_path):
    home = tmp_path / "with space"
    shutil.copytree(built("sim"), home / "sim")
    shutil.copy(built("gdrcheck-sim"), home)
    (tmp_path / "link").symlink_to(home / "gdrcheck-sim")
    command = [tmp_path / "link", "--rocm", rocm_prefix(), "--"]
    assert f"{home}/sim/libgdrcheck-sim.so" in run(*command, "cat", "/proc/self/maps").stdout

    shutil.rmtree(home / "sim")
    done = run(*command, "true")
    assert done.returncode == 125 and "libgdrcheck-sim.so" in done.stderr


def test_make_names_a_missing_header(tmp_path):
    (tmp_path / "hsa").mkdir()
    (tmp_path / "hsa/hsa_ext_amd.h").write_text("#error not installed\n")
    make = ["make", f"BUILD={tmp_path}", f"CPPFLAGS=-I{tmp_path}"]
    done = run(*make, tmp_path / "gdrcheck-sim")
    assert done.returncode != 0 and "<hsa/hsa_ext_amd.h>" in done.stderr
    plan = run(*make, "-n")
    assert plan.returncode == 0 and "tools/sim" not in plan.stdout


def test_ordinary_programs_see_the_drivers_files():
    script = """
        ls /sys/class/kfd/kfd/topology/nodes //dev/dri/ | xargs
        stat -c '%F %t:%T' /dev/dri/renderD128
        grep -h minor /sys/devices/virtual/kfd/kfd/topology/nodes/1/properties
        test -w /dev/kfd && ! test -e /dev/dri/renderD129 && echo only one
    """
    done = simulate("--gpus", "1", "--", "sh", "-c", script, env={"LC_ALL": "C"})
    assert done.stdout.splitlines() == [
        "//dev/dri/: renderD128 /sys/class/kfd/kfd/topology/nodes: 0 1",
        "character special file e2:80",
        "drm_render_minor 128",
        "only one",
    ]


@pytest.mark.parametrize(
    "options, gpus, description",
    [
        ("", 2, "2 GPUs, large BAR, SVM"),
        ("--gpus 0", 0, "0 GPUs, large BAR, SVM"),
        ("--gpus 1 --small-bar", 1, "1 GPU, small BAR, SVM"),
        ("--gpus 8 --no-svm", 8, "8 GPUs, large BAR, no SVM"),
    ],
)
def test_options_shape_the_node(options, gpus, description):
    expected = {"gpus": gpus, "description": description}
    if gpus:
        expected["cpu_reaches_vram"] = "--small-bar" not in options
        expected["svm"] = "--no-svm" not in options
    # Without a GPU, Debian's build of HSA 7.2.4 fails an assertion in a thread of its own.
    version = DEFAULT_ROCM if gpus else "5.2.3"
    assert ask(options.split(), *expected, version=version) == expected


@pytest.mark.parametrize("options", ["", "--gpus 8 --small-bar --no-svm"])
@pytest.mark.parametrize("version", EACH_ROCM)
def test_each_rocm_is_found_by_name_and_copies(version, options):
    answer = ask(options.split(), "libraries", "copies", version=version)
    assert answer["copies"]
    prefix = str(rocm_prefix(version).resolve())
    assert [path.startswith(prefix + "/") for path in answer["libraries"]] == [True, True]


def test_an_export_looks_like_a_dmabuf():
    assert_is_dmabuf(ask([], "dmabuf")["dmabuf"], "/memfd")
