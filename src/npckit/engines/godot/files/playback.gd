extends RefCounted
## What one character plays. A fade adds a track over the older ones, which play on beneath it.

const Clip := preload("clip.gd")
const Gait := preload("gait.gd")
const Inertia := preload("inertia.gd")
const Layers := preload("layers.gd")
const Playback := preload("playback.gd")
const Pose := preload("pose.gd")
const Track := preload("track.gd")
const SLACK := Clip.SLACK
## With more tracks than this, the oldest two become a held pose.
const MOST_TRACKS := 4
## Seconds in which a gait gets halfway to a new pace.
const PACE_HALF_LIFE := 0.05
## Seconds of the fade from one band to another. None starts while so many tracks are playing.
const BAND_FADE := 0.2
const BUSY := 3

## Oldest first; the last is the newest.
var tracks: Array[Track] = []
var newest: Track
var layers := Layers.new()
var inertia: Inertia
## Whether the newest track is all that shows: no fade, layer or inertia.
var alone := false
## As the game says: metres a second, radians to the left, radians a second, and the scale.
var pace := 0.0
var direction := 0.0
var turn := 0.0
var size := 1.0
## Whether the newest track wrapped in the last step or, if it does not loop, is over.
var ended := false
## The events that were passed, as [method Clip.report] lists them. The reader empties it.
var passed: Array[Array] = []
## The root motion of the last step, as [method Clip.travel] gives it.
var travel := Vector4.ZERO

## Of the newest track.
var _in_gait := false
var _travels := false
var _eased := 0.0
var _inertia_age := 0.0
## Between these paces, in this direction and with no turn, the newest track needs no steering.
var _least := INF
var _most := 0.0
var _direction := 0.0


## Fades to a Clip or a Gait. Unless [param restart], one that is playing plays on.
func play(move: RefCounted, loops: bool, fade: float, inertial: bool, restart: bool) -> void:
	var track := Track.new()
	track.gait = move as Gait
	track.clip = move as Clip
	track.loops = track.gait != null or (loops and track.clip.duration > 0.0)
	if not restart and newest and (newest.gait == move if newest.gait else newest.clip == move):
		if newest.loops or newest.position < 1.0:
			newest.position = newest.position if track.loops else fmod(newest.position, 1.0)
			newest.loops = track.loops
			return
	if inertial and fade > 0.0 and newest:
		var old := _motion()
		_add(track)
		inertia = Inertia.new(old, _motion(), fade)
		_inertia_age = 0.0
	else:
		track.fade = fade
		_add(track)


## As [method Layers.play].
func play_layer(layer: Layers.Layer, fade: float) -> bool:
	alone = false
	return layers.play(layer, fade)


## Returns whether the newest track [member ended], or events are waiting in [member passed].
func advance(delta: float) -> bool:
	if _eased != pace:
		var gap := (_eased - pace) * pow(0.5, delta / PACE_HALF_LIFE)
		_eased = pace + (gap if absf(gap) > 1e-4 else 0.0)
	if inertia:
		_inertia_age += delta
		if _inertia_age >= inertia.duration - SLACK:
			inertia = null
	travel = Vector4.ZERO
	if _in_gait:
		var own := pace / size
		if own < _least or own > _most or direction != _direction or turn != 0.0:
			_follow(delta)
		ended = newest.run_gait(delta, _eased / size, turn, false, passed)
	elif _travels:
		var before := newest.position
		ended = newest.run(delta, false, passed)
		travel = newest.clip.travel(before, newest.position)
	else:
		ended = newest.run(delta, false, passed)
	if not alone:
		_advance_fades(delta)
		layers.advance(delta, passed)
		alone = tracks.size() == 1 and inertia == null and layers.playing.is_empty()
	return ended or not passed.is_empty()


## The pose of all but the layers.
func pose() -> Pose:
	var mixed := _mix(tracks.size())
	if inertia:
		inertia.cover(mixed, _inertia_age)
	return mixed


func _add(track: Track) -> void:
	if track.fade <= 0.0:
		tracks.clear()
		inertia = null
	elif tracks.size() == MOST_TRACKS:
		var still := Track.new()
		still.held = _mix(2)
		still.yaw = still.held.yaw
		still.lean = still.held.lean
		tracks.pop_front()
		tracks[0] = still
	if not tracks.any(func(each: Track) -> bool: return each.gait != null):
		_eased = pace
	tracks.append(track)
	newest = track
	_in_gait = track.gait != null
	_travels = not _in_gait and track.clip.travels
	ended = false
	alone = false
	_least = INF


## Has the newest track follow the velocity, by a fade to another band if need be.
func _follow(delta: float) -> void:
	var old := newest
	var wanted := old.gait.choose(old.band, pace / size, direction, turn)
	_least = INF
	if wanted == old.band:
		if old.steer(_eased, direction, turn, delta) and (pace == 0.0 or wanted.high > 0.0):
			_least = wanted.low / Gait.PACE_MARGIN + SLACK if pace else 0.0
			_most = wanted.high * Gait.PACE_MARGIN if pace else 0.0
			_direction = direction
		return
	if old.band:
		if tracks.size() >= BUSY:
			return
		newest = old.copy()
		newest.age = 0.0
		newest.fade = BAND_FADE
		newest.voice = old.voice if minf(wanted.high, old.band.high) > 0.0 else Track.UNCHOSEN
		newest.position = 0.0 if wanted.turn else old.position
		old.voice = Track.SILENT
		tracks.append(newest)
		alone = false
	newest.band = wanted
	newest.steer(_eased, direction, turn, INF)


## Advances the tracks below the newest. Each lasts until one above it has faded in.
func _advance_fades(delta: float) -> void:
	var lasts := delta
	var oldest := 0
	for order in range(tracks.size() - 1, 0, -1):
		var above := tracks[order]
		var track := tracks[order - 1]
		var to_go := above.fade - above.age
		above.age += delta
		if to_go <= delta + SLACK:
			lasts = clampf(to_go, 0.0, lasts)
			oldest = maxi(oldest, order)
		if track.gait:
			track.run_gait(lasts, _eased / size, turn, true, passed)
			var replaced := track.voice == Track.SILENT and above.gait == track.gait
			if replaced and minf(track.band.high, above.band.high) > 0.0:
				track.seek(above.position)
		elif track.clip:
			track.run(lasts, true, passed)
	for gone in oldest:
		tracks.pop_front()


## The blend of the oldest [param depth] tracks.
func _mix(depth: int) -> Pose:
	var mixed: Pose
	var total := 0.0
	for order in depth:
		var track := tracks[order]
		var share := track.faded_in() if order else 1.0
		for above in range(order + 1, depth):
			share *= 1.0 - tracks[above].faded_in()
		if track.gait and track.band == null:  # it has yet to take a step
			track = track.copy()
			track.band = track.gait.choose(null, pace / size, direction, turn)
			track.run_gait(0.0, _eased / size, turn, false, [])
		for side in 2:
			var weight := share * (track.weight if side else 1.0 - track.weight)
			if weight <= 0.0:
				continue
			var own: Pose
			if track.held:
				own = track.held.copy()
				own.ground = track.held.ground
			elif side:
				own = track.next.sample(track.next_phase())
			else:
				own = track.clip.sample(track.phase)
			total += weight
			if mixed:
				mixed.blend(own, weight / total)
				mixed.ground = lerpf(mixed.ground, own.ground, weight / total)
			else:
				mixed = own
			mixed.yaw += weight * track.yaw
			mixed.lean += weight * track.lean
			mixed.heaviest = maxf(mixed.heaviest, 0.0 if track.held else weight)
	return mixed


## The poses now and a moment on, as they would be if nothing else were played.
func _motion() -> Array[Pose]:
	var twin := Playback.new()
	for key: StringName in [
		&"inertia", &"pace", &"direction", &"turn", &"size", &"_eased", &"_inertia_age", &"_in_gait"
	]:
		twin.set(key, get(key))
	for track in tracks:
		twin.newest = track.copy()
		twin.tracks.append(twin.newest)
	var poses: Array[Pose] = []
	for seconds: float in [0.0, Inertia.MOMENT]:
		twin.advance(seconds)
		poses.append(twin.pose())
	return poses
