extends RefCounted
## One clip of a model: its poses, events and root motion. A position counts passes of it.

const Pose := preload("pose.gd")
const Reel := preload("reel.gd")
## In passes or seconds. Sixty steps of 1/60 s must reach what one step of 1 s does.
const SLACK := 1e-9

## Its key among the description's `clips` or `copies`.
var id: String
## As the description has it. A copy has the `name` of its original.
var facts: Dictionary
var duration: float
## Passes a second.
var rate: float
## A long clip has several, of one length.
var reels: Array[Reel]
var travels: bool

var _phases := PackedFloat64Array()


func _init(key: String, data: Dictionary, pieces: Array[Reel]) -> void:
	id = key
	facts = data
	reels = pieces
	duration = data.duration
	rate = 1.0 / maxf(duration, SLACK * SLACK)
	travels = not data.path.is_empty()
	for event: Dictionary in data.events:
		# An event at 0 belongs to the pass that it starts, not to the one that ends there.
		_phases.append(clampf(event.time * rate if duration else 0.0, 3.0 * SLACK, 1.0) - SLACK)


## The pose at [param phase], from 0 to 1.
func sample(phase: float) -> Pose:
	var piece := mini(floori(phase * reels.size()), reels.size() - 1)
	var pose := reels[piece].sample(maxf(phase - float(piece) / reels.size(), 0.0) * duration)
	var floors: Array = facts.floors
	var at := phase * (floors.size() - 1)
	pose.ground = lerpf(floors[floori(at)], floors[ceili(at)], at - floorf(at))
	return pose


## Adds the events between two positions to [param passed], each as
## [seconds into the step, order, event, clip, fading]. [param pace] is passes a second.
func report(
	from: float, to: float, seconds: float, pace: float, fading: bool, passed: Array[Array]
) -> void:
	var index := 0
	for phase in _phases:
		if floorf(to - phase) > floorf(from - phase):
			for lap in range(floori(from - phase) + 1, floori(to - phase) + 1):
				var time := seconds + (lap + phase - from) / pace
				passed.append([time, passed.size(), facts.events[index], facts.name, fading])
		index += 1


## The position of the first event after [param from]. Infinite if it has none.
func next_event(from: float) -> float:
	var first := INF
	for phase in _phases:
		first = minf(first, floorf(from - phase) + 1.0 + phase)
	return first


## Its root motion between two positions, as seen from the first: x, y, z, and radians of turn.
func travel(from: float, to: float) -> Vector4:
	# The end of a pass counts with that pass, since a clip that holds stays there.
	var first := maxi(ceili(from) - 1, 0)
	var last := maxi(ceili(to) - 1, 0)
	var start := _path_at(from - first)
	var end := _path_at(to - last)
	for lap in last - first:
		end = _path_at(1.0) + _turned(end, facts.path[-1][3])
	return _turned(end - start, -start.w)


func _path_at(phase: float) -> Vector4:
	var at: float = clampf(phase, 0.0, 1.0) * (facts.path.size() - 1)
	var a: Array = facts.path[floori(at)]
	var b: Array = facts.path[ceili(at)]
	return Vector4(a[0], a[1], a[2], a[3]).lerp(Vector4(b[0], b[1], b[2], b[3]), at - floorf(at))


func _turned(move: Vector4, angle: float) -> Vector4:
	var offset := Vector3(move.x, move.y, move.z).rotated(Vector3.UP, angle)
	return Vector4(offset.x, offset.y, offset.z, move.w)
