"""A dataclass that is quick to declare."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True)
def struct(cls: type[T]) -> type[T]:
    """Fields and a constructor, for what is passed around but never compared or shown.

    mypy keeps it frozen. A frozen dataclass compiles six methods as it is declared, and a hundred
    of those would be a tenth of a short run.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one would be worked out from its signature
    return dataclass(eq=False, repr=False)(cls)
