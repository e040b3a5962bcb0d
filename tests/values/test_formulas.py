"""The formula marker, on the course's formulas and on random piecewise ones."""

import math
import random
import re
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

from autograder.values.codec import decode, encode
from autograder.values.formulas import expect_formula
from autograder.values.tolerance import as_fraction
from autograder.values.verdicts import Hold, Wrong

REAL = {s.name: s for s in sp.symbols("a1:4 b1:4 x1 x2 x y z w v t N L s", real=True)}
DOMAINS = {
    REAL["N"]: sp.Symbol("N", integer=True, nonnegative=True),
    REAL["L"]: sp.Symbol("L", integer=True, positive=True),
    REAL["s"]: sp.Symbol("s", positive=True),
}
NAMES = vars(sp) | REAL
NAMES |= {
    "math": math,
    "ReLU": lambda z: sp.Max(0, z, evaluate=False),
    "Step": lambda z: sp.Heaviside(z, 0),
    "sigmoid": lambda z: 1 / (1 + sp.exp(-z)),
    "bump": lambda z: sp.Max(0, sp.Rational(1, 10**9) - abs(z), evaluate=False),
    "raw": lambda kind, *args: kind(*map(sp.sympify, args), evaluate=False),
}

# For each reference formula: the right answers, then the wrong ones.
COURSE = {
    "a3*(a2*b1 + b2) + b3": (
        ["a3*a2*b1 + a3*b2 + b3", "a3*(a2*(a1*x + b1) + b2) + b3 - a1*a2*a3*x"],
        ["b1 + b2 + b3", "a3*a2*b1 + a2*b2 + b3", "0"],
    ),
    "ReLU(x1 - x2) + ReLU(x2 - x1)": (
        [
            "abs(x2 - x1)",
            "raw(Pow, (x1 - x2)**2, S.Half)",
            "sqrt(x1**2 - 2*x1*x2 + x2**2)",
            "(x1**2 - 2*x1*x2 + x2**2)**0.5",
            "(x1 - x2)*sign(x1 - x2)",
            "Max(x1, x2) - Min(x1, x2)",
            "(x1 - x2)**2/abs(x1 - x2)",
            "Piecewise((x1 - x2, x1 > x2), (x2 - x1, x1 < x2))",
            "abs(0.1*x1 - 0.1*x2)*10 + ReLU(x1)*ReLU(-x1)",
        ],
        [
            "(x1 - x2)**2",
            "x1 + x2 - 2*x1*x2",
            "abs(abs(x1) - abs(x2))",
            "sqrt(x1**2 - x2**2)",
            "Piecewise((x1 - x2, x1 > x2))",
            "abs(x1 - x2) + bump(x1 - S(37)/100)",
            "abs(x1 - x2) + bump(x1 - S(37)/100)*bump(x2 + 12)",
            "Min(abs(x1 - x2), 10**9)",
        ],
    ),
    "Max(x1, x2)": (
        [
            "x2 + ReLU(x1 - x2)",
            "ReLU(x1) - ReLU(-x1) + ReLU(x2 - x1)",
            "0.5*(x1 + x2 + ReLU(x1 - x2) + ReLU(x2 - x1))",
        ],
        ["ReLU(x2) + ReLU(x1 - x2)", "x1 - ReLU(x1 - x2)", "ReLU(x1) + ReLU(x2)"],
    ),
    "(v*ReLU(w*x) - t)*ReLU(w*x)": (
        ["diff((v*ReLU(w*x) - t)**2/2, v)", "(v*w*x - t)*w*x*Step(w*x)"],
        ["(v*w*x - t)*w*x", "v*ReLU(w*x) - t", "2*(v*ReLU(w*x) - t)*ReLU(w*x)"],
    ),
    "(v*ReLU(w*x) - t)*v*x*Step(w*x)": (
        [
            "diff(0.5*(v*ReLU(w*x) - t)**2, w)",
            "diff((v*w*x*Step(w*x) - t)**2/2, w)",
            "(v*w*x - t)*v*x*Heaviside(w*x, 1)",
            "(v*w*x - t)*v*x*Heaviside(w*x, nan)",
            "Piecewise(((v*w*x - t)*v*x, (w*x > 0) & raw(Lt, x, oo)), (0, True))",
            "(v*w*x - t)*v*ReLU(w*x)/w",
            "(v*w*x - t)*v*x*(1 + sign(w*x))/2",
            "(v*w*x - t)*v*x*Step(ReLU(w*x))",
            "(v*w*x - t)*v*x*sign(ReLU(w*x))",
            "Piecewise(((v*w*x - t)*v*x, (w > 0) & (x > 0) | (w < 0) & (x < 0)), (0, True))",
        ],
        [
            "(v*ReLU(w*x) - t)*v*x",
            "(v*ReLU(w*x) - t)*v*x*Step(w)",
            "(v*ReLU(w*x) - t)*v*x*Heaviside(ReLU(w*x))",
            "(v*ReLU(w*x) - t)*v*x*ReLU(w*x)/abs(ReLU(w*x))",
            "Piecewise(((v*w*x - t)*v*x, ReLU(w*x) >= 0), (0, True))",
        ],
    ),
    "1 + v*w*Step(w*x)": (
        [
            "diff(x + v*ReLU(w*x), x)",
            "1 + v*ReLU(w*x)/x",
            "1 + v*w*ReLU(w*x)/(w*x)",
            "Piecewise((1 + v*w, raw(And, ReLU(w*x) > 0, w*x/ReLU(w*x) > 0)), (1, True))",
        ],
        ["v*w*Step(w*x)", "1 + v*w", "1 + v*w*Step(x)"],
    ),
    "(N**2 + N + 2)/2": (
        [
            "1 + N + binomial(N, 2)",
            "binomial(N + 1, 2) + 1",
            "N*(N + 1)//2 + 1",
            "0.5*N**2 + 0.5*N + 1",
            "Piecewise((1, Eq(N, 0)), (N*(N + 1)/2 + 1, True))",
        ],
        ["2**N", "N*(N - 1)/2 + 1", "N*(N + 1)/2 + Step(N)", "N**2//2 + N//2 + 1"],
    ),
    "N + 1": (
        ["abs(N) + 1", "Max(1, N + 1)", "N + 1 + (N**2 + N) % 2"],
        [
            "2*N",
            "N + 1 + N % 2",
            "N + cos(N)",
            "(N**2 - 1)/(N - 1)",
            "Piecewise((0, Eq(N, 977)), (N + 1, True))",
        ],
    ),
    "s**L": (
        ["exp(L*log(s))", "s*s**(L - 1)", "(1/s)**-L", "abs(s)**L", "(s**2)**(L/2)", "1.0*s**L"],
        ["s*L", "L**s", "s**(L - 1)", "Min(s**L, 1)"],
    ),
    "diff(z*sigmoid(z), z)": (
        [
            "sigmoid(z)*(1 + z*(1 - sigmoid(z)))",
            "sigmoid(z) + z*sigmoid(z)*sigmoid(-z)",
            "exp(z)*(exp(z) + z + 1)/(exp(z) + 1)**2",
            "(1 + tanh(z/2))/2 + z/(4*cosh(z/2)**2)",
            "0.5 + (z + sinh(z))/(2 + 2*cosh(z))",
            "(1 + math.e**-z + z*math.e**-z)/(1 + math.e**-z)**2",
        ],
        ["sigmoid(z)", "sigmoid(z)*(1 - sigmoid(z))", "diff(z*sigmoid(z), z) + 1e-30*z"],
    ),
    "z*(1 + erf(z/sqrt(2)))/2": (
        ["z - z*erfc(z/sqrt(2))/2", "0.5*z*(1 + erf(z/math.sqrt(2)))"],
        ["z*sigmoid(1.702*z)", "z*(1 + erf(z/1.414))/2"],
    ),
}


def typed(text):
    return eval(text, NAMES)


def mark(got, want):
    return expect_formula(typed(got), typed(want).xreplace(DOMAINS))


def pairs(column):
    return [(got, want) for want, answers in COURSE.items() for got in answers[column]]


@pytest.mark.parametrize(("got", "want"), pairs(0))
def test_right_in_any_style(got, want):
    assert str(mark(got, want)) == str(typed(got))


@pytest.mark.parametrize(("got", "want"), pairs(1))
def test_wrong_with_a_true_counterexample(got, want):
    with pytest.raises(Wrong, match=r"it (gives .*, which is not right|has no real value)$") as why:
        mark(got, want)
    place = {REAL[n]: sp.Rational(x) for n, x in re.findall(r"(\w+)=([-\d/.]+)", str(why.value))}
    assert sp.S(typed(got)).xreplace(place) != typed(want).xreplace(place)


def test_the_returned_formula_is_in_the_references_symbols():
    assert mark("abs(N) + 1", "N + 1").free_symbols == {DOMAINS[REAL["N"]]}
    assert mark("abs(N) + 1", "N + 1").has(sp.Abs)


@pytest.mark.parametrize(
    ("got", "reason"),
    [
        ("x + 1", "that is text; type the formula without quotes$"),
        ("x^2", r"use \*\*"),
        (typed("x + y"), "it uses y, on which the right formula does not"),
        (sp.Add(*sp.symbols("k:500")), "it uses k0, k1, k10,"),
        (sp.Symbol("\x1b[2J"), r"it uses '\\x1b"),
        *[(junk, "true or false") for junk in (True, sp.false, typed("x > 0"))],
        *[(junk, "not a formula") for junk in (None, [1], {1}, np.ones(2), 1j, object(), ...)],
        *[(junk, "no real value") for junk in (math.nan, math.inf, sp.zoo, sp.I, -sp.oo)],
        *[(number, "it gives 0.5,") for number in (0.5, Fraction(1, 2), np.float32(0.5))],
    ],
)
def test_says_what_to_type(got, reason):
    with pytest.raises(Wrong, match=reason):
        expect_formula(got, typed("x + 1"))


@pytest.mark.parametrize(
    "got",
    [
        "(x + y + z)**10**6",
        "raw(Pow, 2, raw(Pow, 2, 2**100))",
        "raw(factorial, raw(factorial, raw(factorial, 9)))",
        "raw(binomial, 10**100, 10**50)",
        "exp(exp(exp(exp(exp(x**2 + 1)))))",
        "raw(Pow, raw(Pow, raw(Pow, x + 7, 999), 999), 999)",
        "2**60000*x",
        "raw(Add, *[raw(factorial, 900)]*900)",
        "Float('1e-999')*x",
    ],
)
def test_explosions_are_refused(got):
    with pytest.raises(Wrong, match="too extreme"):
        mark(f"raw(Add, x*y*z, {got})", "x*y*z")


@pytest.mark.parametrize(
    "extra", ["z*exp(-200)", "exp(-200 - (z - 5)**2/100)", "exp(-10**18*(z - 0.37)**2)"]
)
def test_a_term_too_small_to_see_does_not_pass(extra):
    with pytest.raises((Wrong, Hold)):
        mark(f"sigmoid(z) + {extra}", "sigmoid(z)")


@pytest.mark.parametrize(
    ("got", "want"),
    [("N//2 + (N + 1)//2", "N"), ("z + 10**60*(log(6) - log(2) - log(3))", "z")],
)
def test_a_true_identity_out_of_reach_is_held(got, want):
    with pytest.raises(Hold):
        mark(got, want)


@pytest.mark.parametrize(
    "far_away",
    [
        "raw(Max, raw(Max, raw(Max, 2*x, y)**1000, y)**1000, y)**1000",
        "erfc(x**x)",
        "sqrt(x**900 + y**900 + x*y + 1)",
        "(x + y + 1)**40*(x - y + 2)**40",
        "sqrt(expand((exp(erfc(x)) + 1)**2))",
    ],
)
def test_trouble_that_no_small_place_meets_does_not_pass_or_break_the_marker(far_away):
    with pytest.raises((Wrong, Hold)):
        mark(f"raw(Add, x + y, Piecewise(({far_away}, x > 100), (0, True)))", "x + y")


def test_a_function_that_cannot_leave_the_sandbox_is_held():
    with pytest.raises(Hold, match="uses gamma"):
        expect_formula(decode(encode(typed("gamma(N + 2)/gamma(N + 1)"))), typed("N + 1"))


def unchecked(kind, *args):
    return sp.Basic.__new__(kind, *args)


@pytest.mark.parametrize("condition", ["y", "raw(Not, y > 0, x > 0)", "Symbol('') > 100"])
def test_an_odd_condition_does_not_break_the_marker(condition):
    pair = unchecked(ExprCondPair, sp.S.One, eval(condition, NAMES | {"raw": unchecked}))
    got = unchecked(sp.Piecewise, pair, ExprCondPair(typed("x + y"), True))
    with pytest.raises((Wrong, Hold)):
        expect_formula(got, typed("x + y"))


def test_floats_are_read_as_the_fractions_that_were_meant():
    rng = random.Random(0)
    for _ in range(300):
        meant = Fraction(rng.randint(-9999, 9999), rng.randint(1, 9999))
        assert as_fraction(float(meant)) == as_fraction(float(meant) * 0.1 * 10) == meant
    for text in ("0", "1e-30", "0.123456789", "1e23", "9007199254740991"):
        assert as_fraction(float(text)) == Fraction(text)


def node(kind, *args):
    return kind(*map(sp.sympify, args), evaluate=False)


def minus(a, b):
    return node(sp.Add, a, node(sp.Mul, -1, b))


def random_pair(rng, depth):
    """Two spellings of one random function of x and y, and that function in plain Python."""
    if depth == 0:
        a, b, c = (rng.randint(-2, 2) for _ in range(3))
        line = a * REAL["x"] + b * REAL["y"] + c
        return line, line, lambda x, y: a * x + b * y + c
    (p, p2, f), (q, q2, g) = random_pair(rng, depth - 1), random_pair(rng, rng.randrange(depth))
    hinge = node(sp.Max, 0, minus(p2, q2))
    one, other, combine = rng.choice(
        [
            (node(sp.Max, p, q), node(sp.Add, q2, hinge), max),
            (node(sp.Min, p, q), minus(p2, hinge), min),
            (node(sp.Mul, p, q), node(sp.Mul, q2, p2), lambda a, b: a * b),
            (
                node(sp.Abs, minus(p, q)),
                node(sp.Pow, node(sp.Pow, minus(q2, p2), 2), sp.S.Half),
                lambda a, b: abs(a - b),
            ),
            (
                node(sp.Heaviside, minus(p, q), 0),
                node(sp.sign, hinge),
                lambda a, b: int(a > b),
            ),
        ]
    )
    return one, other, lambda x, y: combine(f(x, y), g(x, y))


@pytest.mark.parametrize("seed", range(25))
def test_random_pairs_against_plain_evaluation(seed):
    rng = random.Random(seed)
    want, respelt, f = random_pair(rng, 3)
    want = node(sp.Add, want, typed("x + y"))
    respelt = node(sp.Add, respelt, typed("x + y"))
    assert expect_formula(respelt, want) == respelt

    # The perturbation is zero on much of the plane, and sometimes on all of it.
    extra, _, g = random_pair(rng, 2)
    shift = rng.choice([0, 3, 100])
    got = node(sp.Add, respelt, node(sp.Max, 0, minus(extra, shift)))
    try:
        expect_formula(got, want)
    except Wrong as why:
        x, y, value = map(Fraction, re.findall(r"(?:=|gives )([-\d/.]+)", str(why)))
        assert g(x, y) > shift
        assert value == f(x, y) + x + y + g(x, y) - shift
    else:
        for scale in (3, 300) * 50:
            x, y = (Fraction(rng.uniform(-scale, scale)) for _ in range(2))
            assert g(x, y) <= shift
