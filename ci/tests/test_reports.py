"""The reports as their readers see them, and the files that they go to."""

import json
import os
import pty
import re
import resource
import shlex
import stat
import subprocess
from xml.etree import ElementTree

import pytest

from reports import check_junit_schemas, read_reports
from support import built, environment, need_own_mounts, run

HOSTILE_CASES = ["bad.hostile_*", "bad.long_message", "bad.flood"]
HOSTILE_NAME = b"<n&\"'\\ # TODO\nok 9\x1b[2J\xff\xc3\xa9"
IN_OWN_MOUNTS = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
WITHOUT_CAPABILITIES = "setpriv --bounding-set=-all --inh-caps=-all"


@pytest.fixture
def every_status(misbehaving, tmp_path):
    (tmp_path / "expect").write_bytes(b"bad.abort " + HOSTILE_NAME.replace(b"\n", b" "))
    words = ["good", "bad.crash", "bad.abort", "bad.wrong_answer", *HOSTILE_CASES]
    return misbehaving(*words, "--expect", tmp_path / "expect", "--node", HOSTILE_NAME)


def test_hostile_text_changes_no_verdict_and_stays_text(every_status):
    assert set(every_status.statuses.values()) == {"pass", "skip", "xfail", "fail", "error"}
    assert every_status.json["node"] == HOSTILE_NAME.decode(errors="backslashreplace")
    failure = every_status.results["bad.hostile_failure"]
    assert "ok 99 - forged\r\nBail out!" in failure["message"]
    assert failure["message"].endswith("\\xff\\xc0\\x80\\xed\\xa0\\x80\ufffe\u2028 é")
    assert failure["output"].startswith("\\x00\"'<&>]]>")

    xml = ElementTree.parse(every_status.stem.with_suffix(".xml"))
    element = xml.find(".//testcase[@name='hostile_failure']/failure")
    assert "]]> \\ # TODO # SKIP\nok 99 - forged\\x0d\nBail out!" in element.get("message")
    assert element.get("message").endswith(" é") and element.get("message") in element.text

    for text in (every_status.stdout, every_status.stem.with_suffix(".tap").read_text()):
        assert not re.search(r"[\x00-\x08\x0b-\x1f\u2028]|^ok 9\S|^Bail out", text, re.M)


def test_junit_is_valid_under_both_schemas(every_status):
    check_junit_schemas(every_status.stem.with_suffix(".xml"))


def test_output_and_messages_are_capped(every_status):
    output = every_status.results["bad.flood"]["output"]
    assert output.startswith("the first line\n") and output.endswith("the last line\n")
    assert f"[{100 * 2**20 + 29 - 16384} bytes dropped]" in output and len(output) < 16500
    assert len(every_status.results["bad.long_message"]["message"]) == 2047


def test_json_has_the_documented_fields(misbehaving):
    document = misbehaving("bad.wrong_answer", "--seed=7", "--node=n1").json
    [result] = document.pop("results")
    assert document.pop("properties")["kernel"] == os.uname().release
    assert re.fullmatch(r"\d+\.\d+\.\d+", document.pop("version"))
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", document.pop("started"))
    assert "bad.wrong_answer" in document.pop("command")
    assert all(isinstance(document.pop(name), list) for name in ("devices", "pairs", "verdicts"))
    assert document == {"format": 1, "node": "n1", "simulated": False, "complete": True, "seed": 7}
    assert result.pop("seconds") >= 0
    assert re.fullmatch(
        r'ci/tests/programs/misbehaving.c:\d+: open\("/no/such/file", O_RDONLY\) < 0: '
        r"expected success, got ENOENT \(2\)",
        result.pop("message"),
    )
    assert result == {
        "id": "bad.wrong_answer",
        "suite": "bad",
        "case": "wrong_answer",
        "axes": {},
        "status": "fail",
        "cause": "check",
        "observed": {},
    }


def test_each_format_can_go_to_standard_output(tmp_path):
    for name, suffix in (("tap", "tap"), ("junit", "xml"), ("json", "json")):
        done = run(built("tests/gdrcheck-misbehaving"), "good", "bad.hostile_*", "--format", name)
        assert done.stderr == ""
        (tmp_path / f"r.{suffix}").write_text(done.stdout)
    assert len(read_reports(tmp_path / "r", 1).problems) == 2


def test_text_groups_skips_and_ends_with_failures_that_can_be_repeated(misbehaving):
    done = misbehaving(
        "pointer", "bad.hostile_skip", "bad.hostile_device", "--gpu=none", "--seed=9"
    )
    skips, failures = done.stdout.split("\nSkipped\n")[1].split("\nFailures\n")
    assert re.findall(r"^  (\S+) \(\d+\)$", skips, re.M) == ["deselected", "hostile"]

    [command] = re.findall(r"^    repeat: (.*)$", failures, re.M)
    again = json.loads(run("bash", "-c", command + " --format json").stdout)
    assert again["seed"] == 9
    assert {r["id"]: r["message"] for r in again["results"]} == done.problems


def on_terminal(*words, **env):
    reader, writer = pty.openpty()
    command = [built("tests/gdrcheck-misbehaving"), *words]
    process = subprocess.Popen(command, stdout=writer, env=environment(**{"TERM": "xterm", **env}))
    os.close(writer)
    text = b""
    try:
        while chunk := os.read(reader, 4096):
            text += chunk
    except OSError:  # EIO is a terminal's end of file
        pass
    process.wait()
    os.close(reader)
    return text.decode()


def test_a_terminal_gets_progress_and_colour():
    text = on_terminal("bad.slow")
    assert "\r[1/1] bad.slow" in text and "\x1b[32mok" in text


def test_no_color_and_dumb_terminals_and_pipes_get_no_escapes():
    text = on_terminal("bad.slow", NO_COLOR="1")
    assert "\r[1/1] bad.slow" in text and "\x1b" not in text
    assert not re.search(r"\x1b|\r[^\n]", on_terminal("good", TERM="dumb"))
    assert "\x1b" not in run(built("tests/gdrcheck-misbehaving"), "good").stdout


def passing(*words, **more):
    return run(built("tests/gdrcheck-misbehaving"), "good", *words, **more)


@pytest.mark.parametrize(
    "path, why",
    [
        ("missing/r.json", "No such file or directory"),
        (".", "Is a directory"),
        ("file/r.json", "Not a directory"),
        ("/proc/r.json", "cannot write"),
        ("loop", "Too many levels"),
        ("x" * 300, "File name too long"),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_before_the_run(tmp_path, path, why):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    done = passing("bad.hang", "--tap", "r.tap", "--json", path, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and path in done.stderr and why in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["file", "loop"]


def test_two_reports_cannot_share_a_file(tmp_path):
    done = passing("--tap", "r", "--json", "./r", cwd=tmp_path)
    assert done.returncode == 2 and "two reports" in done.stderr


def test_a_full_device_gives_status_2_and_the_other_reports_survive(tmp_path):
    done = passing("--tap", "/dev/full", "--json", tmp_path / "r.json")
    assert done.returncode == 2 and "/dev/full: No space left on device" in done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["complete"]
    assert stat.S_ISCHR(os.stat("/dev/full").st_mode)


def test_a_write_that_fails_half_way_leaves_the_old_file(tmp_path):
    (tmp_path / "r.json").write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = passing("--json", tmp_path / "r.json", preexec_fn=limit_file_size)
    assert done.returncode == 2 and "File too large" in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["r.json", "r.json.journal"]
    assert (tmp_path / "r.json").read_text() == "old"


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", "> >(true)"])
def test_a_lost_standard_output_gives_status_2_and_keeps_the_files(tmp_path, redirection):
    program = shlex.quote(str(built("tests/gdrcheck-misbehaving")))
    done = run("bash", "-c", f"{program} bad.slow --json r.json {redirection}", cwd=tmp_path)
    assert done.returncode == 2 and "standard output" in done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["results"][0]["status"] == "pass"


@pytest.mark.parametrize(
    "setup",
    [
        "mount --bind real out/r.json",
        "mount --bind out out && mount -o remount,ro,bind out && mount --bind real out/r.json",
        "ln -f real out/r.json && chmod 555 out",
    ],
)
def test_a_file_that_cannot_be_replaced_is_written_in_place(tmp_path, setup):
    need_own_mounts()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/r.json").touch()
    (tmp_path / "real").write_text("old" * 10000)
    script = f'{setup} && exec {WITHOUT_CAPABILITIES} "$0" good --json out/r.json'
    done = run(*IN_OWN_MOUNTS, script, built("tests/gdrcheck-misbehaving"), cwd=tmp_path)
    (tmp_path / "out").chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "real").read_text())["complete"]
    assert os.listdir(tmp_path / "out") == ["r.json"]


def test_an_earlier_journal_that_would_hide_the_report_is_refused_before_the_run(tmp_path):
    (tmp_path / "r.json.journal").mkdir()
    done = passing("bad.hang", "--json", "r.json", cwd=tmp_path)
    assert done.returncode == 2 and "cannot remove r.json.journal" in done.stderr


def test_a_deleted_file_is_written_through_its_descriptor(tmp_path):
    with open(tmp_path / "r.json", "w+") as file:
        os.unlink(file.name)
        done = passing("--json", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
        assert done.returncode == 0 and json.load(file)["complete"] and not os.listdir(tmp_path)


def test_links_are_followed_and_modes_kept(tmp_path):
    (tmp_path / "link").symlink_to("target")
    (tmp_path / "private").touch(0o600)
    assert passing("--json", "link", "--tap", "private", cwd=tmp_path, umask=0o022).returncode == 0
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "target").stat().st_mode) == 0o644
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "words, env, name",
    [
        (["--node", "n7"], {"SLURMD_NODENAME": "s1"}, "n7"),
        ([], {"SLURMD_NODENAME": "s1"}, "s1"),
        ([], {}, os.uname().nodename),
        (["--node", "../up"], {}, ".._up"),
    ],
)
def test_the_name_of_the_node_in_a_path(tmp_path, words, env, name):
    assert passing(*words, "--json", "%h-100%%.json", env=env, cwd=tmp_path).returncode == 0
    assert os.listdir(tmp_path) == [f"{name}-100%.json"]
