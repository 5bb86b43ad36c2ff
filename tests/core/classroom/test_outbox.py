import time

import pytest


@pytest.mark.parametrize("has_failed", [False, True])
def test_grade_is_due_after_clock_is_set_back(harness, classroom, ana, monkeypatch, has_failed):
    outbox = classroom.outbox
    harness.submit_reading(ana, harness.add_assignment())
    if has_failed:
        outbox.record_failure(outbox.claim_next_delivery("1"), "refused", "Unpublished.")
        assert outbox.claim_next_delivery("1") is None
    earlier_time = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: earlier_time)
    assert outbox.list_due_sites() == ["1"]
    delivery = outbox.claim_next_delivery("1")
    assert (delivery.score, delivery.timestamp, delivery.submitted) == (80, earlier_time, earlier_time)
    outbox.record_failure(delivery, "outage", "Unavailable.")
    assert outbox.claim_next_delivery("1") is None
