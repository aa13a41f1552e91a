"""Files for --expect as people write them."""

import pytest

from support import ROOT, built, run

CASE = "memory.fill[host,plain]"


@pytest.fixture
def with_file(tmp_path):
    def words(text):
        (tmp_path / "known").write_text(text)
        return ["--gpu=none", "--expect", tmp_path / "known"]

    return words


@pytest.mark.parametrize(
    "text, why",
    [
        ("* hooks.pitched  ticket 1\n", "known:1: this looks like a bullet"),
        ("* hooks  ticket 1\n", "known:1: this looks like a bullet"),
        ("* `hooks.pitched` ticket 1\n", "known:1: this looks like a bullet"),
        ("* hooks.pitched: ticket 1\n", "known:1: this looks like a bullet"),
        ("* hooks.pitchde  ticket 1\n", "known:1: this looks like a bullet"),
        ("* hooks.Pitched  ticket 1\n", "known:1: this looks like a bullet"),
        ("* hoks.pitched  ticket 1\n", "known:1: this looks like a bullet"),
        ("* site.not_loaded  ticket 1\n", "known:1: this looks like a bullet"),
        ("* *pitched*  ticket 1\n", "known:1: this looks like a bullet"),
        ("* [ ] hooks.pitched  ticket 1\n", "known:1: this looks like a bullet"),
        ("* ticket 1: hooks.pitched\n", "known:1: this looks like a bullet"),
        ("hooks.pitched  ticket 1\n  * only on ROCm 6\n", "known:2: this looks like the rest"),
        ("\ufeffhooks.pitched  none for\r\n  memory here\r\n", "known:2: this looks like the rest"),
        ("* see ticket 1\nhooks.pitched it\n", "known:2: the * of an earlier line"),
        ("*** Known failures ***\n", "known:1: this looks like a heading"),
        ("* Known failures *\n", "known:1: this looks like a heading"),
        ("hooks.pitched  no event for\n  memory on ROCm 6\n", "known:2: this looks like the rest"),
        ("hooks.pitched\tsame as\n\t\tmemory.copy here\n", "known:2: this looks like the rest"),
        ("memory.copy [rocm7,pinned]  ticket 1\n", "known:1: the brackets would be part"),
        ("memory.copy [pinned]  ticket 1\n", "known:1: the brackets would be part"),
        ("memory.copy [rocm*]  ticket 1\n", "known:1: the brackets would be part"),
    ],
)
def test_a_line_that_could_mean_something_else_is_refused(with_file, text, why):
    done = run(built("gdrcheck"), *with_file(text), CASE)
    assert (done.returncode, done.stdout) == (2, "") and why in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "  hooks  one\n  pointer  two\n",
        "hooks.pitched  one\n  pointer.ipc  two\n",
        "# Hooks\nhooks.pitched one\n\n    pointer two\n",
        "hooks.pitched [JIRA-7] one\npointer.ipc [flaky] two\ndmabuf [4711] three\n",
        *(path.read_text() for path in sorted((ROOT / "ci/expect").iterdir())),
    ],
)
def test_files_that_were_right_stay_so(gdrcheck, with_file, text):
    assert gdrcheck(*with_file(text), CASE).statuses == {CASE: "pass"}


@pytest.mark.parametrize(
    "line, why",
    [
        ("memory.fil one", "memory.fil can match no case"),
        ("- memory.fill one", "- can match no case"),
        ("memory.fill: one", "memory.fill: can match no case"),
        ("memory.fill,ticket one", "memory.fill,ticket can match no case"),
        ("memory.fill[host, plain] one", "memory.fill[host, can match no case"),
        (f"n1/{CASE} one", f"n1/{CASE} can match no case"),
        ("memory.fill one", "memory.fill expects failures, but its results passed"),
    ],
)
def test_a_line_that_excuses_nothing_gets_a_warning_in_every_report(gdrcheck, with_file, line, why):
    done = gdrcheck(*with_file(f"hooks.pitched not run\n{line}\n"), CASE)
    assert done.status == 0 and done.verdict("harness.expect") == ("skip", "warning")
    assert done.results["harness.expect"]["message"].endswith(f"known:2: {why}")
    files = [done.stem.with_suffix(end).read_text() for end in (".tap", ".xml")]
    for report in (done.stdout, *files):
        assert f"known:2: {why}" in report and "known:1" not in report


@pytest.mark.parametrize("reason", ["example.org/ticket/1", "[JIRA-7] all of it", "ROCm 6.3"])
def test_a_star_with_a_reason_is_no_bullet(misbehaving, with_file, reason):
    done = misbehaving(*with_file(f"* {reason}\n"), "bad.abort")
    assert done.statuses == {"bad.abort": "xfail"}
