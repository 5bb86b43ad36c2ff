from tests.support.operations import harness, run_cli  # noqa: F401
