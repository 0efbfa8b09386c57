"""The rasteriser's compiled loops.

They work in view space: x to the right, y down and z into the picture, all in pixels. A sample
buffer is flat float32 [height, width, 8]: the eight samples of a pixel are one set of lanes.
"""
