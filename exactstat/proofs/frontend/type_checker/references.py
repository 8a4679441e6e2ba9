"""From a name as written to the term that it stands for."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Self

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import derived_forms
from exactstat.proofs.core.language.terms import (
    ONE,
    ConstantMatrix,
    Definition,
    DefinitionReference,
    DerivedForm,
    EntryAccess,
    FunctionApplication,
    Index,
    Multiplication,
    Size,
    SizeValue,
    Symbol,
    SymbolName,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
)
from exactstat.proofs.frontend.ambiguities import Ambiguity, Choices
from exactstat.proofs.frontend.symbols import (
    MAX_LETTER_RUN_LENGTH,
    Binding,
    Identifier,
    SymbolTable,
    parse_identifier,
)
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError, ShapeSolver

FUNCTIONS = {
    identifier: name
    for name, spellings in {
        "tr": ("tr", "Tr", "trace", "Trace"),
        "rank": ("rank", "Rank", "rk"),
        "det": ("det",),
        "log": ("log", "ln"),
        "exp": ("exp",),
        "E": ("E",),
        "Var": ("Var", "var", "VAR", "V"),
        "Cov": ("Cov", "cov", "COV"),
        "SD": ("SD", "sd"),
        "SE": ("SE", "se"),
        "diag": ("diag", "Diag"),
        "Corr": ("Corr", "corr", "Cor", "cor"),
    }.items()
    for identifier in spellings
}

UNSUPPORTED_FUNCTIONS = ("min", "max", "dim", "vec", "plim", "bias", "Bias", "sign")

# A run is not cut inside one of these, even if its letters are declared.
RESERVED = frozenset(["I", "ones", *FUNCTIONS, *UNSUPPORTED_FUNCTIONS]) - {
    "se",
    "sd",
    "SD",
    "rk",
    "V",
    "Cor",
    "cor",
}

# Where the square has a name of its own, these letters are its root. An r may be negative.
STANDARD_DEVIATIONS = ("s", "S", "sigma")


class NameResolver:
    """Looks up names, and keeps the indices that are in force."""

    def __init__(self, table: SymbolTable, solver: ShapeSolver, choices: Choices) -> None:
        self.table = table
        self.solver = solver
        self.choices = choices
        self.is_trial = False
        self.free: dict[str, Index] = {}
        self.bound: list[Index] = []
        self.used: set[Index] = set()
        self._guessed: list[tuple[Index, Size]] = []

    def create_trial(self) -> Self:
        """Create a checker whose size constraints and indices are discarded."""
        trial = type(self)(self.table, ShapeSolver(self.table, self.choices), self.choices)
        trial.is_trial = True
        return trial

    def resolve_index(self, letter: str, location: SourceLocation) -> Index:
        for index in reversed(self.bound):
            if index.name == letter:
                self.used.add(index)
                return index
        if letter not in self.free:
            self.free[letter] = Index(letter, self.solver.create_unknown(f"the range of {letter}", location))
        return self.free[letter]

    def resolve_ranged_index(self, letter: str, size: Size, location: SourceLocation) -> Index:
        if self.is_literal_index(letter):
            # A relation that holds at every index holds at this one.
            self.choices.record_ambiguity(Ambiguity.SINGLE_ENTRY, location)
            return Index(letter, size)
        index = self.resolve_index(letter, location)
        if not self.solver.unify_sizes(index.size, size):
            limit = self.solver.resolve_size(index.size)
            ranges = f"{letter} runs to {limit}, but is used here where it must run to"
            raise MathError(
                f"{ranges} {self.solver.resolve_size(size)}. Partial sums are not read.", location
            )
        return index

    def apply_default_range(self, index: Index) -> None:
        """An index that nothing else fixes has the range that a `for` last gave its letter."""
        usual = self.table.ranges.get(index.name)
        in_force = self.free | {other.name: other for other in self.bound}
        if usual is None or index.name in self.table.reused or self.solver.is_known(index.size):
            return
        for parent in usual.parents:
            if parent.name not in in_force or not self.solver.unify_sizes(
                in_force[parent.name].size, parent.size
            ):
                return
        self.solver.unify_sizes(
            index.size, usual.rename_indices({parent: in_force[parent.name] for parent in usual.parents})
        )
        self._guessed.append((index, usual))

    def validate_default_ranges(self) -> None:
        """Reject a default range if the same formula gives its index another range."""
        for index, usual in self._guessed:
            others = (other for other in self.used if other.name == index.name)
            if any(self.solver.resolve_size(other.size)[:2] != usual[:2] for other in others):
                [location] = (location for size, _, location in self.solver.asked if size == index.size)
                raise MathError(f"Nothing here fixes the range of {index.name}.", location)

    def split_letter_run(self, identifier: Identifier) -> list[Identifier]:
        """Split `identifier` into declared names by longest match. The last keeps the scripts."""
        run = identifier.base
        if identifier.is_single_name or len(run) == 1 or len(run) > MAX_LETTER_RUN_LENGTH:
            return [identifier]

        accented = re.fullmatch("(.+)(bar|hat|tilde)", run)
        if accented and self.table.has_base(accented[1]) and not self.table.has_base(run):
            return [identifier._replace(base=accented[1], accents=(accented[2],))]

        @cache
        def ends_from(start: int) -> tuple[int, ...] | None:
            rest = run[start:]
            if self.table.has_base(rest) or rest in RESERVED:
                return (len(run),)
            for end in range(len(run) - 1, start, -1):
                is_declared = run[start:end] == "I" or self.table.find_binding(SymbolName(run[start:end]))
                if is_declared and (later := ends_from(end)):
                    return (end, *later)
            return None

        ends = ends_from(0) or (len(run),)
        split_factor = [
            Identifier(identifier.location.advance_past(run[:start]), run[start:end])
            for start, end in zip((0, *ends), ends, strict=False)
        ]
        return [
            *split_factor[:-1],
            identifier._replace(base=split_factor[-1].base, location=split_factor[-1].location),
        ]

    def join_subscripts(self, factors: Sequence[tuple[str, tree.Node]]) -> list[tuple[str, tree.Node]]:
        """Plain text has S_xx and H_ii for S_{xx} and H_{ii}. That is read if nothing else makes sense."""
        joined = list(factors[:1])
        for sign, node in factors[1:]:
            if not sign and (whole := self._join_subscript(joined[-1][1], node)):
                joined[-1] = joined[-1][0], whole
            else:
                joined.append((sign, node))
        return joined

    def _join_subscript(self, before: tree.Node, after: tree.Node) -> tree.Node | None:
        stem, tail = parse_identifier(before), parse_identifier(after)
        if not (isinstance(before, tree.Scripted) and before.subscript and stem and tail):
            return None
        if (
            tail.location != before.subscript.location.advance_past("_x")
            or tail.is_single_name
            or tail.subscript
            or stem.superscripts
        ):
            return None
        symbol_table, signs = self.table, (*stem.signs, *tail.base)
        is_name = symbol_table.find_binding(SymbolName(stem.base, stem.accents, signs))
        is_entry = all(map(symbol_table.is_index, signs)) and not symbol_table.has_base(tail.base)
        if symbol_table.find_binding(SymbolName(stem.base, stem.accents, stem.signs)) or not (
            is_name or is_entry
        ):
            return None
        # With x declared, S_xx could still be an entry S_x times x.
        if symbol_table.is_index(signs[0]) and symbol_table.has_base(tail.base):
            return None
        return tree.Scripted(
            before.location, before.base, tree.Script(tail.location, signs, None), tail.superscripts
        )

    def find_term(self, name: SymbolName, location: SourceLocation) -> Term | None:
        """The term for a name with its whole subscript, if it was declared or is of a declared family."""
        if binding := self.table.find_binding(name):
            letters = [sign for sign in name.subscript if sign.isalpha()]
            if all(map(self.table.is_index, letters)) and any(i.name in letters for i in self.bound):
                raise MathError(f"{name} is one name here, and not a sequence. Give it a `for`.", location)
            if isinstance(binding, Definition) and binding.indices:
                return derived_forms.build_sequence(binding) if binding.body.is_scalar else None
            return self._use_binding(binding, [], location)
        for binding, letters in self.table.find_families(name):
            return self._use_binding(binding, letters, location)
        if name.accents[:1] == ("bar",) and not name.superscript:
            vector = self.table.find_binding(name._replace(accents=name.accents[1:]))
            matched_term = vector and self.find_term(name._replace(accents=name.accents[1:]), location)
            if matched_term and matched_term.shape[1] == ONE and not matched_term.is_scalar:
                return derived_forms.build_mean(matched_term)
        if name.base in STANDARD_DEVIATIONS and not name.superscript:
            square = self.find_term(name._replace(superscript="2"), location)
            return FunctionApplication("sqrt", square) if square and square.is_scalar else None
        return None

    def _use_binding(self, binding: Binding, letters: Sequence[str], location: SourceLocation) -> Term:
        if isinstance(binding, Symbol) and not binding.indices:
            return (
                self.select_entry(SymbolReference(binding), letters, location)
                if letters
                else SymbolReference(binding)
            )
        parameters = binding.parents if isinstance(binding, Size) else binding.indices
        renaming: dict[Index, Index] = {}
        for parameter, letter in zip(parameters, letters, strict=True):
            index = self.resolve_ranged_index(letter, parameter.size.rename_indices(renaming), location)
            if renaming.setdefault(parameter, index) != index:
                raise MathError("This name was defined only for equal indices.", location)
        indices = tuple(renaming[parameter] for parameter in parameters)
        if isinstance(binding, Size):
            return SizeValue(binding._replace(parents=indices))
        return (
            SymbolReference(binding, indices)
            if isinstance(binding, Symbol)
            else DefinitionReference(binding, indices)
        )

    def select_entry(self, body: Term, letters: Sequence[str], location: SourceLocation) -> Term:
        """Return the entry, row or column of `body` that the subscript `letters` selects."""
        sizes = [size for size in body.shape if size != ONE]
        if not all(self.table.is_index(letter) or self.is_literal_index(letter) for letter in letters):
            raise MathError(
                f"The subscript {''.join(letters)} is neither declared nor made of indices.", location
            )
        if len(sizes) == 2 and len(letters) == 1 and not letters[0].isdigit():
            return self._select_slice(body, letters[0], location)
        if len(sizes) != len(letters):
            shape = self.solver.describe_shape(body.shape)
            raise MathError(f"The subscript {''.join(letters)} does not pick an entry of {shape}.", location)
        pairs = zip(letters, sizes, strict=True)
        return EntryAccess(body, tuple(self.resolve_ranged_index(*pair, location) for pair in pairs))

    def _select_slice(self, matrix: Term, letter: str, location: SourceLocation) -> Term:
        is_column_index = letter in "jkl" and not any(
            index.name == letter and index.size == matrix.shape[0] for index in self.bound
        )
        option = self.choices.select_option(
            Ambiguity.MATRIX_SLICE, is_column_index, location, default=2 * is_column_index
        )
        unit = UnitVector(self.resolve_ranged_index(letter, matrix.shape[option == 2], location))
        slices = (
            Multiplication(Transposition(matrix), unit),
            Multiplication(Transposition(unit), matrix),
            Multiplication(matrix, unit),
        )
        return DerivedForm("slice", (matrix, unit), slices[option])

    def is_literal_index(self, sign: str) -> bool:
        """Whether `sign` is a digit, or a size that no sum binds, as in y_1 and y_n."""
        is_size = (
            isinstance(self.table.find_binding(SymbolName(sign)), Size) and sign not in self.table.ranges
        )
        return sign.isdigit() or (is_size and all(index.name != sign for index in self.bound))

    def build_constant(self, kind: str, size: Size | None, location: SourceLocation) -> Term:
        if size is not None and size.parents:
            raise MathError("A vector's size cannot depend on an index.", location)
        if kind == "zero":
            rows = size or self.solver.create_unknown("the size of 0", location, may_be_one=True)
            return ConstantMatrix(
                "zero", (rows, self.solver.create_unknown("the size of 0", location, may_be_one=True))
            )
        sign = "I" if kind == "identity" else r"\mathbf{1}"
        size = size or self.solver.create_unknown(
            f"the size of {sign}. Write it as {sign}_n", location, of=sign
        )
        return (
            ConstantMatrix("identity", (size, size))
            if kind == "identity"
            else ConstantMatrix("ones", (size, ONE))
        )

    def build_undeclared_error(self, identifier: Identifier) -> MathError:
        name = SymbolName(identifier.base, identifier.accents, identifier.signs)
        if FUNCTIONS.get(identifier.base) in ("log", "exp"):
            return MathError(
                f"{identifier.base} is read only with an operand and no scripts.", identifier.location
            )
        if identifier.base in UNSUPPORTED_FUNCTIONS:
            return MathError(f"{identifier.base} is not read.", identifier.location)
        return MathError(
            f"{name} is not declared. Declare or define it in a given block above.", identifier.location
        )

    def require_square(self, body: Term, what: str, location: SourceLocation) -> None:
        if not self.solver.unify_sizes(*body.shape):
            raise ShapeError(
                f"The sizes clash: {self.solver.describe_shape(body.shape)} has no {what}.", location
            )
