"""The exception that invalid input raises, and the warning for an unconverged fit."""


class InputError(ValueError):
    """A file, array or option is invalid. The message is one line, and includes the remedy."""


class ConvergenceWarning(UserWarning):
    """A fit reached ``max_steps`` before its held-out objective converged."""


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Raise ``InputError`` unless ``low <= value <= high``. Integer bounds require an integer."""
    value = unwrap_scalar(value)
    is_integer = isinstance(low, int) and isinstance(high, int)
    is_number = isinstance(value, int if is_integer else (int, float))
    if isinstance(value, bool) or not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "an integer" if is_integer else "a number"
        raise InputError(f"{name}={value!r} must be {kind} between {low:,} and {high:,}")


def unwrap_scalar(value: object) -> object:
    """Convert a NumPy scalar or 0-d array to a Python scalar; return other values unchanged."""
    return value.item() if getattr(value, "shape", None) == () else value  # type: ignore[attr-defined]
