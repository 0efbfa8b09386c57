extends RefCounted
## What the feet of one character need to know of a step. Lengths are metres in the world.

const Ground := preload("ik_ground.gd")

var ground: Ground
## The character's place, its `move` since the last step, and its level axes.
var place := Vector3.ZERO
var move := Vector3.ZERO
var forward := Vector3.BACK
var left := Vector3.RIGHT
var scale := 1.0
## The height of its hips.
var size := 1.0
var elapsed := 0.0
## The part of a gap that smoothing leaves.
var keep := 0.0
var weight := 0.0
## How far a foot is held, in heights of the hips.
var lock := 0.0
## A move that is no longer than this is none; and whether the character's is.
var creep := 0.0
var stands := true
## Whether its feet start afresh, and whether they cast rays.
var fresh := true
var casts := true
