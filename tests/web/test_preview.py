import pytest

from exactstat.web.form import RequestForm
from exactstat.web.jobs.preview import build_preview

DATA = "a,b,x,y,plot\np,u,1,2,I\np,v,2,3,I\nq,u,3,5,II\nq,v,4,4,II\n"


def create_preview(**fields):
    return build_preview(RequestForm({"method": "anova", "data": DATA} | fields))


@pytest.mark.parametrize(
    ("formula", "column", "role", "expected"),
    [
        ("log(y) ~ a * b", "x", "factor", "log(y) ~ a * b + C(x)"),
        ("y ~ a / b - 1", "x", "covariate", "y ~ a / b - 1 + I(x)"),
        ("y ~ a * b * C(x)", "b", "unused", "y ~ a * C(x)"),
        ("y ~ a / b + I(x) - 1", "x", "unused", "y ~ a + a:b - 1"),
        ("y ~ a * I(x)", "x", "factor", "y ~ a * C(x)"),
        ("y ~ C(a, ref='q') + b", "b", "unused", "y ~ C(a, ref='q')"),
        ("y ~ C(a, ref='q') + b", "a", "random", "y ~ C(a, ref='q') + b"),
        ("y ~ a + poly(x, 2, raw=TRUE)", "a", "unused", "y ~ I(x) + I(x^2)"),
        ("y ~ a * b + Error(plot/a)", "b", "unused", "y ~ a + Error(plot + plot:a)"),
        ("y ~ a * b + Error(plot)", "plot", "unused", "y ~ a * b"),
        ("y ~ a * b + Error(plot)", "plot", "factor", "y ~ a * b + plot"),
        ("y ~ .", "x", "response", "x ~ a + b + plot"),
        ("y ~ a", "y", "covariate", "~ a + I(y)"),
        ("y ~ a", "a", "unused", "y ~ 1"),
        ("old ~ a * absent", "y", "response", "y ~ a"),
        ("y ~ (", "a", "factor", "~ a"),
    ],
)
def test_role_change_preserves_other_terms(formula, column, role, expected):
    assert create_preview(formula=formula, edited_column=column, role=role)["formula"] == expected


def test_roles_and_interactions_are_read_from_formula():
    preview = create_preview(formula="log(y) ~ a * b + x", random="b")
    roles = [column["role"] for column in preview["columns"]]
    assert roles == ["factor", "random", "predictor", "response", "unused"]
    assert preview["interactions"] == {"a × b": True, "a × x": False, "b × x": False, "a × b × x": False}


@pytest.mark.parametrize(
    ("method", "data", "expected"),
    [
        ("anova", "A,B,C\n1,1,2\n1,2,3\n2,1,5\n2,2,4\n", ""),
        ("ttest", "before,after\n1,2\n3,5\n", ""),
        ("anova", "name,diet,gain\nAl,a,1\nBo,a,2\nCy,b,4\nDi,b,7\n", "gain ~ diet"),
        ("ttest", "diet,gain\na,1\na,2\nb,4\nb,7\n", "gain ~ diet"),
        ("ttest", "diet,gain\na,1\nb,4\nb,7\n", "gain ~ diet"),
        ("ttest", "diet,gain\na,1\na,2\nb,4\nb,7\nc,1\nc,5\n", ""),
        ("regress", "diet,age,gain\na,1,1\na,2,2\nb,3,4\nb,5,7\n", "gain ~ age"),
    ],
)
def test_suggestion_needs_unambiguous_groups(method, data, expected):
    assert create_preview(method=method, data=data, suggest="on")["formula"] == expected


def test_preview_shows_values_as_read_and_omits_middle_rows():
    data = "Title\nx;y\n" + "".join(f"{index},50;{index % 7}\n" for index in range(100))
    preview = create_preview(data=data, rows="4..")
    assert (preview["row_count"], preview["used_row_count"]) == (100, 99)
    assert [row["number"] for row in preview["rows"]] == [*range(3, 53), *range(93, 103)]
    assert preview["rows"][0] == {"index": 0, "number": 3, "is_used": False, "cells": ["0.5", "0"]}
