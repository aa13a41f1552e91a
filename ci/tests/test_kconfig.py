"""Kernel configs: a file alone, as people save it, and the search on a node."""

import csv
import gzip
import os
from pathlib import Path

import pytest

from diagnosis import diagnose, diagnose_node, doctor
from nodes import MOVE_NOTIFY, P2PDMA, RELEASE, SYMBOLS, Node, kconfig

GOOD, BAD = kconfig(), kconfig(move_notify="n")
P2P, NOTIFY = "CONFIG_PCI_P2PDMA", "CONFIG_DMABUF_MOVE_NOTIFY"


def saved(tmp_path, contents):
    path = tmp_path / "config"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def judge(path):
    done = diagnose("--kconfig", path)
    [finding] = done.json["findings"]
    assert done.status == {"ok": 0, "fail": 1}[finding["status"]]
    return finding


def grepped(text, prefix=""):
    lines = [line for line in text.splitlines() if P2P in line or NOTIFY in line]
    return "".join(f"{prefix}{line}\n" for line in lines)


def test_the_configs_of_distributions():
    if not os.environ.get("KERNEL_CONFIGS"):
        pytest.skip("KERNEL_CONFIGS does not name a folder of configs with an INDEX.tsv")
    folder = Path(os.environ["KERNEL_CONFIGS"])
    rows = list(csv.DictReader((folder / "INDEX.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    words = {"y": "=y", "not set": " is not set", "absent": " is absent"}
    for row in rows:
        finding = judge(folder / row["file"])
        series = tuple(map(int, row["kernel_version"].split(".")[:2]))
        missing = [P2P] * (row[P2P] != "y") + [NOTIFY] * (row[NOTIFY] != "y" and series < (7, 1))
        assert finding["status"] == ("fail" if missing else "ok"), row["file"]
        assert [name for name in (P2P, NOTIFY) if name in finding["remedy"]] == missing
        assert all(name + words[row[name]] in finding["evidence"] for name in (P2P, NOTIFY))


@pytest.mark.parametrize(
    "text, status, evidence",
    [
        (GOOD, "ok", f"{P2P}=y; {NOTIFY}=y"),
        (BAD, "fail", f"{NOTIFY} is not set"),
        (kconfig(p2pdma="m"), "fail", f"{P2P}=m"),
        (kconfig(p2pdma=None), "fail", f"{P2P} is absent"),
        (kconfig(p2pdma=None) + f"{P2P}_EXTRA=y\nCONFIG_X_{P2P}=y\n", "fail", f"{P2P} is absent"),
        (kconfig(p2pdma="n") + f"# {P2P}=y\n", "fail", f"{P2P} is not set"),
        (kconfig("5.4.0", move_notify=None), "fail", "too old"),
        (kconfig("7.0.13", move_notify=None), "fail", f"{NOTIFY} is absent"),
        (kconfig("7.1.0-rc1", move_notify=None), "ok", "built in from Linux 7.1"),
        (kconfig("7.10.2", move_notify=None), "ok", "built in from Linux 7.1"),
        (kconfig("6.12.0", move_notify=None, amd_p2p="y"), "ok", "absent but built in"),
        (f"# {P2P} is not set\n", "fail", f"{P2P} is not set"),
    ],
    ids=lambda value: value if len(value) < 50 else "config",
)
def test_states(tmp_path, text, status, evidence):
    finding = judge(saved(tmp_path, text))
    assert finding["status"] == status and evidence in finding["evidence"]


FORMS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "two gzip members": lambda text: b"".join(map(gzip.compress, (b"#\n", text.encode()))),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + grepped(text),
    "indented": lambda text: "\t" + text.replace("\n", "\n    "),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "no last newline": lambda text: grepped(text).rstrip(),
    "prompt": lambda text: f"me@n1:~$ grep -e {P2P}=y -e {NOTIFY} /boot/config\n{text}me@n1:~$ ",
    "root's prompt": lambda text: f"# grep '{NOTIFY} is not set' /boot/config\n{text}",
    "set twice alike": lambda text: grepped(text) + text,
    "clush -b, all alike": lambda text: f"-----\nn[1-8] (8)\n-----\n{grepped(text)}",
    "head": lambda text: f"==> config <==\n{text}",
    "grep": grepped,
    "grep -n": lambda text: grepped(text, "2041:"),
    "grep -Hn": lambda text: grepped(text, "/boot/config-6.8.0-45:2041:"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", [GOOD, BAD], ids=["capable", "incapable"])
def test_a_file_as_people_save_it_gives_the_same_answer(tmp_path, form, text):
    assert judge(saved(tmp_path, FORMS[form](text))) == judge(saved(tmp_path, text))


def test_the_last_setting_counts_and_the_contradiction_is_reported(tmp_path):
    done = diagnose("--kconfig", saved(tmp_path, grepped(BAD) + grepped(GOOD)), "--strict")
    finding = done.one("kernel.dmabuf")
    assert (done.status, finding["status"]) == (1, "warn")
    assert f'changes {NOTIFY} from "not set" to "y"' in finding["evidence"]
    finding = judge(saved(tmp_path, grepped(GOOD) + grepped(BAD)))
    assert finding["status"] == "fail" and 'from "y" to "not set"' in finding["evidence"]


@pytest.mark.parametrize("kept, lacking", [(P2P, NOTIFY), (NOTIFY, P2P)])
def test_one_nodes_line_does_not_hide_that_another_lacks_it(tmp_path, kept, lacking):
    path = saved(tmp_path, f"n1\n{kept}=y\nn2\n{P2P}=y\n{NOTIFY}=y\n")
    finding = diagnose("--kconfig", path).one("kernel.dmabuf")
    assert finding["status"] == "warn" and f"{lacking} has fewer lines" in finding["evidence"]


def headed(heading):
    return f"{heading.format(1)}\n{grepped(BAD)}{heading.format(2)}\n{grepped(GOOD)}"


REFUSED = {
    "empty": ("", "empty"),
    "blank": ("\ufeff \r\n", "empty"),
    "binary": (b"\x7fELF\0\0\1", "binary"),
    "UTF-16": (GOOD.encode("utf-16"), "UTF-16"),
    "prose": ("Dear colleague,\n", "no kernel config"),
    "truncated gzip": (gzip.compress(GOOD.encode())[:-4], "truncated"),
    "damaged gzip": (gzip.compress(GOOD.encode())[:-8] + bytes(8), "damaged"),
    "gzip with a tail": (gzip.compress(GOOD.encode()) + BAD.encode(), "other bytes follow"),
    "cut short": (GOOD[: GOOD.index(NOTIFY)], "only part of a config"),
    "one line of grep": (f"{P2P}=y\n", "off or built in"),
    "no version": (kconfig(None, move_notify=None), "off or built in"),
    "two kernels": (GOOD + kconfig("5.15.0"), "two kernels"),
    "two files": (grepped(BAD, "config-6.1:") + grepped(GOOD, "config-6.12:"), "several files"),
    "two nodes": (BAD + GOOD, "two kernels or nodes"),
    "clush -b": (headed("-----\nn{}\n-----"), "line 8 is ambiguous: it mixes the output"),
    "more": (headed("::::::\nn{}\n::::::"), "several nodes"),
    "head": (headed("==> n{}/config <=="), "several nodes"),
    "a loop": (headed("--- n{} ---"), "several nodes"),
    "ansible": (headed("n{} | CHANGED | rc=0 >>"), "several nodes"),
    "pssh": (headed("[{}] 10:00:00 [SUCCESS] n"), "several nodes"),
    "pdsh": (grepped(BAD, "n1: ") + grepped(GOOD, "n2: "), "several nodes"),
    "srun -l": (grepped(BAD, " 0: ") + grepped(GOOD, " 1: "), "several nodes"),
    "diff": (f"{GOOD}-{P2P}=y\n", "line 14 is ambiguous"),
    "odd value": (GOOD + f"{P2P}=yes\n", "line 14 is ambiguous"),
    "joined lines": (GOOD + f"CONFIG_PCI=y {P2P}=n\n", "line 14 is ambiguous"),
    "too large": (GOOD + "#" * (16 << 20), "16 MiB"),
    "inflates too far": (gzip.compress(b"#" * (1 << 20)) * 4096, "16 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_judged_is_refused_with_its_cause(tmp_path, name):
    contents, cause = REFUSED[name]
    done = doctor("--kconfig", saved(tmp_path, contents))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr.partition("/config: ")[2]


def test_a_file_of_exactly_the_limit_is_read(tmp_path):
    text = GOOD.ljust(16 << 20, "#").encode()
    assert judge(saved(tmp_path, gzip.compress(text)))["status"] == "ok"


@pytest.mark.parametrize(
    "path, cause", [("/dev/zero", "16 MiB"), ("/", "Is a directory"), ("/none", "No such file")]
)
def test_what_is_no_file_is_refused(path, cause):
    done = doctor("--kconfig", path)
    assert done.returncode == 2 and cause in done.stderr


PLACES = [
    "proc/config.gz",
    "boot/config-{}",
    "usr/src/linux-{}/.config",
    "usr/src/linux/.config",
    "usr/lib/modules/{}/config",
    "lib/modules/{}/config",
    "usr/lib/ostree-boot/config-{}",
    "usr/lib/kernel/config-{}",
    "usr/src/linux-headers-{}/.config",
    "lib/modules/{}/build/.config",
]


@pytest.mark.parametrize("place", PLACES)
def test_every_place_is_searched_and_the_others_are_listed(tmp_path, place):
    config = kconfig("6.8.0", local="-45-generic")
    finding = diagnose_node(tmp_path, configs={place: config}).one("kernel.dmabuf")
    assert finding["status"] == "ok" and f"(/{place.format(RELEASE)})" in finding["evidence"]
    assert all(f"/{other.format(RELEASE)}" in finding["evidence"] for other in PLACES)


@pytest.mark.parametrize(
    "place, version, release",
    [
        ("usr/src/linux/.config", "6.8.0", RELEASE),
        ("boot/config-{}", "6.1.0", RELEASE),
        ("lib/modules/{}/build/.config", "6.8.9", "6.8.12"),
    ],
)
def test_the_config_of_another_kernel_is_ignored(tmp_path, place, version, release):
    done = diagnose_node(tmp_path, release=release, configs={place: kconfig(version)})
    assert done.one("kernel.dmabuf")["status"] == "unknown"
    assert f"belongs to another kernel, {version}" in done.one("kernel.dmabuf")["evidence"]


@pytest.mark.parametrize(
    "first, routes", [("proc/config.gz", ["dmabuf"]), ("boot/config-{}", [])], ids=["own", "copy"]
)
def test_sources_that_disagree_are_reported(tmp_path, first, routes):
    done = diagnose_node(tmp_path, peermem=None, configs={first: GOOD, PLACES[4]: BAD})
    finding = done.one("kernel.dmabuf")
    assert finding["status"] == "warn" and f"{RELEASE}/config disagrees" in finding["evidence"]
    assert done.json["pairs"][0]["routes"] == routes


def test_a_broken_source_is_passed_over(tmp_path):
    Node().build(tmp_path).write("proc/config.gz", gzip.compress(BAD.encode())[:60])
    finding = diagnose("--sysroot", tmp_path).one("kernel.dmabuf")
    assert finding["status"] == "ok" and "gzip data is truncated" in finding["evidence"]


@pytest.mark.parametrize(
    "symbols, status",
    [
        (None, "unknown"),
        (("dma_pci_p2pdma_supported", *MOVE_NOTIFY), "unknown"),
        (SYMBOLS + MOVE_NOTIFY, "warn"),
        (SYMBOLS + MOVE_NOTIFY + P2PDMA, "unknown"),
        (SYMBOLS + P2PDMA + ("dma_buf_invalidate_mappings",), "ok"),
        (SYMBOLS + P2PDMA + ("my_dma_buf_invalidate_mappings_too",), "unknown"),
    ],
)
def test_without_a_config_only_symbols_that_prove_something_count(tmp_path, symbols, status):
    done = diagnose_node(tmp_path, configs={}, symbols=symbols, other_symbols=3000)
    assert done.one("kernel.dmabuf")["status"] == status
