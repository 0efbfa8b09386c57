"""The compiled loops of a step. `runtime.records` describes the records that they are handed."""
