"""Settings files. Their values become the options' defaults, so flags win."""

import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import typer

from splitcli.errors import SplitError
from splitcli.options import as_entries
from splitcli.util.names import matches, suggestion
from splitcli.util.text import quoted

DATASETS = "datasets"
# These name files, which are found from the settings file, not from the working folder.
_PATHS = ("baseline", "output", "save", "test")


@dataclass
class Invocation:
    """What the entry point shares with `load_config`, as the context's `obj`."""

    arguments: Sequence[str]
    all_commands: Callable[[], Mapping[str, Any]]
    settings_file: Path | None = None
    # The values of the flags and the settings, unchecked, once the command line has been parsed.
    given: dict[str, Any] = field(default_factory=dict)


def load_config(context: typer.Context, given: str | None) -> str | None:
    """The path of the file that was used, if any."""
    if context.resilient_parsing:
        return given
    invocation, command = context.obj, cast(Any, context.command)
    # This flag is handled first, so the others are not in the context yet.
    typed, *_ = command.make_parser(context).parse_args(list(invocation.arguments[1:]))
    invocation.given = typed = {name: value for name, value in typed.items() if value is not None}
    for path in [Path(given)] if given else _candidates():
        if (settings := _settings(path, required=bool(given))) is not None:
            files = typed.get("files") or [typed.get("new", "-")]
            context.default_map = _yielding(_defaults(settings, context, path, files), typed)
            invocation.settings_file = path
            invocation.given = context.default_map | typed | {"config": str(path)}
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


def _defaults(
    settings: dict[str, Any], context: typer.Context, path: Path, files: Sequence[str]
) -> dict[str, Any]:
    """Those of the dataset that `files` belong to override the others."""
    options = {
        name: {
            p.name: p for p in one.params if p.param_type_name == "option" and p.name != "config"
        }
        for name, one in context.obj.all_commands().items()
    }
    read = partial(_section, options, context.info_name or "", path)
    datasets = settings.get(DATASETS, {})
    if not isinstance(datasets, dict) or not all(
        isinstance(one, dict) for one in datasets.values()
    ):
        raise SplitError(
            f'{path}: write each dataset as a table, such as [{DATASETS}."train.csv"].'
        )
    own = {name: read(one, [DATASETS, quoted(name)]) for name, one in datasets.items()}
    matched = {
        tuple(name for name in datasets if _belongs(file, path.parent / name)) for file in files
    }
    if len(matched) > 1:
        raise SplitError(f"the files belong to different {DATASETS} of {path}. Run once for each.")
    defaults = read({key: value for key, value in settings.items() if key != DATASETS}, [])
    for name in matched.pop():
        defaults = _yielding(defaults, own[name]) | own[name]
    return defaults


def _yielding(defaults: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    """Without the `allow` entries that `stronger` warns of, since allowing wins a tie."""
    if "allow" not in defaults:
        return defaults
    warned = [one for entry in stronger.get("warn", ()) for one in (entry, *entry.split(","))]
    warned += [one.strip().removeprefix("leak:") for one in warned]
    kept = (
        ",".join(one for one in entry.split(",") if not matches(one, warned))
        for entry in defaults["allow"]
        if not matches(entry, warned)
    )
    return defaults | {"allow": list(filter(None, kept))}


def _belongs(file: str, pattern: Path) -> bool:
    """Whether the file, or a folder that holds it, has that name or matches it."""
    own, pattern = (Path(os.path.realpath(one)) for one in (file, pattern))
    return any(place == pattern or place.match(str(pattern)) for place in (own, *own.parents))


def _section(
    options: dict[str, dict[str, Any]],
    command: str,
    path: Path,
    settings: dict[str, Any],
    heading: list[str],
) -> dict[str, Any]:
    """A bare key serves every command that has the option; a command's table overrides it."""
    tables = {k: v for k, v in settings.items() if isinstance(v, dict) and k != "limit"}
    if unknown := [name for name in tables if name not in options]:
        hint = suggestion(unknown[0], [*options, DATASETS])
        if heading:
            hint = f'A file\'s name needs quotes, as in [{DATASETS}."train.csv"].'
        raise SplitError(f"{path}: no command {quoted(unknown[0])}. {hint}")
    anywhere = {name: option for some in options.values() for name, option in some.items()}
    general = {key: value for key, value in settings.items() if key not in tables}
    defaults = {}
    for table, values in [("", general), *tables.items()]:
        known, place = options.get(table, anywhere), ".".join(filter(None, [*heading, table]))
        for key, value in values.items():
            if (name := key.replace("-", "_")) not in known:
                hint = suggestion(key, [name.replace("_", "-") for name in known])
                raise SplitError(
                    f"{path}: unknown key {quoted(key)}{place and f' in [{place}]'}. {hint}"
                )
            if table in ("", command) and name in options[command]:
                defaults[name] = _value(value, options[command][name], path)
    return defaults


def _value(value: Any, option: Any, path: Path) -> Any:
    """As it would be typed, so that it is checked as a flag is."""
    key = quoted(option.name.replace("_", "-"))
    if option.name == "limit" and isinstance(value, dict):
        value = as_entries(value)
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
