"""A classroom on a real store, with one course and scripted scoring."""

import copy
import itertools

from saywell.application import Application
from saywell.classroom import AssignmentConfig, AssignmentItem, PlatformUser
from saywell.classroom.item_matching import assign_item_keys
from saywell.classroom.reports import build_class_list
from saywell.classroom.task_kinds import parse_task
from saywell.jobs import ScoringQueue
from saywell.rendering.model_audio import ModelAudio
from tests.support.scripted_scoring import ScriptedScoringWorker

TEXT, OTHER_TEXT = "I think this works", "She sells green shells"
#: The `heard_phones` of a reading of `TEXT` with one substitution, in the word at index 1.
THINK_AS_SINK = {"think": "S IH NG K"}


def build_config(*texts, **options):
    return AssignmentConfig(items=tuple(AssignmentItem(text=text) for text in texts or [TEXT]), **options)


def build_task_config(*drafts, **options):
    items = [item for index, draft in enumerate(drafts) for item in parse_task(draft, index)]
    return AssignmentConfig(items=assign_item_keys(items), **options)


def finish_lesson(store, learner_id, topic, outcome="improved"):
    """Store a finished lesson run."""
    store.lesson_runs.save_result(
        store.lesson_runs.add(learner_id, "lesson", topic, 1).id, "{}", outcome=outcome
    )


def copy_engine_with_settings(engine, **changes):
    """Return a copy of `engine` that shares its loaded models and has `changes` applied to its settings."""
    engine = copy.copy(engine)
    engine.settings = engine.settings.model_copy(update=changes)
    return engine


class ClassroomHarness:
    def __init__(self, engine, data_dir):
        self.worker = ScriptedScoringWorker(engine)
        self.application = Application(
            engine.settings.model_copy(update={"data_dir": data_dir}),
            engine=engine,
            queue=ScoringQueue([self.worker]),
            model_audio=ModelAudio(engine, data_dir / "speech"),
        )
        self.coach = self.application.coach
        self.store = self.application.store
        self.classroom = self.application.classroom
        self.course = self.add_course("course")
        self._link_numbers = itertools.count(1)

    def __enter__(self):
        self.application.start()
        return self

    def __exit__(self, *exception_info):
        self.application.close()

    def add_course(self, context, site="1"):
        return self.classroom.courses.upsert_course(site, "1", context, title="English", roster_url=None)

    def add_member(self, name, role="student", course=None, groups=None):
        course_id = (course or self.course).id
        return self.classroom.courses.enroll_user(course_id, PlatformUser(name, role, name, groups))

    def add_assignment(self, *texts, config=None, **options):
        """Return a new assignment that has a line item."""
        assignments = self.classroom.assignments
        token = assignments.create_template(self.course.id, config or build_config(*texts, **options))
        assignment = assignments.resolve_link(self.course, f"link-{next(self._link_numbers)}", token)
        assignments.update(assignment.id, line_item_url="line-item")
        return assignments.get(assignment.id)

    def submit_audio(self, member, assignment, audio, text=TEXT, **options):
        """Launch the assignment, submit `audio`, wait until it is scored, and return the `Submission`."""
        self.classroom.access.grant_access(assignment, member)
        item_key = AssignmentItem(text=text).key
        attempt = self.classroom.submissions.submit_recording(
            member, assignment.id, item_key, audio, **options
        )
        self.coach.score_attempt(attempt.id).result(60)
        return self.classroom.grading.get_submission(attempt.id)

    def submit_reading(self, member, assignment, overall=80, text=TEXT, **result_options):
        """Submit a recording with a scripted result. It is rejected if `overall` is None."""
        return self.submit_audio(
            member, assignment, self.worker.make_recording(overall, **result_options), text
        )

    def get_progress(self, member, assignment):
        """Return the current progress, reloading `member` and `assignment` from the store."""
        return self.classroom.get_progress(
            self.classroom.assignments.get(assignment.id), self.classroom.courses.get_member(member.id)
        )

    def get_grade(self, member, assignment):
        """Return the stored grade, after asserting that the outbox has the same one."""
        progress = self.get_progress(member, assignment)
        assert progress.work.grade == (progress.outbox_entry.grade if progress.outbox_entry else None)
        return progress.work.grade

    def get_class_list(self, assignment):
        return build_class_list(self.classroom, self.classroom.assignments.get(assignment.id))
