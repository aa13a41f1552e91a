"""The Slurm prolog and the NHC check, which judge generated nodes through --sysroot."""


import pytest

from nodes import Node
from slurm import install, running_cluster, wait_until, write_script
from support import ROOT, built, run

CHECK = ROOT / "tools/cluster/gdrcheck.nhc"

BROKEN_PROGRAMS = ["exec /no/gdrcheck", "true", "kill -SEGV $$", "echo gdrcheck: ok: x; false"]

# What the check uses of NHC: die, which evaluates the reason in quotes and may return, and dbg.
NHC_STAND_IN = """
PATH=/sbin:/usr/sbin:/bin:/usr/bin
set -f
dbg() { :; }
die() { shift; eval "printf 'offline: %s\\n' '$*'"; }
. "$0"
check_gdrcheck "$@"
"""


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roots")
    Node().build(folder / "good")
    Node(numa_balancing=1).build(folder / "warned")
    Node().build(folder / "bad").unbind_gpu(0)
    return folder


@pytest.fixture
def bindir(tmp_path):
    return install(tmp_path / "bin")


@pytest.fixture(params=["prolog", "nhc"])
def judge(request, bindir):
    """Returns why the node would be drained, or None."""

    def prolog(*words):
        done = run("env", "-i", bindir / "gdrcheck-prolog", *words)
        assert done.returncode in (0, 1) and done.stdout.count("\n") == 1
        return done.stdout if done.returncode else None

    def nhc(*words):
        done = run("bash", "-c", NHC_STAND_IN, CHECK, *words, env={"GDRCHECK": bindir / "gdrcheck"})
        assert done.returncode == done.stdout.count("\n") <= 1 and not done.stderr
        return done.stdout.removeprefix("offline: ") or None

    return {"prolog": prolog, "nhc": nhc}[request.param]


def test_only_a_failure_drains(judge, roots):
    assert judge("--sysroot", roots / "good", "--require", "gpu,nic") is None
    assert judge("--sysroot", roots / "warned") is None
    assert judge("--sysroot", roots / "warned", "--strict").startswith("gdrcheck: warn: numa_bal")
    assert judge("--sysroot", roots / "bad").startswith("gdrcheck: fail: gpu.driver")
    assert "required 8 GPUs, found 1" in judge("--sysroot", roots / "good", "--require", "gpu=8")


def test_a_complaint_of_the_loader_changes_no_verdict(judge, bindir, roots):
    write_script(bindir / "gdrcheck", f'LD_PRELOAD=absent.so exec {built("gdrcheck")} "$@"')
    assert judge("--sysroot", roots / "good") is None
    assert judge("--sysroot", roots / "bad").startswith("gdrcheck: fail: gpu.driver")


def test_a_bad_option_drains_and_stays_text(judge):
    why = judge("--it's$(id)")
    assert why.startswith("gdrcheck: no verdict: ") and "unknown option --it" in why
    assert "s$(id)" in why


@pytest.mark.parametrize("program", BROKEN_PROGRAMS)
def test_a_missing_or_broken_gdrcheck_drains(judge, bindir, program):
    write_script(bindir / "gdrcheck", program)
    assert judge().startswith("gdrcheck: ")


@pytest.mark.parametrize(
    "script, program", [("share/gdrcheck", "bin"), ("tools/cluster", "build"), ("etc", "on-path")]
)
def test_the_prolog_finds_gdrcheck(bindir, roots, tmp_path, script, program):
    for name, folder in (("gdrcheck-prolog", script), ("gdrcheck", program)):
        (tmp_path / "site" / folder).mkdir(parents=True)
        (bindir / name).rename(tmp_path / "site" / folder / name)
    path = f"PATH={tmp_path}/site/on-path:/usr/bin:/bin"
    prolog = tmp_path / "site" / script / "gdrcheck-prolog"
    done = run("env", "-i", path, prolog, "--sysroot", roots / "good")
    assert done.returncode == 0 and done.stdout.startswith("gdrcheck: ok: "), done.stdout


@pytest.mark.parametrize("value", ["0", "0.0", "", "-1", "5s", "9" * 30])
def test_a_timeout_that_doctor_refuses_drains_with_its_complaint(judge, value):
    assert "--timeout" in judge("--timeout", value)


def test_the_prolog_gives_up_on_a_doctor_that_hangs(bindir):
    write_script(bindir / "gdrcheck", "exec sleep 600")
    done = run(bindir / "gdrcheck-prolog", "--timeout", "0.5")
    assert done.returncode == 1 and "did not end in 0.5 s" in done.stdout


@pytest.mark.slow
def test_slurm_drains_a_bad_node_with_the_reason_and_keeps_a_good_one(bindir, roots, tmp_path):
    (tmp_path / "n1").symlink_to(roots / "good")
    (tmp_path / "n2").symlink_to(roots / "bad")
    line = f"exec {bindir}/gdrcheck-prolog --require gpu,nic --sysroot {tmp_path}/$SLURMD_NODENAME"
    with running_cluster(f"Prolog={write_script(tmp_path / 'prolog', line)}") as cluster:
        assert cluster.ask("srun", "--chdir=/", "--nodelist=n1", "echo", "ran") == "ran"
        refused = cluster.run("srun", "--chdir=/", "--nodelist=n2", "echo", "ran")
        assert refused.returncode != 0 and not refused.stdout
        wait_until(lambda: cluster.state("n2").startswith("drained"), "n2 to drain")
        assert cluster.state("n2").startswith("drained gdrcheck: fail: gpu.driver")
        wait_until(lambda: cluster.state("n1") == "idle none", "n1 to be free again")
