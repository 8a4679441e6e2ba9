"""The hypotheses tested for one factor or term, in symbols and in text."""

from exactstat.linear import model_structure
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaTable
from exactstat.linear.inference.term_tests import select_adjustment_terms
from exactstat.linear.model import Factor, ModelTerm, collect_variables
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Math, UprightText, make_list, make_relation, make_symbol
from exactstat.solutions.worked.decisions import HypothesisStatements, add_hypotheses
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import build_equal_means, build_subscripts


def add_term_hypotheses(builder: SolutionBuilder, table: AnovaTable, term: ModelTerm) -> HypothesisStatements:
    """Add the hypotheses about the means of a fixed `term`, or about the variance of a random one."""
    if term in builder.fit.model.fixed_terms:
        statements = describe_term_hypotheses(builder, table, term)
        add_hypotheses(builder, statements, format_null_hypothesis(builder.fit, table, term))
        return statements
    statements = HypothesisStatements(
        builder.format_text("{term} adds nothing to the variance of {response}", term=Emphasis(term.label)),
        builder.format_text("{term} adds to the variance of {response}", term=Emphasis(term.label)),
    )
    variance = make_symbol("σ", UprightText(term.label), 2)
    add_hypotheses(builder, statements, make_relation(variance, "=", 0), make_relation(variance, ">", 0))
    return statements


def format_null_hypothesis(fit: Fit, table: AnovaTable, term: ModelTerm) -> Math | None:
    if not table.types_agree or len(term.variables) != 1 or not term.factors:
        return None
    (factor,) = term.factors
    subscripts = build_subscripts(factor.levels)
    used_subscripts = {
        str(subscript)
        for other in fit.model.factors
        if other is not factor
        for subscript in build_subscripts(other.levels)
    }
    if not used_subscripts.isdisjoint(map(str, subscripts)):
        subscripts = [make_list(UprightText(factor.label), subscript) for subscript in subscripts]
    return build_equal_means(subscripts)


def describe_factor_hypotheses(builder: SolutionBuilder, factor: Factor) -> HypothesisStatements:
    null_scope: Text
    if len(factor.levels) == 2 and factor.label == "group":
        null_scope, alternative_scope = (
            ["for ", format_text_list(factor.levels)],
            format_text_list(factor.levels),
        )
    elif len(factor.levels) == 2:
        null_scope, alternative_scope = (
            ["at both ", describe_levels(factor)],
            ["the two ", describe_levels(factor)],
        )
    elif factor.label == "group":
        null_scope, alternative_scope = ["in every group"], "at least two groups"
    else:
        null_scope, alternative_scope = (
            ["at every level of ", Emphasis(factor.label)],
            ["at least two ", describe_levels(factor)],
        )
    return HypothesisStatements(
        builder.format_text("the mean of {response} is the same {where}", where=null_scope),
        builder.format_text("the mean of {response} differs between {which}", which=alternative_scope),
    )


def describe_levels(factor: Factor) -> Text:
    return "groups" if factor.label == "group" else ["levels of ", Emphasis(factor.label)]


def _describe_conditioning(fit: Fit, table: AnovaTable, term: ModelTerm) -> Text:
    """Describe how the test of `term` treats other terms: averaged over, fixed at 0, adjusted for or
    ignored.
    """
    terms = fit.model.fixed_terms
    adjusting_terms = select_adjustment_terms(terms, term, table.ss_type)
    interacting_variables = model_structure.list_interacting_variables(fit, term)
    fixed_variables = interacting_variables if table.types_agree or table.ss_type == 3 else []
    separate_terms = [
        t
        for t in terms
        if not t.contains_term(term) and not t.variable_set <= {*term.variable_set, *fixed_variables}
    ]
    # A variable that occurs only in higher-order terms, as a nested factor does, is in neither fit.
    excluded_labels = [
        variable.label
        for variable in interacting_variables
        if variable not in (*fixed_variables, *collect_variables(separate_terms))
    ]
    separate_terms = [] if table.types_agree else separate_terms
    phrases = {
        (", averaged over ", ""): [
            variable.label for variable in fixed_variables if isinstance(variable, Factor)
        ],
        (", with ", " at 0"): [
            variable.label for variable in fixed_variables if not isinstance(variable, Factor)
        ],
        (", allowing for ", ""): [t.label for t in separate_terms if t in adjusting_terms],
        (", ignoring ", ""): [
            *(t.label for t in separate_terms if t not in adjusting_terms),
            *excluded_labels,
        ],
    }
    return [
        [prefix, format_text_list(list(map(Emphasis, labels))), suffix]
        for (prefix, suffix), labels in phrases.items()
        if labels
    ]


def describe_term_hypotheses(
    builder: SolutionBuilder, table: AnovaTable, term: ModelTerm
) -> HypothesisStatements:
    names = [Emphasis(variable.label) for variable in term.variables]
    conditioning = _describe_conditioning(builder.fit, table, term)

    def build_statements(null: str, alternative: str, **fields: Text) -> HypothesisStatements:
        return HypothesisStatements(
            [builder.format_text(null, **fields), conditioning],
            [builder.format_text(alternative, **fields), conditioning],
        )

    if len(names) == 1 and term.factors:
        unconditional = describe_factor_hypotheses(builder, term.factors[0])
        return HypothesisStatements(
            [unconditional.null, conditioning], [unconditional.alternative, conditioning]
        )
    if len(names) == 1:
        # If the model also has a function of the column, such as x², its coefficient is not a slope.
        is_slope = not any(
            model_structure.has_shared_source_column(builder.fit, variable) for variable in term.covariates
        )
        subject = "the slope of {response} on {name}" if is_slope else "the coefficient of {name}"
        return build_statements(subject + " is 0", subject + " is not 0", name=names)

    outer = model_structure.list_nesting_variables(builder.fit, term)
    inner = [Emphasis(variable.label) for variable in term.variables if variable not in outer]
    if not outer and len(names) == 2:
        return build_statements(
            "the effect of {first} on {response} does not depend on {second}",
            "the effect of {first} on {response} depends on {second}",
            first=names[0],
            second=names[1],
        )
    if not outer:
        return build_statements(
            "the interaction of {rest} does not depend on {first}",
            "the interaction of {rest} depends on {first}",
            first=names[0],
            rest=format_text_list(names[1:]),
        )
    if len(inner) == 1 and all(variable in term.factors for variable in outer):
        return build_statements(
            "the mean of {response} does not depend on {inner} within any level of {outer}",
            "the mean of {response} depends on {inner} within at least one level of {outer}",
            inner=inner,
            outer=":".join(variable.label for variable in outer),
        )
    return build_statements(
        "{name} adds nothing to the model", "{name} helps to predict {response}", name=Emphasis(term.label)
    )
