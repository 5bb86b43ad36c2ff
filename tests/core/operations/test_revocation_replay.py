import shutil

import pytest

from saywell import Settings
from saywell.classroom import ClassroomError
from saywell.classroom.assignments import AssignmentService
from saywell.classroom.chat_links import ChatLinkService
from saywell.classroom.courses import CourseService
from saywell.classroom.standalone import StandaloneService
from saywell.coach.access import AccessService
from saywell.operations.backup import create_backup
from saywell.operations.restore import restore_backup
from saywell.store import Store
from saywell.store.lti.platforms import Platform, PlatformRepository
from saywell.store.lti.tickets import TicketRepository
from saywell_adapters.lti.signing_keys import SigningKeyStore
from tests.support.classroom import build_config


def add_learner(store, identity):
    learner = store.learners.get_or_create(identity)
    store.attempts.add(learner.id, identity.encode(), "text", accent="us")
    return learner


def read_recordings(data_dir):
    return sorted(path.read_bytes() for path in data_dir.glob("recordings/[0-9]*/*"))


def count_rows(data_dir, table):
    return Store(data_dir).database.fetch_value(f"SELECT count(*) FROM {table}")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data")


@pytest.mark.parametrize("is_database_lost", [False, True])
def test_deleted_learner_stays_deleted(store, tmp_path, run_cli, is_database_lost):
    deleted, _ = add_learner(store, "deleted"), add_learner(store, "kept")
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    store.learners.delete(deleted.id)
    store.database.connection.close()
    if is_database_lost:
        (store.data_dir / "saywell.db").write_bytes(b"damaged")
    for _ in range(2):
        output = run_cli("restore", backup_path, "--replace", data_dir=store.data_dir).output
        assert "1 learner(s)" in output
        assert read_recordings(store.data_dir) == [b"kept"]
        assert b"deleted" not in (store.data_dir / "saywell.db").read_bytes().replace(b"_deleted", b"")
    assert Store(store.data_dir).learners.find_by_identity("deleted") is None


def test_newer_backup_supplies_deletions_when_data_directory_is_lost(store, tmp_path, run_cli):
    deleted, keys = add_learner(store, "deleted"), SigningKeyStore(store.data_dir)
    keys.rotate_key()
    old_path, _ = create_backup(store.data_dir, tmp_path / "old.zip")
    store.learners.delete(deleted.id)
    keys.rotate_key(revoke=True)
    expected_jwks, (new_path, _) = keys.build_jwks(), create_backup(store.data_dir, tmp_path / "new.zip")
    store.database.connection.close()
    shutil.rmtree(store.data_dir)
    assert "--deletions-from" in run_cli("restore", old_path, data_dir=tmp_path / "unaware").output
    run_cli("restore", old_path, "--deletions-from", new_path, data_dir=store.data_dir)
    assert (read_recordings(store.data_dir), keys.build_jwks()) == ([], expected_jwks)


def test_merged_learner_is_restored_unless_the_target_was_deleted(store, tmp_path):
    source, target = add_learner(store, "source"), add_learner(store, "target")
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    AccessService(Settings(), store).merge_learners(source, target)
    store.database.connection.close()
    restore_backup(backup_path, store.data_dir, replace=True)
    assert read_recordings(store.data_dir) == [b"source", b"target"]
    store = Store(store.data_dir)
    assert store.learners.find_by_identity("source") == source
    store.learners.delete(target.id)
    store.database.connection.close()
    restore_backup(backup_path, store.data_dir, replace=True)
    assert read_recordings(store.data_dir) == []


def test_revoked_links_and_signed_out_browsers_stay_revoked(store, tmp_path):
    access, learner = AccessService(Settings(), store), add_learner(store, "web:first")
    access.issue_invitation(lifetime_days=1, max_uses=5)
    for identity in ("web:second", "web:third"):
        access.link_identity(access.issue_personal_token(learner.id), identity)
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    access.revoke_invitations()
    access.revoke_other_access(learner.id, "web:third")
    restore_backup(backup_path, store.data_dir, replace=True)
    identities = Store(store.data_dir).learners.list_identities(learner.id)
    assert [identity for identity in identities if identity.startswith("web:")] == ["web:third"]
    assert count_rows(store.data_dir, "access_tokens") == 0


def test_reused_id_does_not_erase_another_learner(store, tmp_path):
    empty_path, _ = create_backup(store.data_dir, tmp_path / "empty.zip")
    add_learner(store, "first")
    backup_path, _ = create_backup(store.data_dir, tmp_path / "first.zip")
    store.database.connection.close()
    restore_backup(empty_path, store.data_dir, replace=True)
    store = Store(store.data_dir)
    store.learners.delete(add_learner(store, "second").id)
    store.database.connection.close()
    restore_backup(backup_path, store.data_dir, replace=True)
    assert read_recordings(store.data_dir) == [b"first"]


def test_forgotten_practice_stays_deleted_and_graded_work_is_kept(harness, tmp_path):
    store, member = harness.store, harness.add_member("ana")
    harness.submit_reading(member, harness.add_assignment())
    store.attempts.add(member.learner, b"practice", "text", accent="us")
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    harness.coach.forget_learner(member.learner)
    restore_backup(backup_path, store.data_dir, replace=True)
    (recording,) = read_recordings(store.data_dir)
    assert recording != b"practice"


def test_withdrawn_access_stays_withdrawn(harness, tmp_path):
    store, chat_links = harness.store, harness.classroom.chat_links
    chat_learner = store.learners.get_or_create("telegram:1")
    chat_links.redeem_code(chat_links.issue_code(harness.add_member("ana")), chat_learner.id)
    urls = dict.fromkeys(("issuer", "auth_url", "token_url", "jwks_url"), "https://lms.test")
    platforms = PlatformRepository(store.database)
    platform = platforms.add(Platform(client_id="client", family="moodle", deployments=(), **urls))
    TicketRepository(store.database).issue_ticket("invitation")
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    chat_links.unlink_chat(chat_learner.id)
    platforms.set_enabled(platform.id, False)
    restore_backup(backup_path, store.data_dir, replace=True)
    for rows in ("chat_links", "lti_tickets", "lti_platforms WHERE enabled"):
        assert count_rows(store.data_dir, rows) == 0


def test_standalone_course_keeps_its_removals(store, tmp_path):
    service, links = StandaloneService(store), ChatLinkService(store)
    teacher_id, teacher_token = service.invite_teacher("Tea")
    teacher = service.create_course(service.list_teachers()[0][0], "Evenings", "UTC")
    course = CourseService(store).get(teacher.course)
    chat_ids = [store.learners.get_or_create(f"telegram:{index}").id for index in range(4)]
    removed, readmitted, relinked = (
        service.join_in_chat(course.join_token, chat_id, "Ana") for chat_id in chat_ids[:3]
    )
    deleted, kept = (service.create_assignment(course, build_config()) for _ in range(2))
    backup_path, _ = create_backup(store.data_dir, tmp_path)
    service.remove_student(removed)
    service.remove_student(readmitted)
    service.recover_student(readmitted)
    links.link_member(relinked, chat_ids[3])
    AssignmentService(store).delete_assignment(deleted.id)
    service.replace_join_token(course)
    service.revoke_teacher(teacher_id)
    restore_backup(backup_path, store.data_dir, replace=True)

    store = Store(store.data_dir)
    service, links = StandaloneService(store), ChatLinkService(store)
    assert [links.list_members(chat_id) for chat_id in chat_ids] == [[], [readmitted], [], []]
    assert [assignment.id for assignment in AssignmentService(store).list_for_course(course.id)] == [kept.id]
    for validate, token in (
        (service.get_course_to_join, course.join_token),
        (service.validate_sign_in, teacher_token),
    ):
        with pytest.raises(ClassroomError):
            validate(token)
    assert service.get_course_to_join(service.get_or_create_join_token(course)).id == course.id
