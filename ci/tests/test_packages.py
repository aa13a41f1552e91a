"""The tarball, and the Debian and RPM packages that are built from it."""

import os
import shutil
import tarfile

import pytest

from support import built, need_tools, run
from test_install import check_installation
from test_portability import check_cuda_can_be_hooked, check_needs_only_old_glibc

pytestmark = pytest.mark.exhaustive


def succeed(*command, **more):
    done = run(*command, timeout=1800, **more)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture
def version():
    return succeed(built("gdrcheck"), "--version").split()[1]


def check_package(root, version):
    program = root / "usr/bin/gdrcheck"
    assert succeed(program, "--version") == f"gdrcheck {version}\n"
    check_needs_only_old_glibc(program, also=["libz.so.1", "libjansson.so.4"])
    check_cuda_can_be_hooked(program)
    check_installation(root / "usr", root)


def test_the_tarball_makes_itself_again_without_git(tmp_path, version):
    name = f"gdrcheck-{version}"
    succeed("make", "dist", f"BUILD={tmp_path}")
    with tarfile.open(tmp_path / f"{name}.tar.gz") as tarball:
        members = tarball.getmembers()
    assert {member.name.split("/")[0] for member in members} == {name}
    assert len({(member.uid, member.gid, member.uname, member.mtime) for member in members}) == 1
    assert {member.mode for member in members} == {0o644, 0o755}
    assert not [member.name for member in members if {".git", "build"} & {*member.name.split("/")}]

    other = {"umask": 0o077, "env": {"TZ": "Pacific/Chatham"}}
    succeed("tar", "-xf", f"{name}.tar.gz", "--no-same-permissions", cwd=tmp_path, **other)
    for _ in range(2):
        succeed("make", "dist", cwd=tmp_path / name, **other)
    again = tmp_path / name / f"build/{name}.tar.gz"
    assert again.read_bytes() == (tmp_path / f"{name}.tar.gz").read_bytes()

    kernel = tmp_path / name / "tools/sim/guest/kernel"
    kernel_code = list(kernel.glob("*.c"))
    assert kernel_code and (kernel / "LICENSES/GPL-2.0.txt").exists()
    for source in kernel_code:
        assert source.read_text().startswith("// SPDX-License-Identifier: GPL-2.0\n")


@pytest.mark.sim
def test_the_debian_packages(tmp_path, version):
    need_tools("dpkg-buildpackage", "dh", "lintian")
    options = {"DEB_BUILD_OPTIONS": "noautodbgsym parallel=1"}
    succeed("make", "deb", f"BUILD={tmp_path}", env=options)
    succeed("lintian", "--fail-on=error,warning", *tmp_path.glob("deb/*.changes"))
    for name in ("gdrcheck", "gdrcheck-sim"):
        succeed("dpkg-deb", "-x", tmp_path / f"deb/{name}_{version}_amd64.deb", tmp_path / "root")
    check_package(tmp_path / "root", version)


@pytest.mark.sim
def test_the_rpm_packages(tmp_path, version):
    need_tools("rpmbuild", "rpm2archive")
    # Debian's rpm knows of no installed package, and would keep a database in the home folder.
    env = {"HOME": tmp_path, "CFLAGS": "-O0"}
    words = "--nodeps --with sim --define '_smp_mflags -j1'"
    succeed("make", "rpm", f"BUILD={tmp_path}", f"RPM_ARGS={words}", env=env)
    os.mkdir(tmp_path / "root")
    for name in ("gdrcheck", "gdrcheck-sim"):
        package = shutil.copy(tmp_path / f"rpm/RPMS/x86_64/{name}-{version}-1.x86_64.rpm", tmp_path)
        assert "busybox" not in succeed("rpm", "-qp", "--requires", package, env=env)
        succeed("rpm2archive", package, env=env)
        succeed("tar", "-xf", f"{package}.tgz", "-C", tmp_path / "root")
    check_package(tmp_path / "root", version)
