"""The .metrics format: a name and a value on each line, then words for people."""

from pathlib import Path


def parse_metrics(text: str) -> dict[str, float]:
    """Maps each counter to its value. Lines whose value is no number are left out."""
    values: dict[str, float] = {}
    for name, value, *_ in (line.split() for line in text.splitlines() if line.strip()):
        assert name not in values, f"{name} is listed twice"
        try:
            values[name] = int(value) if value.isdigit() else float(value)
        except ValueError:
            continue
    return values


def read_metrics(directory: Path) -> dict[str, float]:
    """A snapshot of the counters of an ntuple's directory, or of a mount."""
    return parse_metrics((directory / ".metrics").read_text())
