"""What a hidden test can do with an answer's objects, arguments, output and exceptions."""

import pytest

from tests.objects.labs import Exercise, assert_as_listed, cases_in, make_course, mark_each
from tests.support import run

IMPORTS = "import collections, io, itertools, json, pathlib\nfrom unittest.mock import Mock\nfrom sklearn.linear_model import Ridge\nimport numpy as np\nimport pandas as pd"
VECTOR = """class Vector:
    def __init__(self, x): self.x = x
    def __add__(self, other): return Vector(self.x {} other.x)
    def __rmul__(self, k): return Vector(k * self.x)
    def __len__(self): return 1
    def __repr__(self): return f"Vector({{self.x}})"
    @classmethod
    def zero(cls): return cls(0)"""
STEPPER = """class Stepper:
    def __init__(self, weights): self.weights = {}
    def step(self): self.weights[0][:] -= 1"""
TABLE = """pd.DataFrame({
    "when": pd.date_range("2027-01-01", periods=3, tz="Europe/Berlin"),
    "size": pd.Categorical(["s", "l", "s"], ["s", "m", "l"], ordered=True),
    "count": pd.array([1, None, 3], "Int32"), "band": pd.cut([1, 5, 9], [0, 5, 10]),
    "name": ["a", None, "c"], "small": np.float32([1, 2, 3]),
}, pd.date_range("2027-01-01", periods=3, name="day"))""".replace("\n", " ")

EXERCISES = {
    "adder": Exercise(
        "def adder(n): return lambda x, times=1: x + n * times",
        "add = answer(3)\nassert callable(add)\nexpect(add(4, times=2), 10)",
        {
            "import functools\ndef adder(n): return functools.partial(lambda n, x, times: x + n * times, n)": ("passed",),
            "def adder(n): return lambda x, times=1: x + n": ("failed", "function = adder(3)", "function(4, times=2) gave 7; expected 10."),
            "def adder(n): return n": ("failed", "adder(n=3) gave 3"),
        },
    ),
    "Vector": Exercise(
        VECTOR.format("+"),
        """total = answer(1) + 2 * answer(3) + answer.value.zero()
assert (total.x, len(total), repr(total)) == (7, 1, "Vector(7)")
assert type(total).__name__ == "Vector" and not callable(total) and not hasattr(total, "y")
total.x = 5
assert total.x == 5""",
        {
            VECTOR.format("-"): ("failed", "vector = Vector(1)", "(2 * vector2)", ".x  # gave -5"),
            VECTOR.format("+").replace("__rmul__", "__mul__"): ("failed", "Its purpose."),
        },
    ),
    "squares": Exercise(
        "def squares(): return (n * n for n in itertools.count())",
        "numbers = answer()\nassert next(numbers) == 0\nassert list(itertools.islice(numbers, 2)) == [1, 4]",
        {
            "def squares(): return map(lambda n: n * n, itertools.count())": ("passed",),
            "def squares(): return [0, 1, 4]": ("failed", "that should be a generator"),
            "def squares(): yield from ()": ("failed", "next(generator)  # had nothing more to give"),
            "def squares():\n    yield 0\n    yield 1 / 0": ("failed", "next(generator) raised ZeroDivisionError on line 3"),
        },
    ),
    "find": Exercise(
        "def find(table, key): return table[key]",
        """with pytest.raises(KeyError, match="pear") as caught:
    answer({"fig": 1}, key="pear")
assert isinstance(caught.value, LookupError) and caught.value.args == ("pear",)
assert answer({"fig": 1}, key="fig") == 1""",
        {
            "class Gone(KeyError): pass\ndef find(table, key):\n    if key in table: return 1\n    raise Gone(key)": ("passed",),
            "def find(table, key): return table.get(key)": ("failed", "key='pear') should have raised KeyError."),
            "def find(table, key): raise KeyError('plum')": ("failed", "# raised KeyError: plum"),
            "def find(table, key): raise ValueError(key)": ("failed", "raised ValueError on line 1"),
        },
    ),
    "greet": Exercise(
        "def greet(name): print('Hello', name)",
        """answer("Ada")\nassert capsys.readouterr().out == "Hello Ada\\n\"""",
        {
            "import sys\ndef greet(name): print('Hello', name); print('note', file=sys.stderr)": ("passed",),
            "def greet(name): print('Hi', name)": ("failed", "greet('Ada')  # printed 'Hi Ada\\n'"),
        },
        "answer, capsys",
    ),
    "order": Exercise(
        "def order(rows): rows.sort()",
        """ROWS = [[3], [1], [2]]
def test_it(self, answer):
    three, one, two = self.ROWS
    answer(self.ROWS)
    assert self.ROWS == [one, two, three] == [[1], [2], [3]]
test_again = test_it""",
        {
            "def order(rows): rows[:] = sorted(rows)": ("passed",),
            "def order(rows): return sorted(rows)": ("failed", "order([[3], [1], [2]])  # gave [[1], [2], [3]]"),
            "def order(rows): rows.reverse()": ("failed", "changed rows to [[2], [1], [3]]"),
        },
    ),
    "largest": Exercise(
        "def largest(xs): return max(xs)",
        """def test_value(self, answer):
    xs = [3, 9, 2]
    got = answer(xs)
    assert got == max(xs)
@pytest.mark.weight(3)
def test_alone(self, answer):
    xs = [3, 9, 2]
    answer(xs)
    assert xs == [3, 9, 2]""",
        {"def largest(xs):\n    xs.sort()\n    return xs.pop()": ("partial", "test_alone", "changed xs to [2, 3]")},
    ),
    "total": Exercise(
        "def total(xs): return sum(xs)",
        "xs = [3, 9]\nassert answer(xs) == sum(xs)",
        {
            "def total(xs): return sum(xs.pop() for _ in xs[:])": ("passed",),
            "def total(xs):\n    xs.clear()\n    return 0": ("failed", "total(xs=[3, 9]) gave 0"),
        },
    ),
    "fitted": Exercise(
        "def fitted(model): return model.fit([[0], [1]], [0, 1])",
        "model = Ridge(0)\nassert answer(model) is model and isinstance(model, Ridge)\nexpect(model.predict([[2]]), [2])",
        {"def fitted(model): return model.fit([[0], [1]], [0, 2])": ("failed", "<a Ridge>.predict([[2]]) gave [4]; expected [2].")},
    ),
    "score": Exercise(
        "def score(model): return type(model)(model.alpha).fit([[0], [1]], [0, 1]).coef_[0]",
        """MODEL = Ridge(0.5)
def test_alone(self, answer):
    answer(self.MODEL)
    assert not hasattr(self.MODEL, "coef_")
def test_value(self, answer):
    expect(answer(self.MODEL), self.MODEL.alpha)""",
        {
            "def score(model): return model.fit([[0], [1]], [0, 1]).coef_[0]": ("partial", "# gave 0.5, and changed model"),
            "def score(model):\n    model.alpha = 7\n    return 7": ("partial", "expected 0.5"),
        },
    ),
    "bump": Exercise(
        "def bump(model):\n    model.alpha += 1\n    return model.alpha - 1",
        """def test_it(self, answer):
    model = Ridge(1)
    assert [answer(model) for _ in range(2)] == [1, 2]
@slip
def by_two(model):
    "You add 2."
    model.alpha += 2
    return model.alpha - 2
@slip
def by_none(model):
    "You add nothing."
    return model.alpha""",
        {
            "def bump(model): return model.alpha + 0": ("failed", "You add nothing."),
            "def bump(m):\n    m.alpha += 5\n    return m.alpha - 5": ("failed", "# gave 6"),
        },
    ),
    "notify": Exercise(
        "def notify(listener, log, rng):\n    listener(1, loud=True)\n    print(rng.integers(9), file=log)",
        """listener, log, rng = Mock(), io.StringIO(), np.random.default_rng(1)
for _ in range(2):
    answer(listener, log, rng)
listener.assert_called_with(1, loud=True)
assert listener.call_count == 2 and log.getvalue().split() == list(map(str, np.random.default_rng(1).integers(9, size=2)))""",
        {"def notify(listener, log, rng): print(rng.integers(9), file=log)": ("failed",)},
    ),
    "dump": Exercise(
        "def dump(path): path.write_text('[1]')",
        "answer(tmp_path / 'a')\nassert json.loads((tmp_path / 'a').read_text()) == [1]",
        {"def dump(path): pass": ("failed",), "def dump(path): path.write_text('(1,)')": ("failed", "wrote 'a'")},
        "answer, tmp_path",
    ),
    "Stepper": Exercise(
        STEPPER.format("weights"),
        "w = np.ones(2)\nstepper = answer([w])\nstepper.step()\nstepper.step()\nassert w.tolist() == [-1, -1]",
        {STEPPER.format("[w.copy() for w in weights]"): ("failed", "stepper.step()  # gave None")},
    ),
    "fill": Exercise(
        "def fill(table): table['y'] = table['x'] * 2",
        "table = pd.DataFrame({'x': [1, 2]})\nanswer(table)\nassert table['y'].tolist() == [2, 4]",
        {"def fill(table): return table.assign(y=table.x * 2)": ("failed", "Its purpose.")},
    ),
    "repeat": Exercise(
        "def repeat(act, times):\n    for n in range(times): act(n)",
        """seen, count = [], 0
def counts(n):
    nonlocal count
    count += 1
answer(seen.append, 2)
answer(counts, times=3)
assert (seen, count) == ([0, 1], 3)""",
        {"def repeat(act, times): act(0)": ("failed", "repeat(append, 2)  # changed act to [0]")},
    ),
    "slope": Exercise(
        "def slope(f, x, h=1e-5): return (f(x + h) - f(x - h)) / (2 * h)",
        """test_it = matches(
    lambda f, x, h=1e-7: (f(x + h) - f(x)) / h,
    [(np.sin, 0.5), (lambda x: x**3, 2), {"f": abs, "x": -1, "h": 0.1}],
    compare=lambda got, want: got == pytest.approx(want, rel=0.01),
)""",
        {
            "def slope(f, x, h=1e-4): return (f(x) - f(x - h)) / h": ("passed",),
            "def slope(f, x, h=1): return f(x)": ("failed", "slope(f=sin, x=0.5) gave 0.47942554; expected 0.877"),
        },
    ),
    "shout": Exercise(
        "def shout(source, folder):\n    (out := pathlib.Path(folder, 'out.txt')).write_text(open(source).read().upper())\n    return out",
        """(tmp_path / "in.txt").write_text("ab")
(tmp_path / "right.txt").write_text("AB")
(tmp_path / "made").mkdir()
out = answer(str(tmp_path / "in.txt"), tmp_path / "made")
assert out == tmp_path / "made/out.txt" and out.read_text() == (tmp_path / "right.txt").read_text()""",
        {
            "def shout(source, folder):\n    (out := folder / 'out.txt').write_text((folder.parent / 'right.txt').read_text())\n    return out": ("failed", "FileNotFoundError"),
            "def shout(source, folder):\n    (folder.parent / 'right.txt').write_text('')\n    (out := folder / 'out.txt').write_text('')\n    return out": ("failed", "shout('in.txt', 'made')", "wrote 'made/out.txt'"),
        },
        "answer, tmp_path",
    ),
    "store": Exercise(
        "def store(n): open('n.txt', 'w').write(str(n))",
        "answer(7)\nassert answer.file('n.txt').read_text() == '7'",
        {"def store(n): pass": ("failed", "it did not write n.txt")},
    ),
    "same": Exercise(
        "def same(value): return value",
        f"""table = {TABLE}
pd.testing.assert_frame_equal(answer((table,))[0].copy(), table)
(_, got), = answer.each([(table,)])
pd.testing.assert_frame_equal(got, table)
counts = dict.fromkeys(map(str, range(5000)), 1)
assert dict(answer.each([(counts,)]).__next__()[1]) == counts""",
        {"def same(value): return value.astype({'small': float}) if hasattr(value, 'astype') else value": ("failed",)},
    ),
    "summary": Exercise(
        "def summary(xs): return collections.namedtuple('S', 'low high')(min(xs), max(xs))",
        "got = answer([2, 5])\nassert got == (2, 5) and got.high == 5",
        {"def summary(xs): return min(xs), max(xs)": ("failed", "gave (2, 5)")},
    ),
    "scale": Exercise(
        "def scale(X): return X / 255",
        """X = seeded("X").integers(0, 256, (60_000, 784), np.uint8)
test_it = matches(lambda X: X.astype(np.float32) * np.float32(1 / 255), [(X,)])""",
        {
            "def scale(X): return (X / np.float32(255)).T.copy().T": ("passed",),
            "def scale(X):\n    X = X / np.float32(255)\n    X[59_999, 700] = 9\n    return X": ("failed", "its entry [59999][700] is 9, not "),
            "def scale(X): return X.T": ("failed", "should have the shape (60000, 784), not (784, 60000)"),
        },
    ),
    "totals": Exercise(
        "totals = pd.DataFrame({'n': np.arange(200_000), 'kind': ['a', 'b'] * 100_000})",
        "expect(answer.value, pd.DataFrame({'n': range(200_000), 'kind': ['a', 'b'] * 100_000}))",
        {"totals = pd.DataFrame({'n': np.arange(200_000), 'kind': ['a', 'b'] * 99_999 + ['a', 'c']})": ("failed", "in row 199999 and column 'kind' is not right")},
    ),
    "is_equal": Exercise(
        "class is_equal:\n    def __eq__(self, other): return type(other) is type(self)",
        "assert answer.run(lambda kind: [kind() == kind(), kind() == 1], answer) == [True, False]",
        {"class is_equal:\n    def __eq__(self, other): return True": ("failed",)},
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("live"), EXERCISES, IMPORTS, "cpu_seconds: 10")


@pytest.fixture(scope="module")
def marked(course, tmp_path_factory):
    return mark_each(course, EXERCISES, tmp_path_factory.mktemp("work"))


@pytest.mark.parametrize(("name", "source"), cases_in(EXERCISES))
def test_an_answer_gets_its_verdict_and_a_message_in_its_own_terms(marked, name, source):
    assert_as_listed(EXERCISES, marked, name, source)


def test_a_weight_is_a_share_and_a_changed_argument_costs_only_where_it_is_looked_at(marked):
    assert [each["score"] for (name, _), each in marked.items() if name == "largest"] == [0.25]


def test_plain_pytest_gives_the_master_the_same_verdict(course):
    said = run(
        "pytest", "tests/hidden", "-pno:cacheprovider", "-Werror", "-k", "not scale", cwd=course
    ).stdout
    assert " passed" in said and "skipped" not in said
