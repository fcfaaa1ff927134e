"""Quantities that are made and read only by naming a unit. Times are plain seconds."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, order=True, kw_only=True)
class Angle:
    """An angle."""

    as_radians: float

    @classmethod
    def radians(cls, value: float) -> Angle:
        return cls(as_radians=value)

    @classmethod
    def degrees(cls, value: float) -> Angle:
        return cls(as_radians=math.radians(value))

    @property
    def as_degrees(self) -> float:
        return math.degrees(self.as_radians)


@dataclass(frozen=True, order=True, kw_only=True)
class Length:
    """A length."""

    as_metres: float

    @classmethod
    def metres(cls, value: float) -> Length:
        return cls(as_metres=value)

    @classmethod
    def millimetres(cls, value: float) -> Length:
        return cls(as_metres=value / 1000)

    @property
    def as_millimetres(self) -> float:
        return self.as_metres * 1000


@dataclass(frozen=True, order=True, kw_only=True)
class Speed:
    """A speed over the ground."""

    as_metres_per_second: float

    @classmethod
    def metres_per_second(cls, value: float) -> Speed:
        return cls(as_metres_per_second=value)

    @classmethod
    def millimetres_per_second(cls, value: float) -> Speed:
        return cls(as_metres_per_second=value / 1000)

    @property
    def as_millimetres_per_second(self) -> float:
        return self.as_metres_per_second * 1000


@dataclass(frozen=True, order=True, kw_only=True)
class TurnRate:
    """A rate of turn, positive anticlockwise."""

    as_radians_per_second: float

    @classmethod
    def radians_per_second(cls, value: float) -> TurnRate:
        return cls(as_radians_per_second=value)

    @classmethod
    def degrees_per_second(cls, value: float) -> TurnRate:
        return cls(as_radians_per_second=math.radians(value))

    @property
    def as_degrees_per_second(self) -> float:
        return math.degrees(self.as_radians_per_second)


@dataclass(frozen=True, order=True)
class Ratio:
    """A plain number, for a joint such as a blend shape's weight."""

    value: float
