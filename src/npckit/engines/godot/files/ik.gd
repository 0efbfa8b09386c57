extends RefCounted
## A character's IK: feet on the ground, hands on targets, and a head that looks.

const Aim := preload("ik_aim.gd")
const Ground := preload("ik_ground.gd")
const Legs := preload("ik_legs.gd")
const Modifier := preload("ik_modifier.gd")
const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
const Settings := preload("ik_settings.gd")
## In heights of the hips: a move of more than this, and than this much a second, is a teleport.
const LEAP := 0.5
const FASTEST := 30.0
## In the same: the speed below which a character stands.
const STANDS := 0.2
## Its multiples spread any run of characters evenly over a period.
const GOLDEN := 0.6180339887498949

static var _made := 0

## How many legs it has.
var legs: int:
	get:
		return _limbs.legs.size()
## The names that [method reach] takes.
var hands: Array:
	get:
		return _arms.keys()
## How much foot IK it has now.
var weight: float:
	get:
		return maxf(_weight, 0.0)
## All the shared settings.
var settings: Dictionary:
	get:
		return Settings.values.duplicate()
## This character's own `foot_lock`, or null for the shared one.
var foot_lock: Variant = null:
	set(value):
		var fault := "" if value == null else Settings.fault_in({"foot_lock": value})
		if _holds(fault == "", fault):
			foot_lock = value

var _character: Node3D
var _limbs: Dictionary
var _pose: Pose
var _legs: Legs
var _head: Aim
var _arms := {}
var _aims: Array[Aim] = []
var _order := Order.new()
var _given := 1.0
## Negative until its first step on a ground.
var _weight := -1.0
var _granted := false
var _phase := _made * GOLDEN
var _time := 0.0
## The times of its last pose and its last solve, which are negative until it has had one.
var _posed := -1.0
var _solved := -1.0
## Whether the pose is newer than the solve; and where the character was for that.
var _stale := true
var _placed := Transform3D.IDENTITY


func _init(character: Node3D) -> void:
	_made += 1
	_character = character
	_limbs = character.description.data.limbs
	if _limbs.head:
		_head = Aim.new(_limbs.head)
		_aims.append(_head)
	for arm: Dictionary in _limbs.arms:
		_aims.append(Aim.new(arm))
		_arms[arm.name] = _aims[-1]
	var skeleton: Skeleton3D = character.get_skeleton()
	if skeleton:
		_pose = Pose.new(skeleton, character.description.data.joints)
		var modifier := Modifier.new()
		modifier.name = "IK"
		modifier.modify = _modify
		# Before the game's own, so that hair and capes hang from the final pose.
		skeleton.add_child(modifier)
		skeleton.move_child(modifier, 0)


## Changes the shared settings that are given. False, with no change, if any is wrong.
func configure(changes: Variant) -> bool:
	return Settings.configure(changes)


## Says from where `budget` and `far` are measured for all, such as the camera.
func set_focus(point: Vector3) -> void:
	if _holds(point.is_finite(), "the focus must be finite"):
		Settings.focus = point


## Stands it on the bodies in a collision mask, on a ray function, or with null on nothing.
##
## The function takes the origin and the length of a ray that points straight down. It returns a
## `position` and a `normal` as `intersect_ray` does, or nothing for a miss.
func set_ground(ground: Variant = 1) -> void:
	var known := ground == null or ground is int or ground is Callable
	if not _holds(known, "a ground is a collision mask, a ray function or null"):
		return
	if not _holds(ground == null or legs > 0, "it has no legs"):
		return
	if (ground == null) != (_order.ground == null):
		_weight = -1.0
	_order.ground = null if ground == null else Ground.new(_character, ground)
	if _legs == null and ground != null:
		_legs = Legs.new(_character.description)


## Fades foot IK to [param to], from 0 to 1. The `ik` of the controller's state multiplies it.
func set_weight(to: float) -> void:
	if _is_weight(to):
		_given = to


## Brings one of [member hands] to a point in the world. Null gives it back to the clip.
func reach(hand: String, target: Variant, share := 1.0) -> void:
	if _holds(hand in _arms, 'it has no hand "%s"; it has %s' % [hand, hands]):
		_aim(_arms[hand], target, share)


## Turns the neck and the head to a point in the world. Null gives them back to the clip.
func look_at(target: Variant, share := 1.0) -> void:
	if _holds(_head != null, "it has no head"):
		_aim(_head, target, share)


## For the character: lets time pass, and says whether to pose.
func begin(delta: float) -> bool:
	_time += maxf(delta, 0.0)
	var far: Variant = Settings.values.far
	if far != null and _posed >= 0.0 and _order.place.distance_to(Settings.focus) > far:
		if not _ticks(Settings.values.far_rate, _posed):
			return false
	_posed = _time
	_stale = true
	if _pose and _character.is_inside_tree():
		# Whenever the skeleton's modifiers are due, this pose is not shown without them.
		_character.get_skeleton().advance(0.0)
	return true


## Runs the skeleton's modifiers now, and so places the sockets. False if it cannot.
func apply() -> bool:
	if _pose == null or not _character.is_inside_tree():
		return false
	var skeleton: Skeleton3D = _character.get_skeleton()
	skeleton.advance(0.0)
	skeleton.notification(Skeleton3D.NOTIFICATION_UPDATE_SKELETON)
	return true


## Godot may update a skeleton several times for one step, and always starts from the clips' pose.
func _modify() -> void:
	if _stale or (_posed == _time and _placed != _character.global_transform):
		_solve()
	else:
		_pose.repeat()


func _solve() -> void:
	var order := _order
	var values := Settings.values
	_placed = _character.global_transform
	order.scale = _placed.basis.y.length()
	if order.scale == 0.0:
		return
	order.size = _limbs.size * order.scale
	order.elapsed = _time - _solved if _solved >= 0.0 else 0.0
	order.move = _placed.origin - order.place
	order.place = _placed.origin
	var aims := _aims.filter(func(aim: Aim) -> bool: return aim.given > 0.0 or aim.weight > 0.0)
	if _stale:
		var wants: bool = order.ground or aims
		_granted = wants and Settings.is_within_budget(get_instance_id(), order.place)
	var goal: float = _given * _character.state_info.get("ik", 1.0)
	goal *= float(_granted and order.ground != null)
	var fades: bool = _weight >= 0.0 and values.fade > 0.0
	var leap := order.size * (LEAP + FASTEST * order.elapsed)
	order.fresh = _weight <= 0.0 or order.move.length() > leap
	order.casts = order.fresh or values.ray_rate == null or _ticks(values.ray_rate, _solved)
	_weight = move_toward(_weight, goal, order.elapsed / values.fade) if fades else goal
	_solved = _time
	_stale = false
	_pose.read()
	if _weight > 0.0:
		var smooths: bool = values.smoothing > 0.0 and not order.fresh
		order.keep = pow(0.5, order.elapsed / values.smoothing) if smooths else 0.0
		order.weight = _weight
		order.lock = values.foot_lock if foot_lock == null else foot_lock
		order.forward = Pose.flat(_pose.direction(-1, Pose.vector(_limbs.front))).normalized()
		order.left = Vector3.UP.cross(order.forward)
		order.creep = STANDS * order.size * order.elapsed
		order.stands = Pose.flat(order.move).length() <= order.creep
		order.ground.begin()
		_legs.stand(_pose, order)
	for aim: Aim in aims:
		aim.step(_pose, order.elapsed, _granted)


## Whether one of [param rate] turns a second has come since the time [param since].
func _ticks(rate: float, since: float) -> bool:
	return floorf(_time * rate + _phase) != floorf(since * rate + _phase)


func _aim(aim: Aim, target: Variant, share: float) -> void:
	var known: bool = target == null or (target is Vector3 and target.is_finite())
	if _holds(known, "a target is a finite Vector3 or null") and _is_weight(share):
		aim.given = 0.0 if target == null else share
		aim.target = aim.target if target == null else target


func _is_weight(value: float) -> bool:
	return _holds(value >= 0.0 and value <= 1.0, "a weight is from 0 to 1")


func _holds(condition: bool, fault: String) -> bool:
	if not condition:
		push_error("%s: %s" % [_character.name, fault])
	return condition
