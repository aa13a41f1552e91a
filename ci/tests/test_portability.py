"""The program alone on another node: an older glibc, no libraries, aarch64 and larger pages."""

import gzip
import json
import re
import shutil

import pytest

from support import CACHE, built, cannot_run, need_tools, run

RHEL_9_GLIBC = (2, 34)
GLIBC_FILES = {"libc.so.6", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
CONFIG = b"CONFIG_64BIT=y\nCONFIG_PCI=y\nCONFIG_PCI_P2PDMA=y\nCONFIG_DMABUF_MOVE_NOTIFY=y\n"


def elf(program, part):
    need_tools("readelf")
    done = run("readelf", "--wide", part, program, env={"LC_ALL": "C"})
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_needs_only_old_glibc(program, also=()):
    assert set(re.findall(r"NEEDED.*\[(.*)\]", elf(program, "--dynamic"))) <= {*GLIBC_FILES, *also}
    versions = re.findall(r"Name: GLIBC_(\S+)", elf(program, "--version-info"))
    # One that is no number, such as GLIBC_ABI_DT_RELR, is newer too.
    too_new = [
        version
        for version in versions
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > RHEL_9_GLIBC
    ]
    assert versions and not too_new


def check_cuda_can_be_hooked(program):
    lines = elf(program, "--relocs").splitlines()
    for name in ("cuMemAlloc_v2", "cuMemAllocPitch_v2", "cuMemAllocManaged", "cuMemFree_v2"):
        assert [line for line in lines if f" {name} " in line and "GLOB_DAT" not in line], name


def build_with(folder, *words):
    program = folder / "gdrcheck"
    done = run("make", "-s", "WITHOUT_SIM=1", "WERROR=1", f"BUILD={folder}", *words, program)
    assert done.returncode == 0, done.stderr
    return program


def test_the_program_needs_nothing_but_the_glibc_of_rhel_9(tmp_path):
    check_needs_only_old_glibc(built("gdrcheck"))
    alone = shutil.copy(built("gdrcheck"), tmp_path)
    assert run(alone, "memory.copy[host,plain]", "--json=run.json", cwd=tmp_path).returncode == 0
    for command in ("compare", "report"):
        assert run(alone, command, "run.json", "run.json", cwd=tmp_path).returncode == 0


@pytest.mark.exhaustive
def test_so_does_one_built_with_the_glibc_of_ubuntu_24_04(tmp_path):
    sysroot = CACHE / "cross/glibc-2.39/x86_64-conda-linux-gnu/sysroot"
    if not sysroot.exists():
        cannot_run(f"there is no {sysroot}; ci/setup test installs it")
    # Debian's gcc would take its own glibc's files first.
    flags = f"--sysroot={sysroot} -B{sysroot}/usr/lib64 -L{sysroot}/usr/lib64"
    others = "-idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu"
    zlib = run("gcc", "-print-file-name=libz.a").stdout.strip()
    # As Ubuntu 24.04 compiles it.
    jansson, debians = tmp_path / "libjansson.a", run("gcc", "-print-file-name=libjansson.a")
    renamed = run("objcopy", "--redefine-sym=strtoll=__isoc23_strtoll", debians.stdout.strip(),
                  jansson)
    assert renamed.returncode == 0, renamed.stderr
    words = [f"CC=gcc {flags}", f"CPPFLAGS={others}", "CFLAGS=-O0", f"ZLIB={zlib}"]
    check_needs_only_old_glibc(build_with(tmp_path / "ours", *words, f"JANSSON={jansson}"))

    # Without our header the same tools make a program that is too new.
    source = tmp_path / "plain.c"
    source.write_text("#include <stdlib.h>\nint main(int, char **v) { return strtol(*v, 0, 0); }")
    assert run("gcc", *flags.split(), "-D_GNU_SOURCE", source, cwd=tmp_path).returncode == 0
    with pytest.raises(AssertionError, match="2.38"):
        check_needs_only_old_glibc(tmp_path / "a.out")


@pytest.mark.exhaustive
def test_aarch64_with_small_and_large_pages(tmp_path):
    need_tools("aarch64-linux-gnu-gcc", "qemu-aarch64")
    libraries = CACHE / "cross/aarch64"
    if not (libraries / "libjansson.a").exists():
        cannot_run(f"there is no libjansson.a in {libraries}; ci/setup test fetches it")
    cases = tmp_path / "cases"
    cases.mkdir()
    (cases / "page.c").write_text(
        '#include "framework/case.h"\nCASE(page, size, .claim = "It is known.")\n'
        '{ observe_number("bytes", page_size()); CHECK(page_size()); }\n'
    )
    cross = ["CC=aarch64-linux-gnu-gcc", f"LDFLAGS=-L{libraries}", "CFLAGS=-O1"]
    program = build_with(tmp_path / "build", *cross, f"EXTRA_SUITES={cases}")
    check_needs_only_old_glibc(program)
    check_cuda_can_be_hooked(program)
    assert set(re.findall(r"^ +LOAD .* (\S+)$", elf(program, "--segments"), re.M)) == {"0x10000"}

    def passes(*command):
        done = run(*command, "--format=json", "--gpu=none", "--nic=none", "--exclude=node")
        assert done.returncode == 0, done.stdout + done.stderr
        return {r["id"]: r for r in json.loads(done.stdout)["results"] if r["status"] == "pass"}

    natively = {id for id in passes(built("gdrcheck")) if id.startswith("memory.")}
    # This CPU has no SVE. With pages of 64 KiB, qemu-user 7.2 crashes in SVE's memcpy to a
    # thread's storage.
    qemu = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"]
    for page in (4096, 65536):
        emulated = [*qemu, "-p", page, program]
        passed = passes(*emulated)
        assert passed["page.size"]["observed"] == {"bytes": page}
        assert natively and natively <= set(passed)

    (tmp_path / "config.gz").write_bytes(gzip.compress(CONFIG))
    doctor = ["doctor", "--kconfig", tmp_path / "config.gz", "--format=json"]
    ours, theirs = run(built("gdrcheck"), *doctor), run(*emulated, *doctor)
    assert (theirs.returncode, theirs.stdout) == (0, ours.stdout), theirs.stderr

    assert run(*emulated, "page.size", "--json", tmp_path / "run.json").returncode == 0
    assert run(*emulated, "report", tmp_path / "run.json").returncode == 0
