from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.engine.batch import ManifestEntry, read_manifest
from saywell.errors import Rejection

FRAGMENTS = ['{"audio":', '"text":', '"a.ogg"', '"\\u0000~"', ",", "}", "[", "1", "\n", "\u2028"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_every_non_blank_manifest_line_yields_one_entry(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "manifest.jsonl"
    path.write_bytes(content.encode())
    entries = read_manifest(path)
    assert len(entries) == sum(bool(line.strip()) for line in content.split("\n"))
    assert all(isinstance(entry, ManifestEntry | Rejection) for entry in entries)
