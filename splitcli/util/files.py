"""Write files so that a failure loses nothing."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from splitcli.errors import SplitError

PathLike = str | os.PathLike[str]


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Check, before any work, that each output can be written and is no input or other output."""
    taken = ["/dev/stdin" if path == "-" else path for path in inputs if path is not None]
    for output in (Path(path) for path in outputs if path not in (None, "-")):
        with _writing(output):
            if output.is_dir():
                raise SplitError(f"cannot write {output}: it is a folder. Give a file name.")
            if not _is_stream(output):
                _check_folder(output)
        if any(_same(output, other) for other in taken):
            raise SplitError(f"{output} is already an input or output. Choose another file name.")
        taken.append(output)


def _check_folder(output: Path) -> None:
    folder = Path(os.path.realpath(output)).parent
    if not folder.is_dir():
        raise SplitError(f"cannot write {output}: its folder does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise SplitError(f"cannot write {output}: its folder is read-only. Choose another.")


def _same(one: PathLike, other: PathLike) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    write_bytes(path, map(str.encode, pieces))


def write_bytes(path: PathLike, pieces: Iterable[bytes]) -> None:
    """Replace the file only once all of it is written. Streams are written in place."""
    with _writing(path):
        if _is_stream(Path(path)):
            # Opening a descriptor's name afresh would empty the file behind it.
            number = _descriptor(Path(path))
            stream = path if number is None else os.dup(number)
            with open(stream, "wb") as file:
                file.writelines(pieces)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".splitcli-{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(pieces)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def _is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor. A loop of links raises OSError."""
    try:
        return not stat.S_ISREG(path.stat().st_mode) or _descriptor(path) is not None
    except FileNotFoundError:
        return False


def _descriptor(path: Path) -> int | None:
    """The N of /dev/fd/N, if the path is that or links to it, as /dev/stdout does."""
    while os.path.realpath(path.parent) != os.path.realpath("/dev/fd"):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name) if path.name.isdecimal() else None


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SplitError(f"cannot write {path}: {error.strerror or error}.") from error
