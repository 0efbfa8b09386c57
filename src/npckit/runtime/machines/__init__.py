"""Running state machines for many characters at once."""
