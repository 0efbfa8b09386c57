extends RefCounted
## A skeleton's joints in the world, and the mathematics that bends them. Joint -1 is the model.

## The sine of an angle below which two directions are in line.
const IN_LINE := 1e-6
## A limb with less bend than this, as a sine, may owe it to a careless rig.
const STRAIGHT := 0.02


## A few vertices of the skin, from the data of npckit's `engines/limbs.py`.
class Patch:
	var count: int
	var joints := PackedInt32Array()
	## For each joint: the vertices that it pulls, their places in its space, and their weights.
	var vertices: Array[PackedInt32Array] = []
	var points: Array[PackedVector3Array] = []
	var weights: Array[PackedFloat32Array] = []

	func _init(data: Dictionary) -> void:
		count = data.count
		for share: Dictionary in data.joints:
			joints.append(share.joint)
			vertices.append(PackedInt32Array(share.vertices))
			points.append(PackedVector3Array())
			weights.append(PackedFloat32Array())
			var pulls: Array = share.pulls
			for at in range(0, pulls.size(), 4):
				points[-1].append(Vector3(pulls[at], pulls[at + 1], pulls[at + 2]))
				weights[-1].append(pulls[at + 3])


var _skeleton: Skeleton3D
var _bones := PackedInt32Array()
var _space: Transform3D
var _inverse: Transform3D
## By bone: the position and rotation that [method put] gave it.
var _written := {}


func _init(skeleton: Skeleton3D, joints: Array) -> void:
	_skeleton = skeleton
	for joint: Dictionary in joints:
		_bones.append(skeleton.find_bone(joint.bone))


static func vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


static func flat(of: Vector3) -> Vector3:
	return Vector3(of.x, 0.0, of.z)


## The rotation about [param axis], by its length.
static func rotation(axis: Vector3) -> Quaternion:
	var angle := axis.length()
	return Quaternion(axis / angle, angle) if angle > 1e-9 else Quaternion.IDENTITY


## The axis of [param turn] times its angle, the short way round.
static func axis_of(turn: Quaternion) -> Vector3:
	var axis := Vector3(turn.x, turn.y, turn.z) * (-1.0 if turn.w < 0.0 else 1.0)
	return axis.normalized() * 2.0 * atan2(axis.length(), absf(turn.w))


## The least rotation from one direction to another. Godot's own makes none of a small one.
static func between(from: Vector3, to: Vector3) -> Quaternion:
	var axis := from.cross(to)
	var w := from.length() * to.length() + from.dot(to)
	if w > 1e-6 * from.length() * to.length():
		return Quaternion(axis.x, axis.y, axis.z, w).normalized()
	return rotation(PI * _either(from.cross(Vector3.RIGHT), from.cross(Vector3.UP), IN_LINE))


## Turns the bones [param upper] and [param lower] so that together they are [param target], or
## point at it. The middle joint goes towards [param pole], or without one stays in its plane.
## [param bend] is where a straight limb would bend. Returns each bone's whole turn.
static func solve_two_bones(
	upper: Vector3, lower: Vector3, target: Vector3, bend: Vector3, pole := Vector3.ZERO
) -> Array[Quaternion]:
	var a := upper.length()
	var b := lower.length()
	var span := _either(upper + lower, upper, 0.0)
	var aim := _either(target, span, 0.0)
	var if_straight := _either(bend.cross(span), Vector3(-span.y, span.x, 0.0), IN_LINE)
	var hinge := _either(upper.normalized().cross(lower.normalized()), if_straight, STRAIGHT)
	var new_hinge := _either(pole.cross(aim), between(span, aim) * hinge, IN_LINE)
	var distance := clampf(target.length(), absf(a - b), a + b)
	var along := (a * a - b * b + distance * distance) / maxf(2.0 * distance, 1e-12)
	var new_upper := aim * along + aim.cross(new_hinge) * sqrt(maxf(a * a - along * along, 0.0))
	var new_lower := aim * distance - new_upper
	return [_lay(upper, hinge, new_upper, new_hinge), _lay(lower, hinge, new_lower, new_hinge)]


## Starts from the pose that the skeleton has now.
func read() -> void:
	_space = _skeleton.global_transform
	_inverse = _space.affine_inverse()
	_written.clear()


## Puts all joints again where they were last put, since Godot undoes it after each update.
func repeat() -> void:
	for bone: int in _written:
		_skeleton.set_bone_pose_position(bone, _written[bone][0])
		_skeleton.set_bone_pose_rotation(bone, _written[bone][1])


func matrix(joint: int) -> Transform3D:
	return _space if joint < 0 else _space * _skeleton.get_bone_global_pose(_bones[joint])


func direction(joint: int, way: Vector3) -> Vector3:
	return (matrix(joint).basis * way).normalized()


## Where [param joint] would be after a [param turn] about [param pivot], and then a shift.
func moved(joint: int, turn: Quaternion, pivot: Vector3, shift := Vector3.ZERO) -> Transform3D:
	var now := matrix(joint)
	return Transform3D(Basis(turn) * now.basis, pivot + (turn * (now.origin - pivot) + shift))


## Puts [param joint] at [param to], with all below it. It keeps its own scale.
func put(joint: int, to: Transform3D) -> void:
	var bone := _bones[joint]
	var parent := _skeleton.get_bone_parent(bone)
	var local := _inverse * to
	# Clips hide a part by a scale of 0, which leaves it no rotation.
	if local.basis.determinant() == 0.0:
		return
	if parent >= 0:
		local = _skeleton.get_bone_global_pose(parent).affine_inverse() * local
	var turn := local.basis * Basis.from_scale(_skeleton.get_bone_pose_scale(bone).inverse())
	var posed := turn.get_rotation_quaternion().normalized()
	_skeleton.set_bone_pose_position(bone, local.origin)
	_skeleton.set_bone_pose_rotation(bone, posed)
	_written[bone] = [local.origin, posed]


func skin(patch: Patch) -> PackedVector3Array:
	# About the model's place: far from the origin, weights that do not quite add up would tell.
	var points := PackedVector3Array()
	points.resize(patch.count)
	points.fill(_space.origin)
	for share in patch.joints.size():
		var pulled := matrix(patch.joints[share]).translated(-_space.origin) * patch.points[share]
		var vertices := patch.vertices[share]
		var weights := patch.weights[share]
		for n in vertices.size():
			points[vertices[n]] += pulled[n] * weights[n]
	return points


static func _either(first: Vector3, second: Vector3, least: float) -> Vector3:
	return (first if first.length() > least else second).normalized()


## The rotation that lays [param bone] along [param new_bone], twisted so that the hinges agree.
static func _lay(
	bone: Vector3, hinge: Vector3, new_bone: Vector3, new_hinge: Vector3
) -> Quaternion:
	var swing := between(bone, new_bone)
	var axis := new_bone.normalized()
	var swung := swing * hinge
	return rotation(axis * atan2(swung.cross(new_hinge).dot(axis), swung.dot(new_hinge))) * swing
