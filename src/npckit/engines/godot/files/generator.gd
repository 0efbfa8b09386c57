extends RefCounted
## One stream of the multiply-with-carry generator that reactions are chosen with.
##
## It gives the same bits as npckit's own. The carry is the high half of its state.

const MULTIPLIER := 0x29777B41
const LOW := 0xFFFFFFFF
const UNSIGNED := 0x7FFFFFFFFFFFFFFF

var _state := 1


## [param start] is the seed, from 1 to 2³² − 1. From 0 it would draw only zeros.
func _init(start: int) -> void:
	if start < 1 or start > LOW:
		push_error("npckit: a seed is from 1 to %d, not %d" % [LOW, start])
	else:
		_state = start


## Rounds to the nearest 32-bit float.
static func single(value: float) -> float:
	return PackedFloat32Array([value])[0]


## Draws a double with 52 random bits, from 0 and below 1. Two steps.
func unit() -> float:
	var high := _step() & 0xFFFFF
	return float(high << 32 | _step() & LOW) / float(1 << 52)


## Draws a 32-bit float from [param low] to [param high], which rounding can reach. Two steps; none
## if they are equal.
func uniform(low := 0.0, high := 1.0) -> float:
	var first := single(low)
	var last := single(high)
	return first if first == last else single(first + single(single(last - first) * unit()))


## Draws from [param low] to [param high], both included. One step; none unless the latter is more.
func integer(low: int, high: int) -> int:
	return low if high <= low else low + (_step() & LOW) % (high - low + 1)


## Gives the whole state. JSON would round it, so store it there as text.
func save() -> int:
	return _state


## Goes on from what [method save] gave, here or in Python.
func restore(saved: int) -> void:
	if saved == 0:
		push_error("npckit: 0 is no state of a generator")
	else:
		_state = saved


func _step() -> int:
	# Godot's integers are signed, and it shifts no negative one.
	var carry := (_state & UNSIGNED) >> 32 | (1 << 31 if _state < 0 else 0)
	_state = (_state & LOW) * MULTIPLIER + carry
	return _state
