"""Clips made from nothing but a rigged body: Idle, Walk, Run, Attack, Hit and Death."""
