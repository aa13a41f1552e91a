"""The templates in ci/pipelines: linted, and their shell lines run in a user's repository."""

import functools
import json
import os
import shutil
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from reports import read_reports
from slurm import write_script
from support import BUILD, CACHE, DEFAULT_ROCM, ROOT, built, cannot_run, need_tools
from support import rocm_prefix, run

pytestmark = pytest.mark.slow

TEMPLATES = ROOT / "ci/pipelines"

# Evaluates a Jenkinsfile with Jenkins's own version of Groovy, and prints the calls that it makes.
JENKINS_READER = """
class Block {
    Map calls = [:]
    def methodMissing(String name, args) {
        def value = args[-1]
        if (value instanceof Closure) {
            value.delegate = new Block()
            value.resolveStrategy = Closure.DELEGATE_ONLY
            value()
            value = value.delegate.calls
        }
        def key = name == 'stage' ? args[0] : name
        assert !calls.containsKey(key)
        calls[key] = value
    }
    def propertyMissing(String name) { assert name == 'none'; name }
    def propertyMissing(String name, value) { calls[name] = value }
}
def top = new Block()
new GroovyShell(new Binding(pipeline: { top.pipeline(it) })).evaluate(new File(args[0]))
println groovy.json.JsonOutput.toJson(top.calls.pipeline)
"""


@dataclass
class Job:
    image: str
    variables: dict
    script: str
    junit: str  # the path that is published even after a failure


def read_yaml(name):
    try:
        import yaml
    except ImportError:
        cannot_run("PyYAML is not installed; ci/setup test installs it")
    return yaml.safe_load((TEMPLATES / name).read_text())


def github(name):
    workflow = read_yaml("github.yml")
    job = workflow["jobs"][name]
    [script] = [step["run"] for step in job["steps"] if "run" in step]
    kept, published = [step["with"] for step in job["steps"] if step.get("if") == "always()"]
    assert published["report_paths"].startswith(kept["path"])
    variables = workflow["env"] | job["env"]
    return Job(job.get("container"), variables, script, published["report_paths"])


def gitlab(name):
    pipeline = read_yaml("gitlab.yml")
    job = pipeline["default"] | pipeline[name]
    assert job["artifacts"]["when"] == "always"
    variables = pipeline["variables"] | job["variables"]
    script = "\n".join(job["script"])
    return Job(job.get("image"), variables, script, job["artifacts"]["reports"]["junit"])


@functools.cache
def read_jenkinsfile():
    need_tools("groovy")
    done = run("groovy", "-e", JENKINS_READER, TEMPLATES / "Jenkinsfile", env={"JAVA_HOME": None})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def jenkins(name):
    pipeline = read_jenkinsfile()
    stage = pipeline["stages"]["gdrcheck"]["parallel"][name]
    parameter = pipeline["parameters"]["string"]
    variables = {parameter["name"]: parameter["defaultValue"]} | stage["environment"]
    image = stage["agent"].get("docker", {}).get("image")
    return Job(image, variables, stage["steps"]["sh"], stage["post"]["always"]["junit"])


each_service = pytest.mark.parametrize("service", [github, gitlab, jenkins])


def linter(name):
    path = shutil.which(name, path=f"{CACHE}/linters/{name}/bin:{os.environ['PATH']}")
    return path or cannot_run(f"{name} is not installed; ci/setup test installs it")


@pytest.mark.lint
def test_actionlint(tmp_path):
    need_tools("shellcheck")
    config = tmp_path / "actionlint.yaml"
    config.write_text("self-hosted-runner: {labels: [gpu]}\n")
    done = run(linter("actionlint"), "-config-file", config, TEMPLATES / "github.yml")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.lint
@pytest.mark.parametrize(
    "name, schema", [("github.yml", "github-workflows"), ("gitlab.yml", "gitlab-ci")]
)
def test_schema(name, schema):
    done = run(linter("check-jsonschema"), "--builtin-schema", schema, TEMPLATES / name)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    """A repository of these sources, tagged "pinned", whose next commit has removed them all."""
    need_tools("git")
    folder = tmp_path_factory.mktemp("upstream")
    script = """git init -q . && git --work-tree="$0" add GNUmakefile ci fixtures framework \
        suites tools && git commit -qm pinned && git tag pinned && git rm -qrf . &&
        git commit -qm later"""
    author = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER")
              for what in ("NAME", "EMAIL")}
    done = run("sh", "-c", script, ROOT, cwd=folder, env=author)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def workspace(tmp_path):
    """A user's repository, which holds an earlier job's report."""
    (tmp_path / "workspace/gdrcheck-reports").mkdir(parents=True)
    (tmp_path / "workspace/gdrcheck-reports/gdrcheck.xml").write_text("stale")
    return tmp_path / "workspace"


@pytest.fixture
def run_job(workspace, tmp_path):
    # The tests change nothing on this machine: they refresh no lists and install nothing.
    (tmp_path / "bin").mkdir()
    write_script(tmp_path / "bin/apt-get", 'case "$*" in *-o*) exit 100 ;; esac')
    write_script(tmp_path / "bin/sudo", '"$@"')
    (tmp_path / "bin/gdrcheck").symlink_to(built("gdrcheck"))
    # A checkout gets a copy of this build and older sources, so that make has nothing to compile.
    (tmp_path / "template/hooks").mkdir(parents=True)
    parts = "{objects,sim,abi-checked,gdrcheck,gdrcheck-sim}"
    hook = f"git ls-files -z | xargs -0 touch -hd @1; mkdir build; cp -a '{BUILD}'/{parts} build"
    write_script(tmp_path / "template/hooks/post-checkout", hook)

    def run_job(job, patterns, launcher=(), **variables):
        assert job.variables["GDRCHECK_ARGS"] == ""
        env = {**job.variables, "GDRCHECK_ARGS": patterns, "BUILD": None, **variables}
        env |= {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "ROCM_PATH": rocm_prefix("5.2.3")}
        env |= {"GIT_TEMPLATE_DIR": tmp_path / "template"}
        done = run(*launcher, "sh", "-ec", job.script, env=env, cwd=workspace)
        return done, workspace / job.junit

    return run_job


def node(version, *options):
    return [built("gdrcheck-sim"), "--rocm", rocm_prefix(version), *options, "--"]


def failures_in(junit):
    cases = ElementTree.parse(junit).iter("testcase")
    return [case.get("name") for case in cases if case.find("failure") is not None]


@each_service
def test_the_gpu_job_fails_a_runner_that_lacks_devices_and_still_publishes(service, run_job):
    done, junit = run_job(service("gpu"), "pointer.foreign --nic none", launcher=node("5.2.3"))
    assert done.returncode == 1 and failures_in(junit) == ["gpu", "nic", "gdr"]


@each_service
def test_the_upgrade_job_fails_only_for_a_regression(service, run_job, workspace):
    job, cases = service("upgrade"), ["memory.copy[rocm0,device]", "dmabuf.export[rocm0,device]"]
    baseline = ["--json", workspace / job.variables["BASELINE"]]
    assert run(*node("5.2.3"), built("gdrcheck"), *cases, *baseline).returncode == 0

    done, junit = run_job(job, " ".join(cases), launcher=node(DEFAULT_ROCM))
    assert (done.returncode, failures_in(junit)) == (0, []), done.stdout + done.stderr
    done, junit = run_job(job, " ".join(cases), launcher=node(DEFAULT_ROCM, "--fault=copy-short"))
    assert done.returncode == 1 and failures_in(junit) == ["after(simulated)/new_failure"]
    assert cases[0] in junit.read_text()


@each_service
def test_the_simulated_job_uses_the_pinned_commit_and_still_publishes(service, run_job, upstream):
    """With no case for the NIC no guest starts, so the job has to miss the NIC and the transfer."""
    built("gdrcheck-sim")
    rocm_prefix(DEFAULT_ROCM)  # or else ci/setup would try to fetch it
    job, case = service("simulated"), "memory.fill_within_word[rocm0,device]"
    assert job.image == "debian:12"
    done, junit = run_job(job, case, GDRCHECK_REPOSITORY=upstream, GDRCHECK_COMMIT="pinned")
    assert junit.exists(), done.stdout + done.stderr
    done = read_reports(junit.with_suffix(""), done.returncode, done.stdout, done.stderr)
    assert done.status != 0 and done.json["simulated"]
    required = {"require.gpu": "pass", "require.nic": "fail", "require.gdr": "fail"}
    assert done.statuses == {case: "xfail", **required}


@each_service
def test_a_job_without_a_pin_fails_and_publishes_no_earlier_report(service, run_job, upstream):
    done, junit = run_job(service("simulated"), "", GDRCHECK_REPOSITORY=upstream)
    assert done.returncode != 0 and "GDRCHECK_COMMIT" in done.stderr and not junit.exists()
