extends RefCounted
## The ground under one character, as rays that point straight down meet it.
##
## A hit is a Vector3: the ground's height in y, and in x and z its rise for a metre along those.

const MISS := Vector3(0.0, -INF, 0.0)

var _character: Node3D
var _function: Callable
var _query := PhysicsRayQueryParameters3D.new()
var _space: PhysicsDirectSpaceState3D
## The last collider that was found to be ground.
var _trusted := 0


## [param source] is a collision mask or a ray function.
func _init(character: Node3D, source: Variant) -> void:
	_character = character
	if source is Callable:
		_function = source
	else:
		_query.collision_mask = source


## Call before the rays of each step.
func begin() -> void:
	if _function.is_null():
		_space = _character.get_world_3d().direct_space_state


func cast(origin: Vector3, length: float) -> Vector3:
	var hit: Variant
	if _space:
		_query.from = origin
		_query.to = origin + Vector3.DOWN * length
		hit = _space.intersect_ray(_query)
		while hit and hit.collider_id != _trusted:
			if hit.collider is CharacterBody3D or _is_own(hit.collider):
				_query.exclude += [hit.rid]
				hit = _space.intersect_ray(_query)
			else:
				_trusted = hit.collider_id
	elif _function.is_valid():
		hit = _function.call(origin, length)
		if hit and not (hit is Dictionary and "position" in hit and "normal" in hit):
			push_error('npckit: a ray function returns {"position", "normal"}, or {} for a miss')
			return MISS
	if not hit or not is_finite(hit.position.y):
		return MISS
	var normal: Vector3 = hit.normal
	var found := normal / -normal.y if absf(normal.y) > 1e-6 else Vector3.ZERO
	found.y = hit.position.y
	return found


## Whether it is the body that moves the character, or a thing on that. A static body is a floor.
func _is_own(collider: Object) -> bool:
	var body: Node = _character
	while body and not body is PhysicsBody3D:
		body = body.get_parent()
	if body == null or body is StaticBody3D:
		body = _character
	return collider is Node and (collider == body or body.is_ancestor_of(collider))
