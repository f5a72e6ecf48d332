"""The libraries, the header and the man page of this build."""

import os
import re

import pytest

from support import REPOSITORY, program, require_program, run

HEADER = REPOSITORY / "core/include/rntuple.h"
MAN_PAGE = REPOSITORY / "docs/man/rntuplefs.1"


def built(name):
    return os.environ.get(name) or pytest.skip(f"ctest sets {name}")


def symbols(*arguments):
    """Without the sanitizers' and the compiler's own, which start with an underscore."""
    lines = run("nm", "--defined-only", "--extern-only", *arguments).stdout.splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and not words[2].startswith("_")}


def test_the_shared_library_exports_what_the_header_declares():
    declared = re.findall(r"^RNT_API [^(]*\b(rnt_\w+)\(", HEADER.read_text(), re.MULTILINE)
    assert "rnt_tree_open" in declared
    assert symbols("--dynamic", built("RNT_SHARED")) - {"mangle_path"} == set(declared)  # that one is gcov's


def test_the_static_library_defines_only_our_prefix():
    assert {name.split("_")[0] for name in symbols(built("RNT_STATIC"))} == {"rnt"}


def test_the_soname_has_the_minor_version():
    minor = built("RNT_VERSION").rpartition(".")[0]
    assert f"[librntuple.so.{minor}]" in run("readelf", "--dynamic", built("RNT_SHARED")).stdout


@pytest.mark.parametrize("name", ["rntuplefs", "rntuple"])
def test_programs_hold_the_core_and_no_network_code(name):
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program(name)).stdout)
    assert "libxxhash.so.0" in needed and not re.search("rntuple|curl|Xrd", " ".join(needed))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c", "c17"), ("c++", "c++11"), ("c++", "c++20")])
def test_the_header_compiles_alone(compiler, language, standard):
    flags = f"-x{language} -std={standard} -fsyntax-only -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror"
    text = "#include <rntuple.h>\n" * 2
    assert run(require_program(compiler), *flags.split(), "-I", HEADER.parent, "-", input=text).stderr == ""


def test_the_man_page_and_help_list_the_same_options():
    tags = re.findall(r"^\.TP\n\.\w+ (.*)", MAN_PAGE.read_text().split(".SH OPTIONS")[1].split(".SH")[0], re.MULTILINE)
    in_page = [re.sub(r'[\\" ]', "", tag) for tag in tags]
    in_help = re.findall(r"^  (-.*?)  ", run(program("rntuplefs"), "--help").stdout, re.MULTILINE)
    assert "-o field=GLOB" in in_help
    assert in_page == [option.replace(" ", "") for option in in_help]


def test_the_man_page_formats_without_warnings():
    assert run(require_program("groff"), "-man", "-ww", "-z", MAN_PAGE).stderr == ""
