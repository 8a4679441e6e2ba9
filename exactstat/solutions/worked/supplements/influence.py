"""One diagnostic at a time: the observations that it ranks highest, its cut-offs and its plot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from exactstat.arithmetic.value import Value, is_number
from exactstat.errors import format_list
from exactstat.linear.diagnostics.coefficient_influence import CoefficientInfluence
from exactstat.linear.diagnostics.cutoffs import check_cutoffs
from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
from exactstat.render.document import Emphasis, Text
from exactstat.render.figures import Panel
from exactstat.solutions.reports.truncation import TRUNCATED_ROW_COUNT
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import diagnostics
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.supplements import plots
from exactstat.solutions.worked.supplements.residuals import require_observations

RANKED_ROW_COUNT = 10
NAMED_ROW_COUNT = 3


@dataclass(frozen=True)
class _Ranking:
    """`statistic` is a field of `Observation`, and `label` heads its column and its axis."""

    statistic: str
    title: str
    label: str
    definition: str


_RANKINGS = {
    "outliers": _Ranking(
        "studentized",
        "Outliers",
        "Studentized residual",
        "A studentized residual is a residual over its standard error, estimated with its own row left out. "
        "Bonferroni's test for an outlier compares it with t at α/(2n), on n − m − 1 degrees of freedom.",
    ),
    "high-leverage": _Ranking(
        "leverage",
        "Leverage",
        "Leverage",
        "An observation's leverage is the weight of its own value in its fitted value. The leverages average "
        "m/n, and one above twice that is high.",
    ),
    "cooks-distance": _Ranking(
        "cooks_distance",
        "Cook's distance",
        "Cook's distance",
        "Cook's distance measures how far all the fitted values move when an observation is left out.",
    ),
    "dffits": _Ranking(
        "dffits",
        "DFFITS",
        "DFFITS",
        "DFFITS counts the standard errors by which an observation moves its own fitted value. It is the "
        "studentized residual times √(h/(1 − h)), for leverage h.",
    ),
}


def add_ranking(builder: SolutionBuilder, key: str) -> None:
    ranking, observations, fit = _RANKINGS[key], require_observations(builder), builder.fit
    values = observations.decimals[ranking.statistic]
    checks = [check for check in check_cutoffs(observations) if check.statistic == ranking.statistic]
    builder.add_section(ranking.title, key=key)
    builder.add_paragraph(ranking.definition + " The model has m = {rank} coefficients.", rank=str(fit.rank))

    # An undefined value is listed first: its row determines its own fit, or the others fit perfectly.
    order = np.argsort(-np.nan_to_num(np.abs(values), nan=np.inf), kind="stable").tolist()
    row_count = fit.n if builder.is_small else RANKED_ROW_COUNT
    rows = [
        (row.observation, getattr(row, ranking.statistic))
        for row in map(observations.__getitem__, order[:row_count])
    ]
    caption = "In decreasing order of size" if row_count >= fit.n else f"The {row_count} largest in size"
    builder.add_blocks(*builder.formatter.build_table(["Observation", ranking.label], rows, caption))
    builder.add_figure(
        "Each observation against the cut-off.",
        lambda: [plots.plot_by_observation(fit, values, ranking.label, float(checks[0].cutoff))],
    )
    builder.add_conclusion(
        *_describe_largest(builder, rows),
        *(
            builder.format_text(
                "Beyond the cut-off of {cutoff} ({rule}): {observations}.",
                cutoff=check.cutoff,
                rule=check.rule,
                observations=_list_observations(check.observations),
            )
            for check in checks
        ),
    )


def add_dfbetas(builder: SolutionBuilder) -> None:
    influence, fit = CoefficientInfluence(require_observations(builder)), builder.fit
    labels, cutoff = fit.design.labels, influence.dfbetas_cutoff
    columns = list(map(influence.compute_dfbetas, range(len(labels))))
    numbers = list(map(fit.model.sample.get_observation_number, range(fit.n)))
    # An undefined value is infinite if the other rows fit perfectly, and then the row has a residual.
    has_residual = [bool(row.residual.compute_sign()) for row in influence.observations]
    exceedances = [
        [
            index
            for index, value in enumerate(column)
            if (abs(value) > cutoff if is_number(value) else has_residual[index])
        ]
        for column in columns
    ]
    builder.add_section("DFBETAS", key="dfbetas")
    builder.add_paragraph(
        "DFBETAS is a coefficient less its value with one observation left out, over the standard error that "
        "the error of the other rows gives it. The usual cut-off is 2/√n, here {cutoff}.",
        cutoff=cutoff,
    )
    indices = range(fit.n) if builder.is_small else sorted({*column for column in exceedances})
    rows: list[list[TableEntry]] = [
        [numbers[index], *(column[index] for column in columns)] for index in indices
    ]
    if rows:
        caption = "" if builder.is_small else "The observations that pass the cut-off for some coefficient"
        builder.add_blocks(*builder.formatter.build_table(["Observation", *labels], rows, caption))

    def draw_columns() -> list[Panel]:
        return [
            plots.plot_by_observation(
                fit, np.array([float(v) if is_number(v) else np.nan for v in column]), label, float(cutoff)
            )
            for label, column in zip(labels, columns, strict=True)
        ]

    builder.add_figure("DFBETAS for each coefficient, against the cut-off.", draw_columns)
    builder.add_conclusion(
        *(
            builder.format_text(
                "Beyond the cut-off for {term}: {observations}.",
                term=Emphasis(label),
                observations=_list_observations([numbers[index] for index in column]),
            )
            for label, column in zip(labels, exceedances, strict=True)
        )
    )


def add_added_variable_plots(builder: SolutionBuilder) -> None:
    influence, fit = CoefficientInfluence(require_observations(builder)), builder.fit
    columns = [column for column, term in enumerate(fit.design.column_terms) if term.covariates]
    tests = {column: influence.run_curvature_test(column) for column in columns}
    builder.add_section("Added-variable plots", key="added-variable")
    builder.add_paragraph(
        "Regress {response} and one column on all the other columns, and plot the first residuals against "
        "the second. This is also called a partial regression plot. Its slope is the column's coefficient, "
        "so a straight band supports a linear term, and a flat one says that the column adds little."
    )
    builder.add_figure(
        "Each column, adjusted for the others.", plots.plot_added_variables, influence, columns
    )
    builder.add_paragraph(
        "To test for a curve, add the column's square. Its {F} has 1 and {df} degrees of freedom.",
        df=str(fit.df_error - 1),
    )
    rows: list[list[TableEntry]] = [
        [row.term, row.estimate, row.p, *((test.f, test.p) if test else (None, None))]
        for column, test in tests.items()
        for row in [fit.coefficients[column]]
    ]
    builder.add_blocks(
        *builder.formatter.build_table(["Term", "Slope", "p, slope", "F, square", "p, square"], rows)
    )

    def list_terms(is_curved: bool) -> list[Text]:
        return [
            Emphasis(fit.design.labels[column])
            for column, test in tests.items()
            if test and fit.is_significant(test.p) is is_curved
        ]

    templates = {
        True: "At {alpha} for each test, the data give evidence of a curve in {names}, so a linear term "
        "alone is not adequate there.",
        False: "At {alpha}, the data do not give enough evidence against a linear term in {names}.",
    }
    if sentences := [
        builder.format_text(template, names=format_text_list(names))
        for is_curved, template in templates.items()
        if (names := list_terms(is_curved))
    ]:
        builder.add_conclusion(*sentences)


def add_collinearity(builder: SolutionBuilder) -> None:
    builder.add_section("Collinearity", key="vif")
    diagnostics.add_vif(builder, Diagnostics(builder.fit))


def _describe_largest(builder: SolutionBuilder, rows: Sequence[tuple[int, Value]]) -> list[Text]:
    """Name the first of `rows`, which are in decreasing order of size. Stop before a tie that is cut."""
    if not all(is_number(value) for _, value in rows):
        return []
    count = min(NAMED_ROW_COUNT, len(rows))
    while 0 < count < len(rows) and not (abs(rows[count - 1][1]) - abs(rows[count][1])).compute_sign():
        count -= 1
    if not count:
        return []
    items: list[Text] = [
        builder.format_text("{number} ({value})", number=str(number), value=value)
        for number, value in rows[:count]
    ]
    subject = (
        "values in size are those of observations" if count > 1 else "value in size is that of observation"
    )
    return [[f"The largest {subject} ", format_text_list(items), "."]]


def _list_observations(numbers: Sequence[int]) -> str:
    if not numbers:
        return "no observation"
    noun = "observations" if len(numbers) > 1 else "observation"
    return f"{noun} {format_list(map(str, numbers), max_count=TRUNCATED_ROW_COUNT)}"
