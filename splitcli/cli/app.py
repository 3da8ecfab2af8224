"""The commands, and the one place where an exit status is decided."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain
from typing import Annotated, Any

import typer

from splitcli._version import __version__
from splitcli.cli.config import Invocation
from splitcli.cli.flags import convert_plainly
from splitcli.cli.terminal import Failed, say, write
from splitcli.errors import SplitError
from splitcli.reading.paths import files_in
from splitcli.render.formats import FORMATS
from splitcli.util.files import refuse_overwrite

COMMANDS = (
    "rank",
    "tree",
    "bins",
    "report",
    "explain",
    "impurity",
    "predict",
    "inspect",
    "check",
    "baseline",
    "drift",
)
EXAMPLES = """Examples:

splitcli rank data.csv --target play

splitcli tree data.csv --target play --prune cv

splitcli check train.csv --target churned

Exit status: 0 done, 1 a check failed, 2 could not run."""
_HELP: dict[str, Any] = {"help_option_names": ["-h", "--help"]}


def _show_version(wanted: bool) -> None:
    if wanted:
        write([f"splitcli {__version__}\n"])
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find, explain and gate on the exact best decision-tree splits of a table."""


def build(names: Iterable[str] = COMMANDS) -> Any:
    """The command group, with only the commands named."""
    app = typer.Typer(context_settings=_HELP, epilog=EXAMPLES)
    app.callback()(_top_level)
    modules = {name: import_module(f"splitcli.cli.commands.{name}") for name in names}
    for name, module in modules.items():
        examples = "\n\n".join(f"splitcli {name} {example}" for example in module.EXAMPLES)
        settings = getattr(module, "SETTINGS", None)
        app.command(name, epilog=f"Examples:\n\n{examples}", context_settings=settings)(
            module.command
        )
    group: Any = typer.main.get_command(app)
    for name, command in (("", group), *group.commands.items()):
        declared = (modules[name].command if name else _top_level).__annotations__
        for parameter in (
            *command.params,
            command.get_help_option(typer.Context(command, **_HELP)),
        ):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""  # Typer would show <bool>, as if it took a value.
            convert_plainly(parameter, declared.get(parameter.name, Annotated[bool, None]))
    return group


def run(arguments: Sequence[str]) -> int:
    """Status 1 means a failed check and nothing else, though the libraries use it for crashes."""
    invocation = Invocation(arguments, all_commands=lambda: build().commands)

    def complain(message: str) -> None:
        if invocation.settings_file:
            say(f"the settings in {invocation.settings_file} apply.")
        say(message, "error")
        if invocation.given.get("format") == "junit" and arguments[0] in FORMATS["junit"].commands:
            _report_error(message, invocation.given)

    try:
        group = build(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
        words = list(arguments) or ["--help"]
        status = group.main(words, "splitcli", standalone_mode=False, obj=invocation) or 0
        return 2 if status == 1 or not arguments else status
    except Failed:
        return 1
    except SplitError as error:
        complain(str(error))
    except SystemExit as error:
        return error.code if isinstance(error.code, int) and error.code != 1 else 2
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except MemoryError:
        complain("out of memory. Give a lower --memory-limit, to work from disk.")
    except BaseException as error:
        complain(_explained(error, arguments))
    return 2


def _report_error(message: str, given: dict[str, Any]) -> None:
    """Or CI would show an earlier run's report, or none."""
    from splitcli.render.formats.junit import error_report

    named = [given.get(key) for key in ("old", "new", "baseline", "test", "config")]
    with suppress(SplitError):
        inputs = list(filter(None, [*given.get("files", ()), *named]))
        refuse_overwrite([given.get("output")], [*inputs, *chain(*map(files_in, inputs))])
        write([error_report(message)], given.get("output"))


def _explained(error: BaseException, arguments: Sequence[str]) -> str:
    if hasattr(error, "format_message"):  # A usage error; Typer does not export their base.
        message = error.format_message().replace("Value error, ", "")
        command = " ".join(["splitcli", *(word for word in arguments[:1] if word in COMMANDS)])
        return f"{message}{'.' * (message[-1:] not in '.?')} See '{command} --help'."
    if os.environ.get("SPLITCLI_TRACEBACK"):
        sys.excepthook(type(error), error, error.__traceback__)
    if isinstance(error, OSError) and error.strerror:  # The system refused; the code is not wrong.
        return f"cannot use {error.filename or 'a file or connection'}: {error.strerror}."
    return (
        f"unexpected {type(error).__name__}: {error}. This is a bug in splitcli; "
        "SPLITCLI_TRACEBACK=1 shows where."
    )
