"""Re-evaluate every displayed line of random solutions with an independent calculator."""

from decimal import Decimal

import pytest

from exactstat.render.document import ChainStep, EquationChain, Table
from exactstat.render.math import Numeral, make_fraction, make_symbol
from tests.solutions.worked.calculator import check_document, check_line
from tests.solutions.worked.problems import PROBLEM_GENERATORS, generate_problem

# SciPy's studentized range is slow.
CASES = [
    (kind, seed)
    for kind in PROBLEM_GENERATORS
    for seed in range(2 if kind in ("tukey", "games-howell") else 10)
]


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_every_side_evaluates_to_displayed_result(kind, seed):
    digits = (6, 3, 8, 4, 2)[seed % 5]
    assert check_document(generate_problem(kind, seed).steps(digits), digits) >= 5


@pytest.mark.parametrize("kind", ["one_way", "line", "one_variance"])
def test_table_totals_equal_column_sums(kind):
    checked_count = 0
    for seed in range(10):
        for table in generate_problem(kind, seed).steps(12).blocks:
            if isinstance(table, Table) and table.rows[-1][0] == "Total" and not table.caption:
                for *cells, total in list(zip(*table.rows, strict=True))[1:]:
                    entries = [Decimal(cell.text) for cell in cells if cell is not None]
                    assert abs(sum(entries) - Decimal(total.text)) <= sum(map(abs, entries)) / 10**10
                    checked_count += 1
    assert checked_count >= 10


@pytest.mark.parametrize(
    "steps",
    [
        [ChainStep("=", make_fraction(1, 3)), ChainStep("=", Numeral("0.333"))],
        [ChainStep("≈", Numeral("2.18") * Numeral("3.37")), ChainStep("≈", Numeral("7.33"))],
        [ChainStep("≈", Numeral("75") / Numeral("5.33")), ChainStep("≈", Numeral("14.06"))],
        [ChainStep("≈", Numeral("0.5") + Numeral("0.5")), ChainStep("=", Numeral("1"))],
        [
            ChainStep("=", make_symbol("t", make_symbol("x", "0.025,12").index)),
            ChainStep("≈", Numeral("2.306")),
        ],
    ],
)
def test_check_line_rejects_incorrect_chain(steps):
    with pytest.raises(AssertionError):
        check_line(EquationChain(make_symbol("x"), steps), 3)
