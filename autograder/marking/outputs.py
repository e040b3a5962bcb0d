"""Convert the sandbox's replies to notebook outputs, and score assert cells as nbgrader does."""

import re
from typing import Any

from autograder.exercise.score import Exercise, marks, scored, unscored
from autograder.notebook.master import MasterCell
from autograder.sandbox.messages import SHOWN_TYPES, Output, Reply
from autograder.values.failures import STOPPED

Outputs = list[dict[str, Any]]
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")


def outputs_of(reply: Reply) -> Outputs:
    outputs = [notebook_output(output) for output in reply.outputs]
    if reply.failure and not any(output["output_type"] == "error" for output in outputs):
        failure = reply.failure
        text = f"This cell {failure.text}." if failure.name == STOPPED else failure.text
        outputs.append(error_output(failure.name, text, f"{failure.name}: {text}"))
    return outputs


def notebook_output(output: Output) -> dict[str, Any]:
    """Convert one output, copying only known fields, since the sandbox is not trusted."""
    data = output.data
    if output.kind in ("stdout", "stderr"):
        return printed(data.get("text", ""), output.kind)
    if output.kind == "error":
        return error_output(data.get("name", ""), data.get("text", ""), data.get("trace", ""))
    shown = {mime: data[mime] for mime in SHOWN_TYPES if mime in data}
    for mime in shown.keys() - {"text/plain"}:
        shown[mime] = shown[mime] if BASE64.fullmatch(shown[mime]) else ""
    count = {"execution_count": None} if output.kind == "execute_result" else {}
    return {"output_type": output.kind, "data": shown, "metadata": {}} | count


def printed(text: str, stream: str = "stdout") -> dict[str, Any]:
    return {"output_type": "stream", "name": stream, "text": text}


def error_output(name: str, text: str, trace: str) -> dict[str, Any]:
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": trace.splitlines()}


def feedback_output(exercise: Exercise) -> dict[str, Any]:
    """Format an exercise's mark and message as the output of its check cell."""
    earned = "not marked" if exercise.score is None else marks(exercise.score, exercise.max_score)
    passed = exercise.status == "passed"
    text = f"{'✓' if passed else '✗'} {exercise.name}  {earned}\n{exercise.message}".strip()
    return printed(text + "\n", "stdout" if passed else "stderr")


def score_outputs(check: MasterCell, outputs: Outputs) -> Exercise:
    """Score an assert cell from its outputs, by nbgrader's rule.

    An error, or anything on stderr, scores 0. A number as the cell's result is the score. Otherwise
    the cell earns full marks.
    """
    for output in outputs:
        if output["output_type"] == "error":
            return scored(check, 0, failure_message(check, output["ename"], output["evalue"]))
        if output.get("name") == "stderr":
            return scored(check, 0, "The test reported a problem on stderr.")
        if output["output_type"] == "execute_result":
            try:
                number = float("".join(output["data"]["text/plain"]))
            except (KeyError, ValueError):
                break
            if number > check.points:
                return unscored(check, "error", f"It gave {number:g} of {check.points:g} points.")
            if 0 <= number < check.points:
                return scored(check, number / check.points, "The test gave partial credit.")
            break
    # nbgrader stops at the first result, and so gives full marks to a test that then raises.
    errors = [output for output in outputs if output["output_type"] == "error"]
    return score_outputs(check, errors) if errors else scored(check, 1)


def failure_message(check: MasterCell, name: str, text: str) -> str:
    # The text of an error in a cell with hidden tests could quote them.
    is_safe = name == STOPPED or check.released == check.source.rstrip()
    name = name[:60] if name.isidentifier() else "an error"
    return f"{name}: {text[:300]}".removesuffix(": ") if is_safe else f"A test here raised {name}."
