"""OGRE meshes and skeletons, binary and XML."""
