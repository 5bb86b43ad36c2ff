import pytest

from saywell.coach.access import AccessError, GuestLimitError
from tests.support.scripted_worker import make_recording


def test_invitation_ends_when_used_up_expired_or_revoked(coach):
    access = coach.access
    used_up, revoked = (access.issue_invitation(lifetime_days=1, max_uses=count) for count in (1, 5))
    access.redeem_invitation(used_up, "web:1")
    for token in (used_up, access.issue_invitation(lifetime_days=-1, max_uses=5)):
        with pytest.raises(AccessError):
            access.redeem_invitation(token, "web:2")
    access.revoke_invitations()
    with pytest.raises(AccessError):
        access.redeem_invitation(revoked, "web:2")
    assert coach.store.learners.find_by_identity("web:2") is None


def test_token_is_valid_only_for_its_kind_and_is_not_stored(coach, learner_id):
    token = coach.access.issue_launch_token(learner_id)
    with pytest.raises(AccessError):
        coach.access.link_identity(token, "web:1")
    assert coach.access.link_identity(token, "web:1", kind="launch").id == learner_id
    with pytest.raises(AccessError):
        coach.access.link_identity(token, "web:2", kind="launch")
    assert not any(token.encode() in path.read_bytes() for path in coach.store.data_dir.glob("saywell.db*"))


def test_linked_chat_brings_its_history_and_can_be_revoked(coach, learner_id, play_turn):
    learners = coach.store.learners
    play_turn("Good morning")
    chat_learner = learners.get_or_create("telegram:5")
    learners.update(chat_learner.id, first_language="es")
    attempt = coach.submit_attempt(chat_learner.id, make_recording(60, TH="S"), text="I think so")
    coach.score_attempt(attempt.id).result(60)
    token = coach.access.issue_personal_token(learner_id)
    for _ in range(2):
        assert coach.access.link_identity(token, "telegram:5").id == learner_id
    assert (learners.find_by_identity("telegram:5").id, coach.get_learner(learner_id).first_language) == (
        learner_id,
        "es",
    )
    assert (coach.get_progress(learner_id).attempts, coach.get_progress(learner_id).weak) == (2, ("TH",))
    with pytest.raises(AccessError, match="another Telegram account"):
        coach.access.link_identity(token, "telegram:6")
    coach.access.revoke_other_access(learner_id, "test:1")
    assert learners.list_identities(learner_id) == ["test:1"]
    with pytest.raises(AccessError):
        coach.access.link_identity(token, "web:1")


@pytest.mark.parametrize(
    ("limits", "expected_message"),
    [
        ({"recordings_per_hour": 1}, "short break"),
        ({"total_recordings_per_hour": 1}, "no room"),
        ({"storage_megabytes": 1}, "all your space"),
        ({"total_storage_megabytes": 1}, "no room"),
    ],
)
def test_limits_apply_to_guests_only(create_coach, limits, expected_message):
    coach = create_coach(server={"guests": limits})
    guest, member = coach.access.register_guest("web:1"), coach.store.learners.get_or_create("web:2")
    audio = bytes(600_000)
    for learner in (member, member, guest):
        coach.submit_attempt(learner.id, audio, text="so")
    with pytest.raises(GuestLimitError, match=expected_message):
        coach.submit_attempt(guest.id, audio, text="so")


def test_guest_registrations_are_limited(create_coach):
    coach = create_coach(server={"guests": {"registrations_per_hour": 1}})
    coach.access.register_guest("web:1")
    with pytest.raises(GuestLimitError):
        coach.access.register_guest("web:2")
