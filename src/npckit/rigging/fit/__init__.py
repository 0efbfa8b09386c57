"""Fitting a skeleton to a static mesh, from its shape alone."""

from npckit.rigging.fit.skeleton import PROFILES, fit_skeleton, known_profile, unrigged

__all__ = ["PROFILES", "fit_skeleton", "known_profile", "unrigged"]
