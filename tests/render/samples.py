"""Sample documents that contain every block type and math node type."""

from exactstat.render import figures
from exactstat.render.document import (
    ChainStep,
    Code,
    Document,
    Emphasis,
    EquationChain,
    ExactCell,
    Figure,
    Heading,
    ItemList,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Verbatim,
)
from exactstat.render.math import (
    Blank,
    MathMatrix,
    Numeral,
    UprightText,
    make_call,
    make_derivative,
    make_fraction,
    make_norm,
    make_relation,
    make_sigma,
    make_sum,
    make_symbol,
)

SPECIAL_CHARACTERS = r"a_b & <i>50%</i> \input{x} $1 #2 ~^ *star* `tick` [low] | @me"
USER_LABELS = [SPECIAL_CHARACTERS, "dose[low]", "Größe", "вес", "体重", "red\x1b[31m\nline"]

n, k, X, y = make_symbol("n"), make_symbol("k"), make_symbol("X", bold=True), make_symbol("y", bold=True)
N = Numeral


def make_panels():
    x = [1.0, 2.0, 3.0, 4.0]
    fit_layers = [
        figures.ShadedBand(x, [1, 3, 5, 6], [3, 5, 7, 10], label="95% band"),
        figures.Polyline(x, [2, 4, 6, 8], label="fitted line"),
        figures.Segments(x, [2, 4, 6, 8], x, [2.5, 3, 7, 7.5], colour=figures.RED, label="residuals"),
        figures.Points(x, [2.5, 3, 7, 7.5]),
        figures.VerticalLine(2.5, dashed=True, colour=figures.GREY, label="x̄"),
    ]
    group_layers = [
        figures.ErrorBars([0, 1], [3, 5], [2, 4], [4, 6]),
        figures.HorizontalLine(4, colour=figures.GREY),
    ]
    return [
        figures.Panel(fit_layers, r"$\frac{price$", "_sales", "The fit"),
        figures.Panel(group_layers, "method", "units", "The groups", categories=["$a$", "dose[low]"]),
    ]


ANOVA_TABLE = Table(
    ["Source", "df", "SS", "MS", make_symbol("F"), make_symbol("p")],
    [
        [
            "method",
            N("2"),
            N("520"),
            N("260"),
            ExactCell(make_fraction(156, 17), "≈", N("9.17647")),
            N("0.00381841"),
        ],
        ["Error", N("12"), N("340"), ExactCell(make_fraction(85, 3), "≈", N("28.3333")), None, None],
        ["Total", N("14"), N("860"), None, None, None],
    ],
    caption="Analysis of variance",
    total_row_count=1,
)
WIDE_TABLE = Table(
    ["Term", "Estimate", "Standard error", make_symbol("t"), make_symbol("p"), "Lower 95%", "Upper 95%"],
    [
        [
            term,
            ExactCell(make_fraction(-1234567, 7654), "≈", N("-161.297")),
            ExactCell(make_fraction(765123, 2272).sqrt(), "≈", N("18.3511")),
            ExactCell(-make_fraction(113600, 1471).sqrt(), "≈", N("-8.78786")),
            N(p),
            N("-203.615"),
            N("1118.98"),
        ]
        for term, p in [("Intercept", "3.88407e-481"), ("population", "0.0412")]
    ],
    caption="Coefficients",
)
SQUARED_DEVIATIONS = make_sum((N(str(50 + index)) - 62) ** 2 for index in range(15))

SAMPLE_DOCUMENT = Document(
    "A worked solution",
    [
        TableOfContents(),
        Heading("Hypotheses"),
        Paragraph(
            [
                "We test ",
                make_relation(
                    make_symbol("H", 0), ":", make_relation(make_symbol("μ", 1), "=", make_symbol("μ", 2))
                ),
                " at the level ",
                make_relation(make_symbol("α"), "=", N("0.05")),
                ", with the ",
                Emphasis("usual conditions"),
                ", by running ",
                Code("exactstat anova --steps"),
                ". The slope is ",
                make_symbol("S", "xy") / make_symbol("S", "xx"),
                " and the step is ",
                Strong("proved", "good"),
                ".",
            ]
        ),
        ItemList(["The errors are independent.", ["Each has variance ", make_symbol("σ") ** 2, "."]]),
        ItemList(["First add.", "Then divide."], is_numbered=True),
        Heading(["Sums of squares and ", make_symbol("R") ** 2], 2),
        EquationChain(
            make_symbol("SSE"),
            [
                ChainStep(
                    "=",
                    make_sigma(
                        make_sigma((make_symbol("y", "ij") - make_symbol("ȳ", "i.")) ** 2, "j"), "i", 1, "k"
                    ),
                ),
                ChainStep("=", SQUARED_DEVIATIONS),
                ChainStep("=", N("340")),
            ],
        ),
        EquationChain(
            make_symbol("s"),
            [ChainStep("=", (SQUARED_DEVIATIONS / (N("15") - 1)).sqrt()), ChainStep("≈", N("4.92805"))],
        ),
        EquationChain(
            make_symbol("R") ** 2,
            [
                ChainStep("=", make_symbol("SSR") / make_symbol("SST")),
                ChainStep("=", make_fraction(14200, 15730)),
                ChainStep("=", make_fraction(1420, 1573)),
                ChainStep("≈", N("0.902734")),
            ],
        ),
        EquationChain(
            make_symbol("p"),
            [
                ChainStep(
                    "=", make_call("P", make_relation(make_symbol("F", "2,12"), ">", make_fraction(156, 17)))
                ),
                ChainStep("≈", N("3.88e-481")),
            ],
        ),
        EquationChain(
            make_symbol("β̂", bold=True),
            [
                ChainStep("=", (X.transpose() @ X) ** -1 @ X.transpose() @ y),
                ChainStep(
                    "=",
                    MathMatrix(
                        [[make_fraction(79, 177), make_fraction(-7, 284)], [make_fraction(-7, 284), N("1")]]
                    )
                    @ MathMatrix([[N("1300")], [N("21040")]]),
                ),
            ],
        ),
        EquationChain(
            make_norm(make_symbol("e")) ** 2,
            [
                ChainStep(
                    "=",
                    y.transpose() @ (make_symbol("I") - make_symbol("H")) @ y
                    + make_sigma(make_symbol("x̄", "i") / n, "i", 1, "n"),
                    "definition of e",
                ),
                ChainStep(
                    "=", Blank("(a)"), [make_symbol("H"), " is symmetric and idempotent, " * 3, "as shown."]
                ),
                ChainStep(
                    "≥",
                    make_derivative(make_symbol("Q"), make_symbol("b", 0))
                    - abs(make_call("tr", make_symbol("H"))),
                ),
            ],
        ),
        EquationChain(
            make_symbol("C"),
            [ChainStep("=", MathMatrix([[N(f"-1234.{r}{c}891") for c in range(8)] for r in range(3)]))],
        ),
        EquationChain(make_symbol("p"), [ChainStep("≈", N("0." + "1234567890" * 15))]),
        ANOVA_TABLE,
        WIDE_TABLE,
        Figure("The data, with the fitted line.", make_panels),
        Note(
            "Line 12 is false",
            [
                Paragraph("With two points the sides differ."),
                EquationChain(n, [ChainStep("≠", k - 1)]),
                ANOVA_TABLE,
            ],
            "bad",
        ),
        Note("Every step is proved", tone="good"),
        Note("Rounding", [Paragraph("The givens are taken at face value.")], "warning"),
        PageBreak(),
        Heading(SPECIAL_CHARACTERS),
        *(Paragraph([name, " and ", Code(name), " and ", 2 * UprightText(name)]) for name in USER_LABELS),
        EquationChain(
            make_symbol("ȳ", UprightText(SPECIAL_CHARACTERS)),
            [ChainStep("=", 5 * UprightText("体重") + UprightText("вес"), SPECIAL_CHARACTERS)],
        ),
        Table(
            [SPECIAL_CHARACTERS, "Why"],
            [[name, "A long explanation that has to wrap inside its cell. " * 2] for name in USER_LABELS],
            caption=SPECIAL_CHARACTERS,
        ),
        Heading("As typed", 3),
        Verbatim("given\n  x_i \\end{verbatim} ``` </pre>\n  ȳ ≤ 1"),
    ],
)
