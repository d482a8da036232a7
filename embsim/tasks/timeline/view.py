"""How a timeline reads to the manager of a support team: what is happening now, each incident, and the method."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property, partial
from typing import Any

from embsim.report.charts import COLOURS, Chart
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, View, heading, note, paragraph, quotations, sentence, table_section
from embsim.tasks.timeline.calendar import CALENDARS, MEMORY
from embsim.tasks.timeline.charts import draw_incident, draw_overview, draw_words
from embsim.tasks.timeline.wording import TITLES, how_much, period_named, title_of, what_to_do, when

TABLE_NAMES = ("incidents", "periods", "changes", "followed-words")
_MOST_INCIDENTS = 40
_WORDS_IN_A_ROW = 5
_SHARE = Column("share", "share", ".1%")


class TimelineView(View):
    table_names = (*TABLE_NAMES, "inputs")

    @property
    def every(self) -> str:
        return str(self.result["every"])

    @cached_property
    def incidents(self) -> list[Record]:
        """Those that go on come first, and then the latest."""
        latest_first = sorted(self.result["incidents"], key=lambda incident: incident["start"], reverse=True)
        return sorted(latest_first, key=lambda incident: not incident["ongoing"])

    def title(self) -> str:
        return f"{self.result['name']}, {self.every} by {self.every}"

    def answer(self) -> list[str]:
        name, periods = self.result["name"], self.result["periods"]
        latest = period_named(periods[-1]["start"], self.every)
        if self.result["learning"]:
            have, need = sum(bool(period["documents"]) for period in periods), CALENDARS[self.every].learning
            return [
                f"embsim is still learning what is normal for {name}, from {have} of {need} {self.every}s so far.",
                "Until then, embsim drift can set one day against the others.",
            ]
        ongoing = [incident for incident in self.incidents if incident["ongoing"]]
        if ongoing:
            titles = "; ".join(map(self._in_the_headline, ongoing))
            return [f"{_capitalised(latest)} is unusual for {name} ({titles}).", *self._faults_that_stayed()]
        judged = sum(not period["learning"] for period in periods)
        count = {0: "no incident", 1: "1 incident"}.get(len(self.incidents), f"{len(self.incidents):,} incidents")
        span = f"{judged:,} {self.every}{'s' * (judged > 1)}"
        stayed = self._faults_that_stayed()
        state = "brings nothing new" if stayed else "is normal"
        learned = f"The {len(periods) - judged:,} {self.every}s before those were for learning, and were not judged."
        return [
            f"{_capitalised(latest)} {state} for {name}, which had {count} in the {span} up to then.",
            *stayed,
            *[learned] * (judged < len(periods) - judged),
        ]

    def summary(self) -> Table:
        return self._incidents_table(_WORDS_IN_A_ROW).only("id", "end", "documents", "share", "segment", "what")

    def terminal(self) -> list[str]:
        return [
            paragraph(self.answer()),
            self.summary().to_text(),
            paragraph(map(self._changed, self.result["changes"])),
        ]

    def tables(self) -> dict[str, Table]:
        return self.own_tables() | super().tables()

    def own_tables(self) -> dict[str, Table]:
        periods = self.result["periods"]
        changes = ({**change, "words": " ".join(change["words"])} for change in self.result["changes"])
        followed = (
            {"word": word, "start": period["start"], "rate": rate}
            for word, rates in self.result.get("words", {}).items()
            for period, rate in zip(periods, rates, strict=True)
        )
        return {
            "incidents": self._incidents_table(),
            "periods": Table.of({**period, "alerts": " ".join(period["alerts"])} for period in periods),
            "changes": Table.of(changes),
            "followed-words": Table.of(followed),
        }

    def lead(self) -> Iterator[Part]:
        yield from self.findings("")

    def body(self) -> Iterator[Part]:
        yield from self.method()

    def findings(self, prefix: str) -> Iterator[Part]:
        """Yield the chart, the incidents and the changes. `prefix` keeps the names of several streams' charts apart."""
        periods = self.result["periods"]
        caption = f"Surprise is how unusual a {self.every}'s topics are here. Above the dashed line, a new one alerts."
        overview = partial(draw_overview, periods, self.incidents, self.every)
        yield Chart(f"{prefix}timeline", f"{self.result['name']}: volume and surprise", caption, 3.2, overview)
        for number, incident in enumerate(self.incidents[:_MOST_INCIDENTS], 1):
            yield from self._incident(number, incident, f"{prefix}incident-{number}")
        if len(self.incidents) > _MOST_INCIDENTS:
            yield from table_section("All incidents", self.summary())
        if self.result["changes"]:
            yield heading("Lasting changes")
            yield from (sentence(self._changed(change)) for change in self.result["changes"])
        if self.result.get("words"):
            caption = "The share of the records that hold each word."
            caption += f" The first {len(COLOURS)} are drawn." * (len(self.result["words"]) > len(COLOURS))
            yield Chart(
                "words", "The words that you follow", caption, 2.2, partial(draw_words, periods, self.result["words"])
            )

    def method(self) -> Iterator[Part]:
        calendar, every = CALENDARS[self.every], self.every
        yield heading("How this was found")
        yield note(
            f"Each {every} is compared with up to {MEMORY} before it, and never with a later one. A topic is a group "
            "of records that share words which this stream does not usually have so often. It alerts if chance cannot "
            "explain it, and it is stronger than the stream's own new topics were in "
            f"{1 - self.result['false_alerts']:.0%} of those {every}s. The feed is broken if the number of records, or "
            f"the share of them with some fault, is far outside its usual range. What stays for {calendar.lasting} "
            f"{every}s becomes the normal."
        )

    def _faults_that_stayed(self) -> list[str]:
        """A broken feed that has become the normal alerts no more, but nobody should take that for a cure."""
        starts = [period["start"] for period in self.result["periods"]]

        def may_go_on(incident: Record) -> bool:
            return incident["end"] in starts[-1 if incident["cause"] == "silent" else -MEMORY :]

        lasting = (incident for incident in self.incidents if incident["lasting"] and incident["kind"] != "topic")
        titles = "; ".join(map(self._in_the_headline, filter(may_go_on, lasting)))
        return [f"This has lasted so long that it no longer alerts: {titles}."] if titles else []

    def _in_the_headline(self, incident: Record) -> str:
        title = title_of(incident)[0].lower() + title_of(incident)[1:]
        return title if incident["start"] == incident["end"] else f"{when(incident, self.every)}, {title}"

    def _incident(self, number: int, incident: Record, name: str) -> Iterator[Part]:
        rises = ", ".join(period_named(start, self.every) for start in incident["rises"])
        state = "It goes on." if incident["ongoing"] else "It lasted, and no longer alerts." * incident["lasting"]
        story = [
            f"{_capitalised(when(incident, self.every))}.",
            how_much(incident, self.every),
            f"It grew again: {rises}." * bool(rises),
            state,
            what_to_do(incident),
        ]
        yield heading(f"{number}. {title_of(incident)}")
        yield sentence(" ".join(filter(None, story)))
        if incident["words"]:
            yield sentence(", ".join(incident["words"]), "Its words")
        listed = f"incident-records.csv lists its records under {incident['id']}."
        caption = listed if incident["examples"] else f"This is {incident['id']}."
        yield Chart(name, "", caption, 1.3, partial(draw_incident, self.result["periods"], incident, self.every))
        yield quotations(([example["id"]], example["text"]) for example in incident["examples"])

    def _changed(self, change: Record) -> str:
        words = f": {', '.join(change['words'])}" if change["words"] else ""
        incident = next((incident for incident in self.incidents if incident["id"] == change["incident"]), None)
        since = period_named(change["start"], self.every)
        if not (incident and change["cause"] == "silent"):
            return f"Lasting since {since}. {TITLES[change['cause']]}{words}."
        if incident["end"] == self.result["periods"][-1]["start"]:
            return f"Lasting since {since}. {title_of(incident)}."
        return f"Lasted from {since} to {period_named(incident['end'], self.every)}. {title_of(incident)}."

    def _incidents_table(self, words: int | None = None) -> Table:
        keys = ("id", "start", "end", "kind", "documents", "share", "segment")
        rows = (
            {key: incident[key] for key in keys} | _what(incident, words, self.every)
            for incident in self.result["incidents"]
        )
        return Table.of(rows, _SHARE, Column("documents", "records"))


def _what(incident: Record, words: int | None, every: str) -> dict[str, Any]:
    title = TITLES[incident["cause"]].lower()
    if incident["cause"] == "silent":
        return {"share": None, "what": f"{title} after {incident['last_seen']}"}
    if incident["kind"] == "volume":  # whose share is of what was expected
        periods = len(incident["curve"])
        start, end = (date.fromisoformat(incident[key]) for key in ("start", "end"))
        spanned = CALENDARS[every].between(start, end) + 1
        of_all = f" of {spanned:,}" * (periods < spanned)
        span = f" in {periods:,}{of_all} {every}s" if periods > 1 else ""
        return {"share": None, "what": f"{title}{span} ({incident['expected']:,} expected)"}
    return {"what": ", ".join(incident["words"][:words]) if incident["kind"] == "topic" else title}


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
