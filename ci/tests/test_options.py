"""The command line of `run` and `list`."""

import json
import re

import pytest

from support import ROOT, all_help, built, run


@pytest.mark.parametrize(
    "words, why",
    [
        (["--frobnicate"], "unknown option --frobnicate"),
        (["--time=5"], "unknown option --time"),
        (["--timeout"], "needs a value"),
        (["--json", "--isolate"], "--json needs a value"),
        (["--isolate=yes"], "takes no value"),
        (["--timeout=0"], "above 0"),
        (["--timeout=nan"], "above 0"),
        (["--deadline=5m"], "such as 30"),
        (["--jobs=0"], "from 1 to 256"),
        (["--repeat=-1"], "from 1 to"),
        (["--seed=4294967296"], "from 0 to 4294967295"),
        (["--skip-status=256"], "from 0 to 255"),
        (["--gid-index=x"], "from 0 to 255"),
        (["--pairs=some"], "nearest, all"),
        (["--format=yaml"], "text, tap, junit, json"),
        (["--require=gpus"], "gpu, nic, managed, gdr"),
        (["--require=gpu=0"], "from 1 to"),
        (["--require=gdr=2"], "takes no count"),
        (["--require=gpu,"], "expected one of"),
        (["--gpu=rocm0,"], "is empty"),
        (["--gpu=none,rocm0"], "cannot be combined"),
        (["--gpu=rocm99"], '"rocm99" matches no gpu'),
        (["--nic=nosuch0"], '"nosuch0" matches no nic'),
        (["--node= "], "1 to 255 bytes"),
        (["--expect=/no/such/file"], "/no/such/file: No such file"),
        (["--expect=/"], "Is a directory"),
        (["--expect=/dev/zero"], "larger than 1 MiB"),
        (["memory", "hoks"], '"hoks" matches nothing'),
        (["memory", "--exclude=memory"], "leaves nothing"),
        (["--exclude=hoks"], '--exclude: "hoks" matches no case'),
        (["--min-bandwidth=fast"], "expected Gbit/s"),
        (["memory", "--min-bandwidth=100"], "name the suite perf"),
        (["list", "hoks"], '"hoks" matches no case'),
        (["list", "--format=tap"], "text or json"),
        (["list", "--jobs=2"], "not an option of this command"),
        (["\x1b[2J"], '"\\x1b[2J" matches nothing'),
    ],
)
def test_bad_usage_names_its_cause(words, why):
    done = run(built("gdrcheck"), *words)
    assert (done.returncode, done.stdout) == (2, "") and why in done.stderr


def test_a_misspelt_need_stops_the_program_at_start_up():
    for words in (["list"], ["memory"]):
        done = run(built("tests/gdrcheck-misspelt"), *words)
        assert (done.returncode, done.stdout) == (2, "")
        assert 'misspelt.c:3: site.typo has the unknown need "memory.mangaed"' in done.stderr


@pytest.mark.parametrize(
    "words, ids",
    [
        (["run", "later"], ["later.last"]),
        (["later", "good.f*"], ["good.first", "good.fresh", "later.last"]),
        (["good.?ir??", "good.first"], ["good.first"]),
        (["good", "--exclude=*.fresh", "--exclude", "good.first"], ["good.second"]),
        (["memory.fill[host,plain]"], ["memory.fill[host,plain]"]),
        (["memory.fill", "--gpu=none"], ["memory.fill[host,plain]"]),
    ],
)
def test_patterns(misbehaving, words, ids):
    assert list(misbehaving(*words).results) == ids


def test_expected_failures_still_run(misbehaving, tmp_path):
    expect = tmp_path / "expect"
    expect.write_text("# known\nbad.* a known defect\ngood.first  was once broken\n")
    cases = ["good.first", "bad.wrong_answer", "bad.crash", "bad.hostile_skip"]
    done = misbehaving(*cases, "--expect", expect)
    assert done.status == 0
    assert sorted(done.statuses.values()) == ["pass", "skip", "skip", "xfail", "xfail"]
    assert "expect:3: good.first expects failures" in done.results["harness.expect"]["message"]
    assert re.match("a known defect: .*SIGSEGV", done.results["bad.crash"]["message"])
    assert "passed, though expected to fail: was once broken" in done.stdout

    done = misbehaving("bad.own_timeout", "bad.nothing_checked", "--expect", expect)
    assert done.status == 1 and set(done.statuses.values()) == {"error"}


def test_an_expectation_cannot_excuse_a_requirement(gdrcheck, tmp_path):
    (tmp_path / "expect").write_text("* anything\n")
    done = gdrcheck("hooks", "--gpu=none", "--require=gpu", "--expect", tmp_path / "expect")
    assert done.status == 1 and done.verdict("require.gpu") == ("fail", "required")


def test_repeat_keeps_the_worst_round(misbehaving):
    assert misbehaving("bad.every_third_round", "--repeat=2").status == 0
    done = misbehaving("bad.every_third_round", "--repeat=7")
    assert done.problems["bad.every_third_round"].endswith("(in 2 of 7 rounds)")


def test_a_seed_gives_the_same_data_whatever_else_runs(misbehaving):
    def seeds(*words):
        return [result["observed"]["seed"] for result in misbehaving(*words).json["results"]]

    together = seeds("good", "--seed=1")
    assert len(set(together)) == 3
    assert seeds("good.second", "--seed=1") == together[2:]
    assert seeds("good", "--seed=2") != together and seeds("good") != seeds("good")


def test_skip_status_is_only_for_a_run_of_nothing_but_skips(misbehaving):
    assert misbehaving("bad.hostile_skip").status == 0
    assert misbehaving("bad.hostile_skip", "--skip-status=77").status == 77
    assert misbehaving("bad.hostile_skip", "later", "--skip-status=77").status == 0
    assert misbehaving("pointer", "--gpu=none", "--require=gpu", "--skip-status=77").status == 1


def test_list_gives_claims_and_needs_without_touching_the_node():
    env = {"ROCM_PATH": "/no/such/rocm"}
    cases = json.loads(run(built("gdrcheck"), "list", "--format=json", env=env).stdout)["cases"]
    assert all(case["claim"].endswith(".") for case in cases)
    [export] = [case for case in cases if case["id"] == "dmabuf.no_leak"]
    assert export["needs"] == ["gpu", "gpu.export"]

    text = run(built("gdrcheck"), "list", "dmabuf.no_leak[rocm0]", env=env).stdout
    assert text.startswith(f"dmabuf.no_leak\n    {export['claim']}\n")
    assert "needs: gpu; gpu.export (" in text


@pytest.mark.parametrize(
    "command, own, foreign",
    [
        ("run", "--jobs", "--brief"),
        ("list", "--exclude", "--jobs"),
        ("doctor", "--brief", "--jobs"),
        ("capture", "--help", "--format"),
        ("compare", "--help", "--html"),
        ("report", "--html", "--jobs"),
        ("cluster", "--hosts", "--brief"),
    ],
)
def test_each_command_has_its_own_help(command, own, foreign):
    done = run(built("gdrcheck"), command, "--help")
    assert done.returncode == 0 and re.match(rf"usage: gdrcheck \[?{command}", done.stdout)
    assert f"\n  {own} " in done.stdout and f"\n  {foreign} " not in done.stdout


@pytest.mark.sim
def test_one_fault_is_one_block_of_text_and_another_is_another(simulated):
    cases = ["memory.fill[rocm*", "memory.fill_large", "hooks.free_null[*relocation]"]
    done = simulated(["--fault=fill-short"], *cases, "--gpu=rocm0", "--require=gpu=2")
    assert len(done.problems) > 8 and done.stdout.count("repeat: ") <= 4
    folded = sum(map(int, re.findall(r"and (\d+) more like it", done.stdout)))
    assert folded + done.stdout.count("repeat: ") == len(done.problems)
    assert "FAIL  require.gpu\n    result: required 2" in done.stdout


def test_the_manual_has_every_option_and_cause():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    options = re.findall(r"^  (--[a-z-]+)", all_help(), re.M)
    assert len(options) > 15 and not [option for option in options if f"`{option}" not in manual]

    folders = ("framework", "fixtures", "suites")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    code = "".join(path.read_text() for path in sources if "tests" not in path.parts)
    givers = r'skip\(|define CAUSE_\w+ |found_unmet\([^,]+,[^,]+,|obstacle\)? ?=? ?\{|none_cause ='
    causes = set(re.findall(rf'(?:{givers})\s*"([a-z-]+)"', code))
    assert len(causes) > 20 and not [cause for cause in causes if f"`{cause}`" not in manual]
