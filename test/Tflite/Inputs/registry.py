"""The operators, kinds and forms that the comparison covers."""

# For each operator: (kinds, what its forms are, a function that adds them to a graph).
CASES = {}
Q8 = "int8 uint8"
Q = f"{Q8} 16x8"


def case(names, kinds, forms=""):
    """The function takes the graph, the operator's name and a kind."""

    def register(function):
        for name in names.split():
            CASES.setdefault(name, []).append((kinds.split(), forms, function))
        return function

    return register


def same(g, x):
    """A result with the type, scale and zero point of `x`."""
    return g.tensor(x.kind, like=x)
