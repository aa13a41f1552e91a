"""make install and uninstall, and the installed programs away from the checkout."""

import json
import os
import re
import shlex
import stat

import pytest

from support import BUILD, ROOT, built, rocm_prefix, run

PROGRAMS = ["gdrcheck", "gdrcheck-sim", "gdrcheck-slurm"]


def make(*words, **more):
    done = run("make", "-s", f"BUILD={BUILD}", *words, **more)
    assert done.returncode == 0, done.stderr


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


def check_installation(prefix, elsewhere):
    """The programs work from the PATH, in a folder that is no checkout."""
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    node = ["gdrcheck-sim", "--rocm", rocm_prefix(), "--gpus=1", "--"]
    cases = ["memory.copy[rocm0,device]", "hooks.small_block[rocm0,relocation]"]
    done = run(*node, "gdrcheck", "--format=json", *cases, env=env, cwd=elsewhere)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [result["status"] for result in json.loads(done.stdout)["results"]] == ["pass", "pass"]

    # As the manual has it. `eval` undoes pkg-config's quoting of an unusual prefix.
    example = prefix / "share/doc/gdrcheck/examples/site"
    script = 'eval cc -shared -fPIC "$(pkg-config --cflags gdrcheck)" -o site.so \'"$0"/*.c\''
    search = {"PKG_CONFIG_LIBDIR": prefix / "share/pkgconfig"}
    done = run("sh", "-c", script, example, env=search, cwd=elsewhere)
    assert done.returncode == 0, done.stderr
    done = run(*node, "gdrcheck", "--suites=site.so", "site.tile_copied", env=env, cwd=elsewhere)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr

    versions = [run(name, "--version", env=env).stdout.split() for name in PROGRAMS]
    assert {version for _, version in versions} == {versions[0][1]}
    prolog = run(prefix / "share/gdrcheck/gdrcheck-prolog", cwd=elsewhere)
    assert re.match("gdrcheck: (ok|unknown|warn|fail): ", prolog.stdout), prolog.stdout

    sim = prefix / "libexec/gdrcheck/sim"
    preloaded = run(*node, "printenv", "LD_PRELOAD", env=env, cwd=elsewhere).stdout
    assert preloaded.strip() in (f"{sim}/libgdrcheck-sim.so", "libgdrcheck-sim.so")
    assert files_in(sim) == files_in(built("sim"))
    for name in files_in(sim / "guest"):
        ours, source = sim / "guest" / name, ROOT / "tools/sim/guest" / name
        assert os.access(ours, os.X_OK) == os.access(built("sim/guest") / name, os.X_OK), name
        # The cache of guests is named after these bytes.
        assert not source.exists() or ours.read_bytes() == source.read_bytes()


@pytest.mark.sim
@pytest.mark.slow
def test_a_staged_tree_works_wherever_it_is_moved(tmp_path):
    built("gdrcheck-sim")
    make("install", f"DESTDIR={tmp_path}/stage", "PREFIX=/opt/it's here")
    assert os.listdir(tmp_path / "stage") == ["opt"]
    (tmp_path / "stage/opt/it's here").rename(tmp_path / "moved")
    check_installation(tmp_path / "moved", tmp_path)


@pytest.mark.slow
def test_everyone_can_read_it_and_the_man_pages_have_the_version(tmp_path):
    make("install", f"PREFIX={tmp_path}", umask=0o077)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {0o644, 0o755}
    version = run(tmp_path / "bin/gdrcheck", "--version").stdout.strip()
    for program in os.listdir(tmp_path / "bin"):
        assert f'"{version}"' in (tmp_path / f"share/man/man1/{program}.1").read_text()


@pytest.mark.slow
def test_uninstall_removes_ours_and_only_ours(tmp_path):
    for _ in range(2):
        make("install", f"DESTDIR={tmp_path}")
    prefix = tmp_path / "usr/local"
    assert (prefix / "bin/gdrcheck").exists()
    theirs = {prefix / "bin/other", prefix / "share/gdrcheck/expect/site"}
    for path in theirs:
        path.touch()
    for _ in range(2):
        make("uninstall", f"DESTDIR={tmp_path}")
    assert {tmp_path / name for name in files_in(tmp_path)} == theirs
    assert list(tmp_path.rglob("gdrcheck*")) == [prefix / "share/gdrcheck"]


def test_the_simulator_can_be_left_out(tmp_path):
    make("install", f"PREFIX={tmp_path}", "WITHOUT_SIM=1")
    assert (tmp_path / "bin/gdrcheck").exists() and not list(tmp_path.rglob("gdrcheck-sim*"))


def test_pkg_config_finds_a_header_that_was_put_elsewhere(tmp_path):
    include = tmp_path / "a b&c|d/include"
    make("install", f"PREFIX={tmp_path}/usr", f"includedir={include}", "WITHOUT_SIM=1")
    done = run("pkg-config", "--cflags", tmp_path / "usr/share/pkgconfig/gdrcheck.pc")
    [flag] = shlex.split(done.stdout)
    assert os.path.samefile(f"{flag.removeprefix('-I')}/gdrcheck.h", include / "gdrcheck.h")


def test_a_relative_prefix_is_refused(tmp_path):
    done = run("make", f"BUILD={BUILD}", "install", f"DESTDIR={tmp_path}/", "PREFIX=local")
    assert done.returncode != 0 and "must be absolute" in done.stderr
    assert not os.listdir(tmp_path)
