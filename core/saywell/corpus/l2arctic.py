"""Builds `saywell.text.learner_errors`' table: `python -m saywell.corpus.l2arctic l2arctic_counts.csv`."""

import csv
import json
import sys
from pathlib import Path

from saywell.text.learner_errors import ERROR_RATES_PATH

_LANGUAGE_CODES = {
    "Arabic": "ar",
    "Hindi": "hi",
    "Korean": "ko",
    "Mandarin": "zh",
    "Spanish": "es",
    "Vietnamese": "vi",
}


def estimate_error_rates(counts_path: Path) -> dict[str, dict[str, dict[str, float]]]:
    """Convert counts of annotated substitutions and deletions to rates. Insertions are skipped."""
    rates: dict[str, dict[str, dict[str, float]]] = {}
    with counts_path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["expected"]:
                by_phone = rates.setdefault(_LANGUAGE_CODES[row["first_language"]], {})
                rate = int(row["error_count"]) / int(row["expected_count"])
                by_phone.setdefault(row["expected"], {})[row["said"]] = round(rate, 3)
    return rates


if __name__ == "__main__":
    table = estimate_error_rates(Path(sys.argv[1]))
    ERROR_RATES_PATH.write_text(json.dumps(table, sort_keys=True) + "\n", encoding="utf-8")
