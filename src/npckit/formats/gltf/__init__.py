"""glTF 2.0: .glb, .gltf and .vrm."""
