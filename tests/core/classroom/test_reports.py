import csv
import io

from saywell.classroom.reports import export_grades_csv
from tests.support.classroom import THINK_AS_SINK


def test_class_list_is_sorted_by_review_priority(harness, classroom):
    names = ("missing", "normal", "incomplete", "unsure", "rejected")
    students = {name: harness.add_member(name) for name in names}
    assignment = harness.add_assignment()
    harness.submit_reading(students["normal"], assignment, heard_phones=THINK_AS_SINK, confidence=0.6)
    harness.submit_reading(students["incomplete"], assignment, omitted_word_count=2)
    two_errors = THINK_AS_SINK | {"this": "D IH S"}
    harness.submit_reading(students["unsure"], assignment, heard_phones=two_errors, confidence=0.6)
    rejected = harness.submit_reading(students["rejected"], assignment, None)
    classroom.submissions.request_review(students["rejected"], rejected.attempt)

    rows = harness.get_class_list(assignment)
    assert [row.member.name for row in rows] == ["rejected", "unsure", "incomplete", "normal", "missing"]
    assert [row.is_missing for row in rows] == [False] * 4 + [True]
    assert rows[3].grade_summary.wcpm == 3 / 2 * 60


def test_csv_export_escapes_formulas(harness, classroom):
    member = harness.add_member('=HYPERLINK("x") Zoë', groups=("@all",))
    assignment = harness.add_assignment(title="+1 reading")
    harness.add_member("-bo")
    harness.submit_reading(member, assignment, 72)
    work = harness.get_progress(member, assignment).work
    classroom.review.save_review(work, override=None, comment="Good;=1+1\n=2")

    data = export_grades_csv(classroom, [assignment])
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [(row["Student"], row["Mark"], row["Gradebook"]) for row in rows] == [
        ("'-bo", "", "missing"),
        ('\'=HYPERLINK("x") Zoë', "72.0", "sending"),
    ]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert rows[1]["Comment"] == "Good;=1+1\n=2"
