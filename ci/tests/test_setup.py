"""ci/fill-cache, the part of the set-up that downloads, on a mirror of Debian that we make."""

import ctypes
import hashlib
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import ROCM_SOURCES, ROOT, built, need_tools, run
from test_guest import prepared

pytestmark = pytest.mark.slow

LISTED = (ROOT / "ci/rocm-releases").read_text()
PACKAGES = sorted(set(re.findall(r" ([a-z]+)/([^=\s]+)=?(\S*)", LISTED)))
SUITES = ["bookworm", "trixie", "trixie-backports", "forky", "experimental"]
HIP_7, HSA_7 = ("experimental", "libamdhip64-7"), ("experimental", "libhsa-runtime64-1")


def library_for_new_glibc(folder, function):
    """Its answer() calls this function of glibc 2.38. It is linked with a stand-in for that."""
    folder.mkdir()
    (folder / "libc.c").write_text(f"void {function}() {{}} void getpid() {{}}")
    (folder / "map").write_text(f"GLIBC_2.2.5 {{ getpid; }}; GLIBC_2.38 {{ {function}; }};")
    (folder / "ours.c").write_text(
        f"long {function}(), getpid();"
        f'long answer() {{ getpid(); return {function}("42", 0, 10); }}'
    )
    for words in (
        ["libc.c", "-o", "libc.so", "-Wl,-soname=libc.so.6,--version-script=map"],
        ["ours.c", "libc.so", "-o", "library"],
    ):
        done = run("gcc", "-shared", "-fPIC", "-nostdlib", "-fno-builtin", *words, cwd=folder)
        assert done.returncode == 0, done.stderr
    return folder / "library"


class Mirror:
    """Has each package of ci/rocm-releases. `offers` holds (version, library) by (suite, name)."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "a cache"
        self.suites, self.trusted = list(SUITES), True
        library = library_for_new_glibc(folder / "usual", "__isoc23_strtol")
        self.offers = {
            (suite, name): (f"{version or '1:1'}+dfsg-1", library)
            for suite, name, version in PACKAGES
        }
        self.offers["bookworm", "base-files"] = "12", None
        (folder / "bin").mkdir()
        for program in Path("/usr/bin").iterdir():
            if program.name not in ("micromamba", "mamba", "conda"):
                (folder / "bin" / program.name).symlink_to(program)
        (self.cache / "guests").mkdir(parents=True)
        for series in ("6.1", "6.12"):
            kernel = prepared(series).parent
            (self.cache / "guests" / kernel.name).symlink_to(kernel)
        (self.cache / "cross/aarch64").mkdir(parents=True)
        (self.cache / "cross/aarch64/libjansson.a").touch()

    def pack(self, root, suite, name):
        version, library = self.offers[suite, name]
        tree, package = root / "trees" / suite / name, root / f"{suite}-{name}.deb"
        control = f"Package: {name}\nVersion: {version}\nArchitecture: amd64\n"
        (tree / "DEBIAN").mkdir(parents=True)
        (tree / "DEBIAN/control").write_text(control)
        (tree / "usr/lib/x86_64-linux-gnu").mkdir(parents=True)
        soname = re.sub(r"(64)-(\d)$", r"\1.so.\2", name)
        if ".so" in soname:
            shutil.copy(library, tree / "usr/lib/x86_64-linux-gnu" / soname)
        assert run("dpkg-deb", "--nocheck", "-Znone", "--build", tree, package).returncode == 0
        data = package.read_bytes()
        digest = hashlib.sha256(data).hexdigest()
        return f"{control}Filename: {package.name}\nSize: {len(data)}\nSHA256: {digest}\n\n"

    def publish(self):
        root = self.folder / "debian"
        shutil.rmtree(root, ignore_errors=True)
        for suite in self.suites:
            index = "".join(self.pack(root, *key) for key in self.offers if key[0] == suite)
            (root / f"dists/{suite}/main/binary-amd64").mkdir(parents=True)
            (root / f"dists/{suite}/main/binary-amd64/Packages").write_text(index)
            (root / f"dists/{suite}/Release").write_text(
                f"Label: Debian\nCodename: {suite}\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n"
                f" {hashlib.sha256(index.encode()).hexdigest()} {len(index)}"
                " main/binary-amd64/Packages\n"
            )
        (self.folder / "sources.list").write_text(f"deb [trusted=yes] file:{root} bookworm main\n")
        (self.folder / "apt.conf").write_text(
            f'Dir::Etc::SourceList "{self.folder}/sources.list"; Dir::Etc::SourceParts "-";\n'
            f'Acquire::AllowInsecureRepositories "{self.trusted}";\n'
            f'APT::Get::AllowUnauthenticated "{self.trusted}";\n'
            f'APT::Update::Post-Invoke {{ "touch {self.folder}/hook-ran"; }};\n'
        )

    def fill(self, level):
        self.publish()
        env = {"APT_CONFIG": self.folder / "apt.conf", "GDRCHECK_CACHE": self.cache}
        return run(ROOT / "ci/fill-cache", level, env={**env, "PATH": self.folder / "bin"})

    def holds(self):
        return sorted(os.listdir(self.cache / "rocm"))

    def simulators_default(self):
        command = [built("gdrcheck-sim"), "--", "printenv", "ROCM_PATH"]
        return Path(run(*command, env={"GDRCHECK_CACHE": self.cache}).stdout.strip()).name


@pytest.fixture
def mirror(tmp_path):
    need_tools("apt-get", "dpkg-deb", "gcc")
    return Mirror(tmp_path)


def test_sim_fetches_the_newest_release_and_it_loads_with_this_glibc(mirror):
    done = mirror.fill("sim")
    assert (done.returncode, done.stdout) == (0, "ci/setup: the simulator has ROCm 7.2.4\n")
    assert mirror.holds() == ["7.2.4"] and mirror.simulators_default() == "7.2.4"
    assert ctypes.CDLL(mirror.cache / "rocm/7.2.4/lib/libamdhip64.so.7").answer() == 42
    assert not (mirror.folder / "hook-ran").exists()


@pytest.mark.parametrize("change", ["dropped", "newer", "newer HSA", "rebuilt"])
def test_sim_goes_on_with_the_next_release_when_debian_moves_on(mirror, change):
    version, library = mirror.offers[HIP_7]
    if change == "dropped":
        del mirror.offers[HIP_7]
    elif change == "rebuilt":
        mirror.offers[HIP_7] = version, library_for_new_glibc(mirror.folder / "newer", "strlcpy")
    else:
        mirror.offers[HSA_7 if "HSA" in change else HIP_7] = "7.2.40-1", library
    done = mirror.fill("sim")
    assert done.returncode == 0 and "ROCm 7.2.4 is no longer to be had" in done.stderr
    assert ("strlcpy" if change == "rebuilt" else "experimental no longer has lib") in done.stderr
    assert mirror.holds() == ["6.4.3", "7.2.4.gone"] and mirror.simulators_default() == "6.4.3"


def test_a_mirror_of_debian_12_alone_leaves_its_own_rocm_until_it_has_more(mirror):
    mirror.suites = ["bookworm"]
    done = mirror.fill("sim")
    assert (done.returncode, done.stdout) == (0, "ci/setup: the simulator has ROCm 5.2.3\n")
    assert mirror.holds() == ["5.7.1.gone", "6.4.3.gone", "7.2.4.gone"]
    mirror.suites = SUITES
    assert mirror.fill("sim").returncode == 0
    assert "7.2.4" in mirror.holds() and "7.2.4.gone" not in mirror.holds()


def test_a_mirror_without_debians_signature_is_an_error_and_excuses_no_test(mirror):
    mirror.trusted = False
    done = mirror.fill("sim")
    assert done.returncode == 1 and "is not signed" in done.stderr
    assert mirror.holds() == []


def test_what_is_gone_is_a_skip_in_ci_too_and_what_needs_conda_only_outside(mirror):
    del mirror.offers[HIP_7]
    done = mirror.fill("test")
    assert done.returncode == 0, done.stderr
    assert "Linux 7 is no longer to be had" in done.stderr
    for version, source in ROCM_SOURCES.items():
        assert (f"hip-runtime-amd={version} is left out" in done.stderr) == (source == "conda")
    assert mirror.holds() == ["5.7.1", "6.4.3", "7.2.4.gone"]

    lanes = [f"test_abi.py::test_the_declarations_agree[{v}]" for v in ("7.2.4", "6.3.3")]
    lanes += ["test_guest.py::test_linux_7_pages_on_demand_and_has_move_notification_built_in"]
    command = [sys.executable, "-B", "-m", "pytest", "-m", "", *lanes]
    for ci, totals in ("true", "1 failed, 2 skipped"), ("", "0 failed, 3 skipped"):
        done = run(*command, env={"GDRCHECK_CACHE": mirror.cache, "CI": ci}, cwd=ROOT / "ci/tests")
        assert done.stdout.endswith(f"0 passed, {totals}\n"), done.stdout
        assert "ROCm 7.2.4 is no longer" in done.stdout and "Linux 7 is no longer" in done.stdout
