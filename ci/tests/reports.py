"""Runs gdrcheck and reads its three reports back with parsers that are not ours."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import cannot_run, need_tools, run

SUFFIXES = {"--tap": "tap", "--junit": "xml", "--json": "json"}


def report_options(folder):
    return [
        word for option, suffix in SUFFIXES.items() for word in (option, folder / f"r.{suffix}")
    ]


def check_tap(path, counts):
    need_tools("prove")
    done = run("prove", "--verbose", "--directives", "--exec", "cat", path)
    failed = counts["fail"] + counts["error"]
    assert "Parse errors" not in done.stdout, done.stdout
    assert f"Tests={sum(counts.values())}," in done.stdout
    assert (done.returncode != 0) == (failed > 0), done.stdout
    assert not failed or f"Failed: {failed})" in done.stdout, done.stdout
    assert len(re.findall(r"^ok \d+ - \S+ # SKIP ", done.stdout, re.M)) == counts["skip"]
    assert len(re.findall(r"^not ok \d+ - \S+ # TODO ", done.stdout, re.M)) == counts["xfail"]


def check_junit(path, results):
    need_tools("xmllint")
    try:
        import junitparser
    except ImportError:
        cannot_run("junitparser is not installed; ci/setup test installs it")
    done = run("xmllint", "--noout", path)
    assert done.returncode == 0, done.stderr

    elements = {"pass": [], "skip": ["Skipped"], "xfail": ["Skipped"]}
    elements |= {"fail": ["Failure"], "error": ["Error"]}
    read = []
    for suite in junitparser.JUnitXml.fromfile(str(path)):
        kinds = [[type(entry).__name__ for entry in case.result] for case in suite]
        assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (
            len(kinds),
            *(kinds.count([kind]) for kind in ("Failure", "Error", "Skipped")),
        )
        read += [(f"{case.classname}.{case.name}", kind) for case, kind in zip(suite, kinds)]
    assert read == [(f"gdrcheck.{r['id']}", elements[r["status"]]) for r in results]


def check_junit_schemas(path):
    folder = os.environ.get("JUNIT_SCHEMAS")
    if not folder:
        pytest.skip("optional: JUNIT_SCHEMAS names no folder with junit-10.xsd and JUnit.xsd")
    need_tools("xmllint")
    for schema in ("junit-10.xsd", "JUnit.xsd"):
        done = run("xmllint", "--noout", "--schema", Path(folder) / schema, path)
        assert done.returncode == 0, done.stderr


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    json: dict
    stem: Path

    @property
    def results(self):
        return {result["id"]: result for result in self.json["results"]}

    @property
    def statuses(self):
        return {id: result["status"] for id, result in self.results.items()}

    @property
    def problems(self):
        bad = ("fail", "error")
        return {id: r["message"] for id, r in self.results.items() if r["status"] in bad}

    @property
    def defects(self):
        """The known defect that each result was put down to, where there is one."""
        named = {id: result["observed"].get("known_defect") for id, result in self.results.items()}
        return {id: name for id, name in named.items() if name}

    def verdict(self, id):
        return self.results[id]["status"], self.results[id]["cause"]

    def of_suite(self, suite):
        return [result for result in self.json["results"] if result["suite"] == suite]


def read_reports(stem, status, stdout="", stderr=""):
    """Also asserts that the reports are whole and agree with each other."""
    assert stem.with_suffix(".json").exists(), stdout + stderr
    document = json.loads(stem.with_suffix(".json").read_text(encoding="utf-8"))
    results = document["results"]
    assert len({result["id"] for result in results}) == len(results)
    assert all(r["cause"] and r["message"] for r in results if r["status"] != "pass")
    check_tap(stem.with_suffix(".tap"), Counter(result["status"] for result in results))
    check_junit(stem.with_suffix(".xml"), results)
    return Run(status, stdout, stderr, document, stem)


def run_reporting(folder, *command, **more):
    done = run(*command, *report_options(folder), **more)
    return read_reports(folder / "r", done.returncode, done.stdout, done.stderr)


def json_verdicts(text):
    return [result["status"] in ("fail", "error") for result in json.loads(text)["results"]]


def junit_verdicts(text):
    cases = ElementTree.fromstring(text).iter("testcase")
    return [any(child.tag in ("failure", "error") for child in case) for case in cases]


def tap_verdicts(text):
    points = re.findall(r"^(not )?ok \d+ ", text, re.M)
    assert f"\n1..{len(points)}\n" in text and text.endswith("\n")
    assert text.count("\n  ---\n") == text.count("\n  ...\n")
    return [bool(point) for point in points]


def surviving_reports(folder):
    """The names in a folder of reports, after asserting that each is whole and that they agree.

    It starts no program, so that hundreds of runs can be read.
    """
    readers = {"r.json": json_verdicts, "r.xml": junit_verdicts, "r.tap": tap_verdicts}
    names = {path.name for path in folder.iterdir()} - {"r.json.journal"}
    assert names <= set(readers)
    verdicts = [readers[name]((folder / name).read_text(encoding="utf-8")) for name in names]
    assert all(one and one == verdicts[0] for one in verdicts)
    return names


def statuses_in(folder):
    results = json.loads((folder / "r.json").read_text(encoding="utf-8"))["results"]
    return {result["id"]: result["status"] for result in results}


def assert_honest(folder, status, truth, excuses=("error",)):
    """For a run that was disturbed. `truth` has the statuses of one that was not."""
    names = surviving_reports(folder)
    statuses = statuses_in(folder) if "r.json" in names else {}
    if status == 0:
        assert len(names) == len(SUFFIXES) and statuses == truth
        assert not (folder / "r.json.journal").exists()
        assert not {"fail", "error"} & set(truth.values())
    assert not statuses or statuses == truth or set(excuses) & set(statuses.values())
    for id, found in statuses.items():
        # Without its devices a case has another id, and is a skip beside the probe's error.
        assert found in (truth.get(id, "skip"), *excuses), (id, found)
    return statuses
