using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Npckit.Editor
{
    /// <summary>Gives a character its own copies of what its tint changes in a shared model.</summary>
    static class NpcTints
    {
        // The same in all of glTFast's shaders.
        const string Map = "baseColorTexture", Factor = "baseColorFactor";

        public static void Apply(GameObject root, TintData[] tints, string export, string folder)
        {
            var made = new Dictionary<TintData, Material>();
            int meshes = 0;
            foreach (Renderer renderer in root.GetComponentsInChildren<Renderer>(true))
            {
                Material[] materials = renderer.sharedMaterials;
                var skin = renderer as SkinnedMeshRenderer;
                Mesh painted = null;
                for (int slot = 0; slot < materials.Length; slot++)
                {
                    TintData tint = tints.FirstOrDefault(each => each.material == materials[slot].name);
                    if (tint == null) continue;
                    if (!made.ContainsKey(tint))
                        made[tint] = NpcAssets.Save(Tinted(materials[slot], tint, export), folder, "tint" + made.Count, ".mat");
                    materials[slot] = made[tint];
                    if (tint.ramp.Length == 0) continue;
                    if (painted == null)
                        painted = Object.Instantiate(skin != null ? skin.sharedMesh : renderer.GetComponent<MeshFilter>().sharedMesh);
                    Paint(painted, slot, tint);
                }
                renderer.sharedMaterials = materials;
                if (painted == null) continue;
                painted = NpcAssets.Save(painted, folder, "mesh" + meshes++, ".asset");
                if (skin != null) skin.sharedMesh = painted;
                else renderer.GetComponent<MeshFilter>().sharedMesh = painted;
            }
            TintData lost = tints.FirstOrDefault(each => !made.ContainsKey(each));
            if (lost != null)
                throw new NpcException(root.name + " has no material " + lost.material + " to tint. Reset its model's import settings.");
        }

        static Material Tinted(Material source, TintData tint, string export)
        {
            if (!source.HasProperty(Factor))
                throw new NpcException("the material " + source.name + " cannot be tinted. Choose glTFast's importer for its model.");
            var material = new Material(source);
            // With a ramp, the factor moves into the vertex colours.
            material.SetColor(Factor, tint.ramp.Length > 0 ? new Color(1, 1, 1, tint.factor.a) : tint.factor.gamma);
            if (tint.texture == "") return material;

            string path = export + "/" + tint.texture;
            var importer = AssetImporter.GetAtPath(path) as TextureImporter;
            if (importer == null) throw new NpcException(path + " is missing. Export the characters again.");
            // As glTFast has the model's own: compression would mix the cells of a palette.
            Texture own = source.GetTexture(Map);
            importer.textureType = TextureImporterType.Default;
            importer.textureCompression = TextureImporterCompression.Uncompressed;
            importer.npotScale = TextureImporterNPOTScale.None;
            importer.maxTextureSize = 8192;
            importer.filterMode = own.filterMode;
            importer.wrapModeU = own.wrapModeU;
            importer.wrapModeV = own.wrapModeV;
            importer.SaveAndReimport();
            material.SetTexture(Map, AssetDatabase.LoadAssetAtPath<Texture2D>(path));
            return material;
        }

        static void Paint(Mesh mesh, int subMesh, TintData tint)
        {
            Color[] colors = mesh.colors;
            if (colors.Length == 0) colors = Enumerable.Repeat(new Color(1, 1, 1, 1), mesh.vertexCount).ToArray();
            var uvs = new List<Vector2>();
            mesh.GetUVs(tint.uvSet, uvs);
            int width = tint.rampWidth, height = tint.ramp.Length / 4 / width;
            foreach (int vertex in mesh.GetIndices(subMesh).Distinct())
            {
                int column = Mathf.Clamp((int)(uvs[vertex].x * width), 0, width - 1);
                int row = Mathf.Clamp((int)((1 - uvs[vertex].y) * height), 0, height - 1); // glTFast flips V
                int at = 4 * (row * width + column);
                for (int channel = 0; channel < 3; channel++)
                    colors[vertex][channel] = Mathf.Lerp(colors[vertex][channel] * tint.factor[channel], tint.ramp[at + channel], tint.ramp[at + 3]);
            }
            mesh.colors = colors;
        }
    }
}
