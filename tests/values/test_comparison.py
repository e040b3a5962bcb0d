"""Values of every kind are compared faithfully after crossing the sandbox's edge, or are held."""

import math
import subprocess
import sys
from collections import Counter
from datetime import date
from decimal import Decimal

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.values.codec import decode, encode
from autograder.values.compare import expect
from autograder.values.flat import BadData
from autograder.values.formulas import expect_formula
from autograder.values.reading import floats
from autograder.values.show import show
from autograder.values.verdicts import Hold, Wrong


class Tensor:
    """Behaves as a torch tensor that records gradients: it must be detached to be read."""

    def __init__(self, data, is_detached=False):
        self.data, self.is_detached = np.asarray(data, np.float32), is_detached

    def __iter__(self):
        raise TypeError("iteration over a 0-d tensor")

    def detach(self):
        return Tensor(self.data, is_detached=True)

    def cpu(self):
        return self

    def numpy(self):
        if not self.is_detached:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")
        return self.data


class Model:
    pass


class Bag:
    def __iter__(self):
        return iter([1, 2])


def verdict(got, want):
    try:
        expect(decode(encode(got)), decode(encode(want)))
    except Wrong:
        return "wrong"
    except Hold:
        return "held"
    return "right"


x = sp.Symbol("x", real=True)
below = sp.Symbol("x", negative=True)
FRAME = pd.DataFrame({"a": [1.5, 2.5], "b": ["x", None]}, index=["p", "q"])
SERIES = pd.Series([1, 2], index=["p", "q"])
DAYS = pd.Series([1, 2], index=pd.to_datetime(["2027-01-04", "2027-01-05"]))
GROUPED = pd.Series([1, 2], index=pd.MultiIndex.from_tuples([("p", 1), ("q", 2)]))
RIGHT = [
    (1e-17, 0), (0, 0.1 + 0.2 - 0.3), (2e-16, -1e-16), (math.sin(math.pi), 0), (3e-11, 0),
    ([1, 0], [1, 1e-30]), (9.000001e-7, 9e-7), (1e7, 10**7), (0.1 * 3 * 10**8, 3 * 10**7),
    (np.float32(0.3) - np.float32(0.29), 0.01), (np.float32(1.2e-7), 0),
    (1 + 2j, 1 + 2j), (2 + 0j, 2), (np.array([1j], np.complex64), [1j]), (1 + 2 * sp.I, 1 + 2j),
    (bytearray(b"yes"), b"yes"), (Decimal(10**20 + 1), 10**20 + 1), (mpmath.mpf(0.5), 0.5),
    ({"a": 0.1 + 0.2}, {"a": 0.3}), ({"W": np.eye(2), "b": 1}, {"b": 1, "W": np.eye(2)}),
    ({0.1 + 0.2: 1}, {0.3: 1}), (Counter("aa"), {"a": 2}), ({0.1 + 0.2}, {0.3}),
    ({frozenset({1})}, {frozenset({1})}), ({2: 0, 1: 0}.keys(), {1, 2}),
    ({1, 2}, sp.FiniteSet(1, 2)),
    (Tensor(0.1), 0.1), (Tensor([[0.1, 2]]), [[0.1, 2]]), ([0.5], Tensor([0.5])),
    (FRAME.convert_dtypes(), FRAME), (SERIES.rename("n") / 1, SERIES), (SERIES, [1, 2]),
    (SERIES, {"q": 2, "p": 1}), ({"p": 1, "q": 2}, SERIES), ([1, 2], pd.Series([1, 2])),
    (DAYS, DAYS), (GROUPED, GROUPED), (SERIES.index, ["p", "q"]), (FRAME[["a"]], [[1.5], [2.5]]),
    (np.datetime64("2027-01-04"), date(2027, 1, 4)), ([1, 2], sp.Matrix([1, 2])),
    (sp.Poly(x**2 + 1, x), x**2 + 1), ((x + 1) ** 2, x**2 + 2 * x + 1), (sp.Abs(x), -below),
]  # fmt: skip
WRONG = [
    (0, 9e-7), (9e-7, 0), (2e-12, 1e-12), (0, 1.6e-19), (0, 1e-15), (0, 2.5e-14),
    ([1, 0], [1, 9e-7]),
    ([1e7, 0], [1e7, 9e-7]),
    (2.0**-21, 2.0**-20), (10000001, 10000000), (10000001.0, 10000000), (10**30 + 1, 10**30),
    (np.array([2**63 + 1], np.uint64), [2**63]), (1, 1 + 2j), (1 - 2j, 1 + 2j), (1 + 2j, 1),
    (b"no", b"yes"), ("yes", b"yes"), ({"a": 1}, {"b": 1}), ({"a": 1}, {"a": 2}), (["a"], {"a": 1}),
    ({1, 2}, {1, 3}), ([1], {1}), (Tensor(0.2), 0.1), (np.ma.array([1, 2], mask=[0, 1]), [1, 2]),
    (FRAME.assign(a=0), FRAME), (FRAME.reset_index(drop=True), FRAME), (["a", "b"], FRAME),
    (FRAME.rename(columns={"a": "c"}), FRAME), (SERIES.set_axis(["q", "p"]), SERIES),
    ([1, 2], SERIES), (SERIES.to_frame(), SERIES), (DAYS.shift(1, freq="D"), DAYS),
    (GROUPED.swaplevel(), GROUPED), (date(2027, 1, 5), date(2027, 1, 4)),
    (Model(), 1), (abs, [1]), (x, -below), (sp.Abs(x), -x),
]  # fmt: skip
HELD = [
    (abs, math.sin), (Model(), Model()), ([1, Model()], [1, Model()]), ({"f": abs}, {"f": len}),
    ({Model()}, {Model()}), (Bag(), Bag()), (Bag(), [1, 2]), (sp.tan(x), sp.tan(2 * x)),
    (np.datetime64(1, "ns"), np.datetime64(2, "ns")),
]  # fmt: skip


@pytest.mark.parametrize(("got", "want"), RIGHT)
def test_right_in_any_style(got, want):
    assert verdict(got, want) == "right"


@pytest.mark.parametrize(("got", "want"), WRONG)
def test_wrong(got, want):
    assert verdict(got, want) == "wrong"


@pytest.mark.parametrize(("got", "want"), HELD)
def test_what_cannot_be_compared_is_held(got, want):
    assert verdict(got, want) == "held"


def test_a_plain_assert_cannot_equate_two_objects():
    with pytest.raises(Hold):
        assert decode(encode(abs)) == decode(encode(len))


def test_a_dict_is_shown_with_the_entry_that_is_wrong():
    assert show({"a": np.array([0.5])}) == "{'a': [0.5]}"
    with pytest.raises(Wrong, match=r"entry \['a'\]\[0\]"):
        expect({"a": [0.5]}, {"a": [1]})


def test_the_kit_reads_series_and_real_eigenvalues():
    assert floats(decode(encode(SERIES + 0j)), (2,)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("assumed", "right", "wrong"),
    [
        ("negative", sp.Abs(x), x),
        ("nonpositive", sp.Max(0, -x), x),
        ("even", 2 * sp.floor(x / 2) - 2 * x, x),
    ],
)
def test_a_formula_is_never_wrong_outside_its_symbols_domain(assumed, right, wrong):
    want = -sp.Symbol("x", **{assumed: True})
    with pytest.raises(Wrong):
        expect_formula(wrong, want)
    assert verdict(right, want) in (["right", "held"] if assumed == "even" else ["right"])


def test_a_students_formula_is_not_evaluated():
    with pytest.raises(Wrong):
        expect(sp.factorial(-1, evaluate=False), 0.5)


def test_a_large_table_is_refused():
    with pytest.raises(BadData, match="too large"):
        encode(pd.DataFrame(np.zeros((60_000, 2))))


def test_pandas_is_not_imported_for_other_values():
    script = """
import sys
from autograder.exercise.kit import expect, show
from autograder.values.codec import decode, encode
value = decode(encode([{"a": {1j}}, b"", range(2)]))
expect(value, value), show(value)
print("pandas" in sys.modules, "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False"] * 2


NUMBERS = st.integers() | st.floats(allow_nan=False) | st.fractions()
NUMBERS |= st.complex_numbers(allow_nan=False)
KEYS = NUMBERS | st.text(max_size=3) | st.binary(max_size=3) | st.dates() | st.timedeltas()
PLAIN = st.recursive(
    KEYS | st.none() | st.booleans() | st.datetimes(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.sets(KEYS | st.frozensets(KEYS, max_size=2), max_size=3)
    ),
    max_leaves=8,
)
DTYPES = st.sampled_from([np.dtype(code) for code in "?bhiqBHIQefdFD"])
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_side=0, max_side=3))
TRIPLES = st.one_of(
    st.lists(entries, min_size=3, max_size=3)
    for entries in (st.integers(-99, 99), st.floats(), st.text("abc", max_size=2), st.booleans())
)
TABLES = st.builds(pd.Series, TRIPLES, TRIPLES) | st.builds(
    pd.DataFrame, st.dictionaries(st.text("abc"), TRIPLES, min_size=1, max_size=3), TRIPLES
)
TENSORS = arrays.arrays(np.float32, arrays.array_shapes(min_dims=0, max_side=3)).map(Tensor)


@given(PLAIN)
def test_plain_data_arrives_as_it_left(value):
    arrived = decode(encode(value))
    assert arrived == value and type(arrived) is type(value)


@given(ARRAYS)
def test_an_array_keeps_its_type_shape_and_entries(array):
    np.testing.assert_array_equal(decode(encode(array)), array, strict=True)


@given(TENSORS)
def test_a_tensor_arrives_as_its_numbers(tensor):
    np.testing.assert_array_equal(decode(encode(tensor)), tensor.data)


@given(TABLES)
def test_a_table_keeps_its_labels_types_and_entries(table):
    assert decode(encode(table)).equals(table)


@given(PLAIN | ARRAYS | TABLES | TENSORS)
def test_every_value_equals_itself(value):
    assert verdict(value, value) == "right"


@given(PLAIN | ARRAYS | TABLES | TENSORS, PLAIN | ARRAYS | TABLES | TENSORS)
def test_any_two_values_get_a_verdict(got, want):
    assert verdict(got, want) in ("right", "wrong")


@given(
    st.floats(1e-9, 1e9),
    st.sampled_from([
        lambda n: n, lambda n: n * 1j, lambda n: [n], lambda n: {n}, lambda n: {"a": n},
        lambda n: {n: "a"}, lambda n: np.array([[n]]), lambda n: Tensor(n),
        lambda n: pd.Series([n]), lambda n: pd.Series([n], [n]), lambda n: pd.DataFrame({"a": [n]}),
    ]),
)  # fmt: skip
def test_a_number_is_judged_by_its_own_size_wherever_it_is(number, wrap):
    assert verdict(wrap(number * (1 + 1e-9)), wrap(number)) == "right"
    assert verdict(wrap(number * 1.01), wrap(number)) == "wrong"
