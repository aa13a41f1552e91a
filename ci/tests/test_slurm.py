"""gdrcheck-slurm under real Slurm. A node misbehaves through a script in gdrcheck's place."""

import re
import shlex
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from gathered import QUICK, assert_all_pass, assert_no_answer, assert_only_lost, read_runs, statuses
from slurm import NODES, install, running_cluster, wait_until, write_script
from support import ROOT, built, rocm_prefix, run

pytestmark = pytest.mark.slow

COMMAND = ROOT / "tools/cluster/gdrcheck-slurm"
ODD = NODES[2]
WHOLE_NODES = ("--no-kill", "--nodes=3", "--gres=gpu:2")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    banner = write_script(tmp_path_factory.mktemp("site") / "banner", "echo print { Welcome")
    with running_cluster(f"TaskProlog={banner}") as cluster:
        yield cluster


@pytest.fixture
def bindir(tmp_path):
    return install(tmp_path / "bin")


@pytest.fixture
def gather(cluster, bindir, tmp_path):
    """Runs the installed command in a new allocation. `on` maps nodes to shell lines that run
    there first, with gdrcheck's command line in "$@"."""

    def gather(*words, on=None, job=WHOLE_NODES, before=(), cluster=cluster):
        command = [*before, bindir / "gdrcheck-slurm", "--output", tmp_path / "out"]
        if on:
            branches = "".join(f"{shlex.quote(node)}) {line} ;;\n" for node, line in on.items())
            script = f'set -- {bindir}/gdrcheck "$@"\ncase $SLURMD_NODENAME in\n{branches}esac\n'
            command += ["--gdrcheck", write_script(tmp_path / "on-node", script + 'exec "$@"')]
        done = cluster.run("salloc", "--quiet", *job, *command, *words)
        done.runs = read_runs(tmp_path / "out")
        return done

    return gather


def test_runs_from_a_checkout_in_a_batch_job(cluster, tmp_path):
    checkout = tmp_path / "check out"
    shutil.copytree(COMMAND.parent, checkout / "tools/cluster")
    (checkout / "build").mkdir()
    shutil.copy(built("gdrcheck"), checkout / "build")
    line = shlex.join([str(checkout / "tools/cluster/gdrcheck-slurm"), *QUICK, "--fanout=1"])
    options = ["--parsable", "--export=NONE", f"--chdir={tmp_path}", "--output=said"]
    job = cluster.ask("sbatch", *options, *WHOLE_NODES, "--wrap", f"{line}; echo status $?")
    wait_until(lambda: not cluster.ask("squeue", "--noheader"), "the job's end")
    assert set(read_runs(tmp_path / f"gdrcheck-{job}")) == set(NODES)
    said = (tmp_path / "said").read_text()
    assert f"unproven    {','.join(NODES)}\n" in said and "No GPU was tested on 3" in said
    assert said.endswith("status 0\n")


@pytest.mark.parametrize(
    "job",
    [["--gpus=6"], ["--gpus-per-task=1", "--ntasks=6"], ["--gres=gpu:2", "--ntasks-per-node=2"]],
    ids=lambda job: job[0],
)
def test_a_step_has_all_the_gpus_of_its_node(gather, tmp_path, job):
    note = f'echo "$CUDA_VISIBLE_DEVICES" >>{tmp_path}/seen'
    assert_all_pass(gather(*QUICK, on=dict.fromkeys(NODES, note), job=["--nodes=3", *job]), NODES)
    assert (tmp_path / "seen").read_text() == "0,1\n" * 3


def test_runs_beside_a_step_that_holds_everything(gather, tmp_path):
    hold = f"srun --nodes=3 sh -c 'echo >>{tmp_path}/held; exec sleep 600' &"
    script = f'{hold} until [ -s {tmp_path}/held ]; do sleep 0.1; done; "$@" && kill $!'
    assert_all_pass(gather(*QUICK, "--deadline=60", before=["sh", "-c", script, "sh"]), NODES)


def test_a_step_gets_the_submitters_environment_but_not_its_memlock_limit(gather, tmp_path):
    note = {"n1": f'echo "$SITE" "$(ulimit -S -l)" >{tmp_path}/seen'}
    submitter = ["env", "SITE=ours", "SLURM_EXPORT_ENV=NONE", "prlimit", "--memlock=4096:"]
    assert_all_pass(gather(*QUICK, on=note, before=submitter), NODES)
    site, kibibytes = (tmp_path / "seen").read_text().split()
    assert site == "ours" and kibibytes != "4"


def test_arguments_stay_text(gather, tmp_path):
    odd = ["--ucx", "a b'\"$(id);*\n%h\\", "--exclude=gdr.*", "--", "memory.fill"]
    spy = {"n1": f'exec "$@" < <(tee {tmp_path}/got)'}
    assert_all_pass(gather("--gpu=none", *odd, on=spy), NODES)
    assert "\0".join(odd) + "\0" in (tmp_path / "got").read_text()


def test_needs_no_shared_files(cluster, bindir):
    """The nodes see neither the working folder, nor the output and --expect files in it."""
    (cluster.home / "a").write_text("pointer.* no line end")
    (cluster.home / "b").write_text("\ufeffmemory.fill ticket 7\n")
    words = ["--output=-o=1", "--expect", "a", "--expect=b", *QUICK]
    cluster.ask("salloc", *WHOLE_NODES, bindir / "gdrcheck-slurm", *words)
    runs = read_runs(cluster.home / "-o=1")
    assert ["ticket 7" in runs[node]["results"][0]["message"] for node in NODES] == [True] * 3


@pytest.mark.parametrize(
    "line, why",
    [
        ("exec /no/gdrcheck", "status 127 and no report: "),
        ('"$@"; exit 1', "status 1, though its report shows no failure"),
        ("kill -KILL $$", "and no report: "),
        ("head -c 70M /dev/zero", "more than 64 MiB"),
    ],
)
def test_a_bad_answer_is_an_error_of_that_node_alone(gather, tmp_path, line, why):
    assert_only_lost(gather(*QUICK, on={ODD: line}), ODD, why)
    [failed] = failures_in_junit(tmp_path / "out/gdrcheck.xml")
    assert "harness" in failed


def failures_in_junit(path):
    """Also asserts that each node has its cases."""
    cases = {
        f"{case.get('classname')}.{case.get('name')}": [child.tag for child in case]
        for case in ElementTree.parse(path).iter("testcase")
    }
    assert all(any(node in name for name in cases) for node in NODES[:2])
    return [name for name, tags in cases.items() if {"failure", "error"} & set(tags)]


def test_a_fault_on_one_node_fails_that_node(gather, tmp_path):
    simulator = f'{built("gdrcheck-sim")} --rocm {rocm_prefix()} --gpus 1'
    on = dict.fromkeys(NODES, f'exec {simulator} -- "$@"')
    on["n2"] = f'exec {simulator} --fault fill-short -- "$@"'
    done = gather("memory.fill[rocm0,device]", "--require=gpu", on=on)
    assert done.returncode == 1, done.stdout + done.stderr
    assert statuses(done) == {"n1": {"pass"}, "n2": {"pass", "fail"}, ODD: {"pass"}}
    assert "failed: n2 rocm0 (check): memory.fill[rocm0,device]: " in done.stdout
    assert done.stdout.startswith("1 of 3 nodes failed, ") and "SIMULATED: 3 " in done.stdout
    assert "\nFAIL   n2  memory.fill[rocm0,device]: " in done.stdout
    assert "\n2 of 3 nodes passed, 1 failed, 0 gave no answer\n" in done.stdout
    assert "No GPU was tested" not in done.stdout
    assert re.search(r"1 of 3 nodes differs.*: n2 \(see compare.txt\)", done.stdout)
    [failed] = failures_in_junit(tmp_path / "out/gdrcheck.xml")
    assert "n2" in failed and "fill[rocm0,device]" in failed
    for name in ("gdrcheck.tap", "gdrcheck.html", "compare.txt"):
        assert "memory.fill[rocm0,device]" in (tmp_path / "out" / name).read_text()


def test_a_failure_counts_whatever_the_status(gather):
    done = gather(*QUICK, on={"n2": '"$@" --require gpu; exit 0'})
    assert done.returncode == 1 and "n2 (required): require.gpu: required 1" in done.stdout


def test_an_earlier_run_never_passes_for_this_one(gather, bindir, tmp_path):
    output = tmp_path / "out"
    assert_all_pass(gather(*QUICK), NODES)
    done = gather(*QUICK, on={"n1": "exit 0"}, job=["--nodelist=n1"])
    assert done.returncode == 1 and statuses(done) == {"n1": {"error"}}
    assert "no-answer" in (output / "gdrcheck.xml").read_text()
    assert not (output / "compare.txt").exists()

    done = run(bindir / "gdrcheck-slurm", "--output", output, env={"SLURM_JOB_ID": None})
    assert done.returncode == 2 and "no allocation" in done.stderr
    assert [path.name for path in output.rglob("*") if path.is_file()] == [".gdrcheck-slurm"]


def test_leaves_a_folder_that_is_not_its_own(bindir, tmp_path):
    (tmp_path / "nodes").write_text("mine")
    done = run(bindir / "gdrcheck-slurm", "--output", tmp_path)
    assert done.returncode == 2 and "neither empty nor" in done.stderr
    assert (tmp_path / "nodes").read_text() == "mine"


@pytest.mark.parametrize(
    "words, why",
    [
        (["--json=x"], "--json makes no sense"),
        (["--deadline", "0"], "expected seconds above 0"),
        (["--fanout=0"], "whole number"),
        (["--gdrcheck", "--isolate"], "--gdrcheck needs a value"),
        (["memory", ":", "id"], '":" matches nothing'),
        (["--expect=/no/file"], "cannot read /no/file"),
        (["--requier=gpu"], "unknown option --requier"),
        (["memroy"], '"memroy" matches nothing'),
    ],
)
def test_bad_usage_is_not_blamed_on_the_nodes(gather, words, why):
    done = gather(*words)
    assert done.returncode == 2 and why in done.stderr, done.stdout + done.stderr
    assert not done.stdout and not done.runs


def test_an_allocation_that_has_ended_is_bad_usage(cluster, bindir):
    job = cluster.ask("salloc", "--nodelist=n1", "printenv", "SLURM_JOB_ID")
    env = {"SLURM_JOB_ID": job, "SLURM_JOB_NODELIST": "n1"}
    done = cluster.run(bindir / "gdrcheck-slurm", env=env)
    assert done.returncode == 2 and f"job {job} is not running" in done.stderr


@pytest.mark.parametrize(
    "number, target", [(signal.SIGINT, "0"), (signal.SIGTERM, "$$")], ids=["Ctrl-C", "kill"]
)
def test_a_signal_cancels_the_nodes_and_keeps_their_reports(gather, tmp_path, number, target):
    hang = f'shift; TRACES={tmp_path} exec {built("tests/gdrcheck-misbehaving")} "$@" bad.hang'
    hanging = f"until [ -e {tmp_path}/waiting ]; do sleep 0.1; done"
    script = f'({hanging}; kill -{number.value} {target}) & exec "$@"'
    interrupt = ["env", "--default-signal", "setsid", "--wait", "bash", "-c", script, "bash"]
    done = gather(*QUICK, "--fanout=1", on={"n2": hang}, before=interrupt)
    assert done.returncode == 128 + number, done.stdout + done.stderr
    assert statuses(done)["n1"] == {"pass"} and not done.runs["n2"]["complete"]
    assert [result["cause"] for result in done.runs["n2"]["results"]] == ["", "cancelled"]
    assert_no_answer(done, ODD, "stopped before the node answered")


def test_two_runs_cannot_share_a_folder(gather, bindir, tmp_path):
    second = f"{bindir}/gdrcheck-slurm --output {tmp_path}/out 2>{tmp_path}/second"
    assert_all_pass(gather(*QUICK, on={"n1": second}), NODES)
    assert "another run is writing" in (tmp_path / "second").read_text()


def test_a_node_that_is_killed(gather):
    """Its daemon, its step and its task die at once. The others answer only after Slurm has
    declared it down."""
    with running_cluster() as cluster:
        step_daemon = '$(cut -d " " -f 4 /proc/$PPID/stat)'
        victims = f"$(cat {cluster.folder}/n2.pid) {step_daemon} $PPID"
        die = f"kill -KILL {victims}; touch {cluster.folder}/dead; exit"
        outlive = "until sinfo -hn n2 -o %E | grep -q dead; do sleep 0.1; done"
        with ThreadPoolExecutor() as pool:
            on = {"n1": outlive, "n2": die}
            running = pool.submit(gather, *QUICK, "--deadline=60", on=on, cluster=cluster)
            wait_until((cluster.folder / "dead").exists, "the node's death")
            # As slurmctld would, minutes later.
            cluster.ask("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=dead")
            assert_only_lost(running.result(), "n2", "and no report")


def test_a_node_that_slurm_has_already_dropped(gather):
    with running_cluster() as cluster:
        drop = ["sh", "-c", 'scontrol update NodeName=n1 State=DOWN Reason=dead && exec "$@"', "sh"]
        assert_only_lost(gather(*QUICK, before=drop, cluster=cluster), "n1", "srun ended with")


def test_nodes_that_never_answer(gather):
    """One's daemon is frozen, and the other hangs where gdrcheck's own deadline cannot help."""
    with running_cluster("MessageTimeout=100") as cluster:
        freeze = ["sh", "-c", f'kill -STOP $(cat {cluster.folder}/n1.pid) && exec "$@"', "sh"]
        on = {"n2": "exec sleep 600"}
        done = gather(*QUICK, "--deadline=5", on=on, before=freeze, cluster=cluster)
        assert done.returncode == 1 and statuses(done)[ODD] == {"pass"}
        assert_no_answer(done, "n1", "no answer in 15 s")
        assert_no_answer(done, "n2", "no answer in 15 s")
        left = ("pgrep", "--exact", "srun|sleep")
        wait_until(lambda: cluster.run(*left).returncode == 1, "the end of the steps")
