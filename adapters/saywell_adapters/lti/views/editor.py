"""The assignment editor: creation through deep linking, and editing."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.audio import read_audio_bytes
from saywell.classroom import Assignment, AssignmentItem, ClassroomError
from saywell.classroom.analytics import CourseAnalytics
from saywell.classroom.grading_rules import adjust_for_strictness
from saywell.classroom.model_recordings import validate_model_recording
from saywell.classroom.pronunciation_overrides import describe_pronunciation, format_ipa
from saywell.classroom.strictness_samples import STRICTNESS_LEVELS, build_strictness_samples
from saywell.classroom.suggestions import build_diagnostic_config, build_remedial_config
from saywell.classroom.task_kinds import TASK_KINDS, TaskDraft, list_lesson_topics
from saywell.errors import Rejection
from saywell.rendering.audio_clips import transcode_recording
from saywell.store.classroom.records import Schedule
from saywell.store.tokens import hash_token
from saywell_adapters.lti.constants import LINE_ITEM_SCOPE
from saywell_adapters.lti.deep_linking import create_deep_link_response
from saywell_adapters.lti.services import ServiceError
from saywell_adapters.lti.views import access, list_upload
from saywell_adapters.lti.views.access import classroom, tool, viewer
from saywell_adapters.lti.views.assignment_form import AssignmentForm, get_field_suffix, parse_accent
from saywell_adapters.web.practice import ID_CONVERTER, make_mp3_response

blueprint = Blueprint("editor", __name__)
blueprint.before_request(access.require_staff)


@blueprint.route("/compose", methods=["GET", "POST"], endpoint="compose")
def create_assignment() -> ResponseReturnValue:
    if viewer.course.is_standalone:
        return _create_standalone_assignment()
    deep_link_settings = viewer.session.deep_link or abort(403, "Add an assignment from the course page.")

    def respond_to_platform(form: AssignmentForm) -> ResponseReturnValue:
        return_url = tool.urls.validate_platform_url(deep_link_settings.get("deep_link_return_url"))
        response_jwt = create_deep_link_response(
            tool,
            viewer.platform or abort(403),
            viewer.course,
            deep_link_settings,
            form.build_config(),
            form.parse_max_points(),
            form.build_schedule(),
        )
        classroom.courses.set_time_zone(viewer.course.id, form.time_zone)
        return render_template(
            "lti/deep_link_response.html", return_url=return_url, response_jwt=response_jwt
        )

    assignments = classroom.assignments.list_for_course(viewer.course.id)
    form = (
        _build_initial_form(assignments, deep_link_settings.get("title"))
        if request.method == "GET"
        else AssignmentForm()
    )
    form.time_zone = viewer.course.time_zone
    return _handle_form(form, respond_to_platform, assignment=None, course_assignments=assignments)


def _create_standalone_assignment() -> ResponseReturnValue:
    def save_assignment(form: AssignmentForm) -> ResponseReturnValue:
        with classroom.store.transaction():
            assignment = classroom.standalone.create_assignment(viewer.course, form.build_config())
            _save_schedule(assignment, form)
        return _redirect_to_assignment(assignment)

    assignments = classroom.assignments.list_for_course(viewer.course.id)
    form = _build_initial_form(assignments, None)
    form.time_zone = viewer.course.time_zone
    return _handle_form(form, save_assignment, assignment=None, course_assignments=assignments)


def _save_schedule(assignment: Assignment, form: AssignmentForm) -> None:
    classroom.assignments.update(assignment.id, schedule=form.build_schedule())
    classroom.courses.set_time_zone(viewer.course.id, form.time_zone)


def _build_initial_form(assignments: Sequence[Assignment], title: object) -> AssignmentForm:
    """Return a form that is filled from the assignment whose content is being selected again, if any.

    A deep linking request does not identify its resource link, but Moodle sends the activity's `title`.
    """
    if entry_id := access.parse_id(request.args, "library"):
        return AssignmentForm.from_config(classroom.library.load_entry(viewer.member, entry_id))
    if "diagnostic" in request.args:
        return AssignmentForm.from_config(build_diagnostic_config())
    if "base" in request.args:
        matches = [
            assignment for assignment in assignments if assignment.id == request.args.get("base", type=int)
        ]
    else:
        matches = [assignment for assignment in assignments if assignment.title == title]
    if len(matches) != 1:
        return AssignmentForm(title=title[:200] if isinstance(title, str) else "")
    (assignment,) = matches
    form = AssignmentForm.from_config(assignment.config)
    form.title = assignment.title
    if viewer.platform:  # Selecting content again replaces the dates too.
        form.set_schedule(assignment.schedule, viewer.course.time_zone)
    if assignment.line_item_url and viewer.platform:
        form.max_points = ""
        if LINE_ITEM_SCOPE in assignment.gradebook_scopes:
            with suppress(ServiceError):  # The teacher must then enter it.
                form.max_points = f"{tool.services.fetch_max_points(viewer.platform, assignment):g}"
    return form


@blueprint.route(
    f"/assignments/<{ID_CONVERTER}:assignment_id>/source", methods=["GET", "POST"], endpoint="source"
)
def select_source(assignment_id: int) -> ResponseReturnValue:
    """Ask which assignment a copy was made from, when its launch does not identify one."""
    assignment = access.get_assignment_or_404(assignment_id)
    if request.method == "POST":
        classroom.assignments.select_source(assignment, access.parse_id(request.form, "source"))
    elif candidates := classroom.assignments.list_source_candidates(assignment):
        labelled = [(candidate, classroom.courses.get(candidate.course)) for candidate in candidates]
        return render_template("lti/source.html", assignment=assignment, candidates=labelled)
    return _redirect_to_assignment(assignment)


def _redirect_to_assignment(assignment: Assignment) -> ResponseReturnValue:
    endpoint = "lti.marking.screen" if viewer.role == "teacher" else "lti.student.read"
    return redirect(url_for(endpoint, assignment_id=assignment.id), 303)


def _compute_revision(assignment: Assignment) -> str:
    return hash_token(assignment.model_dump_json(include={"config", "schedule"}))[:16]


@blueprint.route(
    f"/assignments/<{ID_CONVERTER}:assignment_id>/edit", methods=["GET", "POST"], endpoint="edit"
)
def edit_assignment(assignment_id: int) -> ResponseReturnValue:
    assignment = access.get_assignment_or_404(assignment_id)

    def save_config(form: AssignmentForm) -> ResponseReturnValue:
        config = form.build_config()
        if request.form.get("revision") != _compute_revision(assignment):
            raise ClassroomError(
                "Not saved: this assignment has been changed since you opened the editor. "
                "Press Edit to start from that version, or Save again to replace it."
            )
        with classroom.store.transaction():
            _save_schedule(assignment, form)
            classroom.assignments.save_config(assignment.id, config)
            if viewer.course.is_standalone:
                classroom.assignments.update(assignment.id, title=config.title)
        return _redirect_to_assignment(assignment)

    form = AssignmentForm.from_config(assignment.config)
    form.set_schedule(assignment.schedule, viewer.course.time_zone)
    return _handle_form(form, save_config, assignment=assignment)


def _edit_tasks(form: AssignmentForm, action: str) -> None:
    match action.split():
        case ["lesson"]:
            form.append_lesson()
        case ["add_task"]:
            form.tasks.append(TaskDraft())
        case ["remove_task", task_index] if task_index.isdecimal() and len(task_index) < 4:
            form.remove_task(int(task_index))
        case ["diagnostic"]:
            form.append_config(build_diagnostic_config())
        case ["weakest"] if viewer.role == "teacher":
            assignments = classroom.assignments.list_for_course(viewer.course.id)
            analytics = CourseAnalytics(
                classroom, viewer.course.id, assignments, viewer.member.selected_groups
            )
            form.append_config(build_remedial_config(analytics.find_substitutions()))


def _list_audible_member_ids() -> list[int]:
    """Return the members whose recordings the viewer may hear."""
    is_teacher = viewer.role == "teacher" and viewer.session.is_bound
    students = (
        classroom.courses.list_students(viewer.course.id, viewer.member.selected_groups) if is_teacher else []
    )
    return [member.id for member in (viewer.member, *students)]


def _is_time_zone_unset() -> bool:
    """Return whether a platform's course still has the default zone, and no date that was entered in it."""
    if viewer.course.is_standalone or viewer.course.time_zone != "UTC":
        return False
    return all(
        item.schedule == Schedule() for item in classroom.assignments.list_for_course(viewer.course.id)
    )


def _handle_form(
    form: AssignmentForm,
    on_save: Callable[[AssignmentForm], ResponseReturnValue],
    *,
    assignment: Assignment | None,
    course_assignments: Sequence[Assignment] = (),
) -> ResponseReturnValue:
    """Render the editor with the initial `form` or the posted fields, or pass a saved form to `on_save`."""
    engine, error_message, selection = tool.coach.engine, None, None
    preview, warnings, samples = [], [], []
    action = request.form.get("action")
    current_revision = _compute_revision(assignment) if assignment else ""
    revision = request.form.get("revision", current_revision)
    try:
        if request.method == "POST":
            form = AssignmentForm.from_fields(request.form)
            selection = list_upload.read_table_selection()
            if selection and action == "add_list":
                list_upload.append_selection(form, selection)
                selection = None
            _edit_tasks(form, action or "")
        form.model_digests = {
            item_key: digest
            for item_key, digest in form.model_digests.items()
            if classroom.assignments.has_model_recording(viewer.course.id, digest)
        }
        if selection and action == "save":
            raise ClassroomError("Add the uploaded list, or cancel it, before you save.")
        if not form.is_blank or action == "save" or (action == "preview" and not selection):
            if request.method == "POST":
                form.apply_pronunciation_fields(engine, request.form)
            preview = form.build_preview(engine)
            warnings = form.list_recording_warnings()
        if action == "sample":
            samples = build_strictness_samples(classroom, _list_audible_member_ids())
        if action == "save" and not warnings:
            form.build_config()
            revision = current_revision  # After a reported conflict, saving again succeeds.
            return on_save(form)
    except (ClassroomError, Rejection) as error:
        error_message = str(error)
    return render_template(
        "lti/editor.html",
        assignment=assignment,
        form=form,
        preview=preview,
        warnings=warnings,
        selection=selection,
        revision=revision,
        course_assignments=course_assignments,
        error_message=error_message,
        describe_pronunciation=describe_pronunciation,
        format_ipa=format_ipa,
        samples=samples,
        strictness_levels=STRICTNESS_LEVELS,
        adjust_for_strictness=adjust_for_strictness,
        library_entries=[] if assignment else classroom.library.list_entries(viewer.member),
        is_zone_unset=request.method == "GET" and _is_time_zone_unset(),
        default_strictness=tool.settings.strictness,
        task_kinds=TASK_KINDS,
        lesson_topics=list_lesson_topics(),
        get_field_suffix=get_field_suffix,
    )


@blueprint.post("/speak", endpoint="speak")
def synthesize_preview() -> ResponseReturnValue:
    accent = parse_accent(request.form.get("accent", ""))
    audio = classroom.model_audio.get_text_audio(request.form["text"], accent=accent, format="mp3")
    return make_mp3_response(audio)


@blueprint.post("/models/<key>", endpoint="record_model")
def upload_model_recording(key: str) -> ResponseReturnValue:
    audio = read_audio_bytes(request.files["audio"].read())
    validate_model_recording(audio)
    digest = classroom.assignments.save_model_recording(viewer.course.id, transcode_recording(audio))
    return {"status": "ok", "html": render_template("lti/_model_recording.html", item_key=key, digest=digest)}


@blueprint.get("/models/<digest>.mp3", endpoint="model")
def get_model_recording(digest: str) -> ResponseReturnValue:
    item = AssignmentItem(text="", model=digest)
    audio = classroom.assignments.read_model_recording(viewer.course.id, item) or abort(404)
    return make_mp3_response(transcode_recording(audio, format="mp3"))
