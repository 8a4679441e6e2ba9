"""Seeded designs with random effects, and a floating-point oracle that works on n × n matrices."""

import random
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

import exactstat as es


@dataclass(frozen=True)
class DesignTemplate:
    """Factors and terms are strings of one-letter names. `nests` gives unique labels to a nested factor."""

    formula: str
    fixed_terms: str
    random_terms: str
    random_factors: str | None
    nests: tuple[str, ...] = ()


TEMPLATES = {
    "one_way": DesignTemplate("y ~ a", "", "a", "a"),
    "crossed": DesignTemplate("y ~ a*b", "", "a b ab", "a,b"),
    "mixed": DesignTemplate("y ~ a*b", "a", "b ab", "b"),
    "nested": DesignTemplate("y ~ a/b/c", "a", "ab abc", "b,c"),
    "three_way": DesignTemplate("y ~ a*b*c", "a", "b c ab ac bc abc", "b,c"),
    "split_plot": DesignTemplate("y ~ b*c + Error(a/b)", "b c bc", "a ab", None),
    "repeated": DesignTemplate("y ~ a*c + Error(b)", "a c ac", "ab", None, nests=("ab",)),
}


def generate_data(template, seed, is_balanced):
    rng = random.Random(f"{template.formula} {seed}")
    factors = sorted(set(template.fixed_terms + template.random_terms) - {" "})
    cells = product(*(range(rng.randint(2, 4 if len(factors) < 3 else 3)) for _ in factors))
    cell_size, effects = rng.randint(2, 3), {}
    data = {name: [] for name in (*factors, "y")}
    for cell in cells:
        levels = {factor: f"{factor}{level}" for factor, level in zip(factors, cell, strict=True)}
        for parent, child in template.nests:
            levels[child] += levels[parent]
        keys = [tuple(map(levels.get, term)) for term in template.random_terms.split()]
        mean = sum(effects.setdefault(key, rng.randint(-40, 40)) for key in keys)
        for _ in range(cell_size if is_balanced else rng.randint(1, 3) + (not any(cell))):
            for name, value in (levels | {"y": mean + rng.randint(0, 30)}).items():
                data[name].append(value)
    return data


def fit_template(template, data, **options):
    return es.anova(data, template.formula, random=template.random_factors, **options)


def build_indicators(data, term):
    keys = list(zip(*(data[factor] for factor in term), strict=True)) if term else [()] * len(data["y"])
    return np.array([[key == cell for cell in sorted(set(keys))] for key in keys], float)


def build_sum_coded_columns(data, term):
    columns = np.ones((len(data["y"]), 1))
    for factor in term:
        indicators = build_indicators(data, factor)
        contrasts = indicators[:, :-1] - indicators[:, -1:]
        columns = np.einsum("ij,ik->ijk", columns, contrasts).reshape(len(columns), -1)
    return columns


def build_projection(data, terms, build_columns=build_indicators):
    columns = np.hstack([build_columns(data, term) for term in ("", *terms)])
    return columns @ np.linalg.pinv(columns, rcond=1e-9)


class Oracle:
    """Each mean square is y'Ay, and its expectation is tr(AV) for the covariance matrix V of y."""

    def __init__(self, template, data, ss_type=2, is_restricted=False):
        self.y, self.random_terms = np.array(data["y"], float), template.random_terms.split()
        terms = sorted([*template.fixed_terms.split(), *self.random_terms], key=len)
        identity = np.identity(len(self.y))
        self.covariances = {
            term: self._build_covariance(template, data, term, is_restricted) for term in self.random_terms
        } | {"Error": identity}

        projections = {"Error": identity - build_projection(data, terms)}
        build_columns = build_sum_coded_columns if ss_type == 3 else build_indicators
        for index, term in enumerate(terms):
            given = {
                1: terms[:index],
                2: [other for other in terms if not set(term) <= set(other)],
                3: [other for other in terms if other != term],
            }[ss_type]
            full, reduced = (
                build_projection(data, model, build_columns) for model in ([*given, term], given)
            )
            projections[term] = full - reduced
        self.dfs = {term: round(np.trace(matrix)) for term, matrix in projections.items()}
        self.forms = {term: matrix / self.dfs[term] for term, matrix in projections.items()}
        self.mean_squares = {term: self.y @ form @ self.y for term, form in self.forms.items()}

    def compute_expectation(self, form):
        return {term: np.trace(form @ covariance) for term, covariance in self.covariances.items()}

    def estimate_variance(self, coefficients):
        """Return the unbiased estimate of the sum of variances with `coefficients`, and its df."""
        terms = list(self.covariances)
        system = np.array([list(self.compute_expectation(self.forms[term]).values()) for term in terms])
        weights = np.linalg.solve(system.T, [coefficients.get(term, 0) for term in terms])
        parts = weights * [self.mean_squares[term] for term in terms]
        return parts.sum(), parts.sum() ** 2 / (parts**2 / [self.dfs[term] for term in terms]).sum()

    def estimate_denominator(self, term):
        return self.estimate_variance(self.compute_expectation(self.forms[term]) | {term: 0})

    @staticmethod
    def _build_covariance(template, data, term, is_restricted):
        """Return ZZ'. Restricted effects are centred over each fixed factor, by inclusion and exclusion."""
        fixed_factors = [factor for factor in term if is_restricted and factor in template.fixed_terms]
        covariance = 0
        for size in range(len(fixed_factors) + 1):
            for averaged in combinations(fixed_factors, size):
                indicators = build_indicators(data, [factor for factor in term if factor not in averaged])
                weight = np.prod([-1 / len(set(data[factor])) for factor in averaged])
                covariance = covariance + weight * indicators @ indicators.T
        return covariance
