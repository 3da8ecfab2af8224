from enum import StrEnum
from typing import TYPE_CHECKING, Any

from splitcli.cli import flags
from splitcli.cli.flags import option
from splitcli.cli.session import Session
from splitcli.cli.terminal import Failed, screen_for, show, write
from splitcli.options import CheckOptions, SplitOptions

if TYPE_CHECKING:
    from splitcli.checks.report import Report

EXAMPLES = [
    "train.csv --target churned",
    "train.csv --target churned --allow plan --max-missing 0.2",
    "new.csv --baseline baseline.json --format junit --output report.xml",
]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"
    GITHUB = "github"


_CHECKS = "Checks"
_OWN: flags.Options = {
    "baseline": option(
        str, "Also compare with this baseline, which names the target.", "FILE", panel=_CHECKS
    ),
    "allow": option(
        list[str], "Accept these columns, however well they predict.", "COL", panel=_CHECKS
    ),
    "max_leak": option(
        float,
        "The out-of-sample share that is a leak. Default: about 0.85.",
        "SHARE",
        panel=_CHECKS,
    ),
    "expect_share": option(float, "Some column must gain this share.", "SHARE", panel=_CHECKS),
    "expect_top": option(str, "This column must rank first.", "COL", panel=_CHECKS),
    "require": option(list[str], "These columns must exist.", "COL", panel=_CHECKS),
    "max_missing": option(
        float, "No column may miss more than this share.", "SHARE", panel=_CHECKS
    ),
}


@flags.takes(
    *(flags.TARGET, _OWN, flags.TASK, flags.SEARCH, flags.COLUMNS),
    *(flags.formats(Format), flags.OUTPUT, flags.READING),
)
def command(files: flags.Files, *, baseline: str | None, format: Format, **options: Any) -> None:
    """Fail on leaking columns, broken assertions, or changes since a baseline."""
    session = Session(options, [*files, baseline], SplitOptions, CheckOptions)
    if baseline is None:
        session.require_target()

    from splitcli import api
    from splitcli.reading.reader import Expected

    stored = None if baseline is None else api.load_baseline(baseline)
    with session.working():
        table = session.read(files, Expected.of(stored) if stored else None, once=stored is None)
        report = api.check(table, baseline=stored, **session.keywords)
        session.note(report.notes)
    deliver(session, report, format, files[0])
    if not report.passed:
        raise Failed


def deliver(session: Session, report: "Report", format: Format, file: str) -> None:
    """Write the report; if that goes to a file, print it in plain text too."""
    from splitcli.render.report import github_lines, junit_text, report_blocks, report_table

    if format is Format.JSON:
        session.print_json(report.to_dict())
    elif format is Format.JUNIT:
        write([junit_text(report)], session.output)
    elif format is Format.GITHUB:
        write(github_lines(report, None if file == "-" else file), session.output)
    elif format is Format.MARKDOWN:
        session.print(report_table(report), as_markdown=True)
    else:
        session.print(report_blocks(report, session.screen))
    summarise(session, report)


def summarise(session: Session, report: "Report") -> None:
    from splitcli.render.report import report_blocks

    if session.output not in (None, "-"):
        show(report_blocks(report, screen_for(None)), screen_for(None))
