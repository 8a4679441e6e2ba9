"""The worked estimation of weights, and the weighted fit beside the unweighted one."""

from exactstat.arithmetic.value import is_number
from exactstat.linear.regression.estimated_weights import WeightEstimation
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import make_relation, make_symbol
from exactstat.solutions.reports import truncation
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder


def add_weight_estimation(builder: SolutionBuilder, estimation: WeightEstimation) -> None:
    fit, ordinary_fit, deviation = builder.fit, estimation.ordinary_fit, make_symbol("ŝ")
    columns = truncation.select_first_rows(fit.fitted_columns)
    builder.add_section("Estimating the weights", key="weights")
    builder.add_paragraph(
        "Fit the model without weights, and regress its absolute residuals on the same terms. A fitted "
        "value of that regression, {s}, estimates the spread of its row's error. Then fit the model once "
        "more, with {weights}.",
        s=deviation,
        weights=make_relation(make_symbol("w"), "=", 1 / deviation**2),
    )
    rows: list[list[TableEntry]] = [
        [row.term, row.estimate] for row in map(estimation.sd_fit.coefficients.__getitem__, columns)
    ]
    builder.add_table(["Term", "Estimate"], rows, "The regression of the absolute residuals")
    pairs = [(ordinary_fit.coefficients[column], fit.coefficients[column]) for column in columns]
    builder.add_table(
        ["Term", "Unweighted", "Its std. error", "Weighted", "Its std. error"],
        [[old.term, old.estimate, old.std_error, new.estimate, new.std_error] for old, new in pairs],
        "The coefficients, without and with the weights",
    )
    shifts = [abs(new.estimate - old.estimate) / old.std_error for old, new in pairs]
    if not shifts or not all(map(is_number, shifts)):
        return
    changed_terms: list[Text] = [
        Emphasis(old.term) for old, new in pairs if fit.is_significant(old.p) != fit.is_significant(new.p)
    ]
    builder.add_conclusion(
        builder.format_text(
            "Weighting moves no coefficient by more than {shift} of its unweighted standard errors. At "
            "{alpha}, it changes {decisions}. The weighted tests and intervals take the weights as known, so "
            "they are approximate.",
            shift=max(shifts),
            decisions=["the decision for ", format_text_list(changed_terms)]
            if changed_terms
            else "no coefficient's decision",
        )
    )
