"""Standard hypotheses whose omission may explain a refuted step."""

from collections.abc import Iterator
from dataclasses import replace

from exactstat.proofs.core.language.properties import INTERCEPT, expand_property
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import ONE, SizeValue, SymbolReference

MAX_MATRIX_COUNT = 4


def list_standard_hypotheses(givens: Givens, statement: Statement) -> Iterator[tuple[str, Givens]]:
    """Yield each candidate hypothesis as a description that completes "true if", with `givens` extended by
    it.
    """
    labels = {(label, *h.statement.symbols) for h in givens.hypotheses for label in h.labels}
    referenced_symbols = statement.symbols.union(
        *(distribution.mean.symbols for distribution in givens.distributions.values())
    )
    matrices = [
        symbol for symbol in givens.symbols if symbol in referenced_symbols and ONE not in symbol.shape
    ]
    for symbol in matrices[:MAX_MATRIX_COUNT]:
        if symbol.shape[0] == symbol.shape[1]:
            descriptions = {
                "symmetric": f"{symbol.name} is symmetric",
                "invertible": f"{symbol.name} is invertible",
            }
        else:
            descriptions = {"full column rank": f"{symbol.name} has full column rank"}
            if givens.find_symbol(INTERCEPT) is None:
                descriptions["with intercept"] = "the model has an intercept"
        for name, description in descriptions.items():
            if (name, symbol) not in labels:
                extended_givens, statements = expand_property(givens, name, SymbolReference(symbol))
                yield (
                    description,
                    extended_givens.add_hypotheses(
                        *(Hypothesis(property_statement, 0) for property_statement in statements)
                    ),
                )
    if any(symbol.is_random and not givens.distributions[symbol].is_normal for symbol in statement.symbols):
        distributions = {
            symbol: replace(distribution, is_normal=True)
            for symbol, distribution in givens.distributions.items()
        }
        yield "the noise is normal", replace(givens, distributions=distributions)
    if not givens.are_independent(frozenset(symbol for symbol in statement.symbols if symbol.is_random)):
        yield (
            "the sources of noise are independent",
            replace(givens, independent_groups=(frozenset(givens.distributions),)),
        )
    for size in givens.sizes:
        if size.parents:
            common_size = size._replace(name=size.name._replace(subscript=("*",)), parents=())
            equality = Hypothesis(Statement("=", (SizeValue(size), SizeValue(common_size))), 0)
            yield (
                "the groups are of equal size",
                replace(givens, sizes=(common_size, *givens.sizes)).add_hypotheses(equality),
            )
