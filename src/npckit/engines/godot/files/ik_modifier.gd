extends SkeletonModifier3D
## Where a character's IK comes among its skeleton's modifiers. `ik.gd` does the work.

var modify: Callable


func _process_modification_with_delta(_delta: float) -> void:
	if modify.is_valid():
		modify.call()
