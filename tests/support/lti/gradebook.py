"""A fake gradebook that applies the AGS score rules found in Moodle's or Canvas's source code."""

import time
from dataclasses import dataclass, field
from datetime import datetime

from lti1p3platform.exceptions import LtiServiceException

CANVAS_SUBMISSION_EXTENSION = "https://canvas.instructure.com/lti/submission"


@dataclass
class GradebookCell:
    score: float | None = None
    #: The modification time that the platform compares with new timestamps, in Unix seconds.
    modified: float = 0
    #: When the last score was received, in Unix seconds.
    arrived: float = 0
    comments: list = field(default_factory=list)
    submission_count: int = 0
    #: The URL that Canvas's SpeedGrader launches.
    review_url: str | None = None
    #: The date by which Canvas judges lateness.
    submitted_at: str | None = None
    #: In Moodle, a grade typed in the gradebook hides later scores.
    is_overridden: bool = False


class Gradebook:
    def __init__(self, family):
        self.family = family
        #: Keyed by (line item id, user id).
        self.cells = {}
        #: The body of every accepted score request, in order.
        self.posts = []
        self.unpublished_line_items = set()
        self.max_submission_count = None
        #: Canvas's complete/incomplete assignments.
        self.pass_fail_line_items = set()
        #: Maps a line item id to its maximum grade. Cells hold percentages.
        self.max_points = {}

    def get_score(self, line_item_id, user_id):
        return self.cells.get((line_item_id, user_id), GradebookCell()).score

    def is_complete(self, line_item_id, user_id):
        assert line_item_id in self.pass_fail_line_items
        return (self.get_score(line_item_id, user_id) or 0) > 0

    def enter_grade(self, line_item_id, user_id, score):
        """Set a grade as a teacher does in the platform's gradebook."""
        cell = self.cells.setdefault((line_item_id, user_id), GradebookCell())
        cell.score, cell.is_overridden = score, self.family == "moodle"

    def list_results(self, line_item_id, user_id=None):
        """Return the body of the AGS results service, whose scores are in points."""
        maximum = self.max_points.get(line_item_id, 100)
        return [
            {
                "userId": cell_user_id,
                "resultScore": round(cell.score * maximum / 100, 5),
                "resultMaximum": maximum,
            }
            for (cell_line_item_id, cell_user_id), cell in list(self.cells.items())
            if cell_line_item_id == line_item_id
            and user_id in (None, cell_user_id)
            and cell.score is not None
        ]

    def post_score(self, line_item_id, score, *, is_student):
        """Apply the AGS request body `score`, or raise `LtiServiceException` with the platform's status."""
        unprocessable_status = 422 if self.family == "canvas" else 400
        if {"userId", "timestamp", "activityProgress", "gradingProgress"} - set(score):
            raise LtiServiceException("a required field is missing", 400)
        if "scoreGiven" in score and not (score.get("scoreMaximum", 0) > 0 and score["scoreGiven"] >= 0):
            raise LtiServiceException("scoreGiven requires a positive scoreMaximum", unprocessable_status)
        timestamp = datetime.fromisoformat(score["timestamp"])
        if timestamp.tzinfo is None or "." not in score["timestamp"]:
            raise LtiServiceException("timestamp requires a time zone and fractional seconds", 400)
        if not is_student:
            raise LtiServiceException("User not found in course or is not a student", unprocessable_status)
        cell = self.cells.get((line_item_id, score["userId"]), GradebookCell())
        if self.family == "canvas":
            self._apply_canvas_rules(line_item_id, cell, score, timestamp.timestamp())
        else:
            self._apply_moodle_rules(cell, score, timestamp.timestamp())
        cell.arrived = time.time()
        self.cells[line_item_id, score["userId"]] = cell
        self.posts.append(score)

    def _apply_moodle_rules(self, cell, score, timestamp):
        if int(timestamp) <= int(cell.modified):
            raise LtiServiceException("Refusing score with an earlier timestamp", 409)
        # The stricter interpretation: the modification time is the arrival time, if that is later.
        cell.modified = max(timestamp, time.time())
        if not cell.is_overridden:
            cell.score = score.get("scoreGiven") if score["gradingProgress"] == "FullyGraded" else None
        cell.comments = [score["comment"]] if "comment" in score else []

    def _apply_canvas_rules(self, line_item_id, cell, score, timestamp):
        extension = score.get(CANVAS_SUBMISSION_EXTENSION, {})
        is_new_submission = extension.get("new_submission", True)
        submitted_at = score.get("submission", {}).get("submittedAt")
        is_at_limit = (
            self.max_submission_count is not None and cell.submission_count >= self.max_submission_count
        )
        if line_item_id in self.unpublished_line_items:
            raise LtiServiceException("This assignment is still unpublished", 422)
        if timestamp < cell.modified:
            raise LtiServiceException("Provided timestamp before last updated timestamp", 400)
        if submitted_at and datetime.fromisoformat(submitted_at).timestamp() > time.time() + 60:
            raise LtiServiceException("Provided submitted_at timestamp in the future", 400)
        if is_new_submission and is_at_limit:
            raise LtiServiceException("The maximum number of allowed attempts has been reached", 422)
        cell.modified = timestamp
        cell.submission_count += is_new_submission
        if is_new_submission:
            cell.submitted_at = submitted_at or score["timestamp"]
        if is_new_submission and extension.get("submission_type") == "basic_lti_launch":
            cell.review_url = extension["submission_data"]
        keeps_score = cell.score is not None and extension.get("prioritize_non_tool_grade")
        keeps_score = keeps_score or ("scoreGiven" not in score and extension.get("preserve_score"))
        if not keeps_score and score["gradingProgress"] in ("FullyGraded", "PendingManual"):
            cell.score = score.get("scoreGiven")
        cell.comments += [score["comment"]] if "comment" in score else []
