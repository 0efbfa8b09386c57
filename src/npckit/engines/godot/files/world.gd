extends RefCounted
## What an export has beside its characters: behaviours, cues, props and the sizes of models.

const FILE: JSON = preload("world.json")


## Gives the path of [param file], which is relative to the export's folder.
static func path_of(file: String) -> String:
	return FILE.resource_path.get_base_dir().get_base_dir().path_join(file)


## Reads the file as it is now, which a later export may have changed. Empty if it cannot be read.
static func read_again() -> Dictionary:
	var data: Variant = JSON.parse_string(FileAccess.get_file_as_string(FILE.resource_path))
	return data if data is Dictionary else {}


## Gives the id of each prop, by its name.
static func props() -> Dictionary:
	var found := {}
	for prop: Dictionary in FILE.data.props:
		found[prop.name] = prop.id
	return found


## Gives the character that [param who] is, or that it has as a body. Null if there is none.
static func character_of(who: Object) -> Node3D:
	var found: Variant = who.get(&"character") if &"character" in who else who
	return found if is_instance_valid(found) and found is Node3D and &"finishes" in found else null


## Tells whether [param known] has [param wanted]. If not, it prints an error that lists them.
static func has(kind: String, wanted: String, known: Variant) -> bool:
	if wanted not in known:
		var names: Array = known.keys() if known is Dictionary else known
		push_error('npckit: there is no %s "%s"; there are %s' % [kind, wanted, names])
	return wanted in known
