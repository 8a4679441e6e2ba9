"""A test oracle that parses and evaluates displayed math as text. It shares no code with the writer."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import pairwise

import mpmath
from scipy import stats

from exactstat.render.document import EquationChain, Note

mp = mpmath.MPContext()
mp.dps = 150

NUMBER_PATTERN = r"\d+(?:\.\d+)?"
TOKEN_PATTERN = re.compile(rf"{NUMBER_PATTERN}|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+|[₀-₉]+|\S")
TO_ASCII = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉−", "-01234567890123456789-")
RESULT_PATTERN = re.compile(rf"(−?{NUMBER_PATTERN})(?: × 10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+))?")
DISTRIBUTIONS = {"F": stats.f, "t": stats.t, "χ": stats.chi2, "q": stats.studentized_range}

# Relative tolerances: SciPy's distributions, its studentized range, and mpmath arithmetic.
SCIPY_TOLERANCE, RANGE_TOLERANCE, EXACT_TOLERANCE = 1e-10, 1e-6, mp.mpf(10) ** -100


class NotNumericError(Exception):
    pass


class Calculator:
    """A recursive-descent evaluator of `text`. `sign` selects the branch of ±."""

    def __init__(self, text, sign=1):
        self.tokens, self.sign, self.error = [*TOKEN_PATTERN.findall(text), ""], sign, EXACT_TOLERANCE
        self.value = self.parse_sum()
        self.consume_token("")

    def consume_token(self, *expected):
        if expected and self.tokens[0] not in expected:
            raise NotNumericError
        return self.tokens.pop(0)

    def parse_sum(self):
        value = 0 if self.tokens[0] == "−" else self.parse_product()
        while self.tokens[0] in ("+", "−", "±"):
            value += {"+": 1, "−": -1, "±": self.sign}[self.consume_token()] * self.parse_product()
        return value

    def parse_product(self):
        value = self.parse_power()
        while self.tokens[0] in ("×", "/", "(", "√", "P"):
            operation = self.consume_token() if self.tokens[0] in "×/" else "×"
            value = value * self.parse_power() if operation == "×" else value / self.parse_power()
        return value

    def parse_power(self):
        value = self.parse_atom()
        if re.match("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]", self.tokens[0]):
            value **= int(self.consume_token().translate(TO_ASCII))
        return value

    def parse_atom(self):
        token = self.consume_token()
        if re.fullmatch(NUMBER_PATTERN, token):
            return mp.mpf(token)
        if token == "√":
            return mp.sqrt(self.parse_atom())
        if token in ("(", "|"):
            value = self.parse_sum()
            return abs(value) if self.consume_token(")", "|") == "|" else value
        if token == "P":
            self.consume_token("(")
            distribution = self.consume_token(*DISTRIBUTIONS)
            dfs = self.parse_subscripts(distribution)
            self.consume_token(">")
            point = self.parse_sum()
            self.consume_token(")")
            return self.convert_scipy_value(DISTRIBUTIONS[distribution].sf(float(point), *dfs))
        if token in DISTRIBUTIONS:
            area, *dfs = self.parse_subscripts(token)
            if len(dfs) != DISTRIBUTIONS[token].numargs:
                raise NotNumericError
            return self.convert_scipy_value(DISTRIBUTIONS[token].isf(area, *dfs))
        raise NotNumericError

    def parse_subscripts(self, distribution):
        self.error = max(self.error, RANGE_TOLERANCE if distribution == "q" else SCIPY_TOLERANCE)
        is_squared = distribution == "χ" and self.tokens[0] == "²" and self.consume_token()
        if re.match("[₀-₉]", self.tokens[0]):
            subscripts = [int(self.consume_token().translate(TO_ASCII))]
        else:
            self.consume_token("_")
            subscripts = [self.parse_atom()] if self.tokens[0] != "(" else []
            while not subscripts or self.tokens[0] == ",":
                self.consume_token("(", ",")
                subscripts.append(self.parse_sum())
                if self.tokens[0] == ")":
                    self.consume_token()
                    break
        if distribution == "χ" and not is_squared:
            self.consume_token("²")
        return [float(subscript) for subscript in subscripts]

    def convert_scipy_value(self, value):
        # Smaller values underflow a double, or exceed the accuracy of the studentized range's quadrature.
        if abs(value) < (1e-4 if self.error == RANGE_TOLERANCE else 1e-290):
            raise NotNumericError
        return mp.mpf(float(value))


def iterate_chains(blocks):
    for block in blocks:
        if isinstance(block, EquationChain):
            yield block
        elif isinstance(block, Note):
            yield from iterate_chains(block.blocks)


def format_chain(chain):
    return " ".join([str(chain.left), *(f"{step.sign} {step.right}" for step in chain.steps)])


def evaluate_side(text):
    """Return (value, relative error) for `text`, or for each limit of an interval; None if it has symbols."""
    interval_match = re.fullmatch(r"\(([^,_]+), ([^,_]+)\)", text)
    try:
        if interval_match:
            calculators = [Calculator(limit) for limit in interval_match.groups()]
        else:
            calculators = [Calculator(text, sign) for sign in ((-1, 1) if "±" in text else (1,))]
    except NotNumericError:
        return None
    return [(calculator.value, calculator.error) for calculator in calculators]


def is_correctly_rounded(value, error, displayed, digits):
    """Return whether `value`, within `error`, rounds to `displayed` padded with zeros to `digits`."""
    mantissa, exponent = RESULT_PATTERN.fullmatch(displayed).groups()
    expected = Decimal(f"{mantissa.translate(TO_ASCII)}e{(exponent or '0').translate(TO_ASCII)}")
    context = Context(prec=max(len(expected.as_tuple().digits), digits), rounding=ROUND_HALF_UP)
    bounds = sorted(value * (1 + sign * mp.mpf(error)) for sign in (-1, 1))
    low, high = (context.create_decimal(mp.nstr(bound, 120)) for bound in bounds)
    return low <= expected <= high


def check_line(chain, digits):
    """Assert that every numeric side of `chain` is consistent, and return the number of comparisons."""
    texts = [str(chain.left), *(str(step.right) for step in chain.steps)]
    signs = ["=", *(step.sign for step in chain.steps)]
    sides = [(index, values) for index, text in enumerate(texts) if (values := evaluate_side(text))]
    line = format_chain(chain)

    for (left_index, left_values), (right_index, right_values) in pairwise(sides):
        if set(signs[left_index + 1 : right_index + 1]) == {"="}:
            for (first, error), (second, other_error) in zip(left_values, right_values, strict=True):
                assert abs(first - second) <= max(error, other_error) * max(abs(first), 1e-30), line
    if "≈" in signs:
        assert "=" not in signs[signs.index("≈") :], f"exact again after rounding: {line}"
    if signs[-1] == "≈" and sides and sides[-1][0] == len(texts) - 1:
        results = texts[-1].strip("()").split(", ")
        for _, values in sides[:-1]:
            for (value, error), displayed in zip(values, results, strict=True):
                assert is_correctly_rounded(value, error, displayed, digits), (
                    f"{mp.nstr(value, 20)} from {line}"
                )
    return max(len(sides) - 1, 0)


def check_document(document, digits=6):
    return sum(check_line(chain, digits) for chain in iterate_chains(document.blocks))
