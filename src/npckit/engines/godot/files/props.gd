extends RefCounted
## What one character carries, and the sockets that it makes on first use for joints.

const World := preload("world.gd")
## On a prop: its carrier; and if it was made here, its scene, which then stays loaded.
const CARRIER := &"_npckit_carrier"
const SCENE := &"_npckit_scene"

var _character: Node3D
var _made: Dictionary[String, Node3D] = {}
var _carried := {}


func _init(character: Node3D) -> void:
	_character = character


## Gives the node that follows a joint, or the place of a standard name. Null if there is neither.
func place(socket: String) -> Node3D:
	var data: Dictionary = _character.description.data
	if socket not in _made:
		if socket not in data.places:
			World.has("socket", socket, data.sockets.merged(data.places))
			return null
		var facts: Dictionary = data.places[socket]
		var sockets := _character.get_node(^"Sockets")
		var holder := BoneAttachment3D.new()
		holder.use_external_skeleton = true
		holder.external_skeleton = NodePath("../" + str(sockets.get_path_to(_character.get_skeleton())))
		holder.bone_name = facts.bone
		_made[socket] = Marker3D.new()
		if "position" in facts:
			var turn: Array = facts.rotation
			_made[socket].position = Vector3(facts.position[0], facts.position[1], facts.position[2])
			_made[socket].quaternion = Quaternion(turn[0], turn[1], turn[2], turn[3]).normalized()
			_made[socket].scale = Vector3(facts.scale[0], facts.scale[1], facts.scale[2])
		holder.add_child(_made[socket])
		sockets.add_child(holder)
		if holder.is_inside_tree():
			holder.on_skeleton_update()
	return _made[socket]


## Gives what hangs at each socket, by its name.
func carried() -> Dictionary:
	var found := {}
	for socket: String in _carried:
		# The game may have freed it, or taken it.
		var node: Variant = _carried[socket]
		if is_instance_valid(node) and node.get_parent() == _character.get_socket(socket):
			found[socket] = node
	return found


## See the character's method of this name.
func attach(socket: String, prop: Variant) -> Node3D:
	var holder: Node3D = _character.get_socket(socket)
	var node := _node_of(prop) if holder else null
	if node == null:
		return null
	var carrier: Object = instance_from_id(node.get_meta(CARRIER, 0))
	var taken: Variant = carrier.attachments.find_key(node) if carrier else null
	if taken != null:
		carrier._props._take(taken)
	elif node.get_parent():
		node.get_parent().remove_child(node)
		node.position = Vector3.ZERO
		node.rotation = Vector3.ZERO
	detach(socket)
	node.set_meta(CARRIER, _character.get_instance_id())
	holder.add_child(node)
	_carried[socket] = node
	_character._redress()
	return node


## See the character's method of this name.
func detach(socket: String) -> Node3D:
	var node := _take(socket) if _character.get_socket(socket) else null
	if node and node.has_meta(SCENE):
		node.queue_free()
		return null
	return node


func _take(socket: String) -> Node3D:
	var node: Node3D = carried().get(socket)
	_carried.erase(socket)
	if node:
		node.get_parent().remove_child(node)
		_character._redress()
	return node


func _node_of(prop: Variant) -> Node3D:
	var is_name := typeof(prop) in [TYPE_STRING, TYPE_STRING_NAME]
	if is_name and not World.has("prop", prop, World.props()):
		return null
	var given: Variant = load(World.path_of("props/%s.glb" % World.props()[prop])) if is_name else prop
	if is_instance_valid(given) and given is PackedScene:
		var made: Node = given.instantiate()
		if made is Node3D:
			made.set_meta(SCENE, given)
			return made
		made.free()
	elif is_instance_valid(given) and given is Node3D:
		if given != _character and not given.is_ancestor_of(_character):
			return given
	push_error("npckit: a prop is a name, a PackedScene or another Node3D, not %s" % [prop])
	return null
