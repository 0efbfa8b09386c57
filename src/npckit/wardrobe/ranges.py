"""The least and the greatest of each value of `build` and `face`."""

BUILD = {
    "height": (1.2, 2.05),
    "torso_width": (0.85, 1.2),
    "arm_length": (0.9, 1.1),
    "leg_length": (0.9, 1.1),
    "head_scale": (0.9, 1.1),
    "arm_thickness": (0.85, 1.15),
    "leg_thickness": (0.85, 1.15),
}
FACE = {
    "eye_spacing": (-1.0, 1.0),
    "eye_height": (-1.0, 1.0),
    "eye_depth": (-1.0, 1.0),
    "eye_tilt": (-1.0, 1.0),
    "eye_scale": (0.82, 1.24),
}
