# The functions that the claims of a case file may use, beside the JSON result r and
# mean(column), which is that of a column of sweep.csv. Starlark is Python without
# type annotations, generator expressions and chained comparisons.

def near(got, want, absolute = 0.0, relative = 0.0):
    """Compares numbers, lists in order, and the keys that want has."""
    if type(want) == "dict":
        return all([key in got and near(got[key], want[key], absolute, relative) for key in want])
    if type(want) == "list":
        alike = type(got) == "list" and len(got) == len(want)
        return alike and all([near(g, w, absolute, relative) for g, w in zip(got, want)])
    if type(want) in ("int", "float") and type(got) in ("int", "float"):
        return abs(got - want) <= absolute + relative * abs(want)
    return got == want

def has(got, want, absolute = 0.0, relative = 0.0):
    """Says whether each wanted item is near some item."""
    return all([any([near(item, wanted, absolute, relative) for item in got]) for wanted in want])

def only(got, want, absolute = 0.0, relative = 0.0):
    """Compares two lists in any order."""
    left = list(got)
    for wanted in want:
        matches = [item for item in left if near(item, wanted, absolute, relative)]
        if not matches:
            return False
        left.remove(matches[0])
    return not left

def distinct(values, step):
    """Returns the multiples of step to which the values round, in rising order."""
    return [k * step for k in sorted({math.round(value / step): True for value in values})]
