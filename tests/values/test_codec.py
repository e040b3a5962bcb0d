"""The codec, which carries values across the sandbox's edge."""

import math
import random
from fractions import Fraction

import msgspec
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from autograder.values.codec import decode, encode
from autograder.values.compare import expect
from autograder.values.flat import BadData
from autograder.values.verdicts import Wrong
from tests import fuzzing

COLLIDING = [{"integer": (n * (2**61 - 1)).to_bytes(12)} for n in range(5000)]
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | st.fractions()
)
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.lists(inner).map(tuple), max_leaves=20
)


def test_fuzzed():
    assert {fuzzing.decoder(random.Random(seed)) for seed in range(300)} == {"accepted", "refused"}


@given(DATA)
def test_data_arrives_as_it_left(value):
    assert decode(encode(value)) == value


def test_what_json_and_msgpack_would_lose():
    huge, nan, array = decode(encode([2**200 + 1, math.nan, np.array([[np.inf], [0.1]])]))
    assert huge == 2**200 + 1 and math.isnan(nan) and array.tolist() == [[math.inf], [0.1]]


def test_a_formula_arrives_equal_and_unevaluated():
    x = sp.Symbol("x", real=True)
    formula = sp.Max(0, x) * sp.Heaviside(x, 0) + sp.Rational(1, 3)
    assert decode(encode(formula)).doit() == formula
    assert decode(encode(sp.tan(x))).description == "a formula that uses tan"


@pytest.mark.parametrize(
    "flat",
    [
        {"array": ["<f8", [10**9, 0], b""]},
        {"array": ["|O", [1], bytes(8)]},
        {"integer": bytes(10**5)},
        {"set": COLLIDING},
        [0] * 200_000,
        {"frozenset": COLLIDING},
        {"series": [None, [[None], [["int64", [0]]], None], ["int64", [1, 2]]]},
        {
            "frame": [
                [[None], [["", [0, 1]]], None],
                [[None], [["", [0]]], None],
                [["", [1]], ["", []]],
            ]
        },
        {"pickle": [b"cos\nsystem\n"]},
    ],
)
def test_refused(flat):
    with pytest.raises(BadData):
        decode(msgspec.msgpack.encode(flat))


@pytest.mark.parametrize(
    "got", [(1, 0.5), [1.0, Fraction(1, 2)], np.array([1, 0.5], np.float32), sp.Matrix([1, 0.5])]
)
def test_the_same_answer_in_any_container(got):
    assert expect(decode(encode(got)), [1, sp.Rational(1, 2)]) is None


@pytest.mark.parametrize(
    "got", [1, [1], [[1], [1]], [[1, 1]], [1, 1, 1], "11", {1}, [1, math.nan], [1, 1.00001]]
)
def test_a_wrong_shape_is_not_broadcast_to_a_pass(got):
    with pytest.raises(Wrong):
        expect(decode(encode(got)), [1, 1])
