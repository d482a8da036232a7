"""Incidents and changes in words that can be acted on alone, for the report, the terminal and the webhook."""

from datetime import date

from embsim.report.view import Record
from embsim.tasks.timeline.record_list import RECORDS_FILE

TITLES = {
    "topic": "New topic",
    "missing": "No records",
    "stopped": "Records stop early",
    "silent": "No records from one source",
    "fall": "Too few records",
    "jump": "Too many records",
    "duplicates": "Repeated records",
    "redelivered": "Old records again",
    "flood": "Flood of one message",
    "empty": "Empty texts",
    "wordless": "Texts without words",
    "cut-short": "Texts cut short",
    "garbled": "Garbled texts",
    "gibberish": "Garbled texts",
    "language": "Another language",
    "unreadable": "Unreadable files",
    "creep": "Words that grew slowly",
}
_WHAT_THEY_ARE = {
    "topic": "are on it",
    "duplicates": "repeat another word for word",
    "redelivered": "had come before, word for word",
    "flood": "are copies of it",
    "empty": "have no text",
    "wordless": "hold only numbers or symbols",
    "cut-short": "are much shorter than usual, or all stop at one length",
    "garbled": "hold wrongly decoded characters",
    "gibberish": "hold strings that are no known words",
    "language": "are not in the usual language",
}
_WHAT_TO_DO = {
    "missing": "Check that the export ran.",
    "stopped": "Its last days have none. Check that the export still runs.",
    "silent": "Check that this source still sends, and under that name.",
    "fall": "Unless it was a holiday, check that all files arrived.",
    "jump": "No one topic explains it; check for a new source or a backlog.",
    "duplicates": "Check whether a file was delivered twice.",
    "redelivered": "Check whether an old file was delivered again.",
    "flood": "Look for a bot, a loop of automatic replies or a campaign.",
    "empty": "Check that the export still fills the text column.",
    "wordless": "Check that the export still puts text in the text column.",
    "cut-short": "Check for a new limit on the length of the text.",
    "garbled": "Check the export's encoding, which should be UTF-8.",
    "gibberish": "Check whether the export encodes or encrypts the text.",
    "language": "Check for a new source, or records sent to the wrong queue.",
    "unreadable": "Mend or replace the files; the next run reads them again.",
}
_WORDS_IN_A_TITLE = 3
_IDS_IN_AN_ALERT = 3


def title_of(incident: Record) -> str:
    if incident["cause"] == "silent":
        return f"No records from {incident['segment']}"
    words = ", ".join(incident["words"][:_WORDS_IN_A_TITLE]) if incident["cause"] in ("topic", "creep") else ""
    return ": ".join(filter(None, [TITLES[incident["cause"]], words]))


def period_named(start: str, every: str) -> str:
    """Return a period as it reads after "since" or "from"."""
    day = date.fromisoformat(start)
    return {"day": f"{day:%A} {day}", "week": f"the week of {day}", "month": f"{day:%B %Y}"}[every]


def when(incident: Record, every: str) -> str:
    start, end = (period_named(incident[key], every) for key in ("start", "end"))
    if start == end:
        return f"{'on' if every == 'day' else 'in'} {start}"
    return f"since {start}" if incident["ongoing"] or incident["lasting"] else f"from {start} to {end}"


def how_much(incident: Record, every: str) -> str:
    cause, documents, share = incident["cause"], incident["documents"], incident["share"]
    if cause == "unreadable":
        return "Nothing could be judged."
    if cause == "missing":
        return f"About {incident['expected']:,} were expected."
    if cause == "silent":
        last_seen, until = (period_named(day, every) for day in (incident["last_seen"], incident["curve"][-1]["start"]))
        return (
            f"The last records from {incident['segment']} came {'on' if every == 'day' else 'in'} {last_seen}. "
            f"About {incident['expected']:,} more were expected by the end of {until}."
        )
    if cause in ("stopped", "fall", "jump"):
        periods = len(incident["curve"])  # which need not be all from its start to its end
        subject = f"The {periods:,} {every}s that showed it had" if periods > 1 else "There were"
        segment = f" Most of the difference is in {incident['segment']}." if incident["segment"] else ""
        return f"{subject} {documents:,}, where about {incident['expected']:,} were expected.{segment}"
    segment = f", most of them in {incident['segment']}" if incident["segment"] else ""
    return f"{documents:,} records ({share:.{0 if share >= 0.1 else 1}%}) {_WHAT_THEY_ARE[cause]}{segment}."


def what_to_do(incident: Record) -> str:
    return _WHAT_TO_DO.get(incident["cause"], "")


def alert_message(name: str, incident: Record, every: str) -> str:
    """Return all that someone needs who sees nothing else. It goes to a chat service, and so quotes no record."""
    parts = [f"{name}: {TITLES[incident['cause']].lower()} {when(incident, every)}.", how_much(incident, every)]
    if incident["words"]:
        parts.append(f"Its words: {', '.join(incident['words'])}.")
    parts += [what_to_do(incident), f"Incident {incident['id']}."]
    examples = [example["id"] for example in incident["examples"][:_IDS_IN_AN_ALERT]]
    if examples:
        parts.append(f"{RECORDS_FILE}, beside the report, lists its records, such as {', '.join(examples)}.")
    return " ".join(filter(None, parts))
