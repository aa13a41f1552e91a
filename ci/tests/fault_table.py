"""Reads ci/faults/table, for the tests and for the commands in docs/faults.md."""

import re
from dataclasses import dataclass, field

from support import ROOT


@dataclass
class Row:
    fault: str
    node: list
    options: list
    rocm: str
    messages: dict = field(default_factory=dict)

    @property
    def name(self):
        return self.fault + "-guest" * ("--guest" in self.node)

    @property
    def patterns(self):
        """A result of discovery has no pattern, and comes with any case on a GPU."""
        return ["pointer.foreign" if id.startswith("discovery.") else id for id in self.messages]

    @property
    def libraries(self):
        return set(re.findall(r"library\.(\w+)", " ".join(self.messages)))

    @property
    def has_load(self):
        return any(id.startswith("load.") for id in self.messages)

    @property
    def is_quick(self):
        pins_much = "--guest" in self.node and self.has_load and "load.soak" not in self.messages
        return "rccl" not in self.libraries and not pins_much


def read_table():
    rows = []
    for line in (ROOT / "ci/faults/table").read_text().splitlines():
        if line.startswith(" "):
            id, message = line.split(maxsplit=1)
            rows[-1].messages[id] = message
        elif line and not line.startswith("#"):
            (fault, *node), options = (part.split() for part in line.partition(" -- ")[::2])
            rocm = node.pop() if node[-2:-1] == ["--rocm"] else None
            rows.append(Row(fault, node[:-1] if rocm else node, options, rocm))
    return rows


ROWS = read_table()
NODE_ROWS = [row for row in ROWS if row.fault.startswith("node-")]
FAULT_ROWS = [row for row in ROWS if row not in NODE_ROWS]
