"""The release number, read by the packaging and written into every output."""

__version__ = "0.1.0"
