"""Random terms against a simple model. Set FOLDLAB_TERMS to run more of them than usual."""

import json
import math
import os
import random
import re
import shutil
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from tests.staff import Staff
from tests.support import gradebook

STEPS = 22
RIGHT, FLOOR = "def half(x):\n    return x / 2", "def half(x):\n    return x // 2"
WORKSHEET = "Identifier,Full name,Username,Grade,Last modified (submission)\n"
NUMBERS = {"ada": 71, "bo": 72, "cy": 73, "di": 74}


@dataclass
class Copy:
    text: str
    answers: dict | None  # None if it cannot be read
    received: datetime | None = None
    is_late: bool = False


@dataclass
class Team:
    """One student or a group, as the model sees them. The last copy handed in counts."""

    members: list
    copy: Copy | None = None
    marked: Copy | None = None
    marked_out_of: int = 0
    answers: dict = field(default_factory=dict)  # those last read
    auto: float | None = None
    manual: dict = field(default_factory=dict)
    outdated: set = field(default_factory=set)


def whole_second():
    """The time now, as a download would give it."""
    time.sleep(1.001 - time.time() % 1)
    return datetime.now(UTC).replace(microsecond=0)


class RandomTerm:
    def __init__(self, course, seed):
        self.staff, self.rng = Staff(course, "lab2"), random.Random(seed)
        self.teams = [Team(["ada"]), Team(["bo", "cy"]) if seed % 2 else Team(["bo"])]
        rows = [
            f"{id},{n},{'pair' if seed % 2 and id in ('bo', 'cy') else ''}"
            for id, n in NUMBERS.items()
        ]
        self.staff.roster("id,lms_user_id,group", *rows)
        self.start = datetime.now(UTC).replace(microsecond=0)
        self.due, self.extended, self.percent, self.points, self.is_lenient = (
            None,
            None,
            0,
            6,
            False,
        )
        self.texts, self.imports = [], []
        self.edit_settings()

    # What the model expects.

    def expected(self, team):
        if not (copy := team.copy):
            return "missing"
        if team.marked is not copy or team.marked_out_of != self.points:
            return "waiting"
        scores = {"half_check": team.auto, "essay": None} | team.manual
        is_late_unknown = copy.is_late and not copy.received and self.percent
        if None in scores.values() or team.outdated or is_late_unknown:
            return "needs a person"
        due = self.start + timedelta(days=1) if self.extended in team.members else self.due
        late = copy.received - due if copy.received and self.due else timedelta()
        days = max(math.ceil(late / timedelta(days=1)), 0)
        return round(sum(scores.values()) * max(0, 1 - days * self.percent / 100), 6)

    def everyone(self):
        expected = {member: self.expected(team) for team in self.teams for member in team.members}
        return dict.fromkeys(NUMBERS, "missing") | expected

    def check(self):
        assert self.staff.kept() >= set(self.texts), "a copy was lost"
        if any(team.copy for team in self.teams):
            assert self.seen() == self.everyone()

    def seen(self):
        grades = self.staff.grades().items()
        return {
            s: grade if isinstance(grade, float) else grade.split(":")[0] for s, grade in grades
        }

    def perhaps_killed(self, command):
        """Run it to its end. Sometimes kill it first, and see that the views still agree."""
        if self.rng.random() < 0.3:
            command(kill_at=self.rng.randint(1, 12), status=None)
            assert self.staff.kept() >= set(self.texts), "a copy was lost"
            if any(team.copy for team in self.teams):
                self.staff.grades()
        return command(status=None)

    # The steps.

    def hand_in(self):
        team, route = self.rng.choice(self.teams), self.rng.choice(ROUTES)
        answers = {"half_check": self.rng.choice([RIGHT, FLOOR]), "essay": self.rng.choice("AAB")}
        copy = Copy(self.staff.work(half=answers["half_check"], essay=answers["essay"]), answers)
        if self.rng.random() < 0.15:
            copy = Copy(copy.text[1:], None)
        print(" ", route.__name__, team.members, copy.answers)
        route(self, team, self.rng.choice(team.members), copy)
        team.copy = copy
        self.texts.append(copy.text)

    def by_exchange(self, team, student, copy):
        copy.received = datetime.now(UTC)
        self.staff.submit(student, copy.text, f"{copy.received:%F %T.%f}")
        self.perhaps_killed(lambda **how: self.staff.nbgrader("collect", "--update", **how))

    def by_push(self, team, student, copy):
        copy.received, repository = datetime.now(UTC), self.staff.commit(student, copy.text)
        self.perhaps_killed(
            lambda **how: self.staff.receive(repository, copy.received.timestamp(), **how)
        )
        team.copy = copy
        self.mark_in_model(team)

    def by_collect(self, team, student, copy):
        copy.received, repository = datetime.now(UTC), self.staff.commit(student, copy.text)
        roster = self.staff.save("urls.csv", f"id,url\n{student},{repository.folder}")
        self.perhaps_killed(lambda **how: self.staff.foldlab("collect", roster, **how))

    def by_hand(self, team, student, copy):
        copy.received = self.rng.choice([None, datetime.now(UTC)])
        copy.is_late = bool(team.copy and team.copy.is_late and not team.copy.received)
        self.staff.copy_in(student, copy.text, copy.received and f"{copy.received:%F %T.%f}")
        # Any command that writes takes it into the record.
        self.perhaps_killed(lambda **how: self.staff.import_({"nobody.txt": ""}, **how))

    def by_download(self, name, copy, *arguments):
        self.imports.append(arguments := (self.staff.download({name: copy.text}), *arguments))
        self.perhaps_killed(lambda **how: self.staff.import_(*arguments, **how))

    def by_canvas(self, team, student, copy):
        copy.is_late, attachment = self.rng.random() < 0.5, 9000 + len(self.texts)
        late = "LATE_" if copy.is_late else ""
        self.by_download(f"name_{late}{NUMBERS[student]}_{attachment}_halves.ipynb", copy)

    def by_moodle(self, team, student, copy):
        copy.received, number = whole_second(), NUMBERS[student] + 100
        row = f"Participant {number},Full {student},{student},,{copy.received:%F %T}"
        worksheet = self.staff.save(f"worksheet{len(self.texts)}.csv", WORKSHEET + row)
        name = f"Full {student}_{number}_assignsubmission_file/halves.ipynb"
        self.by_download(name, copy, "--worksheet", worksheet)

    def by_blackboard(self, team, student, copy):
        copy.received = whole_second()
        self.by_download(f"Lab_{student}_attempt_{copy.received:%F-%H-%M-%S}_halves.ipynb", copy)

    def by_folders(self, team, student, copy):
        self.by_download(f"{student}/halves.ipynb", copy)

    def bring_old_work_again(self):
        if self.imports:
            self.staff.import_(*self.rng.choice(self.imports))
        self.staff.nbgrader("collect", "--update")

    def edit_settings(self):
        hours = self.rng.choice([None, 1, 1, 25, -48])
        self.due = hours and self.start - timedelta(hours=hours)
        self.percent = self.rng.choice([0, 10, 10, 100])
        self.extended = self.rng.choice([None, "ada", "cy"]) if hours and hours > 0 else None
        settings = {"due": f"{self.due:%F %T}"} if self.due else {}
        if self.extended:
            settings["extensions"] = f"{{{self.extended}: {self.start + timedelta(days=1):%F %T}}}"
        rule = f"late: {{percent_per_day: {self.percent}}}" if self.percent else ""
        self.staff.configure(rule, **settings)

    def give_the_time(self):
        team = self.rng.choice(self.teams)
        if team.copy and not team.copy.received:
            team.copy.received = whole_second()
            student, when = self.rng.choice(team.members), f"{team.copy.received:%F %T}"
            self.perhaps_killed(
                lambda **how: self.staff.foldlab("received", "lab2", student, when, **how)
            )

    def mark_by_hand(self):
        for team in self.teams:
            if self.expected(team) not in ("missing", "waiting"):
                cells = {"essay"} | team.outdated | ({"half_check"} if team.auto is None else set())
                scores = {cell: self.rng.randint(0, 4) for cell in sorted(cells)}
                self.staff.mark_by_hand(team.members[0], **scores)
                team.manual, team.outdated = team.manual | scores, set()

    def autograde(self):
        if not any(team.copy for team in self.teams):
            return
        said = self.perhaps_killed(self.staff.autograde)
        for team in self.teams:
            self.mark_in_model(team)
        expected = list(self.everyone().values())
        final = [each for each in expected if not isinstance(each, str)]
        counts = {"final": len(final)} | {state: expected.count(state) for state in STATES}
        line = re.search(r"Grades: (.*?)\.(?: Mean of the final ones: ([\d.]+)/)?", said)
        listed = line[1].replace("need a person", "needs a person")
        assert listed == ", ".join(f"{n} {state}" for state, n in counts.items() if n)
        assert not final or float(line[2]) == pytest.approx(sum(final) / len(final), abs=0.006)
        with gradebook(self.staff.course) as book:  # nbgrader's own columns are now in line too
            for team in (team for team in self.teams if not isinstance(self.expected(team), str)):
                submission = book.find_submission("lab2", team.members[0])
                total = submission.score - submission.late_submission_penalty
                assert total == pytest.approx(self.expected(team))

    def mark_in_model(self, team):
        if not (copy := team.copy):
            return
        auto = None
        if copy.answers:
            auto = self.points if copy.answers["half_check"] == RIGHT or self.is_lenient else 0
        if team.marked is not copy:
            for cell in team.manual:
                is_unseen = not (copy.answers and team.marked.answers)
                is_rejudged = cell == "half_check" and auto != team.auto
                if is_unseen or is_rejudged or copy.answers[cell] != team.marked.answers[cell]:
                    team.outdated.add(cell)
        team.marked, team.marked_out_of, team.auto = copy, self.points, auto

    def change_a_test(self):
        """Marks stand until the next autograde, which follows."""
        self.is_lenient = not self.is_lenient
        strict, lenient = "answer.matches(self.CASES)", "assert answer(4) == 2"
        old, new = (strict, lenient) if self.is_lenient else (lenient, strict)
        tests = self.staff.course / "tests/hidden/test_lab2.py"
        tests.write_text(tests.read_text().replace(old, new))
        self.autograde()

    def change_the_points(self):
        master = self.staff.course / "source/lab2/halves.ipynb"
        notebook, self.points = json.loads(master.read_text()), self.points + 1
        notebook["cells"][2]["metadata"]["nbgrader"]["points"] = self.points
        master.write_text(json.dumps(notebook))
        self.perhaps_killed(lambda **how: self.staff.foldlab("build", "lab2", **how))

    def delete_a_folder(self):
        if (team := self.rng.choice(self.teams)).copy:
            shutil.rmtree(self.staff.folder(student := self.rng.choice(team.members)))
            assert self.seen() == self.everyone() | {student: "needs a person"}
            self.perhaps_killed(lambda **how: self.staff.foldlab("accept", "lab2", student, **how))


STATES = "needs a person", "waiting", "missing"
ROUTES = [
    *(RandomTerm.by_exchange, RandomTerm.by_push, RandomTerm.by_collect, RandomTerm.by_hand),
    *(RandomTerm.by_canvas, RandomTerm.by_moodle, RandomTerm.by_blackboard, RandomTerm.by_folders),
]
WEIGHTS = {
    RandomTerm.hand_in: 7,
    RandomTerm.autograde: 5,
    RandomTerm.mark_by_hand: 5,
    RandomTerm.edit_settings: 3,
    RandomTerm.bring_old_work_again: 2,
    RandomTerm.give_the_time: 2,
    RandomTerm.change_a_test: 1,
    RandomTerm.change_the_points: 1,
    RandomTerm.delete_a_folder: 1,
}


@pytest.mark.parametrize("seed", range(int(os.getenv("FOLDLAB_TERMS", "4"))))
def test_no_copy_is_lost_and_every_view_agrees_with_the_model(course, seed):
    term = RandomTerm(course, seed)
    steps = term.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS)
    for step in [RandomTerm.hand_in, *steps, RandomTerm.autograde, RandomTerm.mark_by_hand]:
        print(step.__name__)
        step(term)
        term.check()
