"""The LaTeX commands, plain text and Unicode characters for each token."""


def _invert_table(table: dict[str, str]) -> dict[str, str]:
    """Map each whitespace-separated item of a value in `table` to its key."""
    return {command: token_text for token_text, commands in table.items() for command in commands.split()}


def _list_commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        strict=True,
    )
)

NAMES = _invert_table(
    {name: f"\\{name} \\var{name} {letter}" for name, letter in GREEK.items()}
    | {"epsilon": r"\epsilon \varepsilon ε ϵ", "l": r"\ell", "tr": r"\tr \Tr \trace", "rank": r"\rank"}
    | {"E": r"\E", "Var": r"\Var \var", "Cov": r"\Cov \cov", "P": r"\Pr", "diag": r"\diag"}
    | {name: f"\\{name}" for name in ("log", "ln", "exp", "det", "max", "dim")}
)

ACCENTS = _invert_table(
    {"hat": r"\hat \widehat", "bar": r"\bar \overline", "tilde": r"\tilde \widetilde"}
    | {name: f"\\{name}" for name in ("dot", "ddot", "check", "breve")}
)

COMBINING_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde"}
UNICODE_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₙₚₓ"

RELATIONS = _invert_table(
    {
        "=": r"= == \equiv",
        ":=": r":= =: \coloneqq \eqqcolon \triangleq",
        "!=": r"!= \ne \neq \not= ≠",
        "<": r"< \lt",
        ">": r"> \gt",
        "<=": r"<= \le \leq \leqslant ≤",
        ">=": r">= \ge \geq \geqslant ≥",
        "⪰": r"\succeq \succcurlyeq ⪰",
        "⪯": r"\preceq \preccurlyeq ⪯",
        "≻": r"\succ ≻",
        "≺": r"\prec ≺",
        "≈": r"\approx \simeq \doteq ≈",
        "~": r"\sim ∼",
        "⊥": r"\perp \indep \Perp ⊥ ⫫",
    }
)

SYMBOLS = {sign: sign for sign in "+-*/^_'()[]{}|,.;:&"} | _invert_table(
    {
        "-": "− –",
        "_": r"\_",
        ":": r"\colon",
        "*": r"\* \times \ast \star ×",
        "·": r"\cdot \bullet \centerdot · ⋅ •",
        "/": r"\div ÷",
        "'": r"\prime \top \intercal ′ ’ ᵀ",
        "(": r"\lparen",
        ")": r"\rparen",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "\\{": r"\{ \lbrace",
        "\\}": r"\} \rbrace",
        "⟨": r"\langle ⟨",
        "⟩": r"\rangle ⟩",
        "|": r"\vert \lvert \rvert \mid",
        "‖": r"\| \Vert \lVert \rVert ‖",
        "±": r"\pm ±",
        "%": r"\%",
        "²": "²",
        "dots": r"\dots \ldots \cdots \vdots \ddots \dotsb \dotsc \hdots ... … ⋯",
        "frac": r"\frac \dfrac \tfrac \cfrac",
        "over": r"\over",
        "sqrt": r"\sqrt √",
        "sum": r"\sum ∑",
        "prod": r"\prod ∏",
        "†": r"\dagger †",
        "partial": r"\partial ∂",
        "nabla": r"\nabla ∇",
        "quad": r"\quad \qquad",
        "implies": r"\implies \Rightarrow \Longrightarrow => ==> ⇒ ⟹",
        "iff": r"\iff \Leftrightarrow \Longleftrightarrow <=> ⇔ ⟺",
        "therefore": r"\therefore ∴",
        "forall": r"\forall ∀",
        "underbrace": r"\underbrace \overbrace \underbracket \overbracket \Uunderbracket "
        r"\Uoverbracket \cancel \bcancel \xcancel",
        "annotated": r"\underset \cancelto",
    }
)

FONTS = _invert_table(
    {
        "bold": r"\mathbf \boldsymbol \bm \pmb \symbf \symbfit \mathbfit \vec \bf \boldmath \bold \utilde",
        "blackboard": r"\mathbb \mathbbm \mathds \Bbb",
        "calligraphic": r"\mathcal \mathscr \cal",
        "": r"\mathrm \mathit \mathsf \mathnormal \rm \it \sf \boxed \ensuremath \mathop \mathrel \smash",
    }
)

# A visible gap can separate the blocks of a matrix. `LAYOUT` has no effect on a formula.
GAPS = frozenset(["\\;", "\\:", "\\>", "\\ ", "\\,\\,", "~", "\\enspace"])
THIN_SPACES = _list_commands(", thinspace")
LAYOUT = _list_commands(
    """left right middle limits nolimits displaystyle textstyle nonumber notag !
    big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm Biggm mleft mright
    mathstrut strut xspace allowbreak displaybreak relax pause qed qedhere square blacksquare checkmark
    tiny scriptsize footnotesize small normalsize large Large LARGE scriptstyle scriptscriptstyle
    nonscript delimsize mathopen mathclose hline hfill noindent Box"""
)
