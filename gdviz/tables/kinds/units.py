"""Units of measure, and exact factors between those of one dimension. Needs no polars."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FRACTION = "fraction"
"""The unit of a workbook's percentages, which are stored as 0.1 and shown as 10%."""
DURATION_UNITS = {"s": "seconds", "min": "minutes"}


class Unit(NamedTuple):
    """A value in the dimension's base unit is (value + offset) · size."""

    dimension: str
    size: Fraction
    offset: Fraction


# Case matters, as in mW and MW. Currencies, tons and gallons have no fixed size.
_SIZES = {
    "ratio": {FRACTION: "1", "% percent": "0.01", "‰": "0.001", "ppm": "1e-6", "ppb": "1e-9"},
    "mass": {"µg μg ug": "1e-6", "mg": "0.001", "g gram grams": "1", "kg Kg KG kgs": "1000"}
    | {"t tonne tonnes": "1e6", "oz": "28.349523125", "lb lbs": "453.59237"},
    "length": {"nm": "1e-9", "µm μm um": "1e-6", "mm": "0.001", "cm": "0.01", "km": "1000"}
    | {"m metre metres meter meters": "1", "in inch inches": "0.0254", "ft foot feet": "0.3048"}
    | {"yd": "0.9144", "mi mile miles": "1609.344"},
    "area": {"mm² mm2": "1e-6", "cm² cm2": "1e-4", "m² m2 sqm": "1", "km² km2": "1e6"}
    | {"ha": "1e4", "ft² ft2 sqft": "0.09290304", "acre acres": "4046.8564224"},
    "volume": {"ml mL cm³ cm3": "0.001", "cl cL": "0.01", "l L": "1", "m³ m3": "1000"},
    "time": {"ns": "1e-9", "µs μs": "1e-6", "ms": "0.001", "s sec second seconds": "1"}
    | {"min mins minute minutes": "60", "h hr hrs hour hours": "3600"}
    | {"day days": "86400", "week weeks": "604800"},
    "calendar time": {"month months": "1", "yr yrs year years": "12"},
    "speed": {"km/h kph": "1", "m/s": "3.6", "mph": "1.609344"},
    "pressure": {"Pa": "1", "hPa mbar": "100", "kPa": "1000", "bar": "1e5", "MPa": "1e6"},
    "energy": {"J": "1", "kJ": "1000", "MJ": "1e6", "kcal": "4184"}
    | {"Wh": "3600", "kWh": "3.6e6", "MWh": "3.6e9"},
    "power": {"mW": "0.001", "W": "1", "kW": "1000", "MW": "1e6"},
    "frequency": {"Hz": "1", "kHz": "1000", "MHz": "1e6", "GHz": "1e9"},
    "voltage": {"mV": "0.001", "V": "1", "kV": "1000"},
    "current": {"mA": "0.001", "A": "1"},
}
UNITS = {
    name: Unit(dimension, Fraction(size), Fraction(0))
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
} | {
    "K": Unit("temperature", Fraction(1), Fraction(0)),
    "°C": Unit("temperature", Fraction(1), Fraction("273.15")),
    "°F": Unit("temperature", Fraction(5, 9), Fraction("459.67")),
}


def convertible(source: str, target: str) -> bool:
    known = source in UNITS and target in UNITS
    return source == target or (known and UNITS[source].dimension == UNITS[target].dimension)


def unit_of_seconds(seconds: NDArray[np.float64]) -> str:
    """Durations are in minutes if all of them are whole ones."""
    return "s" if (seconds % 60 > 0).any() else "min"


def convert(values: NDArray[np.float64], source: str, target: str) -> NDArray[np.float64]:
    if source == target:
        return values
    old, new = UNITS[source], UNITS[target]
    factor = old.size / new.size
    shift = old.offset * factor - new.offset
    # Multiply and divide by whole numbers: 35 / 100 is 0.35, but 35 * 0.01 is not.
    with np.errstate(over="ignore"):
        scaled = values * float(factor.numerator) + float(shift * factor.denominator)
    return scaled / float(factor.denominator)
