"""Inverse kinematics for a crowd: feet on the ground, hands on targets, and heads that look."""
