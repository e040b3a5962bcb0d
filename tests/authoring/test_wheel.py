import json
import sys
import sysconfig
import zipfile

from tests.support import ROOT, Work, run

READS = "def affine(W, b, x):\n    open({!r}).read()\n    return W @ x + b"


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    run("hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (linked,) = (name for name in names if name.endswith("source/02_xor/drawing.py"))
        assert archive.read(linked) == (ROOT / "source" / "drawing.py").read_bytes()
    assert [name for name in names if "__pycache__" in name or "_checkpoints" in name] == []

    # The libraries are borrowed. Their .pth files, and so the checkout, are not.
    venv = tmp_path / "venv"
    run("python", "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    run("uv", "pip", "install", "--offline", "--no-deps", "-p", venv, wheel, cwd=tmp_path)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (venv / "bin" / "alembic").symlink_to(f"{sys.prefix}/bin/alembic")

    def installed(program, *arguments):
        return run(venv / "bin" / program, *arguments, cwd=tmp_path).stdout

    where = installed("python", "-c", "import autograder; print(autograder.__file__)")
    assert where.startswith(str(packages))
    installed("foldlab", "init", "course")
    answers = venv / "share" / "foldlab" / "reference" / "collapse.py"
    Work(tmp_path / "course").save(tmp_path / "right.ipynb")
    Work(tmp_path / "course").answer(affine=READS.format(str(answers))).save(
        tmp_path / "reads.ipynb"
    )
    grade = "foldlab", "grade", "--json", "--course", "course"
    right, confined = map(json.loads, installed(*grade, "right.ipynb", "reads.ipynb").splitlines())
    assert right["score"] == right["max_score"]
    assert "the sandbox refused access" in confined["exercises"][0]["message"]
    assert json.loads(installed(*grade, "--trust", "reads.ipynb"))["score"] == right["score"]
