"""`saywell teachers`: manage the teachers of classes without a learning platform."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from saywell.classroom.standalone import StandaloneService

_TEACHER_ARGUMENT = click.argument("teacher_id", metavar="TEACHER", type=click.IntRange(1, 10**9))
_LINK_NOTE = "Send this link to the teacher alone. It works once, within a week."


def _open_service() -> StandaloneService:
    from saywell.classroom.standalone import StandaloneService
    from saywell.settings import load_settings
    from saywell.store import Store

    return StandaloneService(Store(load_settings().data_dir))


def _build_sign_in_url() -> str:
    from saywell.settings import load_settings
    from saywell_adapters.lti.urls import ToolUrls

    return ToolUrls(load_settings()).build_class_url("sign-in")


@click.group()
def teachers() -> None:
    """Invite teachers who have no Moodle or Canvas."""


@teachers.command("invite")
@click.argument("name")
def invite_teacher(name: str) -> None:
    """Create a teacher, and print their one-time link."""
    sign_in_url = _build_sign_in_url()
    teacher_id, token = _open_service().invite_teacher(name)
    click.echo(f"{sign_in_url}/{token}")
    click.echo(f"Created teacher {teacher_id}. {_LINK_NOTE}", err=True)


@teachers.command("list")
def list_teachers() -> None:
    """Show the teachers, and how many classes each has."""
    service = _open_service()
    accounts = service.list_teachers()
    for teacher, has_access in accounts:
        note = "" if has_access else "  (no access)"
        click.echo(f"{teacher.id}  {teacher.name}  classes: {len(service.list_memberships(teacher))}{note}")
    if not accounts:
        click.echo("There is no teacher. Run `saywell teachers invite NAME`.")


@teachers.command("revoke")
@_TEACHER_ARGUMENT
def revoke_teacher(teacher_id: int) -> None:
    """Sign a teacher out everywhere. Their classes stay."""
    _open_service().revoke_teacher(teacher_id)
    click.echo(f"Teacher {teacher_id} has no access.")


@teachers.command("recover")
@_TEACHER_ARGUMENT
def recover_teacher(teacher_id: int) -> None:
    """Sign a teacher out everywhere, and print a new one-time link."""
    click.echo(f"{_build_sign_in_url()}/{_open_service().recover_teacher(teacher_id)}")
    click.echo(_LINK_NOTE, err=True)
