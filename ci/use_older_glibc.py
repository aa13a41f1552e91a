#!/usr/bin/python3
"""Usage: use_older_glibc.py LIBRARY...

Lets x86-64 libraries that were linked with glibc 2.38 or later load with Debian 12's 2.36. All
that they usually take from 2.38 is a faster fmod(), and C23's strtol() and scanf() families, which
also accept "0b". From 2.42 they take inet_ntop() and inet_pton() with one more argument, which is
a size to check. This points those imports at the older functions, and changes no code.
"""

import re
import sys
from array import array

from elftools.elf.elffile import ELFFile

NEWER, OLDER = {"GLIBC_2.38", "GLIBC_2.42"}, "GLIBC_2.2.5"
OLDER_NAME = re.compile(r"__isoc23_(\w+)|__(inet_ntop|inet_pton)_chk")


def needed_versions(elf):
    """For each library that is needed: its versions by name, as (place in the file, entry)."""
    section = elf.get_section_by_name(".gnu.version_r")
    if not section:
        return
    library_place = section["sh_offset"]
    for library, versions in section.iter_versions():
        found, place = {}, library_place + library["vn_aux"]
        for version in versions:
            found[version.name] = place, version.entry
            place += version["vna_next"]
        yield found
        library_place += library["vn_next"]


def rename_imports(elf, version_number):
    """__isoc23_strtol becomes strtol: the symbol's name is now a part of the same string."""
    symbols = elf.get_section_by_name(".dynsym")
    for index, number in enumerate(array("H", elf.get_section_by_name(".gnu.version").data())):
        if number != version_number:
            continue
        symbol = symbols.get_symbol(index)
        if match := OLDER_NAME.fullmatch(symbol.name):
            start, end = (symbol["st_name"] + at for at in match.span(match.lastindex))
            place = symbols["sh_offset"] + index * symbols["sh_entsize"]  # st_name comes first
            yield place, elf.structs.Elf_word("").build(start)
            yield symbols.stringtable["sh_offset"] + end, b"\0"


def changes(elf):
    """Each is a place in the file, and the bytes that go there."""
    needs = list(needed_versions(elf))
    # Only its name and hash are used, so it can be any library's entry.
    older = next((versions[OLDER][1] for versions in needs if OLDER in versions), None)
    for versions in needs:
        for newer in NEWER & versions.keys() if older else ():
            place, entry = versions[newer]
            entry.vna_name, entry.vna_hash = older.vna_name, older.vna_hash
            yield place, elf.structs.Elf_Vernaux.build(entry)
            yield from rename_imports(elf, entry.vna_other)


for path in sys.argv[1:]:
    with open(path, "r+b") as file:
        for place, data in list(changes(ELFFile(file))):
            file.seek(place)
            file.write(data)
