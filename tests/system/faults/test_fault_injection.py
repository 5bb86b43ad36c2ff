"""A short fault injection run. `python -m tests.system.faults.run` is the long one."""

import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux, to set another process's RLIMIT_FSIZE")
def test_faults_cause_no_loss_double_count_or_grade_mismatch(engine, tmp_path):
    from tests.system.faults.run import run_fault_injection

    report = run_fault_injection(engine, tmp_path, kill_count=3, other_fault_count=1, seed=0)
    violations = report.missing_recordings, report.double_counts, report.grade_mismatches
    assert violations == ([], [], []), report.server_log
    assert report.statistics["scored"] and report.statistics["students with a grade"]
