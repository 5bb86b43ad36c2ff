"""The pages of a teacher's library."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom.library import MAX_FILE_BYTES
from saywell_adapters.lti.views import access
from saywell_adapters.lti.views.access import classroom, viewer

blueprint = Blueprint("library", __name__)
blueprint.before_request(access.require_staff)


@blueprint.get("/library", endpoint="entries")
def show_library() -> ResponseReturnValue:
    return render_template(
        "lti/library.html",
        entries=classroom.library.list_entries(viewer.member),
        assignments=classroom.assignments.list_for_course(viewer.course.id),
    )


@blueprint.post("/library", endpoint="act")
def handle_library_action() -> ResponseReturnValue:
    if upload := request.files.get("file"):
        classroom.library.import_file(viewer.member, upload.read(MAX_FILE_BYTES + 1))
    elif assignment_id := access.parse_id(request.form, "add"):
        assignment = access.get_assignment_or_404(assignment_id)
        classroom.library.save_entry(
            viewer.member, assignment.config.model_copy(update={"title": assignment.title})
        )
    else:
        classroom.library.delete_entry(viewer.member, access.parse_id(request.form, "remove") or abort(400))
    return redirect(url_for(".entries"), 303)


@blueprint.get("/library.json", endpoint="export")
def export_library() -> ResponseReturnValue:
    headers = {"Content-Disposition": "attachment; filename=saywell-assignments.json"}
    return Response(
        classroom.library.export_file(viewer.member), mimetype="application/json", headers=headers
    )
