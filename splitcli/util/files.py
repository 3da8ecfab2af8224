"""Write files so that a failure loses nothing."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from splitcli.errors import SplitError

PathLike = str | os.PathLike[str]


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Check, before any work, that each output has a folder and is no input or other output."""
    taken = [Path("/dev/stdin" if path == "-" else path) for path in inputs if path is not None]
    for output in (Path(path) for path in outputs if path not in (None, "-")):
        if output.is_dir():
            raise SplitError(f"cannot write {output}: it is a folder. Give a file name.")
        if not output.resolve().parent.is_dir():
            raise SplitError(f"cannot write {output}: its folder does not exist. Create it first.")
        if any(_same(output, other) for other in taken):
            raise SplitError(f"{output} is already an input or output. Choose another file name.")
        taken.append(output)


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return one.resolve() == other.resolve()


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    """Replace the file only once all of it is written. Devices and pipes are written in place."""
    target = Path(path)
    special = target.exists() and not target.is_file()
    target = target if special else target.resolve()
    draft = target if special else target.with_name(f".splitcli-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("w" if special else "x", encoding="utf-8", newline="") as file:
            if not special and target.exists():
                shutil.copymode(target, draft)
            file.writelines(pieces)
        if not special:
            draft.replace(target)
    except OSError as error:
        raise SplitError(f"cannot write {path}: {error.strerror or error}.") from error
    finally:
        if not special:
            draft.unlink(missing_ok=True)
