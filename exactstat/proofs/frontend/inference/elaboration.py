"""Build the scope of one step: the declarations that its names need, in order, with their shapes inferred."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product

from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import START, MathError
from exactstat.proofs.core.language.terms import UNKNOWN_SIZE_NAME, Size, SymbolName
from exactstat.proofs.frontend.ambiguities import Choices
from exactstat.proofs.frontend.givens.parser import parse_givens
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.declarations import Declaration, DeclarationVariant, format_key
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.generic import declare_generic
from exactstat.proofs.frontend.inference.names import MOMENT_FUNCTIONS, NameCollector, NameUse
from exactstat.proofs.frontend.inference.page import PageFormula
from exactstat.proofs.frontend.symbols import SymbolTable
from exactstat.proofs.frontend.type_checker.functions import ERROR_VARIANCE, VARIANCE_ESTIMATE
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError, ShapeSolver

MAX_DECLARATION_COUNT = 60
MAX_SHAPE_TRIAL_COUNT = 10
MAX_RETRY_COUNT = 5
RANDOM_FUNCTIONS = frozenset([*MOMENT_FUNCTIONS, "estimated", "distribution"])

type TypeCheck = Callable[[SymbolTable, Choices], object]


@dataclass
class Closure:
    """The `declarations` that some names need under `variant`, and the other candidates of each."""

    variant: DeclarationVariant
    declarations: list[Declaration] = field(default_factory=list)
    alternatives: dict[Declaration, list[Declaration]] = field(default_factory=dict)
    uses: dict[Declaration, NameUse] = field(default_factory=dict)

    def find_declaration(self, keys: Sequence[tuple[SymbolName, bool]]) -> Declaration | None:
        return next((item for key, _ in keys for item in self.declarations if item.key == key), None)

    @property
    def unknown_count(self) -> int:
        return sum(
            item.origin == "usage" and not (item.text.endswith("size") and item.is_known)
            for item in self.declarations
        )


class DeclarationError(MathError):
    """An inferred declaration is not well typed."""

    def __init__(self, declaration: Declaration, cause: MathError) -> None:
        where = f" on line {declaration.line}" if declaration.line else ""
        super().__init__(
            f"The meaning of {format_key(declaration.key)}{where} is not read. {cause.reason}", START
        )
        self.declaration = declaration


class Elaborator:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.generic_declarations: dict[Hashable, Declaration] = {}
        self._line_names: dict[str, NameCollector] = {}
        self._scopes: dict[tuple[Scope, str], tuple[Scope, MathError | None]] = {}
        self._trial_scopes: dict[Scope, Scope] = {}
        self._roots: dict[Scope, Scope] = {}

    def collect_line_names(self, text: str) -> NameCollector:
        """Collect the names that given lines use. A function's parameters count as variables."""
        if text not in self._line_names:
            collector = self._line_names[text] = NameCollector(self._environment.page.is_name)
            for line in filter(None, text.split("\n")):
                target, is_definition, body = re.sub(r" for \w = 1\.\..*", "", line).partition(" := ")
                if is_definition:
                    formulas = [body]
                elif line.startswith("assume "):
                    formulas = [f"({re.split(r' (?:is|has) ', line[7:])[0]})"]
                else:
                    formulas = re.findall(r"(?:mean (.*), )?variance (.*)", target)[:1]
                    formulas = [*pair for pair in formulas]
                with suppress(MathError):
                    for formula in filter(None, formulas):
                        collector.visit_node(parse_math(formula))
                    head = parse_math(target) if is_definition else None
                    if isinstance(head, tree.Product):
                        start = len(collector.uses)
                        collector.visit_node(head.factors[-1][1])
                        collector.uses[start:] = [
                            replace(use, is_variable=not use.name.accents) for use in collector.uses[start:]
                        ]
        return self._line_names[text]

    def resolve_names(
        self,
        names: NameCollector,
        variant: DeclarationVariant,
        formula: PageFormula,
        *,
        frees_variables: bool = True,
    ) -> Closure:
        """Return the declarations for `names`, in a variant that is extended to suit them."""
        while True:
            resolver = _NameResolver(self, self._environment, variant, formula)
            resolver.resolve_names(names)
            variables = resolver.variables if frees_variables else frozenset()
            is_random = variant.is_random or bool(resolver.functions & RANDOM_FUNCTIONS)
            extended = replace(
                variant,
                is_random=is_random if frees_variables else variant.is_random,
                variables=variant.variables | variables,
            )
            if extended == variant:
                return resolver.closure
            variant = extended

    def build_scope(self, closure: Closure, check: TypeCheck) -> tuple[Scope, list[Declaration]]:
        """Return the scope with the declarations of `closure`, whose shapes are chosen to satisfy `check`."""
        base = self._environment.scope
        if not closure.declarations:
            return base, []
        if base not in self._roots:
            root = self._roots[base] = base.copy()
            root.table.is_inferred = True
            root.table.index_letters |= self._environment.page.index_letters
            root.macros = {}
        declarations = closure.declarations
        if any(item.shapes for item in declarations):
            declarations = self._infer_shapes(self._roots[base], declarations, check)
        return self._apply_declarations(self._roots[base], declarations), declarations

    def extend_scope(self, scope: Scope, declaration: Declaration) -> Scope:
        extended_scope, error = self._try_declaration(scope, declaration)
        if error:
            raise DeclarationError(declaration, error)
        return extended_scope

    def _try_declaration(self, scope: Scope, declaration: Declaration) -> tuple[Scope, MathError | None]:
        """Return a copy of `scope` with `declaration` applied as far as it is well typed, and any error."""
        key = scope, declaration.text
        if key not in self._scopes:
            extended_scope = scope.copy()
            try:
                _apply_declaration(extended_scope, declaration)
                self._scopes[key] = extended_scope, None
            except MathError as error:
                self._scopes[key] = extended_scope, error.with_traceback(None)
        return self._scopes[key]

    def _apply_declarations(self, scope: Scope, declarations: Sequence[Declaration]) -> Scope:
        for declaration in declarations:
            scope = self.extend_scope(scope, declaration)
        return scope

    def _infer_shapes(
        self, root: Scope, declarations: list[Declaration], check: TypeCheck
    ) -> list[Declaration]:
        """Choose a kind for each symbol that has `shapes`, collect the size constraints, and solve them."""
        start = next(index for index, item in enumerate(declarations) if item.shapes)
        prefix = self._apply_declarations(root, declarations[:start])
        if prefix not in self._trial_scopes:
            table = self._trial_scopes.setdefault(prefix, prefix.copy()).table
            table.shared_solver = ShapeSolver(table, Choices())
        counts = [range(len(item.shapes) or 1) for item in declarations[start:]]
        scalars = tuple(
            next((k for k, shape in enumerate(item.shapes) if " real" in shape), 0)
            for item in declarations[start:]
        )
        assignments = sorted(islice(product(*counts), 2000), key=sum)
        assignments = list(dict.fromkeys([assignments[0], *assignments[1:3], scalars, *assignments[3:]]))
        results = []
        reasons = Counter[str]()
        for assignment in assignments[:MAX_SHAPE_TRIAL_COUNT]:
            chosen = [
                replace(
                    item,
                    text=item.shapes[option].replace(UNKNOWN_SIZE_NAME, f"{UNKNOWN_SIZE_NAME}s{index}"),
                    shapes=(),
                )
                if item.shapes
                else item
                for index, (item, option) in enumerate(zip(declarations[start:], assignment, strict=True))
            ]
            trial, applied_count, error = self._run_trial(self._trial_scopes[prefix], chosen, check)
            if error:
                reasons[error.reason] += not isinstance(error, ShapeError)
            assert trial.table.shared_solver is not None
            results.append((applied_count, _substitute_sizes(chosen, trial.table.shared_solver)))
            if error is None or max(reasons.values()) > 2:
                break
        return [*declarations[:start], *max(results, key=lambda result: result[0])[1]]

    def _run_trial(
        self, scope: Scope, declarations: Sequence[Declaration], check: TypeCheck
    ) -> tuple[Scope, int, MathError | None]:
        """Apply `declarations`, then `check`. Return the scope, the success count and the first error."""
        for index, declaration in enumerate(declarations):
            scope, error = self._try_declaration(scope, declaration)
            if error:
                return scope, index, error
        scope = scope.copy()
        try:
            scope.resolve_choices(partial(check, scope.table), is_lenient=True)
        except MathError as check_error:
            return scope, len(declarations), check_error
        return scope, len(declarations) + 1, None


def _apply_declaration(scope: Scope, declaration: Declaration) -> None:
    symbol_count = len(scope.givens.symbols)
    parse_givens(scope, declaration.text, START._replace(line=declaration.line))
    if declaration.origin == "usage" and "random" not in declaration.text:
        scope.table.generic_symbols.update(scope.givens.symbols[symbol_count:])


def _substitute_sizes(declarations: list[Declaration], solver: ShapeSolver) -> list[Declaration]:
    """Replace each unknown size by its solution, or by a new name if nothing constrains it."""
    new_names: dict[Size, str] = {}

    def substitute_size(match: re.Match[str]) -> str:
        size = solver.resolve_size(Size(SymbolName(UNKNOWN_SIZE_NAME, subscript=(match[0],))))
        if solver.is_known(size):
            return re.sub(r"^([a-z]{2,})", r"\\\1", str(size))
        return new_names.setdefault(size, f"m_{{{len(new_names) + 1}}}")

    return [
        replace(item, text=re.sub(r"\?s\d+[ab]", substitute_size, item.text)) if "?" in item.text else item
        for item in declarations
    ]


class _NameResolver:
    """A depth-first search from names to the declarations that they depend on."""

    def __init__(
        self,
        elaborator: Elaborator,
        environment: Environment,
        variant: DeclarationVariant,
        formula: PageFormula,
    ) -> None:
        self._elaborator = elaborator
        self._environment = environment
        self._formula = formula
        self._active: list[SymbolName] = []
        self._declared_keys: set[SymbolName] = set()
        self._is_scalar_formula = not re.search(r"'|\^-1|\btr |\bI\b|\b[A-D] [A-D]\b", formula.signature)
        self.closure = Closure(variant)
        self.variables: frozenset[SymbolName] = frozenset()
        self.functions: set[str] = set()

    def resolve_names(self, names: NameCollector) -> None:
        self.functions |= names.functions
        uses = list(names.uses)
        model = self.closure.variant.model
        if model and "estimated" in names.functions:
            uses += [
                NameUse(ERROR_VARIANCE, is_condition=True),
                NameUse(VARIANCE_ESTIMATE, is_condition=True),
            ]
        if model and not self._active:
            uses = [
                *self._elaborator.collect_line_names(model.expand_line(f"assume {model.template.core}")).uses,
                *uses,
            ]
        for use in uses:
            if use.is_variable:
                self.variables |= {use.name._replace(superscript="")}
            if not self._environment.is_given(use):
                self._resolve_use(use)

    def _resolve_use(self, use: NameUse) -> None:
        closure, environment = self.closure, self._environment
        candidates = environment.list_candidates(use, closure.variant, self._formula)
        if self._active and (
            any(key == self._active[-1] for key, _ in environment.list_keys(use)[: 3 if use.label else 1])
            or any(item.key == self._active[-1] and item.is_primitive for item in candidates[:1])
        ):
            return
        if use.name.accents == ("bar",) and SymbolName(use.name.base) in self._active:
            return
        if candidates and candidates[0].key in self._declared_keys:
            return
        candidates = [
            item for item in candidates if item.key not in self._active and not self._is_circular(item)
        ]
        if not candidates and use.name.accents[:1] == ("bar",) and not use.name.subscript:
            stem = use.name._replace(accents=use.name.accents[1:], superscript="")
            self._resolve_use(NameUse(stem._replace(subscript=("i",))))
            return
        if not candidates and (use.is_condition or (use.name.base == "J" and not use.label)):
            return
        declaration = candidates[0] if candidates else self._declare_generic(use)
        if declaration.key in self._declared_keys or declaration.key in self._active:
            return
        if len(closure.declarations) + len(self._active) > MAX_DECLARATION_COUNT:
            return
        self._active.append(declaration.key)
        self.resolve_names(self._elaborator.collect_line_names(declaration.text or declaration.shapes[0]))
        self._active.pop()
        closure.declarations.append(declaration)
        self._declared_keys.add(declaration.key)
        closure.uses[declaration] = use
        closure.alternatives[declaration] = candidates[1:]

    def _declare_generic(self, use: NameUse) -> Declaration:
        environment, variant = self._environment, self.closure.variant.base
        declarations = self._elaborator.generic_declarations
        key = use, variant, self._formula, use.name[:2] in environment.constrained_names
        if key not in declarations:
            declarations[key] = declare_generic(
                environment, use, variant, self._formula, is_scalar_formula=self._is_scalar_formula
            )
        return declarations[key]

    def _is_circular(self, declaration: Declaration) -> bool:
        """Whether a definition from the page uses a name that is waiting for it."""
        if declaration.origin == "convention":
            return False
        uses = self._elaborator.collect_line_names(declaration.text).uses
        return any(key in self._active for use in uses for key, _ in self._environment.list_keys(use))
