"""The term order on words and atoms, which orients the rewrite rules."""

from typing import Any

from exactstat.proofs.core.algebra.matrix import MatrixAtom, Word, generate_rotations, transpose_word
from exactstat.proofs.core.algebra.polynomial import Atom

_MATRIX_ATOM_KINDS = (
    "basis",
    "selector",
    "design",
    "ones",
    "unit",
    "diagonal",
    "cross",
    "symbol",
    "inverse",
    "pseudoinverse",
    "generalized",
)
_SCALAR_ATOM_KINDS = (
    "pi",
    "size",
    "delta",
    "symbol",
    "cross",
    "trace",
    "word",
    "sum",
    "rank",
    "det",
    "root",
    "exp",
    "log",
)


def get_matrix_atom_key(matrix_atom: MatrixAtom) -> tuple[int, int, str]:
    return (
        _MATRIX_ATOM_KINDS.index(matrix_atom.kind),
        len(matrix_atom) if matrix_atom.kind == "inverse" else 0,
        matrix_atom,
    )


def get_word_key(word: Word) -> tuple[Any, ...]:
    return len(word), tuple(map(get_matrix_atom_key, word))


def list_equivalent_words(atom: Atom) -> list[Word]:
    """Return the words that represent `atom`, a scalar word or a trace, in ascending order."""
    word = atom.parts
    words = (
        {word, transpose_word(word)}
        if atom.kind == "word"
        else {*generate_rotations(word), *generate_rotations(transpose_word(word))}
    )
    return sorted(words, key=get_word_key)


def get_atom_key(atom: Atom) -> tuple[Any, ...]:
    content_key = (
        get_word_key(list_equivalent_words(atom)[0])
        if atom.kind in ("word", "trace")
        else (len(atom.parts), len(atom))
    )
    return _SCALAR_ATOM_KINDS.index(atom.kind), bool(atom.indices), content_key, atom
