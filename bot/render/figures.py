"""Formats ratios and quantities."""

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


def times(ratio: float) -> str:
    """1.668 is "1.67×"."""
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"


def quantity(value: float, unit: str | None = None) -> str:
    """192408385 ns is "192.4 ms"; other units stay as they are."""
    if unit in _SECONDS and not 0.1 <= value < 10_000:
        seconds = value * _SECONDS[unit]
        unit = next((name for name in ("s", "ms", "µs") if seconds >= _SECONDS[name]), "ns")
        value = seconds / _SECONDS[unit]
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{number} {unit}" if unit else number
