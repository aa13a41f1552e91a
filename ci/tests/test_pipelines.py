"""The templates in ci/pipelines: linted, and their shell lines run in a copy of the checkout."""

import functools
import json
import os
import shutil
from dataclasses import dataclass

import pytest

from reports import read_reports
from slurm import write_script
from support import BUILD, CACHE, ROCM_VERSIONS, ROOT, built, cannot_run, need_tools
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


@pytest.fixture
def run_job(tmp_path):
    """Runs a job on a few cases, in a workspace that is built and holds an earlier run's report."""
    workspace = tmp_path / "workspace"
    (workspace / "build/reports").mkdir(parents=True)
    (workspace / "build/reports/gdrcheck.xml").write_text("stale")
    for source, target in ((ROOT, workspace), (BUILD, workspace / "build")):
        for path in source.iterdir():
            if not (target / path.name).exists():
                # Not links to source folders: the makefile's `find` would not enter them.
                copy = path.is_dir() and source == ROOT and not path.name.startswith((".", "build"))
                (shutil.copytree if copy else os.symlink)(path, target / path.name)

    def run_job(job, patterns, launcher=(), **variables):
        # The tests change nothing on this machine: they refresh no lists and install nothing.
        (tmp_path / "bin").mkdir()
        write_script(tmp_path / "bin/apt-get", "exit 100")
        write_script(tmp_path / "bin/sudo", '"$@"')
        assert job.variables["GDRCHECK_ARGS"] == ""
        env = {**job.variables, "GDRCHECK_ARGS": patterns, "BUILD": None, **variables}
        env |= {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "ROCM_PATH": rocm_prefix("5.2.3")}
        done = run(*launcher, "sh", "-ec", job.script, env=env, cwd=workspace)
        return done, workspace / job.junit

    return run_job


def published(done, junit):
    assert junit.suffix == ".xml"
    return read_reports(junit.with_suffix(""), done.returncode, done.stdout, done.stderr)


@each_service
def test_the_gpu_job_fails_a_runner_that_lacks_devices_and_still_publishes(service, run_job):
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix("5.2.3"), "--"]
    done = published(*run_job(service("gpu"), "pointer.foreign --nic none", launcher=launcher))
    assert done.status != 0 and done.statuses["pointer.foreign[rocm0]"] == "pass"
    assert set(done.problems) == {"require.gpu", "require.nic", "require.gdr"}


@each_service
def test_the_simulated_job_knows_debians_rocm_and_still_publishes(service, run_job):
    """With no case for the NIC no guest starts, so the job has to miss the NIC and the transfer."""
    built("gdrcheck-sim")
    rocm_prefix(ROCM_VERSIONS[-1])  # or else ci/setup would try to fetch it
    job = service("simulated")
    assert job.image == "debian:12"
    done = published(*run_job(job, "memory.fill_within_word[rocm0,device]"))
    assert done.status != 0 and done.json["simulated"]
    assert done.statuses == {
        "memory.fill_within_word[rocm0,device]": "xfail",
        "require.gpu": "pass",
        "require.nic": "fail",
        "require.gdr": "fail",
    }


@each_service
def test_a_job_that_cannot_start_publishes_no_earlier_report(service, run_job, tmp_path):
    done, junit = run_job(service("simulated"), "", GDRCHECK_CACHE=tmp_path / "empty")
    assert done.returncode == 100 and not junit.exists()
