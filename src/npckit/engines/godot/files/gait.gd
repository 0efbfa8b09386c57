extends RefCounted
## A blend by velocity. Each of its clips has a band of velocities to itself.

const Clip := preload("clip.gd")
## A band is kept this factor beyond its paces, and so many radians beyond its directions.
const PACE_MARGIN := 1.08
const DIRECTION_MARGIN := deg_to_rad(5.0)


## After `c` cycles it is at the position `offset + c * share`. An idle has a share of 0.
class Member:
	var clip: Clip
	var offset: float
	var share: float


## Paces are metres a second, and angles are radians to the left.
class Band:
	var low: float
	var high: float
	var middle: float
	var reach: float
	var direction: float
	## The side to which it turns on the spot, or 0.
	var turn: float
	var steers: bool
	## For each knot: its pace, the metres of a cycle, and an index into the gait's members.
	var paces := PackedFloat64Array()
	var lengths := PackedFloat64Array()
	var levels := PackedFloat64Array()

	func covers(pace: float, heading: float, kept: bool) -> bool:
		var slack := PACE_MARGIN if kept else 1.0
		if pace <= low / slack or pace > high * slack:
			return false
		var spare := DIRECTION_MARGIN if kept else Clip.SLACK
		return absf(angle_difference(middle, heading)) <= reach + spare


## Those of all bands, in their order.
var members: Array[Member] = []
var bands: Array[Band] = []


## [param find] gives the clip of a name.
func _init(data: Dictionary, find: Callable) -> void:
	for given: Dictionary in data.bands:
		var band := Band.new()
		for key: String in ["low", "high", "middle", "reach", "direction", "turn", "steers"]:
			band.set(key, given[key])
		for knot: Dictionary in given.knots:
			band.paces.append(knot.pace)
			band.lengths.append(knot.length)
			band.levels.append(knot.level + members.size())
		for each: Dictionary in given.members:
			var member := Member.new()
			member.clip = find.call(each.clip)
			member.offset = each.offset
			member.share = each.share
			members.append(member)
		bands.append(band)


## The band for a velocity and a turn. The one that [param plays], if any, is kept a little longer.
func choose(plays: Band, pace: float, direction: float, turn: float) -> Band:
	if pace > 0.0 and plays and plays.covers(pace, direction, true):
		return plays
	if pace > 0.0 or turn != 0.0:
		for band in bands:
			if band.covers(pace, direction, false) if pace > 0.0 else band.turn * turn > 0.0:
				return band
	return bands[0]
