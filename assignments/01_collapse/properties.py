"""What a right answer must do, where many answers are right. The checks and the marks use these."""

from typing import Any

from practice import exact


def as_pair(got: Any) -> Any:
    return exact(got, (2,), what="the pair (u, v)")


def breaks_additivity(got: Any) -> None:
    u, v = as_pair(got)
    together, apart = max(0, u + v), max(0, u) + max(0, v)
    assert together != apart, f"ReLU(u + v) and ReLU(u) + ReLU(v) are both {float(apart):g}"
