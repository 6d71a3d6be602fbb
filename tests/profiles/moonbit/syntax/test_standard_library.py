"""The parser and mutant discovery on the whole standard library."""

import random

import pytest

from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.syntax import doctests, parse, tree


@pytest.fixture(scope="module")
def files(standard_library):
    sources = [path.read_bytes() for path in sorted(standard_library.rglob("*.mbt"))]
    return [(source, parse(source)) for source in sources]


def test_every_file_parses_and_children_lie_in_order_inside_their_parent(files):
    assert len(files) == 875
    for _, file in files:
        for node in tree.walk(file):
            edges = [edge for child in tree.children(node) for edge in (child.start, child.end)]
            assert [node.start, *edges, node.end] == sorted([node.start, *edges, node.end])


def test_the_text_of_an_expression_parses_to_the_same_nodes(files):
    chance = random.Random(1)
    nodes = [(source, node) for source, file in chance.sample(files, 60) for node in tree.walk(file)]
    operations = [(source, node) for source, node in nodes if isinstance(node, tree.Binary | tree.Call | tree.If)]
    for source, node in chance.sample(operations, 1000):
        [again] = parse(b"let a = " + source[node.start : node.end]).declarations
        assert [type(part) for part in tree.walk(again.value)] == [type(part) for part in tree.walk(node)]


def test_a_sample_of_the_mutants_parses(files):
    mutants = [(source, m) for source, file in files for m in discover("a.mbt", source, file, GROUPS, "js", "").mutants]
    sample = random.Random(1).sample(mutants, 200)
    assert {mutant.group for _, mutant in sample} == set(GROUPS)
    for source, mutant in sample:
        assert source[mutant.offset : mutant.end].decode() == mutant.original
        assert parse(mutant.applied_to(source)).declarations


def test_the_doc_tests_parse(files):
    texts = [doctests.from_comments(source, file, "js", "").text for source, file in files]
    declarations = [declaration for text in texts for declaration in parse(text).declarations]
    assert len(declarations) > 1000
    assert all(isinstance(declaration, tree.Test) for declaration in declarations)
