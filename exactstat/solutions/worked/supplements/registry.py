"""The table of supplements: the key of each, and the function that adds it."""

from exactstat.linear.analysis import Analysis
from exactstat.linear.decomposition.design import Design
from exactstat.solutions.worked import balanced
from exactstat.solutions.worked.solution_builder import SolutionBuilder
lazy from exactstat.solutions.worked.regression.measures import add_variance_interval
lazy from exactstat.solutions.worked.supplements import influence, models, residuals, summaries


def register_supplements(builder: SolutionBuilder, analysis: Analysis) -> None:
    """Register the supplements that apply to `analysis`. None is computed until it is selected."""
    model, register = builder.fit.model, builder.register_supplement
    is_anova = analysis.command == "anova" and analysis.effects is None
    assumes_equal_variances = analysis.robust is None
    if assumes_equal_variances:
        register("error-variance", lambda: add_variance_interval(builder))
        register("variance-bound", lambda: models.add_variance_bound(builder))
    if analysis.tests and assumes_equal_variances:
        register("restricted-model", lambda: models.add_restricted_models(builder, analysis.tests))
    if analysis.command == "regress" and model.intercept and model.terms and not model.factors:
        register("centred", lambda: models.add_centred_model(builder))
    if analysis.groups and analysis.random_effects is None:
        register("estimates", lambda: summaries.add_treatment_effects(builder, analysis.groups))
    if is_anova and model.is_additive_in_factors(2) and balanced.is_applicable(analysis):
        register("blocking", lambda: summaries.add_blocking_comparison(builder))
    if not (model.has_raw_data and builder.is_numeric):
        return
    if model.factors and model.weights is None:
        register("exploration", lambda: summaries.add_exploration(builder))
    register("residual-plots", lambda: residuals.add_residual_plots(builder))
    register("independence", lambda: residuals.add_runs_test(builder))
    register("constant-variance", lambda: residuals.add_breusch_pagan_test(builder))
    register("normality", lambda: residuals.add_shapiro_wilk_test(builder))
    for key in ("outliers", "high-leverage", "cooks-distance", "dffits"):
        register(key, lambda key=key: influence.add_ranking(builder, key))  # type: ignore[misc]
    if model.covariates and model.random_effects is None and assumes_equal_variances:
        register("dfbetas", lambda: influence.add_dfbetas(builder))
        register("added-variable", lambda: influence.add_added_variable_plots(builder))
    if Design.from_terms(model.terms, model.intercept).width - model.intercept > 1:
        register("vif", lambda: influence.add_collinearity(builder))
