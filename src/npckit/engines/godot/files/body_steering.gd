extends RefCounted
## How a body speeds up, turns and slows down. It knows nothing of the world.

## Seconds to the full rate of turn, and the rate, for each radian left, at which a turn ends.
const SPIN_UP := 0.15
const EASE := 12.0
## Metres a second squared that its feet can push sideways in a curve.
const GRIP := 7.0
## A standing body turns for more than the first angle, and down to the second.
const NOTICED := deg_to_rad(12.0)
const FACED := deg_to_rad(1.0)
## It has its whole pace within the first angle of its way, and none beyond the second. From a
## stand it sets off within the third.
const AHEAD := deg_to_rad(25.0)
const BEHIND := deg_to_rad(100.0)
const SETS_OFF := deg_to_rad(45.0)
## Of its acceleration: how hard it plans to brake, and how hard it can.
const PLANNED := 0.9
const HARDEST := 2.0

## Metres a second in the world, and radians a second to the left.
var velocity := Vector3.ZERO
var spin := 0.0
## Whether it means to keep going, rather than to stand or to come to a stand.
var going := false
## The limits, in metres, seconds and radians. A [member fixed] pace is a clip's that is not paced.
var pace := 0.0
var acceleration := 0.0
var turn_rate := 0.0
var fixed := false


## Turns from [param heading] towards [param aim]. Unless that is its [param way], near enough will do.
func turn(heading: float, aim: float, delta: float, way := false) -> void:
	var error := angle_difference(heading, aim)
	if not (going or way) and absf(error) < (FACED if spin else NOTICED):
		error = 0.0
	var hastening := turn_rate / SPIN_UP
	var rate := minf(_most_spin(), sqrt(hastening * absf(error)))
	rate = minf(rate, absf(error) * minf(EASE, 1.0 / delta))
	spin = move_toward(spin, signf(error) * rate, hastening * delta)


## Goes where it faces, as far as that serves to reach the point [param to], which is relative to it.
## It must stand after [param left] metres.
func advance(heading: float, to: Vector3, left: float, delta: float) -> void:
	var flat := Vector2(to.z, to.x)
	var error := absf(angle_difference(heading, flat.angle())) if flat else 0.0
	var speed := pace * smoothstep(BEHIND, AHEAD, error)
	# Any faster, and it would circle the point.
	speed = minf(speed, _most_spin() * to.length() / maxf(2.0 * sin(error), 1e-6))
	if fixed:
		speed = pace if speed > pace / 2.0 and (going or error < AHEAD) else 0.0
	elif not velocity and error > SETS_OFF:
		speed = 0.0
	var way := Vector3(0.0, to.y, flat.length()).normalized()
	velocity = velocity.rotated(Vector3.UP, spin * delta)
	go(way.rotated(Vector3.UP, heading + spin * delta), speed, left, delta)


## Goes along the unit vector [param way], whichever way it faces.
func go(way: Vector3, speed: float, left: float, delta: float) -> void:
	var notch := PLANNED * acceleration * delta
	var stoppable := notch * (sqrt(0.25 + 2.0 * left / (notch * delta)) - 0.5)
	going = speed > 0.0 and (stoppable >= speed or stoppable > velocity.length())
	var wanted := way * minf(speed, stoppable)
	var slows := wanted.length_squared() < velocity.length_squared()
	velocity = velocity.move_toward(wanted, acceleration * delta * (HARDEST if slows else 1.0))


## Comes to a stand within [param seconds].
func halt(seconds: float, delta: float) -> void:
	var kept := maxf(1.0 - delta / seconds, 0.0) if seconds > 0.0 else 0.0
	velocity *= kept
	spin *= kept
	going = false


func _most_spin() -> float:
	return minf(turn_rate, GRIP / maxf(velocity.length(), 1e-6))
