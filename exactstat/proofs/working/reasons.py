"""The reasons that several rules share."""

from exactstat.proofs.working.lines import Reason

EXPANSION = Reason("multiply out", reverse_template="factorize")
FACTORIZATION = EXPANSION.reverse()
TERMWISE_SUM = Reason("sum term by term", reverse_template="write as one sum")
EXPANDED_SUM = Reason(
    "multiply out, and sum term by term", reverse_template="write as one sum, and factorize"
)
COMMON_DENOMINATOR = Reason("use a common denominator", reverse_template="separate the fractions")
COLLECTION = Reason("collect terms", reverse_template="rearrange")
SIMPLIFICATION = Reason("simplify")
CONSTANT_FACTOR = Reason("constants come out of a sum", reverse_template="constants go into a sum")
MATRIX_NOTATION = Reason("write the sum with matrices", reverse_template="write the product as a sum")
TRANSPOSITION = Reason("transpose each factor, in reverse order")
INVERSE_CANCELLATION = Reason("a matrix times its inverse is $I$")
SQUARED_NORM = Reason("a squared length is an inner product")
SCALAR_TRANSPOSE = Reason("a scalar equals its transpose")
CYCLIC_TRACE = Reason("the trace is cyclic", lesson="hat-trace")
LOGARITHM = Reason("the rules of logarithms")
TRANSPOSED_HYPOTHESIS_TEMPLATE = "the transpose of {}"
SUMMATION_ORDER = Reason("change the order of summation")
