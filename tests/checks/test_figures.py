import pytest

from npckit.checks.results import Gate


@pytest.mark.parametrize(
    ("number", "unit", "text"),
    [
        (1.909e-06, "deg", "0 deg"),
        (-1e-9, "deg", "0 deg"),
        (12.345, "deg", "12.3 deg"),
        (-1e-6, "m", "0.0 mm"),
        (-0.0031, "m", "-3.1 mm"),
        (1.8, "m", "1.800 m"),
        (0.11234, "m/s", "0.11 m/s"),
        (1 / 30, "s", "0.033 s"),
        (16384, "px", "16384 px"),
        (-1e-9, "share", "0%"),
        (1_234_567, "count", "1,234,567"),
    ],
)
def test_a_figure_has_no_noise_exponent_or_minus_zero(number, unit, text):
    assert Gate("gate", None, "pass", number, None, unit).figure(number) == text
