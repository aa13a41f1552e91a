"""--format prometheus says what the JSON says, in a form that promtool accepts."""

import json
import os
import re
import subprocess
import time
from collections import Counter

import pytest

import odd_nodes as odd
from diagnosis import GPU, diagnose, doctor
from guests import guest
from nodes import Node, kconfig
from support import ROOT, built, need_tools, rocm_prefix, run

FORMAT = "--format=prometheus"
MANUAL = (ROOT / "docs/reports.md").read_text()
VERDICTS = ("proven", "possible", "unknown", "impossible", "failed")


def promtool(*words, text=""):
    need_tools("promtool")
    done = subprocess.run(["promtool", *words], input=text, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


class Metrics:
    """promtool does not look for a series that appears twice, so this does."""

    def __init__(self, text):
        promtool("check", "metrics", text=text)
        self.help = dict(re.findall(r"^# HELP (\S+) (.*)$", text, re.M))
        self.series, self.sources = {}, set()
        for line in (line for line in text.split("\n")[:-1] if not line.startswith("#")):
            name, labels, value = re.fullmatch(r"gdrcheck_(\w+)\{(.*)\} (\d+)", line).groups()
            labels = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
            names, values = [name for name, _ in labels], [json.loads(text) for _, text in labels]
            row = f"| `gdrcheck_{name}` | " + ", ".join(f"`{label}`" for label in names[2:])
            assert names[:2] == ["command", "node"] and f"{row.strip()} |" in MANUAL
            assert tuple(values[2:]) not in self.series.setdefault(name, {})
            self.series[name][tuple(values[2:])] = int(value)
            self.sources.add(tuple(values[:2]))

    def __getitem__(self, name):
        return self.series.get(name, {})

    @property
    def outcome(self):
        return tuple(self[name][()] for name in ("exit_status", "complete", "simulated"))


def assert_same_verdicts(metrics, document):
    assert metrics["gpu_verdict"] == {
        (gpu["gpu"], gpu["pci"], verdict): gpu["verdict"] == verdict
        for gpu in document["verdicts"]
        for verdict in VERDICTS
    }


def of_doctor(*words):
    done, diagnosis = doctor(FORMAT, *words), diagnose(*words)
    metrics = Metrics(done.stdout)
    assert done.returncode == diagnosis.status
    assert metrics.outcome == (diagnosis.status, 1, diagnosis.json["simulated"])
    assert metrics.sources == {("doctor", diagnosis.json["node"])}
    assert_same_verdicts(metrics, diagnosis.json)
    assert metrics["findings"] == Counter(
        (f["id"], f["subject"] * (f["status"] != "ok"), "waived" if f["waived"] else f["status"])
        for f in diagnosis.json["findings"]
    )
    return metrics


def of_run(done):
    metrics = Metrics(done.stdout)
    assert metrics.outcome == (done.status, done.json["complete"], done.json["simulated"])
    assert metrics.sources == {("run", done.json["node"])}
    assert_same_verdicts(metrics, done.json)
    assert metrics["results"] == Counter(
        (r["suite"], r["case"], r["status"], r["cause"]) for r in done.json["results"]
    )
    return metrics


def test_a_healthy_node_has_one_series_for_each_id(tmp_path):
    Node(gpus=8, nics=8).build(tmp_path)
    start = int(time.time())
    metrics = of_doctor("--sysroot", tmp_path)
    assert start - 1 <= metrics["report_timestamp_seconds"][()] <= time.time()
    assert metrics.outcome == (0, 1, 0) and metrics["findings"]["nic.port", "", "ok"] == 8
    assert {key[1:] for key in metrics["findings"]} == {("", "ok")}


def test_a_problem_names_its_device_and_follows_the_sites_policy(tmp_path):
    odd.port_down("mlx5_0")(Node(gpus=2, nics=2).build(tmp_path))
    (tmp_path / "waivers").write_text("nic.port[mlx5_0] not cabled yet\n")
    for words, status, exit_status in [
        (["--brief"], "warn", 0),
        (["--strict"], "warn", 1),
        (["--fail-on=nic.port"], "fail", 1),
        (["--fail-on=nic.port", "--expect", tmp_path / "waivers"], "waived", 0),
    ]:
        metrics = of_doctor("--sysroot", tmp_path, *words)
        assert metrics["findings"]["nic.port", "mlx5_0", status] == 1
        assert metrics.outcome[0] == exit_status
        assert metrics["gpu_verdict"]["rocm0", GPU, "impossible"] == 1


def test_a_kernel_config_alone(tmp_path):
    (tmp_path / "config").write_text(kconfig(move_notify="n"))
    metrics = of_doctor("--kconfig", tmp_path / "config")
    assert metrics.outcome[0] == 1 and not metrics["gpu_verdict"]
    assert [(id, status) for id, _, status in metrics["findings"]] == [("kernel.dmabuf", "fail")]


def test_any_bytes_in_a_name_stay_text(tmp_path):
    name = os.fsdecode(b'a"} 1\n#\\n\t\xff\x1b\xc3\xa9,')
    odd.port_down("mlx5_0")(Node().build(tmp_path))
    (tmp_path / "sys/class/infiniband/mlx5_0").rename(tmp_path / f"sys/class/infiniband/{name}0")
    metrics = Metrics(doctor(FORMAT, "--sysroot", tmp_path, "--node", name).stdout)
    shown = 'a"} 1\n#\\n\\x09\\xff\\x1b\u00e9,'
    assert metrics.sources == {("doctor", shown)}
    assert metrics["findings"]["nic.port", f"{shown}0", "warn"] == 1


def test_a_run_and_doctor_can_share_a_folder(gdrcheck):
    ours, doctors = of_run(gdrcheck(FORMAT, "node")), of_doctor("--brief")
    assert not ours.sources & doctors.sources
    assert all(doctors.help.get(name, text) == text for name, text in ours.help.items())


def test_a_failed_run_and_a_cancelled_one(gdrcheck):
    failed = of_run(gdrcheck(FORMAT, "node", "--gpu=none", "--require=gpu"))
    assert failed.outcome == (1, 1, 0)
    assert failed["results"]["require", "gpu", "fail", "required"] == 1
    assert of_run(gdrcheck(FORMAT, "--deadline=0.001")).outcome == (1, 0, 0)


def test_a_report_that_cannot_be_written_shows_in_the_exit_status():
    done = run(built("gdrcheck"), FORMAT, "node", "--json=/dev/full")
    assert done.returncode == Metrics(done.stdout).outcome[0] == 2


@pytest.mark.sim
def test_a_simulated_node_says_so_also_in_its_capture(simulated, tmp_path):
    metrics = of_run(simulated(["--gpus=2"], FORMAT, "memory.identity"))
    assert metrics.outcome == (0, 1, 1)
    assert metrics["results"] == {("memory", "identity", "pass", ""): 2}
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--"]
    run(*launcher, built("gdrcheck"), "capture", tmp_path / "capture", check=True)
    assert of_doctor("--sysroot", tmp_path / "capture").outcome[2] == 1


@pytest.mark.guest
def test_bandwidths_are_in_bytes_per_second_even_if_they_are_too_low(in_shared_guest):
    write, host = "perf.write_bandwidth[rocm0,rxe0,dmabuf]", "perf.host_bandwidth[rxe0]"
    read = "perf.read_bandwidth[rocm0,rxe0,peermem]"
    done = in_shared_guest(guest(1), FORMAT, "--min-bandwidth=900", write, read, host, "gdr.route")
    metrics = of_run(done)
    assert done.statuses[write] == "fail"
    assert [key[2] for key, value in metrics["gpu_verdict"].items() if value] == ["proven"]
    assert metrics["bandwidth_bytes_per_second"] == {
        labels: done.results[id]["observed"][key] * 1_000_000 // 8
        for labels, id, key in [
            (("rocm0", "rxe0", "dmabuf", "write"), write, "gpu_mbit"),
            (("rocm0", "rxe0", "peermem", "read"), read, "gpu_mbit"),
            (("", "rxe0", "", "write"), host, "write_mbit"),
            (("", "rxe0", "", "read"), host, "read_mbit"),
        ]
    }


def from_manual(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.S)[1]


def test_the_manuals_cron_line_publishes_a_failure_but_never_an_empty_file(tmp_path):
    line = from_manual("crontab").partition(" root ")[2]
    env = {"F": tmp_path / "f.prom", "PATH": f"{built('gdrcheck').parent}:{os.environ['PATH']}"}
    for option in ("--gpu=none", "--misspelt"):
        run("sh", "-c", line.replace("--brief", f"--brief {option}"), env=env)
        assert Metrics(env["F"].read_text()).outcome[0] == 1


def test_the_manuals_alert_fires_for_a_failure_and_for_a_stale_file(tmp_path):
    nodes = {"healthy": (0, 7000), "failed": (1, 7000), "stale": (0, 3000)}
    series = [
        {"series": f'gdrcheck_{name}{{command="run",node="{node}"}}', "values": f"{value}+0x120"}
        for node, values in nodes.items()
        for name, value in zip(("exit_status", "report_timestamp_seconds"), values)
    ]
    alerts = [
        {
            "exp_labels": {"command": "run", "node": node},
            "exp_annotations": {
                "summary": f"gdrcheck run fails on {node}, or has stopped reporting."
            },
        }
        for node in ("failed", "stale")
    ]
    check = {"eval_time": "2h", "alertname": "GpuDirectCheckFailed", "exp_alerts": alerts}
    test = {"interval": "1m", "input_series": series, "alert_rule_test": [check]}
    (tmp_path / "rules.yml").write_text(from_manual("yaml"))
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
    promtool("check", "rules", tmp_path / "rules.yml")
    promtool("test", "rules", tmp_path / "test.yml")
