"""A view as a page with its tables and figures, written to the folder that `--out` names."""

from collections.abc import Iterable, Iterator, Mapping

from markupsafe import Markup

from embsim.errors import InputError
from embsim.io.saved.formats import RESULTS, fingerprint
from embsim.io.saved.outputs import PAGE, RESULTS_FILE, Outputs
from embsim.io.saved.results import Product, as_json, require_no_other_products
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import is_too_readable
from embsim.report.charts import Chart
from embsim.report.table import Table
from embsim.report.view import Part, View, folded, heading, read_counts, sentence, table_section

_FIGURE = Markup("""<figure id="{0.name}">
{2}
<div role="img" aria-label="{3}">{1}</div>
<figcaption class="note">{0.caption} <span class="save">
<button value="svg">Save SVG</button> <button value="png">Save PNG</button></span></figcaption>
</figure>""")


def require_free(
    view: type[View], folder: Location, overwrite: bool, product: Product | None = None, others: Iterable[str] = ()
) -> None:
    """Check the folder before the work starts, so that no night is spent on a result that cannot be kept."""
    folder.require_writable()
    require_no_other_products(folder, product)
    tables = [f"{table}.{suffix}" for table in view.table_names for suffix in ("csv", "tex")]
    Outputs(folder, overwrite).require_free([RESULTS_FILE, PAGE, *tables, *others])


def write_results(
    view: View, folder: Location, overwrite: bool, product: Product | None, others: Mapping[str, bytes]
) -> Location:
    """Write the results and their report in place of earlier ones, and return the report's page."""
    require_no_other_products(folder, product)
    page = folder / PAGE
    files = {RESULTS_FILE: f"{as_json(view.result)}\n".encode(), **view.files(), **others}
    # Drawing is most of the cost of a rerun that changed nothing.
    is_drawn = _shows(page, view) and not (page.is_local and is_too_readable(page.url))
    if not is_drawn:
        files |= report_files(view)
    Outputs(folder, overwrite).write(files, clear_others=not is_drawn)
    return page


def write_report(view: View, files: Mapping[str, bytes], folder: Location, overwrite: bool) -> Location:
    """Put a report that was drawn again beside its own results, or in a folder that holds no other run's."""
    has_results = RESULTS.is_at(folder / RESULTS_FILE)
    if has_results and RESULTS.read(folder / RESULTS_FILE) != view.result:
        raise InputError(f"{folder} holds the results of another run. Write this report elsewhere.")
    if not has_results:
        require_no_other_products(folder, None)
    is_same_run = has_results or _shows(folder / PAGE, view)
    Outputs(folder, overwrite).write(files, clear_others=not is_same_run)
    return folder / PAGE


def report_files(view: View, figures: str | None = None) -> dict[str, bytes]:
    """Return each table as CSV and LaTeX, each chart as a file of the kind `figures`, and last the page."""
    files = {}
    for name, table in view.tables().items():
        if table.rows:
            files[f"{name}.csv"] = table.to_csv().encode("utf-8-sig", "replace")  # Excel needs the mark to see UTF-8
            files[f"{name}.tex"] = table.to_latex().encode(errors="replace")
    for chart in view.charts() if figures else ():
        files[f"{chart.name}.{figures}"] = chart.render(str(figures))
    return files | {PAGE: _render(view).encode(errors="replace")}


def stamp_of(view: View) -> str:
    """Return what stands at the top of the page, and changes when the page would."""
    return fingerprint(view.shown_content())


def _shows(page: Location, view: View) -> bool:
    return page.kind() == "file" and stamp_of(view).encode() in page.head(1000)


def _render(view: View) -> str:
    import jinja2

    loader = jinja2.PackageLoader("embsim.report")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template("report.html").render(
        stamp=stamp_of(view),
        title=view.title(),
        answer=view.answer(),
        lead=map(_as_html, view.lead()),
        cautions=list(dict.fromkeys(view.cautions())),
        body=map(_as_html, [*view.body(), *_about_inputs(view)]),
        versions={"embsim": view.result["embsim_version"], **view.result.get("versions", {})},
    )


def _as_html(part: Part) -> Markup:
    if not isinstance(part, Chart):
        return part
    svg = part.render("svg").decode()  # matplotlib has escaped the text in it
    title = heading(part.title) if part.title else ""
    return _FIGURE.format(part, Markup(svg[svg.index("<svg") :]), title, part.title or part.caption)


def _about_inputs(view: View) -> Iterator[Markup]:
    sizes = View.tables(view)["inputs"].only("name", "documents", "tokens", "lines", "dim", "words")
    yield from table_section("Inputs", sizes)
    accounts = []
    users_by_value: dict[str, dict[str, list[str]]] = {}
    for summary in view.inputs():
        counts = [f"{key.replace('_', ' ')} {count:,}" for key, count in read_counts(summary).items()]
        accounts += [sentence(", ".join(counts), summary["name"])] if counts else []
        for setting, value in (summary["settings"] or {}).items():
            spelled = "none" if value is None else str(value)
            users_by_value.setdefault(setting, {}).setdefault(spelled, []).append(summary["name"])
    if accounts:
        yield folded("What became of the input", accounts)
    if users_by_value:
        table = Table.of({"setting": name, "value": _described(users)} for name, users in users_by_value.items())
        yield folded("Settings", [Markup(table.to_html())])


def _described(users_by_value: Mapping[str, list[str]]) -> str:
    """Name a setting's usual value, and then each rarer one with the inputs that have it."""
    usual, *rarer = sorted(users_by_value, key=lambda value: -len(users_by_value[value]))
    return "; ".join([usual, *(f"{value} for {', '.join(users_by_value[value])}" for value in rarer)])
