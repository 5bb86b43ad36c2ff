"""Assignments and grading, independent of the submission channel and of the gradebook."""

from saywell.classroom.classroom import Classroom
from saywell.classroom.courses import PlatformUser
from saywell.classroom.errors import ClassroomError
from saywell.classroom.progress import AssignmentProgress, ItemProgress
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem, ScoreWeights
from saywell.store.classroom.records import Assignment, Course, Member, Role, Submission, Work

__all__ = [
    "Assignment",
    "AssignmentConfig",
    "AssignmentItem",
    "AssignmentProgress",
    "Classroom",
    "ClassroomError",
    "Course",
    "ItemProgress",
    "Member",
    "PlatformUser",
    "Role",
    "ScoreWeights",
    "Submission",
    "Work",
]
