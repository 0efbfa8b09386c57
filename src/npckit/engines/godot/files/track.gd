extends RefCounted
## The clock of one thing that plays: a clip, one band of a gait, or a pose that is held.

const Clip := preload("clip.gd")
const Gait := preload("gait.gd")
const Pose := preload("pose.gd")
const Track := preload("track.gd")
const SLACK := Clip.SLACK
## The [member voice] of a gait that has yet to choose one, and of a band that another has replaced.
const UNCHOSEN := -1
const SILENT := -2
## Seconds in which the hips get halfway to a new direction, and the trunk to a new lean.
const YAW_HALF_LIFE := 0.05
const LEAN_HALF_LIFE := 0.1
## Of the angle at which it would be in balance, a body leans by this much, up to a limit.
const LEAN := 0.7
const MOST_LEAN := deg_to_rad(20.0)
## Radians that do not show.
const SETTLED := 1e-6
const GRAVITY := 9.80665

## What it shows. In a gait that is the slower of two clips, and [member next] has [member weight].
var clip: Clip
var phase := 0.0
var next: Clip
var weight := 0.0
var held: Pose
var gait: Gait
var band: Gait.Band
var loops := true
## Passes of the clip or cycles of the gait, and passes of the gait's idle.
var position := 0.0
var idling := 0.0
## Seconds of the fade into it, and since it started.
var fade := 0.0
var age := 0.0
## The member of the gait whose events count.
var voice := UNCHOSEN
var yaw := 0.0
var lean := 0.0

## The pace for which the member, the weight and the cycles a second were last found.
var _pace := NAN
var _member := -1
var _cadence := 0.0
## What every step needs of the band and its members, kept here since that is quicker to read.
var _paces: PackedFloat64Array
var _lengths: PackedFloat64Array
var _levels: PackedFloat64Array
var _side := 0.0
var _offset := 0.0
var _share := 0.0
var _faster: Clip
var _idle_rate := 0.0
## Short of this position it passes no event, and a gait keeps its voice.
var _quiet := -INF


func copy() -> Track:
	var twin := Track.new()
	for key: StringName in [
		&"clip", &"held", &"gait", &"band", &"loops", &"position", &"idling", &"fade", &"age",
		&"voice", &"yaw", &"lean", &"phase",
	]:
		twin.set(key, get(key))
	return twin


## How far it has taken over from those below it, from 0 to 1.
func faded_in() -> float:
	return smoothstep(0.0, fade, age) if fade > 0.0 else 1.0


## Advances a clip by [param delta] seconds, and adds its events to [param passed].
## Returns whether it wrapped or, if it does not loop, is over.
func run(delta: float, fading: bool, passed: Array[Array]) -> bool:
	var before := position
	position += clip.rate * delta
	if loops:
		phase = maxf(position - floorf(position + SLACK), 0.0)
	else:
		position = position if position < 1.0 - SLACK else 1.0
		phase = position
	if position >= _quiet:
		clip.report(before, position, 0.0, clip.rate, fading, passed)
		_quiet = clip.next_event(position) - SLACK
	return floorf(position + SLACK) > (floorf(before + SLACK) if loops else 0.0)


## As [method run], for a gait at [param pace] metres and [param turn] radians a second.
func run_gait(delta: float, pace: float, turn: float, fading: bool, passed: Array[Array]) -> bool:
	if _member < 0:
		band = band if band else gait.choose(null, pace, 0.0, turn)  # replaced before its first step
		_paces = band.paces
		_lengths = band.lengths
		_levels = band.levels
		_side = band.turn
	var wanted := maxf(_side * turn, 0.0) if _side else pace
	if wanted != _pace:
		_find(wanted)
	var before := position
	var idled := idling
	idling += _idle_rate * delta
	seek(position + _cadence * delta)
	if (position >= _quiet or _share == 0.0) and voice != SILENT:
		_speak(before, idled, fading, passed)
	return floorf(position + SLACK) > floorf(before + SLACK)


## Puts a gait at [param cycles].
func seek(cycles: float) -> void:
	position = cycles
	var at := _offset + cycles * _share if _share else idling
	phase = maxf(at - floorf(at + SLACK), 0.0)


## The phase of [member next].
func next_phase() -> float:
	var member := gait.members[_member + 1]
	var at := member.offset + position * member.share
	return maxf(at - floorf(at + SLACK), 0.0)


## Eases the hips towards the travel and the trunk into the curve, for [param delta] seconds.
## Returns whether they will stay as they are, at any pace, while the direction and turn do.
func steer(pace: float, direction: float, turn: float, delta: float) -> bool:
	var goal := angle_difference(band.direction, direction) if band.steers else 0.0
	if goal != yaw:
		var most := band.reach + absf(angle_difference(band.direction, band.middle))
		goal = clampf(goal, -most - Gait.DIRECTION_MARGIN, most + Gait.DIRECTION_MARGIN)
		yaw = _eased(yaw, goal, delta / YAW_HALF_LIFE)
	var settled := yaw == goal
	goal = 0.0
	if turn != 0.0 and band.high > 0.0:
		goal = clampf(LEAN * atan(pace * turn * cos(direction) / GRAVITY), -MOST_LEAN, MOST_LEAN)
	if goal != lean:
		lean = _eased(lean, goal, delta / LEAN_HALF_LIFE)
	return settled and turn == 0.0 and lean == 0.0


func _eased(angle: float, goal: float, half_lives: float) -> float:
	var gap := (angle - goal) * pow(0.5, half_lives)
	return goal + gap if absf(gap) > SETTLED else goal


func _find(pace: float) -> void:
	_pace = pace
	var at := maxi(_paces.bsearch(pace, false) - 1, 0)
	var length := _lengths[at]
	var level := _levels[at]
	if int(level) != _member:
		_take(int(level))
	if at == _paces.size() - 1 or pace < _paces[at]:
		weight = 0.0
		_cadence = pace / length if length > 0.0 else 0.0
	else:
		var along := inverse_lerp(_paces[at], _paces[at + 1], pace)
		weight = lerpf(level, _levels[at + 1], along) - _member
		# A cycle's length is what blends. The cadence is then whatever keeps pace with the ground.
		length = lerpf(length, _lengths[at + 1], along)
		_cadence = pace / length if length > 0.0 else _paces[at + 1] / _lengths[at + 1]
	next = _faster if weight > 0.0 else null


func _take(member: int) -> void:
	var members := gait.members
	var idle := members[0].clip
	_idle_rate = idle.rate if members[0].share == 0.0 and idle.duration > 0.0 else 0.0
	_member = member
	_offset = members[member].offset
	_share = members[member].share
	_faster = members[mini(member + 1, members.size() - 1)].clip
	clip = members[member].clip


## Reports a gait's events since it was at [param before], and its idle at [param idled].
func _speak(before: float, idled: float, fading: bool, passed: Array[Array]) -> void:
	var heaviest := _member + 1 if weight >= 0.5 else _member
	if gait.members[heaviest].share == 0.0:
		voice = UNCHOSEN
		_quiet = -INF
		gait.members[0].clip.report(idled, idling, 0.0, _idle_rate, fading, passed)
		return
	if voice < 0:
		voice = heaviest
	# The voice changes only between cycles, in mid stance, so no footstep is doubled or lost.
	var lap := floorf(before) + 1.0
	_report(before, minf(position, lap), 0.0, fading, passed)
	if position >= lap:
		voice = heaviest
		_report(lap, position, (lap - before) / _cadence, fading, passed)
	var speaker := gait.members[voice]
	var event := speaker.clip.next_event(speaker.offset + position * speaker.share)
	_quiet = minf(floorf(position) + 1.0, (event - speaker.offset) / speaker.share) - SLACK


func _report(from: float, to: float, seconds: float, fading: bool, passed: Array[Array]) -> void:
	var member := gait.members[voice]
	var share := member.share
	var offset := member.offset
	member.clip.report(
		offset + from * share, offset + to * share, seconds, _cadence * share, fading, passed
	)
