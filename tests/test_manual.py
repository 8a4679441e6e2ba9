"""Run the manual's examples and compare their output. `...` matches omitted output."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import exactstat
from exactstat.cli.main import exactstat as command

REPOSITORY_ROOT = Path(__file__).parent.parent
PAGES = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

# A block with a file's name, as in ```markdown title="notes.md", is saved for the examples to read.
CODE_BLOCK_PATTERN = re.compile(r'^(`{3,})(\w+)(?: title="(.+?)")?\n(.*?)^\1$', re.MULTILINE | re.DOTALL)


def extract_code_blocks(page, language):
    return [
        text
        for _, block_language, _, text in CODE_BLOCK_PATTERN.findall(page.read_text("utf-8"))
        if block_language == language
    ]


def parametrize_pages(language):
    return pytest.mark.parametrize(
        "page",
        [candidate_page for candidate_page in PAGES if extract_code_blocks(candidate_page, language)],
        ids=lambda page: page.name,
    )


@pytest.fixture
def working_directory(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for data in Path(exactstat.__file__).parent.glob("examples/*.csv"):
        shutil.copy(data, tmp_path)
    for _, _, name, text in CODE_BLOCK_PATTERN.findall(page.read_text("utf-8")):
        if name:
            Path(name).write_text(text, "utf-8")


@parametrize_pages("pycon")
def test_python_examples_match_documented_output(page, working_directory):
    session = "\n".join(extract_code_blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(session, {"es": exactstat}, page.name, None, 0)
    failure_count, attempt_count = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(examples)
    assert attempt_count and not failure_count


@parametrize_pages("console")
def test_command_examples_match_documented_output(page, working_directory):
    for example in re.split(
        r"^\$ ", "".join(extract_code_blocks(page, "console")).replace("\\\n", ""), flags=re.MULTILINE
    )[1:]:
        line, _, expected_output = example.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert program == "exactstat" and result.exit_code != 2, f"{line}\n{result.output}"
        assert not expected_output.strip() or doctest.OutputChecker().check_output(
            expected_output, result.output, DOCTEST_FLAGS
        ), result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", CODE_BLOCK_PATTERN.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
