"""The builder that accumulates the blocks of a worked solution."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from string import Formatter
from typing import Any

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.errors import insert_separators
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import Fit
from exactstat.linear.formula.layouts import RESPONSE_LABEL
from exactstat.relations.catalogue import inference
from exactstat.relations.formula import CATALOGUE
from exactstat.render.document import (
    Block,
    Cell,
    Code,
    Emphasis,
    EquationChain,
    Figure,
    Heading,
    Note,
    Paragraph,
    Table,
    Text,
)
from exactstat.render.math import Math, UprightText, make_symbol
from exactstat.solutions import calculation, displayed_values
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.formula_tree import list_leaves
from exactstat.solutions.notation import DEFAULT_SYMBOLS, Notation
from exactstat.solutions.sections import SectionResult, SolutionSection, WorkedSolution, fold_name
from exactstat.solutions.value_formatting import (
    UNDEFINED_TEXT,
    TableEntry,
    TableFormatter,
    format_confidence_level,
)
from exactstat.solutions.worked.symbols import H0, H1, bind_count, format_df_symbol

# Limits on the rows of a per-observation table and on the terms of an expanded sum.
MAX_ROW_COUNT = 40
MAX_TERM_COUNT = 12

MAX_PLOT_MAGNITUDE = 10**100

type TemplateArgument = Text | BoundSymbol | Value


@dataclass(frozen=True)
class AnovaRow:
    """The sum of squares, degrees of freedom and mean square of one ANOVA source."""

    ss: BoundSymbol
    df: BoundSymbol
    ms: BoundSymbol


class _SolutionTableFormatter(TableFormatter):
    """Formats report tables with the same rounding as the calculation steps."""

    def format_decimal_cell(self, entry: TableEntry) -> Cell:
        if isinstance(entry, Value) and is_number(entry):
            return displayed_values.format_inline(entry, self.digits)
        return super().format_decimal_cell(entry)

    def format_exact_cell(self, entry: TableEntry) -> Cell:
        is_decimal_exact = isinstance(entry, Rational) and displayed_values.is_displayed_exactly(
            entry, self.digits
        )
        return self.format_decimal_cell(entry) if is_decimal_exact else super().format_exact_cell(entry)

    def build_table(self, *arguments: Any, **options: Any) -> list[Block]:
        """Omit the second table of exact values, because the calculation steps show them."""
        return super().build_table(*arguments, **options)[:1]


class CalculationBuilder:
    """Accumulates text, tables and calculations. It needs no fit."""

    def __init__(self, alpha: Value, digits: int, notation: Notation) -> None:
        self.digits, self.notation = digits, notation
        self.formatter = _SolutionTableFormatter(digits, displayed_values.MAX_FRACTION_DIGITS)
        self.alpha = BoundSymbol(make_symbol("α"), alpha)
        self._template_defaults: dict[str, TemplateArgument] = {
            **{name: make_symbol(name) for name in "Ftpjxyβεμσα"},
            "H0": H0,
            "H1": H1,
            "alpha": self.alpha,
            "level": format_confidence_level(alpha),
            "R2": notation["R2"],
            "SSE": notation["SSE"],
            "MSE": notation["MSE"],
        }
        self.sections: list[SolutionSection] = []
        self._supplements: dict[str, Callable[[], SolutionSection]] = {}
        self._reported_reasons: set[str] = set()
        self._cited_lessons: dict[str, str] = {}

    @property
    def can_be_plotted(self) -> bool:
        return True

    def build_document(self, title: Text, *, cites_proofs: bool = True) -> WorkedSolution:
        self._explain_undefined_cells()
        if cites_proofs and self._cited_lessons:
            self.add_section("Why the formulas hold", key="proofs")
            self.add_blocks(
                Table(
                    ["Fact", "Lesson that proves it"],
                    [[fact, Code(name)] for name, fact in self._cited_lessons.items()],
                )
            )
        return replace(WorkedSolution.from_sections(title, [*self.sections]), supplements=self._supplements)

    def register_supplement(self, key: str, add_section: Callable[[], None]) -> None:
        """Defer `add_section`, which must add the one section `key`, until `--only` selects it."""

        def build_section() -> SolutionSection:
            self._reported_reasons.clear()
            self.formatter.undefined_reasons.clear()
            add_section()
            self._explain_undefined_cells()
            return self.sections.pop()

        self._supplements[key] = build_section

    # Text and layout

    def format_text(self, template: str, /, **fields: TemplateArgument) -> Text:
        """Substitute `fields` into `template`. Pass user text only in `fields`, never in `template`.

        A BoundSymbol is formatted as `n = 15`, and a Value as `about 28.3333`.
        """
        text: list[Text] = []
        for literal, name, _, _ in Formatter().parse(template):
            text.append(literal)
            if name is not None:
                text.append(
                    self._format_argument(fields[name] if name in fields else self._template_defaults[name])
                )
        return text

    def add_section(self, template: str, /, *, key: str, **fields: TemplateArgument) -> None:
        """Start a section that `--only key` selects. The earlier results that it uses are tracked."""
        self._explain_undefined_cells()
        self.sections.append(SolutionSection(key, self.format_text(template, **fields)))

    @contextmanager
    def define_model(self) -> Iterator[None]:
        """Mark the blocks added in this context as the statement of the model, which `--only` keeps."""
        section = self.sections[-1]
        start = len(section.blocks)
        yield
        section.definitions += section.blocks[start:]

    @contextmanager
    def define_hypotheses(self, *test_keys: str) -> Iterator[None]:
        """Mark the blocks added in this context as hypotheses, which `--only` keeps for `test_keys`."""
        section = self.sections[-1]
        start = len(section.blocks)
        yield
        section.hypotheses |= dict.fromkeys(test_keys, section.blocks[start:])

    def add_subsection(self, template: str, /, **fields: TemplateArgument) -> None:
        self._explain_undefined_cells()
        self.add_blocks(Heading(self.format_text(template, **fields), level=2))

    def add_paragraph(self, template: str, /, **fields: TemplateArgument) -> None:
        self.add_blocks(Paragraph(self.format_text(template, **fields)))

    def add_conclusion(self, *paragraphs: Text) -> None:
        self.add_blocks(Note("Conclusion", list(map(Paragraph, paragraphs))))

    def add_math(self, math: Math) -> None:
        self.add_blocks(EquationChain(math))

    def add_blocks(self, *blocks: Block) -> None:
        self.sections[-1].blocks += blocks

    def add_figure(self, caption: str, draw: Callable[..., Any], *arguments: Any) -> None:
        """Add a figure. `draw(*arguments)` is called only if the output format shows figures."""
        if self.can_be_plotted:
            self.add_blocks(Figure(self.format_text(caption), lambda: draw(*arguments)))

    def add_table(
        self,
        header: Sequence[Text],
        rows: Sequence[Sequence[TableEntry]],
        caption: Text = "",
        totals: int = 0,
    ) -> None:
        """Add a table of decimals whose last `totals` rows are totals."""
        self.add_blocks(
            Table(
                header,
                [[self.formatter.format_decimal_cell(entry) for entry in row] for row in rows],
                caption,
                total_row_count=totals,
            )
        )
        values = (entry for row in rows for entry in row if isinstance(entry, Value) and is_number(entry))
        if totals and not self.are_displayed_exactly(*values):
            self.add_paragraph("The entries are rounded. The last row comes from their unrounded values.")

    # Calculations

    def add_calculation(
        self,
        name: Math | None,
        formula: Callable[..., Math],
        *arguments: Math,
        general_form: Math | None = None,
        value: Value | None = None,
    ) -> BoundSymbol:
        """Add the calculation of `formula` on `arguments`. Long sums show only `general_form`."""
        if general_form is not None and value is not None and len(arguments) > 2 * MAX_TERM_COUNT + 2:
            return self.add_result(name, general_form, value)
        return self.add_expression(
            name, self.apply_formula(formula, *arguments), general_form=general_form, value=value
        )

    def apply_formula(self, formula: Callable[..., Math], *arguments: Math) -> Math:
        """Call a catalogue `formula` on `arguments`, and record its lesson, if any, for citation."""
        if (entry := CATALOGUE[formula]).lesson:
            self._cited_lessons.setdefault(entry.lesson, entry.wording)
        return formula(*arguments)

    def add_expression(
        self,
        name: Math | None,
        formula: Math,
        *,
        general_form: Math | None = None,
        value: Value | None = None,
    ) -> BoundSymbol:
        line, result = calculation.build_calculation(
            name, formula, self.digits, general_form=general_form, value=value
        )
        self._add_chain(line, list_leaves(formula), None if name is None else result)
        if isinstance(result.value, Undefined):
            self._reported_reasons.add(result.value.reason)
        return result

    def add_result(self, name: Math | None, general_form: Math, value: Value) -> BoundSymbol:
        """Add `general_form` and its `value` without the substitution steps."""
        self.add_expression(name, BoundSymbol(general_form, value))
        return BoundSymbol(name or general_form, value)

    def add_value(self, quantity: BoundSymbol) -> BoundSymbol:
        self._add_chain(calculation.build_value_chain(quantity, self.digits), [], quantity)
        return quantity

    def add_interval(self, estimate: Math, margin: Math, std_error: Math | None = None) -> None:
        """Add `estimate` ± `margin`. If `std_error` is given, `margin` is its multiplier."""
        if std_error is not None:
            margin = self.apply_formula(inference.compute_margin_of_error, margin, std_error)
        self._add_chain(
            calculation.build_interval(estimate, margin, self.digits), list_leaves(estimate + margin), None
        )

    def _add_chain(
        self, chain: EquationChain, operands: Iterable[BoundSymbol], result: BoundSymbol | None
    ) -> None:
        """Add `chain`, and record what it uses and calculates."""
        section = self.sections[-1]
        index = len(section.blocks)
        section.operands[index] = [str(operand.symbol) for operand in operands]
        if result is not None:
            symbol = str(result.symbol)
            names = frozenset(map(fold_name, [symbol, self._standard_names.get(symbol, symbol)]))
            section.results.append(SectionResult(symbol, names, self._format_argument(result), index))
        self.add_blocks(chain)

    @cached_property
    def _standard_names(self) -> dict[str, str]:
        """The name in `solve` of each symbol that the notation renames."""
        return {str(self.notation[name]): name for name in DEFAULT_SYMBOLS}

    # Inline values

    def format_value(self, value: Value) -> Math:
        return (
            UprightText(UNDEFINED_TEXT)
            if isinstance(value, Undefined)
            else displayed_values.format_inline(value, self.digits)
        )

    def format_values(self, values: Sequence[Value]) -> Text:
        return insert_separators(map(self.format_value, values))

    def format_range(self, lower: Value, upper: Value) -> Text:
        return self.format_text("between {lower} and {upper}", lower=lower, upper=self.format_value(upper))

    def are_displayed_exactly(self, *values: Value) -> bool:
        """Return whether all `values` are displayed without rounding."""
        return all(
            isinstance(value, Undefined) or displayed_values.is_displayed_exactly(value, self.digits)
            for value in values
        )

    def _explain_undefined_cells(self) -> None:
        for reason in self.formatter.undefined_reasons:
            if reason not in self._reported_reasons:
                self._reported_reasons.add(reason)
                self.add_paragraph("Some entries are undefined because {reason}.", reason=reason)

    def _format_argument(self, argument: TemplateArgument) -> Text:
        if isinstance(argument, BoundSymbol):
            is_defined = not isinstance(argument.value, Undefined)
            return (
                displayed_values.format_equation(argument, self.digits)
                if is_defined
                else [argument.symbol, f" {UNDEFINED_TEXT}"]
            )
        if isinstance(argument, Value):
            return ["" if self.are_displayed_exactly(argument) else "about ", self.format_value(argument)]
        return argument


class SolutionBuilder(CalculationBuilder):
    """The builder for the solution of one `fit`, with the symbols of its sample size and sums of squares."""

    def __init__(self, fit: Fit, digits: int, notation: Notation) -> None:
        super().__init__(fit.alpha, digits, notation)
        self.fit = fit
        self.n = bind_count(notation["n"], fit.n)
        self.sst = BoundSymbol(notation["SST"], fit.ss_total)
        self.error = self._residual = AnovaRow(
            BoundSymbol(notation["SSE"], fit.ss_error),
            bind_count(format_df_symbol(notation.get_row_label("error").lower()), fit.df_error),
            BoundSymbol(notation["MSE"], fit.ms_error),
        )
        label = fit.model.response.label
        self._template_defaults |= {
            "response": "the response" if label == RESPONSE_LABEL else Emphasis(label),
            "n": self.n,
        }
        symbol_clause = "" if label == "y" else ", {y},"
        self._template_defaults["observations"] = self.format_text(
            "observations" + symbol_clause + " of {response}"
        )

    @property
    def is_small(self) -> bool:
        """Whether the fit has raw observations, and at most MAX_ROW_COUNT of them."""
        return self.fit.n <= MAX_ROW_COUNT and self.fit.model.has_raw_data

    @property
    def is_numeric(self) -> bool:
        return not self.fit.model.response.is_symbolic

    @cached_property
    def can_be_plotted(self) -> bool:
        """Whether the data are numeric and within floating-point range."""
        model = self.fit.model
        magnitudes = [
            column.numbers.compute_max_magnitude() for column in (*model.response.parts, *model.covariates)
        ]
        return self.is_numeric and all(
            max(magnitude, 1 / magnitude) < MAX_PLOT_MAGNITUDE for magnitude in magnitudes if magnitude
        )

    def bind_error(self, error: ErrorTerm) -> AnovaRow:
        """Return the symbols of `error`: the notation's for the residual, otherwise named after its label."""
        if error is self.fit.error:
            return self._residual
        if self.fit.model.is_one_way and not error.combination:
            symbols = self.notation["SSTR"], format_df_symbol(error.label), self.notation["MSTR"]
        else:
            label = UprightText("synth" if error.combination else error.label)
            symbols = make_symbol("SS", label), make_symbol("df", label), make_symbol("MS", label)
        return AnovaRow(
            *map(BoundSymbol, symbols, (error.sum_of_squares, error.df, error.mean_square), strict=True)
        )

    @contextmanager
    def use_error(self, error: ErrorTerm) -> Iterator[None]:
        """Set `self.error` to the symbols of `error` for the steps that are added in this context."""
        previous_error, self.error = self.error, self.bind_error(error)
        try:
            yield
        finally:
            self.error = previous_error
