"""What an audit reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from exactstat.arithmetic.value import Value, is_number
from exactstat.errors import InputError
from exactstat.printouts.source_view import SourceView
from exactstat.relations.solver.expression import Evaluator

WRONG = "wrong"
CARRIED = "carried rounding"

UNREADABLE = "its row could not be matched to the headings"
UNRECOGNISED = "it is not in a table of a known kind"
NO_FORMULA = "no known formula ties it to the other numbers"


@dataclass(frozen=True)
class Finding:
    line: int
    printed: str
    verdict: str
    expected: Value | None
    """In the printed unit. None where the other numbers rule the number out without giving a value."""
    reason: str
    rivals: Sequence[str] = ()
    """Other numbers, any one of which could be the wrong one instead."""
    path: str = ""


@dataclass(frozen=True)
class Unchecked:
    line: int
    text: str
    reason: str
    count: int = 1
    """How many numbers it holds."""


@dataclass(frozen=True, order=True)
class Remark:
    line: int
    text: str


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)
    checked: int = 0
    judged: set[tuple[int, str]] = field(default_factory=set)
    """The line and the text of each number that was checked outside a table."""
    operands: set[tuple[int, str]] = field(default_factory=set)
    """The same for each number that such a check was computed from."""
    unchecked: list[Unchecked] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    is_undecided: bool = False
    """Some table's numbers conflict, but no few of them could be reported."""


def relocate_finding(finding: Finding, view: SourceView) -> Finding:
    """Convert the lines in `finding` from lines of `view` to lines of its file."""
    line, reason = view.get_file_line(finding.line), view.relocate_references(finding.reason)
    return replace(finding, path=view.path, line=line, reason=reason)


def try_evaluate(formula: Evaluator, numbers: Sequence[Value]) -> Value | None:
    try:
        value: Value = formula(numbers)
    except InputError:  # a distribution's limit
        return None
    return value if is_number(value) else None
