"""What the end-to-end tests share: where things are, how to run them, and missing tools."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
CACHE = Path(
    os.environ.get("GDRCHECK_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gdrcheck"
)
STRESS = bool(os.environ.get("STRESS"))  # `make stress` asks for many more rounds


def why_gone(name):
    """What ci/setup noted if Debian no longer has this part of the cache, or else None."""
    note = CACHE / f"{name}.gone"
    return note.read_text().strip() if note.exists() else None


def skip_if_gone(name):
    """In CI too, since nobody can mend that."""
    if why := why_gone(name):
        pytest.skip(f"cannot run: {why}")


RELEASES = re.findall(r"^(\d\S*) +(\S+) +(\S+)$", (ROOT / "ci/rocm-releases").read_text(), re.M)
ROCM_MODELS = {version: models.split(",") for version, models, _ in RELEASES}
ROCM_SOURCES = {version: source for version, _, source in RELEASES}
ROCM_VERSIONS = list(ROCM_SOURCES)
DEFAULT_ROCM = [version for version in ROCM_VERSIONS if not why_gone(f"rocm/{version}")][-1]


def cannot_run(why):
    """A lane that cannot run is a counted skip, but in CI it is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"cannot run: {why}", pytrace=False)
    pytest.skip(f"cannot run: {why}")


def need_tools(*names):
    for name in names:
        if not shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin"):
            cannot_run(f"{name} is not installed; ci/setup test installs it")


def need_own_mounts():
    need_tools("unshare")
    mount = ["mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    if run("unshare", "--mount", "--map-root-user", *mount).returncode:
        cannot_run("a tmpfs cannot be mounted in a new namespace")


def need_clang_runtime(name):
    need_tools("clang")
    folder = Path(run("clang", "-print-runtime-dir").stdout.strip())
    if not list(folder.glob(f"libclang_rt.{name}*")):
        cannot_run(f"clang has no {name} runtime; ci/setup test installs it")


def built(name):
    path = BUILD / name
    if not path.exists():
        cannot_run(f"{path} was not built; ci/setup test installs what it needs")
    return path


def all_help():
    """What --help says for gdrcheck and for each of its commands."""
    general = run(built("gdrcheck"), "--help").stdout
    commands = re.findall(r"^ +gdrcheck ([a-z]+)", general, re.M)
    return general + "".join(run(built("gdrcheck"), name, "--help").stdout for name in commands)


def rocm_prefix(version=DEFAULT_ROCM):
    skip_if_gone(f"rocm/{version}")
    prefix = Path("/usr") if ROCM_SOURCES[version] == "system" else CACHE / "rocm" / version
    pattern = f"libamdhip64.so.{version[0]}"
    if not [*prefix.glob(f"lib/{pattern}"), *prefix.glob(f"lib/*-linux-gnu/{pattern}")]:
        cannot_run(f"ROCm {version} is not under {prefix}; ci/setup test installs it")
    return prefix


def cached_library(name):
    """The prefix of "ucx" or of "rccl", which gdrcheck-sim offers."""
    name, fetched_by = ("rccl/7.2.4", "make test-all") if name == "rccl" else (name, "ci/setup")
    skip_if_gone(name)
    if not (CACHE / name).exists():
        cannot_run(f"there is no {CACHE / name}; {fetched_by} fetches it")
    return CACHE / name


def with_quirk(name, **more):
    return {"LD_PRELOAD": built("tests/libunusual_stack.so"), "QUIRK": name, **more}


def exhaustive_unless(wanted, *values, id=None):
    """Parameters of a test, which only `make test-all` runs unless they are wanted."""
    return pytest.param(*values, id=id, marks=[] if wanted else [pytest.mark.exhaustive])


# The newest, and the system's own, whose HIP 5 differs most from it.
EACH_ROCM = [exhaustive_unless(one in (DEFAULT_ROCM, "5.2.3"), one) for one in ROCM_VERSIONS]


def environment(**changes):
    """This process's environment, less what would steer a run. None removes a variable."""
    steering = ("ROCM_PATH", "NO_COLOR", "SLURMD_NODENAME", "MAKEFLAGS", "MAKELEVEL", "ARGS")
    merged = {name: value for name, value in os.environ.items() if name not in steering}
    merged.update(changes)
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command, env=None, timeout=600, cwd=ROOT, **more):
    return subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env=environment(**(env or {})),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        cwd=cwd,
        **more,
    )


@functools.cache
def listed_faults():
    """The layer of each fault, in the order in which the simulator numbers them."""
    lines = run(built("gdrcheck-sim"), "--list-faults").stdout.splitlines()
    return {name: layer for name, layer, _ in (line.split(maxsplit=2) for line in lines)}


def make(target):
    """Builds what only a slow lane needs. Tests that run at once take turns."""
    with open(BUILD / f"{target}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # As it was spelt, since make knows an object's headers only under that name.
        done = run("make", "-s", f"BUILD={os.environ.get('BUILD', 'build')}", target, timeout=3600)
    assert done.returncode == 0, done.stdout + done.stderr


def is_marked(process, mark):
    """By its environment, since a name or a number may be somebody else's. A zombie has none."""
    try:
        return f"TEST_MARK={mark}\0".encode() in Path(f"/proc/{process}/environ").read_bytes()
    except OSError:
        return False


def marked_processes(mark):
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and is_marked(name, mark)]


def assert_no_strays(mark):
    """Of a run that had TEST_MARK set. Those that were just killed get time to go."""
    give_up = time.monotonic() + 60
    while left := marked_processes(mark):
        assert time.monotonic() < give_up, f"still running: {left}"
        time.sleep(0.01)
