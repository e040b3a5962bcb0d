"""Find what may be a hand-marked answer that was written outside its own cell."""

from itertools import dropwhile, takewhile

from autograder.notebook.master import MasterCell
from autograder.notebook.repair import Placed


def misplaced_answers(cells: list[Placed]) -> dict[MasterCell, str]:
    """For each hand-marked answer whose stub is untouched, any text that may be meant for it."""
    found = {}
    for index, placed in enumerate(cells):
        answer = placed.master_cell
        if answer and answer.is_answer and answer.is_marked and placed.is_blank:
            suspects = set(suspects_for(cells, index))
            found[answer] = "\n\n".join(c.typed for c in cells if c in suspects and c.typed)
    return {answer: text for answer, text in found.items() if text}


def suspects_for(cells: list[Placed], index: int) -> list[Placed]:
    """List the cells in which a student may have answered, instead of the stub at `index`.

    They are the new cells around it or at the foot of the notebook, new text anywhere, and the
    instructor's cells on either side. Scratch code beside another exercise is left out.
    """
    above, below = cells[:index][::-1], cells[index + 1 :]
    near = [each for side in (above, below, cells[::-1]) for each in takewhile(is_between, side)]
    body = dropwhile(
        lambda each: each.master_cell is None, cells
    )  # a header may since have changed
    text = [each for each in body if not each.cell.is_code]
    new = [each for each in near + text if each.master_cell is None and not each.is_given]
    # Code just above is often a header, into which every student types their name.
    neighbours = [each for each in above[:1] if not each.cell.is_code] + below[:1]
    taken = under_tasks(cells)
    return [each for each in new + list(filter(is_between, neighbours)) if each not in taken]


def under_tasks(cells: list[Placed]) -> set[Placed]:
    """The task cells and the new cells below each. They answer that task, which a person marks."""
    found = set()
    for index, placed in enumerate(cells):
        if placed.master_cell and placed.master_cell.flag("task"):
            found |= {placed, *takewhile(lambda each: not each.master_cell, cells[index + 1 :])}
    return found


def is_between(placed: Placed) -> bool:
    """Whether a cell lies between exercises: it is neither an answer nor a check."""
    cell = placed.master_cell
    return cell is None or not (cell.is_answer or cell.is_check)
