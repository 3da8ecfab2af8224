"""Settings files. Their values become the options' defaults, so flags win."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from splitcli.errors import SplitError
from splitcli.util.names import suggestion
from splitcli.util.text import quoted

# These name files, which are found from the settings file, not from the working folder.
_PATHS = ("baseline", "output", "save", "test")


@dataclass
class Invocation:
    """What `run` shares with `load_config`, as the context's `obj`."""

    all_commands: Callable[[], Mapping[str, Any]]
    settings_file: Path | None = None


def load_config(context: typer.Context, given: str | None) -> str | None:
    """The path of the file that was used, if any."""
    if context.resilient_parsing:
        return given
    for path in [Path(given)] if given else _candidates():
        if (settings := _settings(path, required=bool(given))) is not None:
            context.default_map = _defaults(settings, context, path)
            context.obj.settings_file = path
            return str(path)
    return None


def _candidates() -> list[Path]:
    folders = (Path.cwd(), *Path.cwd().parents)
    paths = (folder / name for folder in folders for name in ("splitcli.toml", "pyproject.toml"))
    return [path for path in paths if os.path.isfile(path)]


def _settings(path: Path, required: bool) -> dict[str, Any] | None:
    try:
        text = path.read_text("utf-8-sig")
        shared = path.name == "pyproject.toml"
        if shared and not required and "splitcli" not in text:
            return None
        settings = tomllib.loads(text)
    except OSError as error:
        raise SplitError(f"cannot read {path}: {error.strerror}. Check --config.") from error
    except (ValueError, RecursionError) as error:
        raise SplitError(f"{path} is not valid TOML: {error}. Correct it.") from error
    if shared or "tool" in settings:
        tools = settings.get("tool")
        found = tools.get("splitcli") if isinstance(tools, dict) else None
        if not isinstance(found, dict) and (required or not shared or found is not None):
            raise SplitError(f"{path} has no [tool.splitcli] table. Add one.")
        return found
    return settings


def _defaults(settings: dict[str, Any], context: typer.Context, path: Path) -> dict[str, Any]:
    """A top-level key serves every command that has the option; a command's table overrides it."""
    command = context.info_name or ""
    options = {
        name: {
            p.name: p for p in one.params if p.param_type_name == "option" and p.name != "config"
        }
        for name, one in context.obj.all_commands().items()
    }
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    if unknown := [name for name in tables if name not in options]:
        raise SplitError(
            f"{path}: no command {quoted(unknown[0])}. {suggestion(unknown[0], options)}"
        )
    anywhere = {name: option for some in options.values() for name, option in some.items()}
    general = {key: value for key, value in settings.items() if key not in tables}
    defaults = {}
    for table, values in [("", general), *tables.items()]:
        known = options.get(table, anywhere)
        for key, value in values.items():
            if (name := key.replace("-", "_")) not in known:
                hint = suggestion(key, [name.replace("_", "-") for name in known])
                raise SplitError(
                    f"{path}: unknown key {quoted(key)}{table and f' in [{table}]'}. {hint}"
                )
            if table in ("", command) and name in options[command]:
                defaults[name] = _value(value, options[command][name], path)
    return defaults


def _value(value: Any, option: Any, path: Path) -> Any:
    """As it would be typed, so that it is checked as a flag is."""
    key = quoted(option.name.replace("_", "-"))
    values = value if isinstance(value, list) and option.multiple else [value]
    if any(isinstance(v, list | dict) or isinstance(v, bool) != option.is_flag for v in values):
        wanted = (
            "true or false"
            if option.is_flag
            else "a list"
            if option.multiple
            else "one number or string"
        )
        raise SplitError(f"{path}: {key} must be {wanted}.")
    if any("\0" in str(one) for one in values):
        raise SplitError(f"{path}: {key} holds a NUL character. Remove it.")
    if option.name in _PATHS and value != "-":
        return str(path.parent / str(value))
    return value if option.is_flag else list(map(str, values)) if option.multiple else str(value)
