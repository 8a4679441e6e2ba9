"""The explanation of a negative variance component, which `anova` and `solve` share."""


def describe_negative_estimate(variance_name: str) -> str:
    return (
        f"The estimated {variance_name} is negative, because its mean square is below its "
        "denominator. That is common when the true variance is 0 or small, and is usually reported as 0. "
        "It may also mean that observations at one level compete, and so are negatively correlated."
    )
