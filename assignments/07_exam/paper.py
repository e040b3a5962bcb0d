"""Your paper: the numbers in papers.json that go with your id."""

import hashlib
import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

TABLE = Path(__file__).with_name("papers.json")
DEGREE = 3


def plain_id(student_id: object) -> str:
    """An id without its letter case and outer spaces, or "" for what is no id."""
    if not isinstance(student_id, str | int):
        return ""
    text = unicodedata.normalize("NFKC", str(student_id)).strip().casefold()
    return text if text.strip(".") else ""


@cache
def pools() -> list[dict[str, Any]]:
    """Each pool holds the variants of one question, or of one part that stands alone."""
    return list(json.loads(TABLE.read_text(encoding="utf-8")))


def row_numbers(student_id: object) -> list[int]:
    """The row to take from each pool: the values of a polynomial that the id picks.

    The pools' length is prime, so two different polynomials agree at DEGREE places at most.
    """
    size = len(pools()[0]["rows"])
    digest = int(hashlib.sha256(ascii(plain_id(student_id)).encode()).hexdigest(), 16)
    terms = [(digest // size**power % size, power) for power in range(DEGREE + 1)]
    return [sum(c * place**power for c, power in terms) % size for place in range(len(pools()))]


def numbers(student_id: object, question: str) -> dict[str, Any]:
    return {
        name: value
        for pool, row in zip(pools(), row_numbers(student_id), strict=True)
        if pool["question"] == question
        for name, value in zip(pool["names"], pool["rows"][row], strict=True)
    }


def heading(student_id: object) -> str:
    if student_id is ... or student_id in ("", "..."):
        return "✗ student_id is not answered yet."
    if not plain_id(student_id):
        return "✗ student_id should be your id, in quotes."
    return f"This is the paper of {plain_id(student_id)}."


def show(student_id: object, question: str) -> None:
    if not plain_id(student_id):
        print(heading(student_id))
        return
    print(f"The numbers for {plain_id(student_id)}:\n")
    for name, value in numbers(student_id, question).items():
        # A matrix is printed one row to a line.
        print(f"{name} =", str(value).replace("], ", "],\n" + " " * (len(name) + 4)))
