"""Roster pagination. `test_grade_sender.py` covers the score service."""

import pytest

from tests.support.lti.platform_library import STUDENT


@pytest.mark.parametrize(
    "link_header", ['<{}>; rel="next"', "<{}>; rel=next", "</first>; rel=“first”, <{}>; rel=“next”"]
)
def test_roster_pagination_accepts_link_header_variants(harness, moodle, link_header):
    moodle.roster_page_size, moodle.format_next_link = 2, link_header.format
    scenario = harness.create_scenario(moodle, members={f"s{index}": STUDENT for index in range(5)})
    assert "0 of 7 handed in" in scenario.post_class_action("roster").text


def test_cross_origin_next_link_is_not_followed_and_deactivates_no_member(harness, moodle, canvas):
    scenario = harness.create_scenario(moodle)
    scenario.post_class_action("roster")
    moodle.roster_page_size = 1
    moodle.format_next_link = lambda _: f'<{canvas.url}/x/members>; rel="next"'
    class_text = scenario.post_class_action("roster").text
    assert "roster could not be read" in class_text and "0 of 2 handed in" in class_text
    assert "/x/members" not in canvas.request_paths
