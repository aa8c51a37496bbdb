"""What this package needs to know of a cabin."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

UNKNOWN = "unknown"

Roles = Mapping[str, str]  # a zone's name to "road", "driving" or "other"; a name that is absent counts as "other"


class ZoneLike(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def bounds_deg(self) -> np.ndarray: ...


class CabinLike(Protocol):
    @property
    def zones(self) -> Sequence[ZoneLike]: ...
    @property
    def labels(self) -> Sequence[str]: ...


def roles_of(cabin: CabinLike) -> dict[str, str]:
    """The role of every name that a glance can have."""
    return {zone.name: zone.role for zone in cabin.zones} | {"other": "other"}
