"""The gates: measurements of the skinned surface against hard limits."""

from npckit.checks.results import CheckResult, ClipFacts, Gate
from npckit.checks.run import check

__all__ = ["CheckResult", "ClipFacts", "Gate", "check"]
