"""Write a small animated torus as plain glTF and as the reference encoders compress it. Needs bpy and gltfpack."""

import subprocess

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.mesh.primitive_torus_add(major_segments=7, minor_segments=5)
bpy.ops.object.shade_smooth()
torus = bpy.context.object
# Without a texture, gltfpack drops the texture coordinates.
material = bpy.data.materials.new("paint")
texture = material.node_tree.nodes.new("ShaderNodeTexImage")
texture.image = bpy.data.images.new("paint", 1, 1)
material.node_tree.links.new(texture.outputs["Color"], material.node_tree.nodes["Principled BSDF"].inputs["Base Color"])
torus.data.materials.append(material)
for frame in (0, 12):
    torus.rotation_euler, torus.location = (frame / 12, 0, frame / 24), (frame / 6, 0, 0)
    torus.keyframe_insert("rotation_euler", frame=frame)
    torus.keyframe_insert("location", frame=frame)

bpy.ops.export_scene.gltf(filepath="torus.glb")
bpy.ops.export_scene.gltf(filepath="torus-draco.glb", export_draco_mesh_compression_enable=True)
for name, flags in {"ext": ["-cc", "-ce", "ext", "-vpf"], "khr": ["-cz", "-ce", "khr"]}.items():
    subprocess.run(["gltfpack", "-i", "torus.glb", "-o", f"torus-meshopt-{name}.glb", "-af", "24", *flags], check=True)
