"""Reading a network that a student built, and running it in exact arithmetic."""

from autograder.marking.kit import exact, parts


def as_network(got, inputs, outputs=1):
    """A list of (W, b) in fractions whose shapes chain from `inputs` to `outputs`."""
    layers, width = [], inputs
    for number, layer in enumerate(parts(got, what="the list of layers"), 1):
        W, b = parts(layer, 2, what=f"layer {number}, a pair (W, b),")
        W = exact(W, (None, width), what=f"W of layer {number}")
        width = len(W)
        layers.append((W, exact(b, (width,), what=f"b of layer {number}")))
    assert layers, "it has no layers"
    assert width == outputs, f"its last layer has {width} outputs, not {outputs}"
    return layers


def hidden_widths(layers):
    return [len(b) for _, b in layers[:-1]]


def run_exactly(layers, x):
    for number, (W, b) in enumerate(layers, 1):
        x = [
            sum(w * v for w, v in zip(row, x, strict=True)) + c for row, c in zip(W, b, strict=True)
        ]
        if number < len(layers):
            x = [max(0, z) for z in x]
    return x
