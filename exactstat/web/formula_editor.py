"""Read the role of each column from a formula, and change one role while keeping the rest of the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from exactstat.errors import InputError
from exactstat.linear.formula.syntax import CallExpression, FormulaExpression, NameExpression
from exactstat.linear.formula.terms import NO_RESPONSE, ModelFormula

MAX_INTERACTION_COUNT = 30


def quote_name(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


@dataclass(frozen=True)
class FormulaVariable:
    """A response or an operand of a term. `function` is the outermost call, such as "C"."""

    text: str
    column_names: frozenset[str]
    function: str = ""
    is_bare_name: bool = False

    @classmethod
    def from_expression(cls, expression: FormulaExpression) -> FormulaVariable:
        names = frozenset(name.name for name in expression.iterate_names())
        if isinstance(expression, NameExpression):
            return cls(quote_name(expression.name), names, is_bare_name=True)
        if isinstance(expression, CallExpression):
            return cls(expression.label, names, expression.function)
        return cls(expression.label, names)


type VariableTerm = tuple[FormulaVariable, ...]


@dataclass(frozen=True)
class EditableFormula:
    """`right_side` is the text of the terms as it was typed. Only the removal of a term rewrites it."""

    response: FormulaVariable | None = None
    terms: tuple[VariableTerm, ...] = ()
    strata: tuple[tuple[str, ...], ...] = ()
    has_intercept: bool = True
    right_side: str = "1"

    @classmethod
    def from_text(cls, text: str, column_names: Sequence[str]) -> EditableFormula:
        """Parse `text`. Return the empty formula if it is invalid."""
        try:
            formula = ModelFormula.from_text(text, (), allows_no_response=True)
            terms, has_intercept = formula.expand_terms(column_names)
        except InputError:
            return cls()
        has_response = formula.response != NO_RESPONSE
        return cls(
            FormulaVariable.from_expression(formula.response) if has_response else None,
            tuple(tuple(map(FormulaVariable.from_expression, term)) for term in terms),
            formula.strata,
            has_intercept,
            text[text.index("~", formula.response.span.end) + 1 :].strip(),
        )

    @property
    def text(self) -> str:
        return f"{self.response.text if self.response else ''} ~ {self.right_side}".strip()

    @property
    def variables(self) -> list[FormulaVariable]:
        return list(dict.fromkeys(*term for term in self.terms))

    @property
    def column_names(self) -> set[str]:
        return {*item.column_names for item in (*self.variables, self.response) if item}

    def remove_columns(self, names: Iterable[str]) -> EditableFormula:
        """Remove the response, the terms and the strata that use any of `names`."""
        names = set(names)
        terms = [term for term in self.terms if all(names.isdisjoint(item.column_names) for item in term)]
        response = self.response if self.response and names.isdisjoint(self.response.column_names) else None
        strata = tuple(stratum for stratum in self.strata if names.isdisjoint(stratum))
        if len(terms) == len(self.terms):
            return replace(self, response=response)
        return replace(self, response=response, strata=strata)._replace_terms(terms)

    def set_response(self, name: str) -> EditableFormula:
        # A dot would expand to other columns once the response changes.
        formula = self._replace_terms(self.terms) if "." in self.right_side else self
        response = FormulaVariable(quote_name(name), frozenset([name]))
        return replace(formula.remove_columns([name]), response=response)

    def set_predictor(self, name: str, variable_text: str) -> EditableFormula:
        """Write the column `name` as `variable_text`, in its interactions too, or add it as a new term."""
        variable = FormulaVariable(variable_text, frozenset([name]))
        if not any(item.column_names == {name} for item in self.variables):
            is_response = self.response is not None and name in self.response.column_names
            return replace(self, response=None if is_response else self.response)._append_term((variable,))
        terms = (
            tuple(dict.fromkeys(variable if item.column_names == {name} else item for item in term))
            for term in self.terms
        )
        return self._replace_terms(list(dict.fromkeys(terms)))

    def list_interactions(self) -> dict[str, VariableTerm]:
        """Return the possible interactions by label, order by order while they fit MAX_INTERACTION_COUNT."""
        variables = self.variables
        interactions: list[VariableTerm] = []
        for order in range(2, len(variables) + 1):
            terms = list(combinations(variables[: MAX_INTERACTION_COUNT + 1], order))
            if len(interactions) + len(terms) > MAX_INTERACTION_COUNT:
                break
            interactions += [term for term in terms if _has_distinct_columns(term)]
        return {" × ".join(item.text for item in term): term for term in interactions}

    def has_term(self, term: VariableTerm) -> bool:
        return any(set(term) == set(other) for other in self.terms)

    def set_interaction(self, term: VariableTerm, is_included: bool) -> EditableFormula:
        if is_included:
            return self if self.has_term(term) else self._append_term(term)
        return self._replace_terms([other for other in self.terms if set(other) != set(term)])

    def _append_term(self, term: VariableTerm) -> EditableFormula:
        prefix = "" if self.right_side == "1" else f"{self.right_side} + "
        return replace(self, terms=(*self.terms, term), right_side=prefix + _format_term(term))

    def _replace_terms(self, terms: Sequence[VariableTerm]) -> EditableFormula:
        # The parser adds the strata to the terms, so they are written only inside Error().
        strata = list(map(set, self.strata))
        fixed_terms = [term for term in terms if {*item.column_names for item in term} not in strata]
        variables = list(dict.fromkeys(*term for term in fixed_terms))
        if len(fixed_terms) == 2 ** len(variables) - 1:
            summands = [" * ".join(item.text for item in variables) or "1"]
        else:
            summands = list(map(_format_term, fixed_terms))
        if self.strata:
            stratum_texts = (":".join(map(quote_name, stratum)) for stratum in self.strata)
            summands.append(f"Error({' + '.join(stratum_texts)})")
        right_side = " + ".join(summands) + ("" if self.has_intercept else " - 1")
        return replace(self, terms=tuple(terms), right_side=right_side)


def _format_term(term: VariableTerm) -> str:
    return ":".join(item.text for item in term)


def _has_distinct_columns(term: VariableTerm) -> bool:
    names = [*item.column_names for item in term]
    return len(set(names)) == len(names)
