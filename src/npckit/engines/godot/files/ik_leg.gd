extends RefCounted
## One leg of a model, from the data of npckit's `engines/limbs.py`, and how it bends.

const Pose := preload("ik_pose.gd")
## Of the way from hip to foot: a raised foot stays beyond it, or the leg would flip.
const TUCK := 0.1

var hip: int
var knee: int
var foot: int
var team: int
var ankle: bool
var soft: bool
var end: Vector3
var pole: Vector3
var margin: float
var pitch: float
var roll: float
var outline: Pose.Patch
var sole: Pose.Patch


func _init(data: Dictionary) -> void:
	for key: String in ["hip", "knee", "foot", "team", "ankle", "soft", "margin", "pitch", "roll"]:
		set(key, data[key])
	end = Pose.vector(data.end)
	pole = Pose.vector(data.pole)
	outline = Pose.Patch.new(data.outline)
	sole = Pose.Patch.new(data.sole)


## Moves the end of the leg by as much of [param change] as it can. Returns what it misses by.
func bend(pose: Pose, change: Vector3) -> Vector3:
	var top := pose.matrix(hip).origin
	var last := pose.matrix(foot)
	var whole := last * end - top
	var room := maxf((1.0 - TUCK) * whole.length_squared() + Pose.flat(change).dot(whole), 0.0)
	var target := whole + change
	if whole.y < 0.0:
		target.y = whole.y + minf(change.y, room / -whole.y)
	if target.distance_squared_to(whole) < 1e-10 * whole.length_squared():
		return Vector3.ZERO
	var reached := target
	if knee < 0:
		# One bone swings aside, and slides up into the body.
		var swing := Pose.between(whole, whole + Pose.flat(change))
		pose.put(hip, pose.moved(hip, swing, top, target - swing * whole))
	else:
		var middle := pose.matrix(knee).origin
		var upper := middle - top
		var turns := Pose.solve_two_bones(upper, whole - upper, target, pose.direction(hip, pole))
		var shin := pose.moved(knee, turns[1], middle, turns[0] * upper - upper)
		pose.put(hip, pose.moved(hip, turns[0], top))
		pose.put(knee, shin)
		reached = turns[0] * upper + turns[1] * (whole - upper)
	if ankle:
		pose.put(foot, last.translated(reached - whole))
	return reached - whole - change
