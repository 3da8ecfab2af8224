"""Write the invented sample tables, the same each time: python sample_data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 2027


def customers(rng, rows=1500):
    """Who leaves a phone plan. `exit_survey` is only filled in afterwards, so it leaks."""
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2])
    months = np.ceil(rng.gamma(1.6, 14, rows)).astype(int)
    calls = rng.poisson(1.4, rows)
    fee = rng.normal(42, 14, rows).clip(9).round(2)
    risk = (
        -2
        + 2.1 * (contract == "monthly")
        + 1.6 * (months < 9)
        + 0.75 * (calls - 2)
        + (fee - 42) / 40
    )
    churned = rng.random(rows) < 1 / (1 + np.exp(-1.4 * risk))
    reasons = rng.choice(["price", "coverage", "service", "moved"], rows)
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in rng.choice(90_000, rows, replace=False)],
            "contract": contract,
            "months": months,
            "monthly_fee": fee,
            "support_calls": calls,
            "age": pd.Series(rng.integers(18, 85, rows), dtype="Int64").mask(
                rng.random(rows) < 0.08
            ),
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "exit_survey": np.where(churned & (rng.random(rows) < 0.7), reasons, None),
            "churned": np.where(churned, "yes", "no"),
        }
    )


def customers_later(rng):
    """The next export: an upstream fault blanks many ages, and fees arrive in cents."""
    frame = customers(rng, 1000).drop(columns="exit_survey")
    return frame.assign(
        age=frame["age"].mask(rng.random(len(frame)) < 0.35),
        monthly_fee=(frame["monthly_fee"] * 100).round().astype(int),
    )


def houses(rng, rows=800):
    """Sale prices in thousands, with dates, missing cells and a column of many levels."""
    districts = [f"{side} {place}" for side in ("Upper", "Lower") for place in PLACES]
    district = rng.integers(0, len(districts), rows)
    area = np.exp(rng.normal(4.6, 0.35, rows)).round().astype(int)
    built = rng.integers(1920, 2023, rows)
    days = rng.integers(0, 4 * 365, rows)
    garden = rng.random(rows) < 0.6
    rate = 3.1 * np.exp(rng.normal(0, 0.22, len(districts)))[district] * (1 + days / 9000)
    price = (area * rate + 25 * garden + 0.5 * (built - 1970)) * np.exp(rng.normal(0, 0.1, rows))
    return pd.DataFrame(
        {
            "sold": np.datetime64("2022-01-01") + days.astype("timedelta64[D]"),
            "district": np.array(districts)[district],
            "area": area,
            "rooms": (area / 28 + rng.normal(0, 0.7, rows)).round().clip(1).astype(int),
            "built": pd.Series(built, dtype="Int64").mask(rng.random(rows) < 0.1),
            "garden": np.where(garden, "yes", "no"),
            "price": price.round().astype(int),
        }
    )


PLACES = ["Harbour", "Mill", "Orchard", "Quarry", "Ridge", "Station", "Weir"]
CROPS = {  # rainfall in mm, mean temperature in °C, soil pH
    "barley": (420, 12, 7.2),
    "cotton": (750, 27, 7.0),
    "maize": (700, 21, 6.3),
    "millet": (330, 28, 6.2),
    "potato": (600, 14, 5.4),
    "rice": (1500, 26, 6.0),
    "tea": (1800, 19, 4.9),
    "wheat": (540, 16, 6.8),
}


def crops(rng, rows=960):
    """Eight classes."""
    crop = rng.choice(list(CROPS), rows)
    rainfall, temperature, acidity = np.array([CROPS[name] for name in crop]).T
    wet = rng.random(rows) < np.where(crop == "rice", 0.8, 0.25)
    return pd.DataFrame(
        {
            "rainfall": (rainfall * np.exp(rng.normal(0, 0.16, rows))).round().astype(int),
            "temperature": rng.normal(temperature, 2).round(1),
            "soil_ph": pd.Series(rng.normal(acidity, 0.35).round(1)).mask(rng.random(rows) < 0.05),
            "soil": np.where(wet, "clay", rng.choice(["loam", "sand", "silt"], rows)),
            "crop": crop,
        }
    )


if __name__ == "__main__":
    for number, make in enumerate((customers, customers_later, houses, crops)):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make(np.random.default_rng([SEED, number])).to_csv(path, index=False, lineterminator="\n")
