"""Every function and sign of the language, with its value on a frame of trips."""

import numpy as np
import pandas as pd

MEANINGS = {
    "exp(x)": lambda t: np.exp(t.x),
    "ln x": lambda t: np.log(t.x),
    "log2(x)": lambda t: np.log2(t.x),
    "log10(area)": lambda t: np.log10(t.area),
    "√x": lambda t: np.sqrt(t.x),
    "sin(x)": lambda t: np.sin(t.x),
    "cos(pi*x)": lambda t: np.cos(np.pi * t.x),
    "tan(x/4)": lambda t: np.tan(t.x / 4),
    "sinh(x)": lambda t: np.sinh(t.x),
    "cosh(x)": lambda t: np.cosh(t.x),
    "tanh(400x)": lambda t: np.tanh(400 * t.x),
    "|x-1|": lambda t: abs(t.x - 1),
    "min(x, 1, bmi/40)": lambda t: np.minimum(t.x.clip(upper=1), t.bmi / 40),
    "max(x, 0)": lambda t: t.x.clip(0),
    "-x⁴": lambda t: -(t.x**4),
    "1/x": lambda t: 1 / t.x,
    "x^-2": lambda t: t.x**-2,
    "x**1.5": lambda t: t.x**1.5,
    "((x-1)/3)^17": lambda t: ((t.x - 1) / 3) ** 17,
    "((x-1)/3)^18": lambda t: ((t.x - 1) / 3) ** 18,
    "x^0*bmi": lambda t: t.bmi,
    "abs(x)^(bmi/29.95)": lambda t: abs(t.x) ** (t.bmi / 29.95),
    "e^x": lambda t: np.exp(t.x),
    "x>1": lambda t: t.x > 1,
    "x>=1": lambda t: t.x >= 1,
    "x<1": lambda t: t.x < 1,
    "x≤1": lambda t: t.x <= 1,
    "x==1": lambda t: t.x == 1,
    "x!=1": lambda t: t.x != 1,
    "town=north*x": lambda t: (t.town == "North") * t.x,
    "(town<>East)+x": lambda t: (t.town != "East") + t.x,
    "pickup>=2021-03-04": lambda t: t.pickup >= "2021-03-04",
    "pickup-'2021/3/4 6:00'": lambda t: (
        (t.pickup - pd.Timestamp(2021, 3, 4, 6)) / pd.Timedelta("1D")
    ),
    "month(pickup)=Mar": lambda t: t.pickup.dt.month == 3,
    "weekday(pickup)>=sat": lambda t: t.pickup.dt.day_of_week >= 5,
    "sin(hour(pickup)/4)": lambda t: np.sin(t.pickup.dt.hour / 4),
}
