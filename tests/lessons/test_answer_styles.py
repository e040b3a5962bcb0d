"""The lessons' hidden tests accept right answers in any style, and reject narrow ones."""

from tests.support import Work, grade, lost

LESSON = {
    "collapse": "01_collapse",
    "xor_features": "02_xor",
    "gradients": "03_gradient",
    "r": "04_regions",
    "r_plane": "04_regions",
    "local_affine": "04_regions",
    "train": "06_training",
    "softmax": "06_training",
}
RIGHT = {
    "r_plane": ["r_plane = sp.Poly(1 + N + N * (N - 1) / 2, N)"],
    "softmax": ["def softmax(z):\n    z -= z.max()\n    return np.exp(z) / np.exp(z).sum()"],
    "collapse": [
        """def collapse(layers):
    if len(layers) == 1: return layers[0]
    (W, b), (V, c) = collapse(layers[:-1]), layers[-1]
    print("debug", W)
    return [(V @ W).tolist(), list(V @ b + c)]""",
        """def collapse(layers):
    W, b = (sp.Matrix(part) for part in layers.pop(0))
    for V, c in layers: W, b = sp.Matrix(V) * W, sp.Matrix(V) * b + sp.Matrix(c)
    return W, b""",
    ],
    "xor_features": [
        "xor_features = lambda a, b: np.maximum(0, [a - b, b - a])",
        "def xor_features(x1, x2): return [ReLU(x1 - x2), ReLU(x2 - x1)]",
        "def xor_features(x1, x2):\n    yield max(0, x1 - x2)\n    yield max(0, x2 - x1)",
    ],
    "gradients": [
        """def gradients(x, w, v, t):
    if w * x <= 0: return 0, 0
    gap = sp.nsimplify(v * w * x - t)
    return gap * v * x, np.float32(gap * w * x)""",
    ],
    "r": [
        """import functools
@functools.cache
def r(N, m): return 1 if N == 0 or m == 0 else r(N - 1, m) + r(N - 1, m - 1)""",
        "def r(N, m): return sum(sp.binomial(N, k) for k in range(m + 1))",
    ],
}
NARROW = {
    "collapse": [
        """def collapse(layers):
    W, b = np.eye(len(layers[0][1])), np.zeros(len(layers[0][1]))
    for V, c in layers: W, b = V @ W, V @ b + c
    return W, b""",
    ],
    "xor_features": ["def xor_features(x1, x2): return int(x1 > x2), int(x2 > x1)"],
    "gradients": [
        "def gradients(x, w, v, t): return -0.5, -0.5",
        "def gradients(x, w, v, t): return (v*w*x - t) * v * x, (v*w*x - t) * w * x",
    ],
    "r": [
        "def r(N, m): return 7",
        "def r(N, m): return float(sum(math.comb(N, k) for k in range(m + 1)))",
    ],
}
IN_PLACE = {
    "local_affine": [
        """def local_affine(layers, x):
    A, c = layers[0]
    for W, b in layers[1:]:
        W *= A @ x + c > 0
        A, c = W @ A, W @ c + b
    return A, c"""
    ],
    "train": [
        """def train(layers, X, T, rate, steps):
    for _ in range(steps):
        for (W, b), (dW, db) in zip(layers, backprop(layers, X, T)):
            W -= rate * dW
            b -= rate * db
    return layers"""
    ],
}


def graded(course, folder, table):
    cases = [(name, source) for name, sources in table.items() for source in sources]
    paths = [
        Work(course, LESSON[name]).answer(**{name: source}).save(folder / f"{number}.ipynb")
        for number, (name, source) in enumerate(cases)
    ]
    return zip(cases, grade(course, *paths), strict=True)


def test_right_in_any_style(built_lessons, tmp_path):
    for (_, source), result in graded(built_lessons, tmp_path, RIGHT):
        assert not lost(result), (source, result)


def test_changing_the_callers_layers_costs_one_test(built_lessons, tmp_path):
    for (name, _), result in graded(built_lessons, tmp_path, IN_PLACE):
        exercise = result["exercises"][name]
        assert lost(result) == {name} and exercise["status"] == "partial"
        assert "changed the caller's layers" in exercise["message"]


def test_right_only_on_easy_inputs(built_lessons, tmp_path):
    for (name, source), result in graded(built_lessons, tmp_path, NARROW):
        assert lost(result) == {name}, source
        assert (
            " gave " in result["exercises"][name]["message"]
            or " raised " in result["exercises"][name]["message"]
        )
