"""Working out the sizes that a formula leaves unsaid: those of I, 1 and 0, and the ranges of its indices."""

from exactstat.documents.model import SourceLocation
from exactstat.mathtext.tokens import START, MathError
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    UNKNOWN_SIZE_NAME,
    Shape,
    Size,
    SymbolName,
    sum_sizes,
)
from exactstat.proofs.frontend.ambiguities import Ambiguity, Choices
from exactstat.proofs.frontend.symbols import SymbolTable


class ShapeError(MathError):
    """Two sizes that do not fit. Unlike other trouble in reading, this makes a step false."""


class ShapeSolver:
    """A formula is read twice. The first reading leaves unknown sizes and solves for them by unification.

    After `settle`, the second reading asks for the unknowns at the same places, and gets their values.
    """

    def __init__(self, table: SymbolTable, choices: Choices) -> None:
        self._table = table
        self._choices = choices
        self._constants: dict[Size, tuple[str, SourceLocation]] = {}
        self.asked: list[tuple[Size, str, SourceLocation]] = []
        self.solved: dict[Size, Size] = {}
        self.resolved: dict[tuple[str, SourceLocation], list[Size]] | None = None
        self.may_be_one: set[Size] = set()

    def copy(self, table: SymbolTable) -> ShapeSolver:
        """Return a solver for `table` with the constraints that this one has collected."""
        solver = ShapeSolver(table, self._choices)
        solver._constants, solver.asked = self._constants.copy(), self.asked.copy()
        solver.solved, solver.may_be_one = self.solved.copy(), self.may_be_one.copy()
        return solver

    def create_unknown(
        self, what: str, location: SourceLocation, *, may_be_one: bool = False, of: str = ""
    ) -> Size:
        """`of` names the I or the 1 that has this size."""
        if self.resolved is not None:
            if not self.resolved.get((what, location)):
                raise MathError(f"Nothing here fixes {what}.", location)
            return self.resolved[what, location].pop(0)
        unknown = Size(SymbolName(UNKNOWN_SIZE_NAME, subscript=(str(len(self.asked)),)))
        self.asked.append((unknown, what, location))
        if may_be_one:
            self.may_be_one.add(unknown)
        if of:
            self._constants[unknown] = of, location
        return unknown

    def resolve_size(self, size: Size) -> Size:
        while size in self.solved:
            size = self.solved[size]
        if size.blocks:
            return sum_sizes(tuple(map(self.resolve_size, size.blocks)))
        if not size.parents:
            return size
        parents = tuple(parent._replace(size=self.resolve_size(parent.size)) for parent in size.parents)
        return size._replace(parents=parents)

    def is_known(self, size: Size) -> bool:
        return self.resolve_size(size).name.base != UNKNOWN_SIZE_NAME

    def unify_sizes(self, first: Size, second: Size) -> bool:
        """Make two sizes equal, if they can be."""
        first, second = self.resolve_size(first), self.resolve_size(second)
        if first == second:
            return True
        for unknown, other in sorted([(first, second), (second, first)], key=self._is_strict):
            if unknown in _collect_block_sizes(other):
                break
            if not self.is_known(unknown) and (other != ONE or unknown in self.may_be_one):
                self.solved[unknown] = other
                return True
        for unknown in {first, second} & self._constants.keys() if ONE in (first, second) else ():
            # Mostly this is a slip, and yet a 1 by 1 identity makes sense.
            if 1 not in self._table.literals:
                sign, location = self._constants[unknown]
                raise MathError(f"{sign} would be a scalar here. If that is meant, write 1.", location)
            self.solved[unknown] = ONE
            return True
        if len(first.blocks) == len(second.blocks) > 0 and all(
            map(self.unify_sizes, first.blocks, second.blocks, strict=True)
        ):
            return True
        are_tied = all(size.is_literal or size.name in self._table.tied for size in (first, second))
        may_agree = first.blocks or second.blocks or (are_tied and first.name != second.name)
        if ONE not in (first, second) and may_agree:
            self._choices.record_ambiguity(Ambiguity.TIED_SIZES, START)
        return False

    def _is_strict(self, pair: tuple[Size, Size]) -> bool:
        return pair[0] not in self.may_be_one

    def unify_shapes(self, first: Shape, second: Shape, verb: str, location: SourceLocation) -> None:
        if first == second:
            return
        shown = self.describe_shape(first), self.describe_shape(second)
        if not (self.unify_sizes(first[0], second[0]) and self.unify_sizes(first[1], second[1])):
            raise ShapeError(f"The sizes clash: {shown[0]} cannot be {verb} {shown[1]}.", location)

    def describe_shape(self, shape: Shape) -> str:
        rows, columns = (str(self.resolve_size(size)) if self.is_known(size) else "?" for size in shape)
        if (self.resolve_size(shape[0]), self.resolve_size(shape[1])) == SCALAR:
            return "a scalar"
        if "?" in (rows, columns):
            return {"1": "a column", "?": "a matrix" if rows != "1" else "a row"}.get(columns, "a matrix")
        return f"{rows} by {columns}"

    def resolve_unknowns(self, default: Size | None) -> None:
        """Bind every unknown size. `default` is the only declared size, if there is exactly one."""
        for unknown, what, location in self.asked:
            if self.is_known(unknown):
                continue
            if self.resolve_size(unknown) in self.may_be_one:
                if any(
                    self.resolve_size(unknown) in _collect_block_sizes(self.resolve_size(other))
                    for other in self._constants
                ):
                    raise MathError(f"Nothing here fixes {what}. Write it as 0_{{q \\times q}}.", location)
                self.unify_sizes(unknown, ONE)
            elif default is not None:
                self.unify_sizes(unknown, default)
            elif self._table.default_size is not None and unknown in self._constants:
                self._choices.record_ambiguity(Ambiguity.IDENTITY_SIZE, location)
                self.unify_sizes(unknown, self._table.default_size)
            else:
                raise MathError(f"Nothing here fixes {what}.", location)
        self.resolved = {}
        for unknown, what, location in self.asked:
            self.resolved.setdefault((what, location), []).append(self.resolve_size(unknown))


def _collect_block_sizes(size: Size) -> set[Size]:
    """The sizes that this one is the sum of, at any depth."""
    return {*size.blocks}.union(*map(_collect_block_sizes, size.blocks))
