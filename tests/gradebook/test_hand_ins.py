"""Which copy counts and when it came, by every route."""

import shutil
import time

import pytest

from tests.forking import forked
from tests.staff import DUE, HALF_OFF, LATE, ON_TIME, Staff
from tests.support import gradebook
from tests.tiny import WRONG_TOTAL

WAITING = "waiting: handed in, not yet marked"
VANISHED = "needs a person: its work has vanished from submitted/"
LATE_UNKNOWN = "needs a person: late by an unknown time"


@pytest.mark.parametrize("is_collected_first", [True, False])
def test_collecting_again_spares_a_newer_import(staff, is_collected_first):
    older, newer = staff.work(total=WRONG_TOTAL), staff.work()
    staff.submit("ada", older, ON_TIME)
    if is_collected_first:
        staff.nbgrader("collect")
    staff.import_({"ada/sums.ipynb": newer})
    assert "passed over" in staff.nbgrader("collect", "--update")
    assert staff.counting("ada") == newer and staff.kept() == {older, newer}

    staff.submit("ada", newest := staff.work(), "2999-01-01 00:00:00")
    assert "use --update" in staff.nbgrader("collect") and staff.counting("ada") == newer
    assert "Updating submission: ada" in staff.nbgrader("collect", "--update")
    assert staff.counting("ada") == newest


def test_before_duedate_goes_by_course_yml_and_each_students_extension(staff):
    staff.configure(due=DUE, extensions="{bo: 2020-03-02}")
    times = "2020-03-01 10:00:00", ON_TIME, LATE, "2020-03-09 00:00:00"
    works = {student: [staff.work() for _ in times] for student in ("ada", "bo", "cy")}
    for student, copies in works.items():
        for work, when in list(zip(copies, times, strict=True))[2 if student == "cy" else 0 :]:
            staff.submit(student, work, when)

    def collected(*options):
        staff.nbgrader("collect", *options)
        return [copies.index(staff.counting(student)) for student, copies in works.items()]

    assert collected() == [3, 3, 3]
    assert collected("--before-duedate") == [1, 2, 3]
    assert collected("--update") == [3, 3, 3]
    staff.foldlab("accept", "lab1", "ada", "--copy", 2)
    assert collected("--update") == [1, 3, 3]


def test_collect_follows_no_link_that_a_student_left(staff):
    folder = staff.submit("ada", work := staff.work(), ON_TIME)
    (folder / "mine.ipynb").symlink_to(staff.course / "source/lab1/sums.ipynb")
    (staff.inbound / f"bo+lab1+{ON_TIME} UTC+x").symlink_to(staff.course / "source/lab1")
    staff.nbgrader("collect")
    assert staff.kept() == {work}


@pytest.mark.parametrize(
    "name", ["ada/sums.ipynb", "Ada_11_assignsubmission_file/sums.ipynb", "a_7_{}_sums.ipynb"]
)
def test_an_old_download_never_replaces_newer_work(staff, name):
    first, second = staff.work(), staff.work()
    old, new = (staff.download({name.format(n): w}) for n, w in ((901, first), (902, second)))
    said = [staff.import_(download).splitlines()[1].strip() for download in (old, old, new, old)]
    assert [line[:13] for line in said] == [
        "1 new",
        "1 unchanged",
        "1 replaced: " + said[2][12],
        "1 passed over",
    ]
    assert staff.counting("7" if "{}" in name else "ada") == second
    assert staff.kept() == {first, second}


@pytest.mark.parametrize("route", ["import", "copy"])
def test_an_undated_copy_does_not_take_the_earlier_ones_time(staff, route):
    staff.configure(HALF_OFF, due=DUE)
    staff.copy_in("ada", staff.work(), LATE)
    staff.autograde()
    assert staff.exported() == {"ada": 5}
    work = staff.work()
    for student in ("ada", "bo"):
        staff.import_({f"{student}.ipynb": work}) if route == "import" else staff.copy_in(
            student, work
        )
    assert staff.grades() == {"ada": WAITING, "bo": WAITING}
    assert "ada, sums: 5 -> 10" in staff.autograde()
    assert staff.grades() == {"ada": 10, "bo": 10}
    with gradebook(staff.course) as book:
        assert book.find_submission("lab1", "ada").timestamp is None


def test_canvas_late_work_waits_for_its_time_under_a_late_rule(staff):
    staff.configure("late: {percent_per_day: 100}", due=DUE)
    assert "foldlab received" in staff.import_({"a_LATE_7_901_sums.ipynb": staff.work()})
    assert "1 late" in staff.autograde()
    assert staff.grades() == {"7": LATE_UNKNOWN}
    assert "7: late by an unknown time" in staff.report().text

    # Neither mending the file nor renaming its folder puts it on time.
    (staff.folder("7") / "sums.ipynb").write_text(staff.work())
    staff.autograde()
    staff.import_({"a_LATE_8_902_sums.ipynb": staff.work()})
    staff.folder("8").parent.rename(staff.folder("bo").parent)
    staff.autograde()
    assert staff.exported() == {"7": LATE_UNKNOWN, "bo": LATE_UNKNOWN}

    assert "expected year-month-day" in staff.foldlab("received", "lab1", "7", "1/3/2020", status=2)
    assert "final 0/10; 1 h late" in staff.foldlab("received", "lab1", "7", LATE)
    staff.foldlab("received", "lab1", "bo", ON_TIME)
    assert staff.grades() == {"7": 0, "bo": 10}
    staff.import_({"a_LATE_9_903_sums.ipynb": staff.work()})
    staff.autograde()
    staff.configure(due=DUE)
    assert staff.grades() == {"7": 10, "9": 10, "bo": 10}


def test_timestamp_txt_can_be_corrected_by_hand(staff):
    staff.configure(HALF_OFF, due=DUE)
    staff.copy_in("ada", staff.work(), "never")
    assert "CHECK ada: timestamp.txt does not hold a time" in staff.autograde(status=1)
    for text, total in ((LATE, 5), (ON_TIME, 10)):
        (staff.folder("ada") / "timestamp.txt").write_text(f"\ufeff{text} UTC\r\n")
        assert staff.exported() == {"ada": total}


def test_a_deleted_or_renamed_folder_needs_a_person_and_can_be_put_back(staff):
    for student in ("ada", "bo", "cy"):
        staff.copy_in(student, staff.work())
    staff.autograde()
    staff.mark_by_hand("ada", total_check=1)
    shutil.rmtree(staff.folder("ada"))
    staff.folder("bo").parent.rename(staff.folder("bob").parent)
    assert staff.grades() == {"ada": VANISHED, "bo": VANISHED, "bob": WAITING, "cy": 10}
    assert "CHECK ada: its work has vanished" in staff.autograde()
    staff.foldlab("accept", "lab1", "ada")
    staff.foldlab("withdraw", "lab1", "bo")
    staff.foldlab("withdraw", "lab1", "cy")
    assert staff.grades() == {"ada": 9, "bo": "missing", "bob": 10, "cy": "missing"}
    staff.foldlab("accept", "lab1", "cy")
    assert staff.exported()["cy"] == 10


def test_a_group_member_whose_folder_is_gone_keeps_their_marks(staff):
    staff.roster("id,group", "ada,Red", "bo,Red")
    staff.copy_in("ada", staff.work())
    staff.autograde()
    shutil.rmtree(staff.folder("bo"))
    staff.autograde()
    staff.foldlab("accept", "lab1", "bo")
    assert staff.exported() == {"ada": 10, "bo": 10}


def test_a_stuck_push_hides_the_old_total_of_its_own_assignment_only(staff):
    other = Staff.__new__(Staff)
    vars(other).update(vars(staff), assignment="lab2", notebook="halves.ipynb")
    other.copy_in("ada", other.work(essay="YOUR ANSWER HERE"))
    other.autograde()
    staff.receive(staff.commit("ada", staff.work(total=WRONG_TOTAL)), time.time())
    staff.configure("sede: 1")
    assert "could not be marked" in staff.receive(staff.commit("ada", staff.work()), time.time())
    staff.configure()
    assert staff.grades() == {"ada": "waiting: a push is still in the queue"}
    assert other.exported() == {"ada": 6}
    staff.foldlab("hook")
    assert staff.exported() == {"ada": 10}


def test_a_push_that_is_retried_late_is_kept_but_replaces_nothing(staff):
    older, newer = staff.work(total=WRONG_TOTAL), staff.work()
    staff.receive(staff.commit("ada", newer), 2000)
    staff.receive(staff.commit("ada", older), 1000)
    assert staff.counting("ada") == newer and older in staff.kept()
    staff.receive(staff.commit("ada", older), 3000)  # going back on purpose
    assert staff.counting("ada") == older


def test_a_group_shares_its_latest_copy_its_manual_marks_and_its_extension(course):
    staff = Staff(course, "lab2")
    staff.configure(HALF_OFF, due=DUE, extensions="{bo: 2020-03-02}")
    staff.roster("id,group", "ada,Red", "bo,red", "cy,", "di,Blue")
    staff.submit("bo", staff.work(half="half = abs"), ON_TIME)
    staff.submit("ada", latest := staff.work(), LATE)
    staff.nbgrader("collect")
    assert staff.counting("ada") == staff.counting("bo") == latest
    staff.autograde("--student=ada")
    staff.mark_by_hand("bo", essay=3)
    assert staff.grades() == {"ada": 9, "bo": 9, "cy": "missing", "di": "missing"}
    staff.mark_by_hand("ada", essay=1)
    assert staff.exported()["bo"] == "needs a person: its group has different manual marks"

    # New groups are for new work.
    staff.roster("id,group", "ada,Blue", "bo,")
    staff.nbgrader("collect", "--update")
    assert staff.exported()["di"] == "missing"


@pytest.mark.parametrize("settings", [{"groups": "false"}, {"withhold": "true"}])
def test_groups_do_not_share_an_exam_or_what_is_set_for_individuals(staff, settings):
    staff.configure(**settings)
    staff.roster("id,group", "ada,Red", "bo,Red")
    staff.import_({"ada.ipynb": staff.work()})
    assert staff.exported() == {"ada": WAITING, "bo": "missing"}


def test_members_who_each_handed_in_their_own_work_keep_it(staff):
    staff.roster("id,group", "ada,Red", "bo,Red", "cy,Blue", "di,Blue")
    said = staff.import_({"ada.ipynb": staff.work(), "bo.ipynb": staff.work(total=WRONG_TOTAL)})
    assert "each has their own: ada; bo" in said
    staff.copy_in("cy", staff.work())
    staff.copy_in("di", staff.work(total=WRONG_TOTAL))
    staff.autograde()
    assert staff.exported() == {"ada": 10, "bo": 8, "cy": 10, "di": 8}


def test_a_kill_at_any_moment_of_filing_loses_nothing_and_a_rerun_finishes_it(staff):
    staff.configure(HALF_OFF, due=DUE)
    staff.roster("id,group", "ada,Red", "bo,Red")
    for moment in range(1, 99):
        staff.submit("ada", work := staff.work(), f"2020-03-01 13:{moment:02}:00")
        before = staff.kept()
        done = staff.nbgrader("collect", "--update", kill_at=moment, status=None)
        assert staff.kept() >= before
        staff.nbgrader("collect", "--update")
        assert staff.counting("ada") == staff.counting("bo") == work
        assert f"13:{moment:02}" in (staff.folder("bo") / "timestamp.txt").read_text()
        if "Updating" in done:
            break
    assert 10 < moment < 98
    assert staff.foldlab("status", "lab1", "bo").count("by the exchange") == moment


def test_a_kill_at_any_moment_of_dating_a_copy_leaves_it_whole(staff):
    staff.copy_in("ada", work := staff.work())
    for moment in range(1, 30):
        when = f"2020-03-01 11:{moment:02} +00:00"
        done = forked(
            "foldlab",
            "received",
            "lab1",
            "ada",
            when,
            cwd=staff.course,
            kill_at=moment,
            status=None,
        )
        staff.foldlab("received", "lab1", "ada", when)
        assert staff.counting("ada") == work
    assert done.returncode == 0


def test_the_commands_for_copies_say_what_they_cannot_find(staff):
    staff.import_({"ada.ipynb": staff.work()})
    for arguments, cause in [
        (("status", "lab", "ada"), "Did you mean `lab"),
        (("accept", "lab1", "adda"), "Did you mean 'ada'"),
        (("accept", "lab1", "ada", "--copy", 0), "no copy 0"),
        (("withdraw", "lab1", "../ada"), "no student"),
        (("received", "lab2", "ada", LATE), "No copy of ada's counts"),
    ]:
        assert cause in staff.foldlab(*arguments, status=2)


def test_a_time_of_receipt_cannot_be_in_the_future(staff):
    staff.copy_in("ada", staff.work(), ON_TIME)
    assert "is in the future" in staff.foldlab("received", "lab1", "ada", "2999-03-01", status=2)
    assert f"received {ON_TIME}" in staff.foldlab("status", "lab1", "ada")


def test_a_known_copy_that_the_staff_set_aside_is_not_called_an_older_attempt(staff):
    first, second = {"ada.ipynb": staff.work()}, {"ada.ipynb": staff.work()}
    staff.import_(first)
    staff.import_(second)
    staff.foldlab("accept", "lab1", "ada", "--copy", 1)
    assert "because the staff chose another copy: ada" in staff.import_(second)
    staff.foldlab("withdraw", "lab1", "ada")
    assert "because the staff withdrew it: ada" in staff.import_(second)


def test_a_folder_in_other_letter_case_makes_no_second_student(staff):
    staff.roster("id", "ee")
    for student in ("EE", "new"):
        staff.copy_in(student, staff.work())
    assert "no student EE. Rename the folder to ee" in staff.autograde(status=1)
    assert staff.exported() == {"EE": WAITING, "ee": "missing", "new": 10}
    staff.folder("EE").parent.rename(staff.folder("ee").parent)
    staff.autograde()
    assert staff.exported() == {"ee": 10, "new": 10}
