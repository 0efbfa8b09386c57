@static_unload
extends RefCounted
## Finds a library's bones in a skeleton, checks that they agree, and aims its tracks at them.

## In metres, radians and scale alike: far above float32's rounding, far below any real change.
const TOLERANCE := 1e-3
## After the name of an animation's looping twin.
const LOOPING := "-loop"

## Weak references to the libraries made so far, so that a crowd shares one and the last frees it.
static var _made := {}

## Why the skeleton is not the library's. Empty if it is.
var reason := ""
## For each of the library's bones, its index in the skeleton.
var bones: Array[int] = []

var _data: Dictionary
var _skeleton: Skeleton3D


func _init(data: Dictionary, skeleton: Skeleton3D) -> void:
	_data = data
	_skeleton = skeleton
	if not is_equal_approx(skeleton.motion_scale, 1.0):
		reason = "the skeleton's motion_scale is %s, and must be 1" % skeleton.motion_scale
	for bone: Dictionary in data.bones:
		if reason.is_empty():
			reason = _find(bone)


## The animations of [param source] for this skeleton as [param root] reaches it, each with a twin
## that loops. Neither the source nor the result is ever changed.
func fitted(source: AnimationLibrary, root: Node) -> AnimationLibrary:
	var place := root.get_path_to(_skeleton)
	var paths := {}
	for index in bones.size():
		paths[_data.bones[index].track] = "%s:%s" % [place, _skeleton.get_bone_name(bones[index])]
	var key: String = _data.digest + str(paths.values()).sha256_text()
	for each: String in _made.keys():
		if _made[each].get_ref() == null:
			_made.erase(each)
	if key in _made:
		return _made[key].get_ref()
	var library := AnimationLibrary.new()
	for animation in source.get_animation_list():
		var once: Animation = source.get_animation(animation).duplicate()
		for track in once.get_track_count():
			var bone := String(once.track_get_path(track).get_concatenated_subnames())
			if bone in paths:
				once.track_set_path(track, paths[bone])
		var looping: Animation = once.duplicate()
		once.loop_mode = Animation.LOOP_NONE
		looping.loop_mode = Animation.LOOP_LINEAR
		library.add_animation(animation, once)
		library.add_animation(animation + LOOPING, looping)
	_made[key] = weakref(library)
	return library


## Adds the index of [param bone] to [member bones], or returns why it has none.
func _find(bone: Dictionary) -> String:
	var parent: int = bones[bone.parent] if bone.parent >= 0 else -1
	var siblings := (
		_skeleton.get_bone_children(parent) if parent >= 0 else _skeleton.get_parentless_bones()
	)
	var named: Array[int] = []
	for spelling: String in [bone.track, bone.id]:
		var index := _skeleton.find_bone(spelling)
		if index >= 0:
			named.append(index)
	# Godot numbers a bone whose name another bone or a node has taken.
	var stem: String = bone.name.replace(":", "_").replace("/", "_")
	var numbered := Array(siblings).filter(_is_called.bind(stem))
	var why := ""
	for index: int in named + numbered:
		if index in siblings and index not in bones:
			var difference := _difference(bone, _skeleton.get_bone_rest(index))
			if difference.is_empty():
				bones.append(index)
				return ""
			why = why if why else difference
	if why:
		return why
	if named.is_empty() or named[0] in bones:
		return 'the skeleton has no bone "%s"' % bone.name
	var parents := [_called(_skeleton.get_bone_parent(named[0])), _called(parent)]
	return '"%s" hangs from %s, and in the library from %s' % ([bone.name] + parents)


func _is_called(index: int, stem: String) -> bool:
	var called := _skeleton.get_bone_name(index)
	var number := called.trim_prefix(stem + "_")
	return called == stem or (number != called and number.is_valid_int())


func _called(index: int) -> String:
	return '"%s"' % _skeleton.get_bone_name(index) if index >= 0 else "nothing"


static func _difference(bone: Dictionary, rest: Transform3D) -> String:
	var turn := Quaternion(bone.rotation[0], bone.rotation[1], bone.rotation[2], bone.rotation[3])
	var basis := Basis(turn.normalized()) * Basis.from_scale(_vector(bone.scale))
	var distance := rest.origin.distance_to(_vector(bone.position))
	var stretch := (rest.basis.get_scale() - basis.get_scale()).abs()
	var most := stretch[stretch.max_axis_index()]
	var angle := _angle(rest.basis, basis)
	if distance <= TOLERANCE and angle <= TOLERANCE and most <= TOLERANCE:
		return ""
	var figures := [bone.name, distance * 1000.0, rad_to_deg(angle)]
	var text := 'at rest, "%s" differs by %.1f mm and %.2f degrees' % figures
	return text + (", and in scale by %.3f" % most if most > TOLERANCE else "")


## By the chord: in float32, the arc cosine of Quaternion.angle_to is out by nearly the tolerance.
static func _angle(a: Basis, b: Basis) -> float:
	if a.determinant() == 0.0 or b.determinant() == 0.0:
		return 0.0  # a bone of no size has no direction; its scale is still compared
	var p := a.get_rotation_quaternion()
	var q := b.get_rotation_quaternion()
	return 4.0 * asin(minf((p - q).length(), (p + q).length()) / 2.0)


static func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
