"""This release, and the versions of the generators whose output an audit makes again."""

RELEASE = "0.2.0"

# Raise a number whenever that generator's output changes for any input.
MOONBIT_GENERATORS = {"plan": 2, "inventory": 2, "instrumentation": 2, "whyml": 2, "smt": 2}
CHECKS_GENERATORS = {"checks": 2}
GENERATORS = MOONBIT_GENERATORS | CHECKS_GENERATORS
