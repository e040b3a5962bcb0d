"""`nbgrader collect`, through the record of hand-ins. Its name keeps its options working."""

import glob
import pwd
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from nbgrader import utils
from nbgrader.exchange import default

from autograder.course import CannotRun
from autograder.files import files_under, is_ignored
from autograder.gradebook.folders import is_chosen
from autograder.gradebook.hand_ins import HandIns
from autograder.gradebook.record import EXCHANGE, Copy, Outcome
from autograder.nbgrader_plugin.opening import open_term
from autograder.reports.terminal import inert

NEWS = {
    Outcome.NEW: "Collecting submission",
    Outcome.REPLACED: "Updating submission",
    Outcome.UNCHANGED: "No newer submission to collect",
}


class ExchangeCollect(default.ExchangeCollect):  # type: ignore[misc]
    def copy_files(self) -> None:
        name, inbound, failed = self.coursedir.assignment_id, self.inbound(), []
        if not inbound:
            course = self.coursedir.course_id
            self.log.warning("No submissions of '%s' for course '%s' to collect", name, course)
            return
        with open_term(self) as term, term.writing(name) as hand_ins:
            deadlines, collected = term.deadlines(name), set(hand_ins.in_folder)
            for student, folders in sorted(inbound.items()):
                if student in collected and not (self.update or self.before_duedate):
                    skipped = "Submission already exists, use --update to update: %s %s"
                    self.log.info(skipped, inert(student), name)
                    continue
                due = deadlines.due(hand_ins.group_of(student)) if self.before_duedate else None
                time = max([each for each in folders if due and each <= due] or folders)
                try:
                    self.collect(hand_ins, student, folders[time], time, due)
                except (CannotRun, OSError) as error:
                    self.log.error("%s", inert(f"{student}: NOT COLLECTED. {error}"))
                    failed.append(student)
        if failed:
            self.fail(inert(f"Could not collect the work of: {', '.join(failed)}"))

    def inbound(self) -> dict[str, dict[datetime, Path]]:
        """Each student's submissions in the exchange, by time."""
        found: dict[str, dict[datetime, Path]] = defaultdict(dict)
        pattern = f"[!.]*+{glob.escape(self.coursedir.assignment_id)}+*"
        for path in Path(self.inbound_path).glob(pattern):
            record = self._path_to_record(str(path))
            is_wanted = is_chosen(record["username"], self.coursedir.student_id or "*")
            if is_wanted and path.is_dir() and not path.is_symlink():
                found[record["username"]][record["timestamp"].replace(tzinfo=UTC)] = path
        return found

    def collect(
        self, hand_ins: HandIns, student: str, folder: Path, time: datetime, due: datetime | None
    ) -> None:
        is_forged = self.check_owner and self.is_anothers(student, folder)
        copy = Copy(EXCHANGE, hand_ins.group_of(student), time, must_be_accepted=is_forged)
        outcome = hand_ins.hand_in(copy, self.files_in(folder), due)[student]
        whose = inert(f"{student} {self.coursedir.assignment_id}")
        if outcome in NEWS:
            self.log.info("%s: %s", NEWS[outcome], whose)
        else:
            self.log.warning("%s: the exchange's copy is %s. See foldlab status.", whose, outcome)

    def is_anothers(self, student: str, folder: Path) -> bool:
        """Whether the student has an account here, and another student's account sent this."""
        sender = folder.stat().st_uid
        if (account := user_id(student)) == sender:
            return False
        claim = f"{folder} claims to be submitted by {student} but is owned by user {sender}"
        self.log.warning("%s; cheating attempt?", inert(claim))
        return account is not None and sender not in (0, Path(self.inbound_path).stat().st_uid)

    def files_in(self, folder: Path) -> dict[str, Path]:
        """The files that nbgrader's options let through. Unlike nbgrader, follow no link."""
        options = self.coursedir
        if self.get_size(folder) > 1000 * options.max_dir_size:
            raise CannotRun(f"Directory size is too big: the limit is {options.max_dir_size} kB.")
        left_out = utils.ignore_patterns(None, options.include, options.max_file_size, self.log)
        return {
            name: path
            for name, path in files_under(folder)
            if not is_ignored(name, options.ignore) and not left_out(path.parent, [path.name])
        }


def user_id(name: str) -> int | None:
    try:
        return pwd.getpwnam(name).pw_uid
    except KeyError:
        return None
