"""The report and the worked solution of a problem without raw data."""

from collections.abc import Iterable, Iterator, Sequence

from exactstat.relations.problems.identifiers import parse_index
from exactstat.relations.problems.problem import ProblemSolution
from exactstat.relations.solver.derivation_paths import DerivationPath
from exactstat.relations.solver.network import Quantity, QuantityKind
from exactstat.relations.statistics import Topic
from exactstat.render.document import (
    Block,
    Cell,
    ChainStep,
    Document,
    EquationChain,
    Heading,
    Paragraph,
    Table,
    Text,
)
from exactstat.render.math import Math, Sum, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import format_equation, format_inline, is_displayed_exactly
from exactstat.solutions.negative_estimates import describe_negative_estimate
from exactstat.solutions.notation import Notation, read_notation
from exactstat.solutions.solver_reports.block_design import render_block_design
from exactstat.solutions.solver_reports.conflicts import build_contradiction_note, build_rounding_note
from exactstat.solutions.solver_reports.path_renderer import PathRenderer
from exactstat.solutions.solver_reports.symbols import build_quantity_symbol
from exactstat.solutions.solver_reports.tables import SolverTableBuilder
from exactstat.solutions.solver_reports.undetermined import render_undetermined
from exactstat.solutions.value_formatting import TableFormatter, format_input_value

MODEL_TITLES = {
    "one-way": "One-way analysis of variance",
    "blocks": "Randomized block design",
    "regression": "Regression",
    "nested": "Comparison of nested models",
    "incomplete-blocks": "Balanced incomplete blocks",
    "two-level": "An effect in a two-level design",
    "random": "One random factor",
    "random-crossed": "Two crossed random factors",
    "random-nested": "One random factor nested in another",
}

_EQUAL_MEANS = "the treatment means are all equal"
_NULL_HYPOTHESES = {
    "one-way": _EQUAL_MEANS,
    "blocks": _EQUAL_MEANS,
    "incomplete-blocks": _EQUAL_MEANS,
    "two-level": "the effect is zero",
    "random": "the variance of the treatments is zero",
    "regression": "every slope is zero",
    "nested": "every dropped coefficient is zero",
}

# Keyed by the sign of p − α: the comparison of F, the comparison of p, and the decision.
_OUTCOMES = {
    -1: (" exceeds ", " is below ", "Reject"),
    0: (" equals ", " equals ", "The evidence is just enough to reject"),
    1: (" is below ", " exceeds ", "The evidence is not enough to reject"),
}


def build_solver_report(solution: ProblemSolution, digits: int) -> Document:
    builder = _SolverReportBuilder(solution, digits, read_notation())
    return builder.build_document(builder.render_results(), with_symbols=False)


def build_solver_steps(solution: ProblemSolution, digits: int, notation: Notation) -> Document:
    builder = _SolverReportBuilder(solution, digits, notation)
    return builder.build_document(builder.render_worked_results(), with_symbols=True)


def build_selected_solver_steps(
    solution: ProblemSolution,
    digits: int,
    notation: Notation,
    quantities: Sequence[Quantity],
    *,
    shows_design: bool,
) -> Document:
    """Work only `quantities` and what they need. With `shows_design`, also construct the blocks."""
    builder = _SolverReportBuilder(solution, digits, notation)
    paths = [solution.paths[quantity] for quantity in quantities if quantity in solution.paths]
    undefined: list[Block] = [
        Paragraph(f"{quantity.name} is {solution.undefined[quantity]!r}.")
        for quantity in quantities
        if quantity in solution.undefined
    ]
    results = [
        *_build_section("A design", render_block_design(builder.values) if shows_design else []),
        *_build_section("Working", [*builder.path_renderer.render_paths(paths), *undefined]),
    ]
    return builder.build_document(results, with_symbols=True, lists_undetermined=False)


class _SolverReportBuilder:
    def __init__(self, solution: ProblemSolution, digits: int, notation: Notation) -> None:
        self.solution = solution
        self.model = solution.model
        self.digits = digits
        self.notation = notation
        self.printer = TableFormatter(digits)
        self.tables = SolverTableBuilder(solution, notation, self.printer)
        self.path_renderer = PathRenderer(self._get_symbol, digits)
        self.values = {quantity.name: path.value for quantity, path in solution.paths.items()}

    def build_document(
        self, results: Iterable[Block], *, with_symbols: bool, lists_undetermined: bool = True
    ) -> Document:
        solution = self.solution
        blocks: list[Block] = [Heading("Given"), self._build_givens_table(with_symbols)]
        if solution.contradiction is not None:
            blocks.append(build_contradiction_note(solution.contradiction, self.model, self.path_renderer))
        else:
            has_decimals = any(given.is_decimal for given in solution.givens)
            caveat = ": a rounded one passes its error on" if has_decimals else ""
            blocks.append(Paragraph(f"The givens are taken at face value{caveat}."))
            if solution.redundant_givens:
                blocks.append(build_rounding_note(solution, self.path_renderer))
            blocks += [
                *results,
                *_build_section(
                    "Still open", render_undetermined(solution, self.digits) if lists_undetermined else []
                ),
                *self.printer.build_footnotes(),
            ]
        return Document(MODEL_TITLES[self.model.kind], blocks)

    def render_results(self) -> Iterator[Block]:
        for topic in Topic:
            yield from _build_section(topic.value, self._render_summary(topic))
        rows: list[list[Cell]] = [
            [
                path.quantity.name,
                self.printer.format_exact_cell(path.value),
                self.model.describe_quantity(path.quantity),
            ]
            for topic in Topic
            for path in self._list_derived_paths(topic)
            if path.quantity not in self.tables.tabulated
        ]
        if rows:
            yield Heading("What else follows" if self.tables.tabulated else "What follows")
            yield Table(["Name", "Value", "Meaning"], rows)

    def render_worked_results(self) -> Iterator[Block]:
        for topic in Topic:
            yield from _build_section(
                topic.value,
                [
                    *self.path_renderer.render_paths(self._list_derived_paths(topic)),
                    *self._render_summary(topic),
                ],
            )

    def _get_symbol(self, quantity: Quantity) -> Math:
        return build_quantity_symbol(quantity, self.notation)

    def _list_derived_paths(self, topic: Topic) -> list[DerivationPath]:
        """Return the derived paths of `topic`, in the order of calculation by hand."""
        definitions = list(self.model.definitions.values())

        def get_sort_key(path: DerivationPath) -> tuple[list[int], bool, int, int]:
            definition = self.model.definitions[path.quantity.symbol]
            stage = 0 if topic is Topic.PREDICTION else definition.stage
            index = parse_index(path.quantity.index or ("1" if definition.key == "t" else ""))
            return index, definition.kind is not QuantityKind.COUNT, stage, definitions.index(definition)

        paths = (path for path in self.solution.paths.values() if not path.is_given)
        return sorted(
            (path for path in paths if self.model.definitions[path.quantity.symbol].topic is topic),
            key=get_sort_key,
        )

    def _build_givens_table(self, with_symbols: bool) -> Table:
        rows: list[list[Cell]] = []
        for given in self.solution.givens:
            quantity = self.model(*given.key)
            name: Text = self._get_symbol(quantity) if with_symbols else quantity.name
            description = self.model.describe_quantity(quantity)
            if given.identifier in self.model.assumed_counts:
                description += f" (assumed, because {self.model.assumed_counts[given.identifier][1]})"
            elif given.identifier not in (quantity.name, str(name)):
                description += f" (given as {given.identifier})"
            rows.append([name, format_input_value(given.value), description])
        return Table(["Name", "Value", "Read as"], rows, align="lrl")

    def _render_summary(self, topic: Topic) -> Iterator[Block]:
        yield from self.tables.render_topic(topic)
        if topic is Topic.EQUATION:
            yield from self._render_fitted_equation()
        elif topic is Topic.TABLE:
            yield from self._render_decision()
        elif topic is Topic.COMPONENTS:
            for quantity, path in self.solution.paths.items():
                if quantity.name.startswith("sigma2_") and path.value < 0:
                    yield Paragraph(describe_negative_estimate(self.model.describe_quantity(quantity)))

    def _render_fitted_equation(self) -> Iterator[Block]:
        count = self.model.resolve_count("predictors")
        if count is None or not all(f"b{term}" in self.values for term in range(count + 1)):
            return
        coefficients = [self.values[f"b{term}"] for term in range(count + 1)]
        terms = []
        for term, value in enumerate(coefficients):
            magnitude = format_inline(abs(value), self.digits)
            predictor = make_symbol("x", term if count > 1 else None)
            terms.append(("−" if value < 0 else "+", magnitude * predictor if term else magnitude))
        sign = "=" if all(is_displayed_exactly(value, self.digits) for value in coefficients) else "≈"
        yield EquationChain(make_symbol("ŷ"), [ChainStep(sign, Sum(tuple(terms)))])

    def _render_decision(self) -> Iterator[Block]:
        names = ("F", "F_critical", "p_value", "alpha")
        if not all(name in self.values for name in names):
            return
        f, critical, p, alpha = (
            format_equation(BoundSymbol(self._get_symbol(self.model(name)), self.values[name]), self.digits)
            for name in names
        )
        hypothesis = f"the hypothesis that {_NULL_HYPOTHESES[self.model.kind]}"
        if self.model.resolve_count("predictors") == 1 and self.model.kind == "regression":
            hypothesis = hypothesis.replace("every", "the")
        f_comparison, p_comparison, decision = _OUTCOMES[
            (self.values["p_value"] - self.values["alpha"]).compute_sign() or 0
        ]
        conditions = "The test rests on independent, normal errors with one variance."
        yield Paragraph(
            [
                f,
                f_comparison,
                critical,
                ", and ",
                p,
                p_comparison,
                alpha,
                f". {decision} {hypothesis}. {conditions}",
            ]
        )


def _build_section(title: str, blocks: Iterable[Block]) -> list[Block]:
    blocks = list(blocks)
    return [Heading(title), *blocks] if blocks else []
