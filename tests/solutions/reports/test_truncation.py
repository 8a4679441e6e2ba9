"""Truncation of long report tables."""

import exactstat as es
from exactstat.render.document import Table, to_plain_text


def generate_groups(group_count):
    """Group i holds i², i² + 1 and i² + 3, so the last groups are the furthest from the first."""
    rows = [(f"g{group:03}", group**2 + offset) for group in range(group_count) for offset in (0, 1, 3)]
    names, y = zip(*rows, strict=True)
    return {"g": names, "y": y, "x": [index % 7 for index in range(len(y))]}


def get_first_column(result, heading):
    tables = (block for block in result.report().blocks if isinstance(block, Table))
    return [to_plain_text(row[0]) for row in next(table for table in tables if heading in table.header).rows]


def render_text(result):
    return " ".join(str(result.report()).split())


def test_group_table_is_truncated_above_200_rows():
    complete, truncated = (es.anova(generate_groups(count), "y ~ g") for count in (200, 201))
    assert (len(get_first_column(complete, "SD")), "The table shows" in render_text(complete)) == (200, False)
    assert get_first_column(truncated, "SD") == [f"g{group:03}" for group in range(20)]
    assert "The table shows 20 of the 201 groups: the first in order. The JSON" in render_text(truncated)
    assert len(truncated.to_dict()["groups"]) == 201


def test_truncated_pair_table_keeps_largest_differences():
    result = es.anova(generate_groups(21), "y ~ g", pairs="bonferroni")
    assert get_first_column(result, "Pair")[:3] == ["g000 − g020", "g001 − g020", "g002 − g020"]
    assert "20 of the 210 pairs" in render_text(result)


def test_coefficient_table_is_truncated_per_term():
    result = es.regress(generate_groups(210), "y ~ g + x")
    assert get_first_column(result, "Estimate")[-2:] == ["g[g020]", "x"]
    assert "22 of the 211 coefficients" in render_text(result)
