"""What the adapters of Polars and Arrow share."""
