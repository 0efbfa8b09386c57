"""What the manual names exists: pages, anchors, files, commands, flags, calls and keywords."""

import ast
import importlib
import inspect
import re
import tomllib
from functools import cache
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest

from npckit.cli.entry import app
from npckit.pipeline.recipes.keys import json_schema
from support import manual
from support.manual import PAGES, ROOT

# Flags of other programs, by the page that names them.
FOREIGN_FLAGS = {
    "docs/batches.md": {"--memory-limit"},
    "docs/generators.md": {"--prompt"},
    "docs/panda3d.md": {"--models"},
}
# They only look like commands.
UNITY_PARAMETERS = ("npckit level", "npckit cadence", "npckit ended")


def on_each_page(faults_of):
    faults = [f"{page}: {fault}" for page in PAGES for fault in faults_of(page)]
    assert not faults, "\n".join(faults)


def broken_links(page):
    for link in map(urlsplit, manual.links(page)):
        if not link.scheme:
            target = (
                (ROOT / page).parent / unquote(link.path) if link.path else ROOT / page
            ).resolve()
            if not target.exists() or (
                link.fragment and link.fragment not in manual.anchors(target)
            ):
                yield link.geturl()


def test_every_link_and_anchor_resolves():
    on_each_page(broken_links)


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) - set(manual.links("README.md")) == set()
    shown = {link.rpartition("/")[2] for page in PAGES for link in manual.links(page)}
    assert {picture.name for picture in ROOT.glob("docs/pictures/*")} - shown == set()


def missing_files(page):
    for code in (*manual.spans(page), *(code for _, _, code in manual.blocks(page, "sh"))):
        for path in re.findall(r"(?<![\w/.])(?:tests|benchmarks|examples|docs)/[\w./-]*", code):
            if not (ROOT / path).exists():
                yield path


def test_every_file_of_the_repository_that_is_named_exists():
    on_each_page(missing_files)


@cache
def flags_by_command():
    def walk(words, node):
        below = [name for name in node if not name.startswith("-")]
        flags = {"--help", "--version"}
        if node.default_command:
            flags |= {name for each in node.assemble_argument_collection() for name in each.names}
        yield words, (flags, below)
        for name in below:
            yield from walk((*words, name), node[name])

    return dict(walk((), app))


def unknown_commands_and_flags(page):
    known = flags_by_command()
    anywhere = set().union(*(flags for flags, _ in known.values()), FOREIGN_FLAGS.get(page, ()))
    for span in manual.spans(page):
        words = span.split()
        ours = words[0] == "npckit" and not span.startswith(UNITY_PARAMETERS)
        command, rest = (), words[ours:]
        while rest and (*command, rest[0]) in known:
            command, rest = (*command, rest[0]), rest[1:]
        if ours and rest and known[command][1] and rest[0].isalpha() and rest[0].islower():
            yield span
        elif ours or command or words[0].startswith(("--", "...")):
            flags = known[command][0] if command else anywhere
            if set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", span)) - flags:
                yield span


def test_every_command_and_flag_in_the_text_exists():
    on_each_page(unknown_commands_and_flags)


def test_every_command_is_in_the_table_of_commands():
    spans = manual.spans("docs/commands.md")
    leaves = [" ".join(words) for words, (_, below) in flags_by_command().items() if not below]
    assert [name for name in leaves if not any(s.startswith(f"{name} ") for s in spans)] == []


@pytest.mark.parametrize("page", [p for p in PAGES if "npckit " in str(manual.blocks(p, "sh"))])
def test_every_command_line_parses(page):
    for _, _, code in manual.blocks(page, "sh"):
        for program, *words in manual.commands(code):
            if program == "npckit":
                app.parse_args(words, print_error=False, exit_on_error=False)


def test_every_block_with_a_command_is_marked_as_shell():
    on_each_page(lambda page: [c for _, _, c in manual.blocks(page, "") if "npckit " in c[:7]])


def test_every_recipe_in_the_manual_is_valid():
    tables = [tomllib.loads(code) for page in PAGES for _, _, code in manual.blocks(page, "toml")]
    recipes = [table for table in tables if {"model", "tint", "controller"} & table.keys()]
    assert len(recipes) > 10
    validator = jsonschema.Draft202012Validator(json_schema())
    for recipe in recipes:
        validator.validate(recipe)


def accepts(function, keywords):
    parameters = inspect.signature(function).parameters
    open_ended = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return open_ended or set(keywords) <= set(parameters)


def unknown_names(code):
    """The attributes and keywords that Python `code` asks of npckit, and that it lacks.

    A variable that is assigned a call of a class stands for that class.
    """
    tree, names = ast.parse(code), {"npckit": importlib.import_module("npckit")}

    def meaning(node):
        if isinstance(node, ast.Attribute) and (owner := meaning(node.value)):
            return getattr(owner, node.attr, None)
        return names.get(node.id) if isinstance(node, ast.Name) else None

    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("npckit"):
            exec(ast.unparse(node), names)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            kind = meaning(node.value.func)
            if inspect.isclass(kind):
                names[ast.unparse(node.targets[0])] = kind
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and meaning(getattr(node.func, "value", node.func)):
            function = meaning(node.func)
            if not function or not accepts(function, [each.arg for each in node.keywords]):
                yield ast.unparse(node)


def test_the_example_that_needs_a_window_makes_only_calls_that_exist():
    pytest.importorskip("panda3d")
    ((_, _, code),) = manual.blocks("docs/panda3d.md", "python")
    assert list(unknown_names(code)) == []
    for right, wrong in (("view.update", "view.draw"), ("position=", "place="), ("load(", "read(")):
        assert list(unknown_names(code.replace(right, wrong)))


@cache
def calls_by_name():
    script, found = manual.library(), {}
    for things in script["public"]().values():
        for name, thing in things.items():
            parts = [script["part"](thing, each) for each in script["PARTS"].get(name, ())]
            kinds = [thing, *parts] if inspect.isclass(thing) else []
            members = [each for kind in kinds for each in script["members"](kind).items()]
            for key, call in [(name, thing), *members]:
                if callable(call):
                    found.setdefault(key, []).append(call)
    return found


def unknown_keywords(page):
    """A call in the text is taken for Python if it has a keyword as in `fade=`, with no spaces."""
    for span in manual.spans(page):
        call, keywords = re.fullmatch(r"(?:\w+\.)*(\w+)\(.*\)", span), re.findall(r"(\w+)=", span)
        if call and keywords and not span.startswith("stage."):  # the runtime's inside
            candidates = calls_by_name().get(call[1], ())
            if not any(accepts(each, keywords) for each in candidates):
                yield span


def test_every_call_in_the_text_takes_its_keywords():
    pytest.importorskip("panda3d")
    on_each_page(unknown_keywords)


def test_the_library_reference_is_the_generated_one():
    pytest.importorskip("panda3d")
    written = manual.text("docs/library.md")
    assert written == manual.library()["page"](), "run `python docs/make_library.py`"
    assert "|  |" not in written, "a public name has no docstring"
