"""Evaluate the steps of a lesson on the user's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactstat.api import fields
from exactstat.api.fields import Field, Number, ResultRow
from exactstat.api.result import Result
from exactstat.api.specification import ModelSpecification
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.options import DataKeywords
from exactstat.errors import InputError
from exactstat.linear import matrices
from exactstat.linear.fit import Fit
from exactstat.linear.formula.terms import ModelFormula
from exactstat.proofs.counterexample import ValueRows
from exactstat.proofs.frontend.derivation import parse_derivation
from exactstat.proofs.lessons.book import Lesson
from exactstat.proofs.lessons.replay import MAX_COLUMN_COUNT, MAX_ROW_COUNT, EvaluatedStep, replay_derivation
from exactstat.proofs.lessons.roles import Grouping, ModelData, format_signature, is_grouped_symbol
from exactstat.proofs.refuter import arrays
from exactstat.render.document import Document, to_plain_text
from exactstat.solutions.lessons.replayed import build_replay_page
from exactstat.solutions.reports.check.typesetting import describe_hypothesis, describe_typed_statement

# Every other lesson about a single predictor centres it or fits an intercept.
NO_INTERCEPT_LESSON = "through-the-origin"


@dataclass(frozen=True)
class ReplayedStepRecord:
    """`left` and `right` are scalars or lists of rows, evaluated at `indices`. `holds` is None for a
    distributional statement.
    """

    number: int
    statement: str
    mistake: bool
    holds: bool | None
    indices: dict[str, int]
    left: Value | ValueRows | None
    right: Value | ValueRows | None


class ReplayedStepRow(ResultRow):
    """`left` and `right` are the sides at `indices`. `holds` is None for a distributional statement."""

    number = Field[int]()
    statement = Field[str]()
    mistake = Field[bool]()
    holds = Field[bool | None]()
    indices = Field[fields.RowMapping[int]]()
    left = Field[Number | list[list[Number]] | None]()
    right = Field[Number | list[list[Number]] | None]()


def replay_lesson(lesson: Lesson, data: Any, formula: str, data_keywords: DataKeywords) -> ReplayResult:
    symbols = parse_derivation(lesson.text, lesson.name).blocks[0].givens.symbols
    specification = ModelSpecification.from_arguments(
        "anova" if any(map(is_grouped_symbol, symbols)) else "regress",
        data,
        ModelFormula.from_text(formula),
        alpha="0.05",
        data_keywords=data_keywords,
    )
    return ReplayResult(lesson, specification, formula)


class ReplayResult(Result):
    """`steps` are in the lesson's order. `unmet` lists the hypotheses that the data violate."""

    def __init__(self, lesson: Lesson, specification: ModelSpecification, formula: str) -> None:
        self._input_paths = specification.input_paths
        derivation = parse_derivation(lesson.text, lesson.name)
        fit = specification.run_analysis().fit
        is_simple_regression = any(
            format_signature(symbol) == "x(n)" for symbol in derivation.blocks[0].givens.symbols
        )
        if is_simple_regression and not fit.model.intercept and lesson.name != NO_INTERCEPT_LESSON:
            raise InputError(
                f"The line in the lesson {lesson.name!r} has an intercept, but {formula!r} has none. "
                f"Remove the - 1 or 0 +, or replay the lesson {NO_INTERCEPT_LESSON!r}."
            )
        self._lesson, self._omitted = lesson, fit.model.sample.omitted
        self._replay = replay_derivation(derivation, _build_replay_data(fit))
        blocks = self._replay.blocks
        self._step_records = [
            _build_step_record(evaluated_step, replayed_block.block.is_mistake)
            for replayed_block in blocks
            for evaluated_step in replayed_block.steps
        ]
        self.steps = ReplayedStepRow.wrap_all(self._step_records)
        self.unmet = list(
            dict.fromkeys(
                to_plain_text(describe_hypothesis(hypothesis))
                for replayed_block in blocks
                for hypothesis in replayed_block.violated_hypotheses
            )
        )

    @property
    def status(self) -> int:
        claims = self._replay.claims
        if any(evaluated_step.holds is False or evaluated_step.undefined for evaluated_step in claims):
            return 1
        return 3 if any(evaluated_step.skip_reason for evaluated_step in claims) else 0

    def _build_record(self) -> Mapping[str, Any]:
        return {"name": self._lesson.name, "unmet": self.unmet, "steps": self._step_records}

    def _build_report(self, digits: int) -> Document:
        return build_replay_page(self._lesson, self._replay, self._omitted, digits)


def _build_replay_data(fit: Fit) -> ModelData:
    model, design = fit.model, fit.design
    if fit.n > MAX_ROW_COUNT or design.width > MAX_COLUMN_COUNT:
        raise InputError(
            f"A replay takes at most {MAX_ROW_COUNT} rows and {MAX_COLUMN_COUNT} coefficients, "
            "and this model has "
            f"{fit.n:,} and {design.width:,}. Use part of the data."
        )
    if model.is_approximate or model.response.is_symbolic:
        raise InputError(
            "A replay needs rational numbers. Leave logarithms, roots and symbols out of the model."
        )
    if not design.width:
        raise InputError('A replay needs a model with a coefficient. Give a formula such as "y ~ 1".')
    last_term = model.terms[-1] if model.terms else None
    variance = fit.ms_error.compute_exact()
    return ModelData(
        response_label=model.response.label,
        response=_convert_to_fraction_array(matrices.build_response_vector(fit)),
        design=_convert_to_fraction_array(matrices.build_design_matrix(fit)),
        column_labels=design.labels,
        has_intercept=model.intercept,
        last_term=last_term.label if last_term else "",
        last_term_width=len(design.get_column_range(last_term)) if last_term else 0,
        groupings=[Grouping(factor.label, factor.levels, factor.codes.tolist()) for factor in model.factors],
        has_covariates=bool(model.covariates),
        variance=variance.fraction if isinstance(variance, Rational) and variance.fraction else None,
    )


def _convert_to_fraction_array(rows: ValueRows) -> arrays.Array:
    return arrays.build_array(
        [entry.fraction for entry in row if isinstance(entry, Rational)] for row in rows
    )


def _build_step_record(evaluated_step: EvaluatedStep, is_mistake: bool) -> ReplayedStepRecord:
    sides = evaluated_step.sides[: 1 if evaluated_step.statement.is_distributional else 2]
    left, right, *_ = *(rows[0][0] if len(rows) == len(rows[0]) == 1 else rows for rows in sides), None, None
    statement = to_plain_text(describe_typed_statement(evaluated_step.statement))
    return ReplayedStepRecord(
        evaluated_step.step.number,
        statement,
        is_mistake,
        evaluated_step.holds,
        dict(evaluated_step.index_values),
        left,
        right,
    )
