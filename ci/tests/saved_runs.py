"""Saved runs for compare and report: made-up nodes, and runs that gdrcheck 0.1.0 wrote."""

import json

from support import ROOT, built, run

DATA = ROOT / "ci/tests/data"
FORMAT_1 = DATA / "format-1.json"
HOSTILE = (
    "</noscript></pre></title><script>document.title='run'</script><img src=x> \"' ]]> &amp; %s %n"
    " \x1b[2J \x9b \u202e \r # SKIP \\# TODO\nok 999\nBail out!"
)


def result(name, status="pass", cause="", message="", observed=None, **axes):
    suite, case = name.split(".")
    cell = f"[{','.join(axes.values())}]" if axes else ""
    return {
        "id": name + cell, "suite": suite, "case": case, "axes": axes, "status": status,
        "cause": cause, "message": message, "seconds": 0.5, "observed": observed or {},
    }


def node(name, nics=("mlx5_0", "mlx5_1"), domain=0, **changes):
    """A healthy real node with a GPU beside each of two NICs, as release 0.1.0 saved it.

    A NIC of None is missing.
    """
    properties = {"kernel": "6.8.0", "hip.version": "6.3.42134"}
    results = []
    for number in range(2):
        gpu, address = f"rocm{number}", f"{domain:04x}:{number}5:00.0"
        properties |= {f"{gpu}.pci": address, f"{gpu}.device": address, f"{gpu}.name": "MI300X"}
        results += [
            result("pointer.classify", observed={"raw_type": 2}, gpu=gpu, memory="device"),
            result("dmabuf.export", gpu=gpu, memory="device"),
            result("dmabuf.export", "skip", "unsupported", "no VMM", gpu=gpu, memory="vmm"),
        ]
    results.sort(key=lambda entry: entry["suite"])
    for number, nic in enumerate(nics):
        if nic is None:
            continue
        properties |= {
            f"{nic}.pci": f"{domain:04x}:{number}6:00.0", f"{nic}.device": nic,
            f"{nic}.firmware": "28.39.2048", f"{nic}.gid_index": str(domain),
        }
        routes = {"dmabuf": "works", "peermem": "no"}
        results += [result("gdr.route", observed=dict(routes), gpu=gpu, nic=nic)
                    for gpu in ("rocm0", "rocm1")]
        results.append(result("gdr.write", gpu=f"rocm{number % 2}", nic=nic, route="dmabuf"))
    return {
        "format": 1, "version": "0.1.0", "node": name, "simulated": False, "complete": True,
        "seed": 7, "properties": properties, "results": results, **changes,
    }


def with_verdicts(document, **verdicts):
    """Adds what runs save now. Each GPU is proven, unless a keyword gives it another verdict."""
    places = {key[:-4]: pci for key, pci in document["properties"].items() if key.endswith(".pci")}
    gpus = sorted({*verdicts, *(name for name in places if name.startswith("rocm"))})
    nics = [name for name in places if name not in gpus]
    return document | {
        "started": "2026-01-02T03:04:05Z", "command": ["gdrcheck", "--node", document["node"]],
        "devices": [
            {"name": name, "class": "gpu" if name in gpus else "nic", "pci": places.get(name, ""),
             "state": "usable", "names": [name]} for name in gpus + nics
        ],
        "pairs": [
            {"gpu": gpu, "nic": nic, "nearest": row == column, "routes": ["dmabuf"],
             "verdict": verdicts.get(gpu, "proven")}
            for row, gpu in enumerate(gpus) for column, nic in enumerate(nics)
        ],
        "verdicts": [
            {"gpu": gpu, "verdict": verdicts.get(gpu, "proven"), "nic": nics[row % len(nics)],
             "routes": ["dmabuf"], "reason": f"the reason for {gpu}"}
            for row, gpu in enumerate(gpus)
        ],
    }


def fabric_node(name, mbit=(390000, 390000), nics=("mlx5_0", "mlx5_1"), reach="all"):
    """A node of `cluster --fabric`, with a bandwidth for each rail."""
    document = with_verdicts(node(name, nics))
    for rail, (nic, rate) in enumerate(zip(nics, mbit)):
        pair = {"gpu": f"rocm{rail}", "nic": nic}
        figures = {"send_mbit": rate + 1000, "receive_mbit": rate, "latency_ns": rate // 100,
                   "median_mbit": 390000, "least_mbit": 195000}
        document["results"] += [
            result("fabric.transfer", observed={"rail": rail, "mtu": 4096}, **pair),
            result("fabric.bandwidth", observed={"rail": rail, **figures}, **pair),
        ]
    document["results"].append(
        result("fabric.rails", message=f"the reach is {reach}", observed={"reach": reach}))
    return document


def cut_off(document, gpu, nic, cause="no-link"):
    rail = {"rail": int(gpu[-1])}
    changed(document, f"fabric.transfer[{gpu},{nic}]", status="fail", cause=cause,
            message=f"{nic} reaches no partner. Fix: check the cable")
    return changed(document, f"fabric.bandwidth[{gpu},{nic}]", status="skip",
                   cause="control-failed", observed=rail)


def warned(document):
    document["results"].append(result("node.pcie_acs", "skip", "warning", "a bridge redirects"))
    return document


def dead_node(name):
    silence = result("harness.node", "error", "no-answer", "no answer in 60 s")
    return {"format": 1, "node": name, "complete": False, "results": [silence]}


def hostile_node():
    """Every text that a file can carry is hostile."""
    failure = result("gdr.route", "fail", HOSTILE, HOSTILE, {HOSTILE: HOSTILE, "-": 1},
                     gpu=HOSTILE, nic=HOSTILE + "0")
    stranger = {**result("a.b", "skip", HOSTILE, HOSTILE), "suite": HOSTILE, "id": HOSTILE + ".b"}
    properties = {HOSTILE: HOSTILE, "kernel": HOSTILE, HOSTILE + ".pci": HOSTILE}
    return node(HOSTILE, version=HOSTILE, properties=properties,
                results=[{**failure, "output": HOSTILE}, stranger])


def hostile_fabric_node():
    """The same for verdicts, warnings, rails and figures."""
    observed = {"rail": HOSTILE, "send_mbit": HOSTILE, HOSTILE + "_us": -1, "gpu_mbit": 2**63 - 1}
    pair = {"gpu": HOSTILE, "nic": HOSTILE + "0"}
    return node(HOSTILE + "f", results=[
        result("fabric.bandwidth", observed=observed, **pair),
        result("perf.read_bandwidth", observed=observed, route=HOSTILE, **pair),
        result("fabric.rails", message=HOSTILE, observed={"reach": "some"}),
        {**result("a.b", "skip", "warning", f"{HOSTILE}. Fix: {HOSTILE}"), "id": "a." + HOSTILE},
    ], devices=[
        {"name": name, "class": kind, "pci": HOSTILE + "1", "state": HOSTILE}
        for kind, name in pair.items()
    ], pairs=[{**pair, "verdict": "proven", "routes": [HOSTILE]}],
        verdicts=[{**pair, "verdict": HOSTILE, "reason": HOSTILE}])


def changed(document, id, /, **fields):
    (entry,) = [entry for entry in document["results"] if entry["id"] == id]
    entry.update(fields)
    return document


def with_properties(document, properties):
    document["properties"] |= properties
    return document


def save(folder, *documents):
    paths = [folder / f"{number}.json" for number in range(len(documents))]
    for path, document in zip(paths, documents):
        path.write_text(json.dumps(document))
    return paths


def compare(*words, **more):
    return run(built("gdrcheck"), "compare", *words, **more)


def report(*words, **more):
    return run(built("gdrcheck"), "report", *words, **more)
