import pytest

from saywell.classroom.analytics import CourseAnalytics
from tests.support.classroom import THINK_AS_SINK


def test_analytics_rank_phones_and_compare_grades(harness, classroom):
    first, second = harness.add_assignment(title="First"), harness.add_assignment(title="Second")
    grade_pairs = [(50, 60), (60, 72), (70, 78), (55, 70), (65, 66), (80, 90)]
    for index, (first_grade, second_grade) in enumerate(grade_pairs):
        member = harness.add_member(f"s{index}", groups=("AB"[index % 2],))
        harness.submit_reading(member, first, first_grade - 10 - index)
        heard_phones = THINK_AS_SINK | ({"this": "D IH S"} if index < 2 else {})
        harness.submit_reading(member, first, first_grade, heard_phones=heard_phones)
        harness.submit_reading(member, second, second_grade)
    harness.submit_reading(harness.add_member("test", "tester"), first, 1, heard_phones={"works": "V ER K S"})

    analytics = CourseAnalytics(classroom, harness.course.id, [first])
    difficult_phones = analytics.list_difficult_phones()
    assert [
        (difficult.phone, difficult.error_count, difficult.occurrence_count, difficult.student_count)
        for difficult in difficult_phones
    ] == [("TH", 6, 6, 6), ("DH", 2, 6, 2)]
    assert {(example.word_text, example.heard_ipa) for example in difficult_phones[0].examples} == {
        ("think", "s")
    }
    assert [counts["DH"] for _, counts in analytics.student_phone_counts] == [(1, 1)] * 2 + [(1, 0)] * 4
    assert analytics.compare_retries().mean_difference == pytest.approx(12.5)
    assert analytics.compare_assignments(first, second).mean_difference == pytest.approx(56 / 6)
    assert [box_plot.quantiles[2] for box_plot in analytics.compare_teams("A", "B").box_plots] == [65, 60]
    assert analytics.find_substitutions() == {"TH": "S", "DH": "D"}
    assert sum(week.student_count for week in analytics.compute_weekly_scores()) >= 6


def test_weekly_scores_follow_discards_and_deletions(harness, classroom, ana):
    first, second = harness.add_assignment(), harness.add_assignment()
    submissions = [harness.submit_reading(ana, first, score) for score in (40, 60)]
    harness.submit_reading(ana, second, 80)

    def compute_weeks():
        analytics = CourseAnalytics(classroom, harness.course.id, [first, second])
        return [(week.week_start.weekday(), week.mean_score) for week in analytics.compute_weekly_scores()]

    assert compute_weeks() == [(0, 60)]
    classroom.review.discard_submission(submissions[0])
    assert compute_weeks() == [(0, 70)]
    classroom.assignments.delete_assignment(second.id)
    assert compute_weeks() == [(0, 60)]
