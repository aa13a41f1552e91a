"""The manual and the man pages say what the programs do."""

import re

import pytest

from support import ROOT, all_help, built, need_tools, run


def test_the_page_of_cases_is_current():
    need_tools("jq")
    done = run("ci/cases-page", built("gdrcheck"))
    assert done.returncode == 0, done.stderr
    assert done.stdout == (ROOT / "docs/cases.md").read_text(), "run make cases-page"
    listed = re.findall(r"^\S+$", run(built("gdrcheck"), "list").stdout, re.M)
    cases = done.stdout.partition("## Needs")[0]
    assert listed and re.findall(r"^\| `(\S+)` \|", cases, re.M) == listed


def test_the_manual_shows_the_worked_example_whole():
    example = (ROOT / "tools/examples/site/messages.c").read_text()
    assert f"```c\n{example}```" in (ROOT / "docs/writing-cases.md").read_text()
    assert len(example.splitlines()) < 30
    assert re.findall(r'#include "(.*)"', example) == ["gdrcheck.h"]


def entries_of(program):
    """The first word of each tagged paragraph of its man page."""
    page = next(ROOT.glob(f"tools/*/{program}.1")).read_text().replace("\\-", "-")
    return set(re.findall(r"^\.TP\n\.B[IR]? (\S+)", page, re.M))


@pytest.mark.parametrize("program", ["gdrcheck", "gdrcheck-sim"])
def test_the_man_page_has_the_options_of_help_and_no_others(program):
    usage = all_help() if program == "gdrcheck" else run(built(program), "--help").stdout
    offered = set(re.findall(r"--[a-z][a-z-]*", usage))
    assert "--help" in offered
    assert {entry for entry in entries_of(program) if entry.startswith("--")} == offered


def test_the_man_page_of_the_slurm_command_has_its_options():
    usage = run("tools/cluster/gdrcheck-slurm", "--help").stdout
    offered = set(re.findall(r"^  (--[a-z-]+)", usage, re.M))
    assert {"--output", "--fanout"} <= entries_of("gdrcheck-slurm") <= offered
    assert offered <= entries_of("gdrcheck-slurm") | entries_of("gdrcheck")


def test_the_man_page_has_every_command():
    usage = run(built("gdrcheck"), "--help").stdout
    commands = set(re.findall(r"^(?:usage:| +) gdrcheck \[?([a-z]+)", usage, re.M))
    assert "run" in commands
    assert commands == {entry for entry in entries_of("gdrcheck") if re.fullmatch("[a-z]+", entry)}


@pytest.mark.lint
def test_the_man_pages_are_well_formed():
    need_tools("mandoc")
    done = run("mandoc", "-Tlint", "-Wwarning", *sorted(ROOT.glob("tools/*/*.1")))
    assert done.returncode == 0, done.stdout + done.stderr


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    """The names that GitHub and GitLab give its headings. A repeated one gets a number."""
    headings = re.findall(r"^#+ +(.*)", prose_of(page), re.M)
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return {f"{name}-{repeat}" if repeat else name for name, repeat in zip(names, repeats)}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_links_lead_to_files_and_headings():
    links = [
        (page, link)
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for link in re.findall(r"\]\(([^):]+)\)", prose_of(page))
    ]
    assert any("#" in link for _, link in links)
    assert not [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)]
