"""The `Value` type, number parsing, rounding and interval arithmetic."""
