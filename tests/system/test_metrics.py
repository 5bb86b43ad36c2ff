import pytest
from prometheus_client.parser import text_string_to_metric_families

from saywell import Settings
from saywell.application import Application
from saywell.jobs import ScoringQueue
from saywell_adapters.web.app import create_app

API_KEY = "a-long-enough-key"
AUTHORIZATION_HEADER = {"Authorization": f"Bearer {API_KEY}"}


@pytest.fixture
def create_client(engine, harness):
    """Returns a test client with the given settings, on the data directory of `harness`."""

    def create_test_client(**options):
        settings = Settings(data_dir=harness.store.data_dir, **options)
        return create_app(Application(settings, engine=engine, queue=ScoringQueue([]))).test_client()

    return create_test_client


def test_metrics_require_api_key(create_client):
    public_client = create_client(public_url="https://localhost")
    assert public_client.get("/metrics", headers=AUTHORIZATION_HEADER).status_code == 401
    keyed_client = create_client(server={"api_key": API_KEY})
    assert keyed_client.get("/metrics").status_code == 401
    assert keyed_client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401


def test_metrics_report_counts_without_request_paths(harness, create_client):
    harness.submit_reading(harness.add_member("ana"), harness.add_assignment())
    client = create_client(server={"api_key": API_KEY})
    for path in ("/healthz", "/healthz", "/made/up?t=s3cret"):
        client.get(path)
    text = client.get("/metrics", headers=AUTHORIZATION_HEADER).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["saywell_attempts", "scored"] == values[("saywell_marks_waiting",)] == 1
    assert values["saywell_attempts", "failed"] == 0
    assert values["saywell_http_requests_total", "api.health", "200"] == 2
    assert values["saywell_http_requests_total", "unknown", "404"] == 1
    assert values["saywell_http_request_seconds_count", "api.health"] == 2
    assert "s3cret" not in text and "/made" not in text
