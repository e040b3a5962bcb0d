"""docs/your-own-lab.md, followed word for word, and then answered in many ways."""

import json
import shlex
import shutil
import zipfile

import pytest

from tests.kernels import kernel_in
from tests.own_lab import blocks, follow_the_page, solved
from tests.pushing import hooked
from tests.support import Work, auto_scores, grade, lost, run

KNN = """class Knn{base}:
    def __init__(self, k):
        {refuses}
        self.k = k
    def fit(self, X, y):
        self.points = list(zip(X.tolist(), y.tolist()))
        return self
    def predict(self, X):
        {predicts}"""
REFUSES = "if k < 1: raise ValueError(k)"
NEAREST = "return [min(self.points, key=lambda p: sum((x - p[0]) ** 2))[1] for x in X]"
DESCEND = "def descend(slope, x, rate=0.1, steps=100):\n"
LINE = "def plot_losses(losses):\n    plt.figure()\n    plt.plot(losses)\n"


def knn(base="", refuses=REFUSES, predicts=NEAREST):
    return {"Knn": KNN.format(base=base, refuses=refuses, predicts=predicts)}


RIGHT = {
    "the master's": {},
    "lists, and fit returns self": knn(),
    "a class that is a dict": knn(base="(dict)"),
    "its own exception": knn(refuses="if k < 1: raise type('BadK', (ValueError,), {})('k')"),
    "sklearn in a comment": knn(predicts=f"'sklearn'; {NEAREST}  # as sklearn does"),
    "a pipeline": {
        "model": "from sklearn.pipeline import make_pipeline\nfrom sklearn.svm import SVC\n"
        "model = make_pipeline(SVC()).fit(iris.data, iris.target)"
    },
    "its own model": {"model": "model = Knn(3)\nmodel.fit(iris.data, iris.target)"},
    "a generator expression": {
        "batches": "batches = lambda xs, n: (tuple(xs[i:i + n]) for i in range(0, len(xs), n))"
    },
    "column by column": {
        "centre": "def centre(X):\n    for column in X.T: column -= column.mean()\n    return X"
    },
    "by open": {
        "report": "def report(losses, path):\n    with open(path, 'w') as f:\n"
        "        print(*losses, sep='\\n', file=f)\n    print('best:', sorted(losses)[0])"
    },
    "by pyplot": {"plot_losses": f"{LINE}    plt.xlabel('epoch')\n    return plt.gcf()"},
    "by recursion": {
        "module": f"{DESCEND}    return descend(slope, x - rate * slope(x), rate, steps - 1) "
        "if steps else x"
    },
}
# For each: the answers, the exercise that loses marks, its score, and what its message says.
WRONG = {
    "always 0": (
        knn(predicts="return np.zeros(len(X))"),
        ("Knn", 2, "Knn fails this test: It gets 9 in 10", "knn = Knn(k=3)", "knn.predict(<array"),
    ),
    "raises": (
        knn(predicts="return X @ np.ones(5)"),
        (
            "Knn",
            2,
            "knn.predict(<array of shape (40, 2)>) raised ValueError on line 9",
            "X has the shape",
        ),
    ),
    "no predict": (
        {"Knn": knn()["Knn"].replace("predict", "guess")},
        ("Knn", 2, "knn.predict raised AttributeError"),
    ),
    "too few labels": (knn(predicts="return np.zeros(3)"), ("Knn", 2, "gave [0, 0, 0]")),
    "any k": (knn(refuses=""), ("Knn", 3, "Knn(k=0)", "should have raised ValueError")),
    "another exception": (
        knn(refuses="assert k > 0"),
        ("Knn", 3, "Knn(k=0) raised AssertionError on line 3"),
    ),
    "sklearn": (
        knn(predicts=f"from sklearn import neighbors; {NEAREST}"),
        ("Knn", 3, "Knn may not use `sklearn`, but does on line 9"),
    ),
    "sklearn from the setup cell": (
        knn(predicts="return LogisticRegression().fit(*zip(*self.points)).predict(X)"),
        ("Knn", 3, "may not use `sklearn`"),
    ),
    "not fitted": (
        {"model": "model = LogisticRegression()"},
        ("model", 0, "raised NotFittedError", "Your model has seen no data."),
    ),
    "no model": ({"model": "model = 0.97"}, ("model", 0, "model is 0.97")),
    "a list": (
        {"batches": "def batches(xs, n): return [xs[i:i + n] for i in range(0, len(xs), n)]"},
        ("batches", 2, "You build the whole list."),
    ),
    "a copy": (
        {"centre": "def centre(X):\n    X = X - X.mean(0)"},
        ("centre", 0, "The caller's array is centred", "makes a new array"),
    ),
    "one mean": (
        {"centre": "def centre(X):\n    X[:] = X - np.mean(X)"},
        ("centre", 0, "changed X to [[", "Each column has its own."),
    ),
    "medians": (
        {"mean_by": "def mean_by(t, c): return t.groupby(c).agg({'petal': 'mean', 'stem': 'max'})"},
        ("mean_by", 0, "in row '", "and column 'stem' is "),
    ),
    "no file": (
        {"report": "def report(losses, path): print(f'best: {min(losses)}')"},
        ("report", 2, "The file has a line for each loss", "'losses.txt')  # gave None"),
    ),
    "no label": (
        {"plot_losses": f"{LINE}    return plt.gcf()"},
        ("plot_losses", 0, "figure.axes[0].get_xlabel()  # gave ''", "Your x axis has no label."),
    ),
    "no figure": ({"plot_losses": LINE}, ("plot_losses", 0, "Does it end with a return?")),
    "uphill": (
        {"module": f"{DESCEND}    for _ in range(steps): x += rate * slope(x)\n    return x"},
        ("descend", 0, "descend(slope=slope, x=0, rate=0.25, steps=40)", "Your steps go uphill."),
    ),
    "a mistake in the file": (
        {"module": f"{DESCEND}    return slope(x) / x"},
        ("descend", 0, "raised ZeroDivisionError on line 2 of optimise.py"),
    ),
    "a file that cannot be imported": (
        {"module": "def descend(:\n    pass"},
        ("descend", 0, "Importing optimise.py raised SyntaxError on line 1"),
    ),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return follow_the_page(tmp_path_factory.mktemp("own"))


@pytest.fixture
def lab(copy_of, built):
    return copy_of(built)


@pytest.fixture(scope="module")
def marked(built, tmp_path_factory):
    cases = RIGHT | {name: answers for name, (answers, _) in WRONG.items()}
    paths = [solved(built, tmp_path_factory.mktemp("work"), **each) for each in cases.values()]
    return dict(zip(cases, grade(built, *paths), strict=True))


def test_the_rest_of_the_page(lab):
    _, building, grading = blocks("sh")
    assert "✓ ml/ml.ipynb" in run(*shlex.split(building.splitlines()[1]), cwd=lab).stdout
    assert [path.name for path in (lab / "assignments").iterdir()] == ["ml"]
    shutil.copytree(lab / "assignments/ml", lab / "trial")
    *_, copy = command = shlex.split(grading)
    Work(lab, "ml", solved=False).answer(Knn=blocks("python")[-1]).save(lab / copy)
    (promised,) = blocks("text")
    assert " ".join(promised.split()) in " ".join(run(*command, cwd=lab).stdout.split())


@pytest.mark.parametrize("case", RIGHT)
def test_right_work_in_any_style_earns_full_marks(marked, case):
    assert marked[case]["score"] == 32, marked[case]


@pytest.mark.parametrize("case", WRONG)
def test_wrong_work_loses_only_its_own_marks_and_is_told_why(marked, case):
    name, score, *phrases = WRONG[case][1]
    exercise = marked[case]["exercises"][name]
    assert (lost(marked[case]), exercise["score"]) == ({name}, score), exercise
    assert [each for each in phrases if each not in exercise["message"]] == [], exercise["message"]
    assert ("end with a return" in exercise["message"]) == (case == "no figure")


def test_plain_pytest_passes_the_master(built):
    assert (
        "12 passed, 1 skipped"
        in run("pytest", "tests/hidden", "-pno:cacheprovider", cwd=built).stdout
    )


def test_a_module_is_released_as_a_stub_and_its_solution_reaches_no_student(lab):
    solved(lab, lab / "submitted/s1/ml", module=(lab / "assignments/ml/optimise.py").read_text())
    solved(lab, lab / "submitted/s2/ml").with_name("optimise.py").unlink()
    run("nbgrader", "autograde", "ml", cwd=lab)
    run("nbgrader", "generate_feedback", "ml", cwd=lab)
    assert [scores["descend_check"] for scores in auto_scores(lab, "ml").values()] == [0, 0]
    assert "optimise.py was not handed in" in (lab / "feedback/s2/ml/ml.html").read_text()
    given = (
        path
        for top in ("assignments", "autograded", "feedback")
        for path in lab.glob(f"{top}/**/*.*")
    )
    assert [path for path in given if b"rate * slope" in path.read_bytes()] == []
    shutil.copy(lab / "source/ml/optimise.py", lab / "source/ml/optimise_old.py")
    assert "optimise_old.py holds" in run("foldlab", "build", cwd=lab, status=2).stderr


def test_a_module_is_marked_from_an_lms_whatever_it_was_renamed_to(lab, tmp_path):
    notebook = solved(lab, tmp_path / "work")
    with zipfile.ZipFile(download := tmp_path / "submissions.zip", "w") as archive:
        for user, names in {
            "101": ["optimise-2.py"],
            "102": ["optimise-1.py", "optimise (3).py"],
        }.items():
            archive.write(notebook, f"a_{user}_5{user}_ml.ipynb")
            for number, name in enumerate(names):
                text = notebook.with_name("optimise.py").read_text() + "\nn = 1" * number
                archive.writestr(f"a_{user}_6{user}{number}_{name}", text.replace("\n", "\r\n"))
    run("foldlab", "import", "ml", download, cwd=lab)
    said = run("nbgrader", "autograde", "ml", cwd=lab).stderr
    assert auto_scores(lab, "ml")["101"]["descend_check"] == 4
    assert "More than one file could be optimise.py" in said


def test_a_push_that_changes_only_the_module_is_marked(lab, tmp_path):
    (student,) = hooked(lab, tmp_path, "s1")
    right = solved(lab, tmp_path / "work").with_name("optimise.py").read_text()
    shutil.copytree(lab / "assignments/ml", student.folder / "ml", dirs_exist_ok=True)
    for text, verdict in ((f"{DESCEND}    return x", "✗ descend"), (right, "✓ descend")):
        (student.folder / "ml/optimise.py").write_text(text)
        assert verdict in student.commit().push()


def test_build_and_publish_keep_a_module_that_someone_has_typed_in(lab, tmp_path):
    source, released = lab / "source/ml/optimise.py", lab / "assignments/ml/optimise.py"
    run("foldlab", "publish", tmp_path / "repo", cwd=lab)
    source.write_text(source.read_text().replace("so many", "this many"))
    run("foldlab", "build", cwd=lab)
    run("foldlab", "publish", tmp_path / "repo", cwd=lab)
    assert "this many" in (tmp_path / "repo/ml/optimise.py").read_text()
    released.write_text("mine = 1\n")
    assert (
        "Kept" in run("foldlab", "build", cwd=lab).stdout and released.read_text() == "mine = 1\n"
    )
    assert "typed in" in run("foldlab", "publish", tmp_path / "repo", cwd=lab, status=2).stderr


def test_the_checks_judge_what_they_can_and_read_the_module_as_it_is_saved(built, tmp_path):
    notebook = json.loads(solved(built, tmp_path).read_text())
    with kernel_in(tmp_path) as run_cell:
        said = [run_cell(cell["source"]) for cell in notebook["cells"]]
        assert [line[:10] for line in said if "✓" in line] == ["✓ mean_by "]
        run_cell(WRONG["sklearn"][0]["Knn"])
        assert "may not use `sklearn`" in run_cell('check("Knn")')
        run_cell(WRONG["medians"][0]["mean_by"])
        assert "column 'stem'" in run_cell('check("mean_by")')
        (tmp_path / "optimise.py").write_text("x = 1\ndef descend(:")
        assert "raised SyntaxError on line 2" in run_cell('check("descend")')
