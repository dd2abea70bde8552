"""Numbers and units of time, as tools and people spell them."""

import re

NUMBER = r"\d(?:[\d,.]|['’\u202f](?=\d{3})){0,30}(?:[eE][-+]?\d{1,2})?"

_SECONDS = {
    1e-9: "ns nsec nsecs nsecond nanosecond nanoseconds",
    1e-6: "us µs μs usec usecs µsec μsec usecond microsecond microseconds",
    1e-3: "ms msec msecs msecond millisecond milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "min mins minute minutes",
    3600.0: "h hr hrs hour hours",
}
SECONDS_IN = {spelling: seconds for seconds, spellings in _SECONDS.items() for spelling in spellings.split()}

_THOUSANDS_BY_COMMA = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_THOUSANDS_BY_DOT = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?:,\d+)?|\.\d{3},\d+)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.'\s]\d{3}){1,6}")
_NUMBER = re.compile(NUMBER)


def parse_number(text: str, *, decimal_comma: bool = False) -> float | None:
    """`1,234` is in the thousands unless `decimal_comma` is set. Other spellings have only one reading."""
    text = text.strip()
    if not _NUMBER.fullmatch(text):
        return None
    text = re.sub("['’\u202f]", "", text)
    if _THOUSANDS_BY_DOT.fullmatch(text):
        text = text.replace(".", "")
    elif _THOUSANDS_BY_COMMA.fullmatch(text) and not (
        decimal_comma and text.count(",") == 1 and "." not in text
    ):
        text = text.replace(",", "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def nanoseconds(number: str, unit: str) -> float:
    """0 if the number or the unit is unreadable. `read_profile` drops such figures."""
    return (parse_number(number) or 0) * round(SECONDS_IN.get(unit.strip().lower(), 0) * 1e9)


def count(text: str) -> int | None:
    """A whole number, in which a point or a space can only group thousands."""
    number = parse_number(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text.strip()) else text)
    return None if number is None else int(number)
