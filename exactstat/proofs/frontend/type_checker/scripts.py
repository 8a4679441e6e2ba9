"""What subscripts and superscripts mean: parts of a name, entries, powers and transposes."""

from collections.abc import Sequence
from dataclasses import replace

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import derived_forms
from exactstat.proofs.core.language.terms import (
    ONE,
    ConstantMatrix,
    FunctionApplication,
    GeneralizedInversion,
    Multiplication,
    PiConstant,
    SymbolName,
    Term,
    Transposition,
)
from exactstat.proofs.core.language.traversal import iterate_source_terms
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import Identifier, get_subscript_signs, parse_exponent
lazy from exactstat.proofs.frontend.type_checker.expressions import TypeChecker

GENERALIZED_INVERSE_SCRIPTS = ("-", "+", "†")


def check_name(checker: TypeChecker, identifier: Identifier) -> Term:
    location, signs, superscripts = identifier.location, identifier.signs, identifier.superscripts
    name = SymbolName(identifier.base, identifier.accents, signs)
    is_index = name == SymbolName(name.base) and name.base in (
        *checker.free,
        *(index.name for index in checker.bound),
    )
    if is_index and ((checked_term := checker.find_term(name, location)) is None or checked_term.is_scalar):
        raise MathError(f"{name} is an index here, and an index is not read as a number.", location)
    if superscripts:
        if subscripted_term := checker.find_term(name._replace(superscript=superscripts[0].text), location):
            return apply_superscripts(checker, subscripted_term, superscripts[1:])
        exponent = parse_exponent(superscripts[0]) or 1
        if exponent % 2 == 0 and (square := checker.find_term(name._replace(superscript="2"), location)):
            return apply_superscripts(
                checker, derived_forms.build_power(square, exponent // 2), superscripts[1:]
            )
    if checked_term := checker.find_term(name, location):
        if name == SymbolName("I") and checked_term.is_scalar:
            checker.choices.record_ambiguity(Ambiguity.DECLARED_IDENTITY, location)
        if checker.table.uses_scalar_notation and any(script.text == "'" for script in superscripts):
            checker.choices.record_ambiguity(Ambiguity.PRIME, location)
        return apply_superscripts(
            checker, _apply_implicit_index(checker, identifier, checked_term), superscripts
        )
    if identifier.subscript and "*" in signs[1:-1]:
        bare = check_name(checker, identifier._replace(subscript=None, superscripts=()))
        return apply_shape_subscript(checker, bare, identifier.subscript, superscripts)
    for length in reversed(range(len(signs))):
        stem = name._replace(subscript=signs[:length])
        if superscripts and (
            marked := checker.find_term(stem._replace(superscript=superscripts[0].text), location)
        ):
            return apply_superscripts(
                checker, checker.select_entry(marked, signs[length:], location), superscripts[1:]
            )
        if (
            (checked_term := checker.find_term(stem, location))
            and not checked_term.is_scalar
            and identifier.subscript
        ):
            subscript = replace(identifier.subscript, signs=signs[length:])
            return apply_scripts(checker, checked_term, subscript, superscripts, bracketed=False)
    if identifier.base in ("I", "ones") and not identifier.accents:
        size = checker.check_size(identifier.subscript.formula, location) if identifier.subscript else None
        return apply_superscripts(
            checker,
            checker.build_constant("identity" if identifier.base == "I" else "ones", size, location),
            superscripts,
        )
    if identifier.base == "J" and not identifier.accents:
        size = checker.check_size(identifier.subscript.formula, location) if identifier.subscript else None
        ones = checker.build_constant("ones", size, location)
        is_square = checker.choices.is_usual(Ambiguity.ONES, None, location)
        return apply_superscripts(
            checker, Multiplication(ones, Transposition(ones)) if is_square else ones, superscripts
        )
    if name == SymbolName("pi") and _has_explicit_givens(checker):
        return apply_superscripts(checker, PiConstant(), superscripts)
    if name == SymbolName("e") and len(superscripts) == 1 and _is_real_exponent(checker, superscripts[0]):
        return FunctionApplication("exp", _check_exponent(checker, superscripts[0]))
    raise checker.build_undeclared_error(identifier)


def _apply_implicit_index(checker: TypeChecker, identifier: Identifier, term: Term) -> Term:
    """Where the data are declared entry by entry, a vector's name may stand for its entry."""
    is_vector = term.shape[1] == ONE and not term.is_scalar
    if not (is_vector and checker.table.uses_scalar_notation) or identifier.font == "bold":
        return term
    if checker.choices.is_usual(Ambiguity.IMPLICIT_INDEX, None, identifier.location):
        return term
    letter = checker.bound[-1].name if checker.bound else ""
    return checker.select_entry(term, [letter or "i"], identifier.location)


def apply_shape_subscript(
    checker: TypeChecker, checked_term: Term, subscript: tree.Script, superscripts: Sequence[tree.Script]
) -> Term:
    """A subscript such as n × p only states the shape."""
    match subscript.formula:
        case tree.Product(factors=(("", rows), ("*", columns))):
            stated = (
                checker.check_size(rows, subscript.location),
                checker.check_size(columns, subscript.location),
            )
            if all(map(checker.solver.unify_sizes, checked_term.shape, stated, strict=True)):
                return apply_superscripts(checker, checked_term, superscripts)
    raise MathError("This subscript is not the shape of what it stands under.", subscript.location)


def apply_scripts(
    checker: TypeChecker,
    base: Term,
    subscript: tree.Script | None,
    superscripts: Sequence[tree.Script],
    *,
    bracketed: bool,
) -> Term:
    if subscript is None or (subscript.text == "2" and getattr(base, "kind", "") == "norm"):
        return apply_superscripts(checker, base, superscripts)
    early = [
        script
        for script in superscripts
        if _precedes_subscript(checker, base, script, subscript, bracketed=bracketed)
    ]
    entry = checker.select_entry(
        apply_superscripts(checker, base, early), get_subscript_signs(subscript), subscript.location
    )
    return apply_superscripts(checker, entry, [script for script in superscripts if script not in early])


def _precedes_subscript(
    checker: TypeChecker, base: Term, script: tree.Script, subscript: tree.Script, *, bracketed: bool
) -> bool:
    """(X'X)^{-1}_{jj} is an entry of the inverse, while H_{ii}^2 is the square of an entry."""
    if ONE in base.shape:
        return bracketed and _is_transpose(checker, script)
    if _is_transpose(checker, script):
        return len(get_subscript_signs(subscript)) > 1
    if script.text in ("-1", *GENERALIZED_INVERSE_SCRIPTS):
        return script.location < subscript.location or bracketed == checker.choices.is_usual(
            Ambiguity.INVERSE_ENTRY, script, script.location
        )
    if script.location < subscript.location and not checker.table.is_inferred:
        raise MathError("A^2_{ij} is ambiguous. Write A_{ij}^2 or (A^2)_{ij}.", script.location)
    return False


def _shows_only_scalars(checker: TypeChecker, base: Term) -> bool:
    """Nobody transposes such a formula, so its prime marks a derivative or another quantity."""
    if not base.is_scalar or isinstance(base, ConstantMatrix) or 1 in checker.table.literals:
        return False
    return not any(
        isinstance(part, Multiplication) and not part.left.is_scalar for part in iterate_source_terms([base])
    )


def _is_transpose(checker: TypeChecker, script: tree.Script) -> bool:
    if script.text == "t":
        return not (checker.table.is_index("t") or checker.table.find_binding(SymbolName("t")))
    return script.text in ("'", "T", "tr")


def apply_superscripts(checker: TypeChecker, base: Term, scripts: Sequence[tree.Script]) -> Term:
    for script in scripts:
        text, location = script.text, script.location
        if (
            text == "T"
            and base.is_scalar
            and base.height == 1
            and checker.table.find_binding(SymbolName("T"))
        ):
            raise MathError("T is declared, and a power must be a whole number.", location)
        if text == "'" and _shows_only_scalars(checker, base):
            reason = (
                "A prime on a scalar is not read. Drop it, use another name, or differentiate with \\partial."
            )
            raise MathError(reason, location)
        if _is_transpose(checker, script):
            base = Transposition(base)
        elif text in ("1/2", "frac12", "-1/2", "-frac12"):
            base = build_root(base, location)
            base = derived_forms.build_power(base, -1) if text.startswith("-") else base
        elif (exponent := -1 if text in ("-T", "-'") else parse_exponent(script)) is not None:
            if exponent == 2 and base.shape[1] == ONE != base.shape[0]:
                base = derived_forms.build_power(derived_forms.build_norm(base), 2)
                continue
            checker.require_square(base, "inverse" if exponent < 0 else "powers", location)
            base = derived_forms.build_power(Transposition(base) if text in ("-T", "-'") else base, exponent)
        elif text in GENERALIZED_INVERSE_SCRIPTS and ONE not in base.shape:
            if checker.table.is_inferred and text == "-":
                checker.choices.record_ambiguity(Ambiguity.CHOSEN_INVERSE, location)
            base = GeneralizedInversion(base, is_moore_penrose=text != "-")
        elif base.is_scalar and _is_real_exponent(checker, script):
            base = derived_forms.build_real_power(base, _check_exponent(checker, script))
        else:
            hint = "" if base.is_scalar else " A power of a matrix must be a whole number."
            raise MathError(f"The superscript {text} is not read.{hint}", location)
        checker.validate_limits(base, location)
    return base


def _has_explicit_givens(checker: TypeChecker) -> bool:
    return bool(checker.table.bindings) and not checker.table.is_inferred


def _is_real_exponent(checker: TypeChecker, script: tree.Script) -> bool:
    """Return whether `script` is an exponent. A label has brackets or, in inferred notes, no fraction."""
    if script.formula is None or isinstance(script.formula, tree.Bracketed) or parse_exponent(script):
        return False
    return _has_explicit_givens(checker) or not {"/", "frac"}.isdisjoint(script.signs)


def _check_exponent(checker: TypeChecker, script: tree.Script) -> Term:
    assert script.formula is not None
    return check_real_operand(checker, checker.check_term(script.formula), script.location)


def check_real_operand(checker: TypeChecker, operand: Term, location: SourceLocation) -> Term:
    """Return the `operand` of a logarithm, an exponential or a product, which must be a scalar."""
    if not all(checker.solver.unify_sizes(size, ONE) for size in operand.shape):
        raise MathError("Logarithms, exponents and products are read only of scalars.", location)
    if not _has_explicit_givens(checker):
        checker.choices.record_ambiguity(Ambiguity.INFERRED_LOGARITHM, location)
    return operand


def build_root(body: Term, location: SourceLocation) -> Term:
    if not body.is_scalar:
        raise MathError("The root of a matrix is not read. Declare L and assume L L' = V.", location)
    return FunctionApplication("sqrt", body)
