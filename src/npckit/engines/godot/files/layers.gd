extends RefCounted
## Clips that play over the others, through a mask or additively.

const Clip := preload("clip.gd")
const Pose := preload("pose.gd")
const SLACK := Clip.SLACK
const MOST := 4
## Weight a second, for a fade of no time.
const AT_ONCE := 1e30


class Layer:
	var clip: Clip
	## The weight of each bone that it moves, in rotation, position and scale.
	var mask: Array[Dictionary]
	## The pose whose difference from the clip it adds; null unless it is additive.
	var base: Pose
	var loops: bool
	## Whether it fades out by itself at its end.
	var returns: bool
	var position := 0.0
	## The weight goes to the goal at the rate, a second.
	var weight := 0.0
	var goal: float
	var rate: float

	func send(to: float, fade: float) -> void:
		if to != goal or fade == 0.0:
			rate = maxf(maxf(to, weight), 1e-6) / fade if fade else AT_ONCE
			goal = to

	## Moves the weight on. Returns for how much of [param delta] the layer lasted.
	func ease_for(delta: float) -> float:
		var needed := absf(goal - weight) / rate if goal != weight else 0.0
		weight = move_toward(weight, goal, rate * delta) if needed > delta + SLACK else goal
		return delta if goal > 0.0 else minf(needed, delta)


## Lowest first.
var playing: Array[Layer] = []


## Fades [param layer] in. A loop or a held clip that plays already only changes its weight.
## False, with no change, if there is no room.
func play(layer: Layer, fade: float) -> bool:
	var named := playing.filter(func(each: Layer) -> bool: return each.clip == layer.clip)
	var adds := layer.goal > 0.0
	for each: Layer in named:
		var same := each.mask == layer.mask and each.base == layer.base
		same = same and each.loops == layer.loops and not (each.returns or layer.returns)
		var kept := same and (each.loops or each.goal > 0.0)
		each.send(layer.goal if kept else 0.0, fade)
		adds = adds and not kept
	if adds and playing.size() == MOST:
		var leaving: Layer
		for each in playing:
			if each.goal == 0.0 and (leaving == null or each.weight < leaving.weight):
				leaving = each
		if leaving == null:
			return false
		playing.erase(leaving)
	if adds:
		layer.rate = layer.goal / fade if fade else AT_ONCE
		playing.append(layer)
	return true


## Fades out the layers of [param clip], or with null all.
func stop(clip: Clip, fade: float) -> void:
	for each in playing:
		if clip == null or each.clip == clip:
			each.send(0.0, fade)


## Whether the layer of [param clip] is over. For one that loops, [param otherwise].
func ended(clip: Clip, otherwise: bool) -> bool:
	for each in playing:
		if each.clip == clip and each.goal > 0.0:
			return otherwise if each.loops else each.position >= 1.0
	return true


func advance(delta: float, passed: Array[Array]) -> void:
	for layer: Layer in playing.duplicate():
		var fading := layer.goal == 0.0
		var before := layer.position
		var rate := layer.clip.rate
		layer.position += rate * delta
		if not layer.loops and layer.position >= 1.0 - SLACK:
			layer.position = 1.0
		if not fading and layer.returns and layer.position == 1.0:
			var plays_for := minf(delta, (1.0 - before) / rate)
			layer.ease_for(plays_for)
			layer.goal = 0.0
			layer.ease_for(delta - plays_for)
		else:
			var lasts := layer.ease_for(delta)
			if lasts < delta:
				layer.position = minf(layer.position, before + rate * lasts)
		layer.clip.report(before, layer.position, 0.0, rate, fading, passed)
		if layer.goal == 0.0 and layer.weight == 0.0:
			playing.erase(layer)


## Lays them over [param pose].
func cover(pose: Pose) -> void:
	for layer in playing:
		var at := layer.position
		var own := layer.clip.sample(maxf(at - floorf(at + SLACK), 0.0) if layer.loops else at)
		var base := layer.base if layer.base else pose
		for bone: int in layer.mask[0]:
			var share: float = layer.weight * layer.mask[0][bone]
			var turn := own.turns[bone]
			var from := base.turns[bone].normalized()
			turn = from * (1.0 - share) + turn * (share if from.dot(turn) >= 0.0 else -share)
			pose.turns[bone] = pose.turns[bone] * from.inverse() * turn if layer.base else turn
		for bone: int in layer.mask[1]:
			var share: float = layer.weight * layer.mask[1][bone]
			pose.places[bone] += (own.places[bone] - base.places[bone]) * share
		for bone: int in layer.mask[2]:
			var share: float = layer.weight * layer.mask[2][bone]
			pose.sizes[bone] += (own.sizes[bone] - base.sizes[bone]) * share
		for morph: int in layer.clip.reels[0].moving[Clip.Reel.MORPH]:
			pose.morphs[morph] += (own.morphs[morph] - base.morphs[morph]) * layer.weight
