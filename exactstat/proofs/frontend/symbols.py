"""Names: how they are spelt, and what the given lines have made them mean."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.terms import (
    INDEX_PLACEHOLDER,
    ONE,
    Definition,
    DefinitionReference,
    FunctionApplication,
    Size,
    Symbol,
    SymbolName,
    SymbolReference,
)
lazy from exactstat.proofs.frontend.type_checker.shape_solver import ShapeSolver

type Binding = Symbol | Definition | Size

MAX_LETTER_RUN_LENGTH = 40
MAX_INDEX_COUNT = 5


class Identifier(NamedTuple):
    """A name as written, with the scripts that may or may not be part of it."""

    location: SourceLocation
    base: str
    accents: tuple[str, ...] = ()
    subscript: tree.Script | None = None
    superscripts: tuple[tree.Script, ...] = ()
    is_single_name: bool = True
    font: str = ""

    @property
    def name(self) -> SymbolName:
        """The name without its superscripts."""
        return SymbolName(self.base, self.accents, self.signs)

    @property
    def signs(self) -> tuple[str, ...]:
        return get_subscript_signs(self.subscript)


def parse_identifier(node: tree.Node) -> Identifier | None:
    match node:
        case tree.Name(text=text, is_single_name=is_single_name, font=font):
            return Identifier(node.location, text, is_single_name=is_single_name, font=font)
        case tree.Scripted(base=base, subscript=subscript, superscripts=superscripts):
            inner = parse_identifier(base)
            if inner is None or (subscript and (inner.subscript or inner.superscripts)):
                return None
            superscripts = inner.superscripts + superscripts
            return inner._replace(subscript=subscript or inner.subscript, superscripts=superscripts)
        case tree.Bracketed(bracket="{", items=(only,)):
            return parse_identifier(only)
        case tree.Accented(accent=accent, body=body):
            inner = parse_identifier(body)
            if inner is None:
                return None
            if accent == "bar" and inner.superscripts:
                # The mean of the squares is not the square of the mean.
                powers = "".join(f"^{script.text}" for script in inner.superscripts)
                inner = inner._replace(base=inner.base + powers, superscripts=())
            return inner._replace(
                location=node.location, accents=(accent, *inner.accents), is_single_name=True
            )
    return None


def get_subscript_signs(script: tree.Script | None) -> tuple[str, ...]:
    """The signs of a subscript, without commas, and with a prime joined to its letter."""
    signs: list[str] = []
    for sign in script.signs if script else ():
        if sign == "'" and signs:
            signs[-1] += sign
        elif sign not in (",", "^"):
            signs.append(sign)
    return tuple(signs)


def build_labelled_name(identifier: Identifier, arguments: Sequence[tree.Node]) -> SymbolName:
    """Build one name from `identifier` and its bracketed `arguments`, as in SE[b_1] and SSE(R)."""
    superscript = "".join(f"^{script.text}" for script in identifier.superscripts)
    label = re.sub(r"\\(?:text)?|[{} ]", "", ",".join(map(format_node, arguments)))
    return SymbolName(f"{identifier.name}{superscript}({label})")


def parse_exponent(script: tree.Script) -> int | None:
    digits = script.text.removeprefix("-")
    if script.text.startswith("(-") and script.text.endswith(")"):
        return parse_exponent(replace(script, signs=script.signs[1:-1]))
    return int(script.text) if digits.isascii() and digits.isdigit() and len(digits) < 6 else None


def build_family_name(name: SymbolName, positions: tuple[int, ...]) -> SymbolName:
    return name._replace(
        subscript=tuple(INDEX_PLACEHOLDER if k in positions else s for k, s in enumerate(name.subscript))
    )


def remove_slots(name: SymbolName) -> SymbolName:
    return name._replace(subscript=tuple(sign for sign in name.subscript if sign != INDEX_PLACEHOLDER))


@dataclass
class SymbolTable:
    """`sequences` are families of one index, under the names that they have as vectors.

    `ranges` holds the range that a `for` last gave each letter, and the `reused` letters have had another.
    Equations tie the `constrained` symbols, and the `parameters` appear in a distribution. `models` define
    data from centred errors, as y := Xβ + ε does.
    `renamings` apply while a context is spliced in. `literals` are the sizes that were given as numbers,
    `tied` those in an equation among sizes, and `narrow_matrices` those with one row or column.
    """

    bindings: dict[SymbolName, Binding] = field(default_factory=dict)
    sequences: dict[SymbolName, Symbol | Definition] = field(default_factory=dict)
    index_letters: set[str] = field(default_factory=lambda: {"i", "j", "l"})
    ranges: dict[str, Size] = field(default_factory=dict)
    reused: set[str] = field(default_factory=set)
    constrained: set[Symbol] = field(default_factory=set)
    parameters: set[Symbol] = field(default_factory=set)
    models: set[Definition] = field(default_factory=set)
    literals: set[int] = field(default_factory=set)
    tied: set[SymbolName] = field(default_factory=set)
    narrow_matrices: set[Symbol] = field(default_factory=set)
    renamings: list[dict[SymbolName, SymbolName]] = field(default_factory=list)
    functions: dict[SymbolName, Definition] = field(default_factory=dict)
    generic_symbols: set[Symbol] = field(default_factory=set)
    is_inferred: bool = False
    shared_solver: ShapeSolver | None = None

    def copy(self) -> SymbolTable:
        table = copy.copy(self)
        vars(table).update(
            {name: value.copy() for name, value in vars(self).items() if isinstance(value, dict | set | list)}
        )
        table.shared_solver = self.shared_solver and self.shared_solver.copy(table)
        return table

    def apply_renamings(self, name: SymbolName) -> SymbolName:
        """The name after any renaming. Renaming a bare letter carries its accents and subscripts along."""
        for renaming in reversed(self.renamings):
            stem = name._replace(subscript=(), superscript="")
            if name in renaming:
                name = renaming[name]
            elif stem in renaming and not renaming[stem].subscript:
                name = name._replace(base=renaming[stem].base, accents=renaming[stem].accents)
            elif (new := renaming.get(SymbolName(name.base))) and not new.subscript:
                name = name._replace(base=new.base, accents=name.accents + new.accents)
        return name

    def find_binding(self, name: SymbolName) -> Binding | None:
        name = self.apply_renamings(name)
        return self.bindings.get(name) or self.sequences.get(name)

    def is_index(self, sign: str) -> bool:
        return sign.rstrip("'") in self.index_letters

    def find_families(self, name: SymbolName) -> Iterator[tuple[Binding, list[str]]]:
        """The declared families that a subscripted name may belong to, each with the index letters."""
        places = [k for k, sign in enumerate(name.subscript) if self.is_index(sign)]
        for count in range(len(places) if len(places) <= MAX_INDEX_COUNT else 0, 0, -1):
            for positions in combinations(places, count):
                if binding := self.bindings.get(self.apply_renamings(build_family_name(name, positions))):
                    yield binding, [name.subscript[k] for k in positions]

    def has_base(self, base: str) -> bool:
        stem = self.apply_renamings(SymbolName(base))
        return any(name.base == stem.base and name.accents == stem.accents for name in self.bindings)

    def declare_name(self, name: SymbolName, binding: Binding, location: SourceLocation) -> None:
        """Bind `name`, to which `apply_renamings` has been applied, to `binding`."""
        if not self.is_inferred:
            self._reject_conflict(name, binding, location)
        self.bindings[name] = binding
        is_sequence = (
            name.subscript.count(INDEX_PLACEHOLDER) == 1
            and "." not in name.subscript
            and not name.superscript
        )
        # A bar without its index is the grand mean, and never the vector of group means.
        if is_sequence and "bar" not in name.accents and not isinstance(binding, Size):
            self.sequences[remove_slots(name)] = binding

    def _reject_conflict(self, name: SymbolName, binding: Binding, location: SourceLocation) -> None:
        bare = remove_slots(name)
        earlier = self.bindings.get(bare) if INDEX_PLACEHOLDER in name.subscript else None
        is_entry = isinstance(earlier, Symbol | Definition) and _count_dimensions(
            earlier
        ) == name.subscript.count(INDEX_PLACEHOLDER)
        is_square = name.superscript == "2" and name._replace(superscript="") in self.bindings
        square = self.bindings.get(name._replace(superscript="2")) if not name.superscript else None
        if square and _is_scalar(binding) and not _is_root_of(binding, square):
            raise MathError(
                f"The square of {name.bind_indices('ijlmn')} has its own meaning. Define this as its root.",
                location,
            )
        if name in self.bindings or is_entry or is_square:
            shown = name.bind_indices("ijlmn")
            raise MathError(f"{shown} already has a meaning here. Choose another name.", location)

    @property
    def uses_scalar_notation(self) -> bool:
        """Whether the data are declared entry by entry, and nothing is a matrix."""
        shapes = (_get_sizes(binding) for binding in self.bindings.values() if not isinstance(binding, Size))
        return bool(self.sequences) and all(ONE in shape for shape in shapes)

    @property
    def default_size(self) -> Size | None:
        """The sample size, if the table declares one under its conventional name."""
        sizes = (self.bindings.get(SymbolName(letter)) for letter in "nN")
        return next((size for size in sizes if isinstance(size, Size)), None)

    @property
    def only_size(self) -> Size | None:
        sizes = {
            size for binding in self.bindings.values() for size in _get_sizes(binding) if size.offset != 1
        }
        named = any(isinstance(binding, Size) and binding not in sizes for binding in self.bindings.values())
        return sizes.pop() if len(sizes) == 1 and not named else None


def _count_dimensions(binding: Symbol | Definition) -> int:
    shape = binding.shape if isinstance(binding, Symbol) else binding.body.shape
    return sum(size != Size(offset=1) for size in shape)


def _is_scalar(binding: Binding) -> bool:
    return isinstance(binding, Size) or _count_dimensions(binding) == 0


def _is_root_of(binding: Binding, square: Binding) -> bool:
    match binding:
        case Definition(
            body=FunctionApplication(
                function="sqrt", body=DefinitionReference(definition=inside) | SymbolReference(symbol=inside)
            )
        ):
            return inside is square
    return False


def _get_sizes(binding: Binding) -> tuple[Size, ...]:
    if isinstance(binding, Size):
        return (binding,)
    return binding.shape if isinstance(binding, Symbol) else binding.body.shape
