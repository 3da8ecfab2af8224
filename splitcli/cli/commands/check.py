from dataclasses import replace

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import Failed
from splitcli.options import CheckOptions, Panel, SplitOptions, option

EXAMPLES = [
    "train.csv --target churned",
    "train.csv --target churned --allow plan --max-missing 0.2",
    "new.csv --baseline baseline.json --format junit --output report.xml",
]


@flags.takes(
    SplitOptions,
    CheckOptions,
    *flags.READING,
    without=["class_weight", "where", "positive", "ascii"],
)
def command(
    files: flags.Files,
    *,
    baseline: str | None = option(
        "Also compare with this baseline, which names the target.", "FILE", panel=Panel.CHECKS
    ),
    test: str | None = option(
        "Fail if rows of this file are also in the table.", "FILE", panel=Panel.CHECKS
    ),
    format: str = flags.format_option("check"),
    **given: object,
) -> None:
    """Fail on leaking columns, broken assertions, or changes since a baseline."""
    session = Session(given, [*files, baseline, test])
    splitting, checks = SplitOptions.of(given), CheckOptions.of(given)
    if not (baseline or test or checks.require or checks.max_missing is not None):
        splitting.required_target()

    from splitcli import api
    from splitcli.reading.reader import Expected

    stored = None if baseline is None else api.load_baseline(baseline)
    with session.working():
        expected = replace(Expected.of(stored), may_be_empty=True) if stored else None
        table = session.read(files, expected, once=stored is None and test is None)
        other = test and session.read([test], Expected.after(table))
        report = api.check(
            table, baseline=stored, test=other, **splitting.keywords(), **checks.keywords()
        )
        session.note(report.notes)
    session.emit(report, format, file=None if files[0] == "-" else files[0])
    session.summarise(report)
    if not report.passed:
        raise Failed
