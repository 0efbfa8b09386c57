// Imports a project's files, and a GLB as glTFast's source shows that it does in the editor: as
// read-only assets with X negated and V flipped, whose clips all loop.
using System;
using System.IO;
using System.Linq;
using System.Text;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

class Importer
{
    string path;
    byte[] bytes;
    object root;
    int binary;
    Material[] materials;

    // `glbs` is "mecanim", "legacy", or "none" for a project without glTFast.
    public static void ImportAll(string glbs)
    {
        foreach (string found in Directory.GetFiles(".", "*", SearchOption.AllDirectories).OrderBy(each => each))
        {
            var importer = new Importer { path = found.Substring(2).Replace('\\', '/') };
            if (found.EndsWith(".json")) importer.Add(new TextAsset { text = File.ReadAllText(found) });
            if (found.EndsWith(".png")) importer.Add(new Texture2D());
            if (found.EndsWith(".glb") && glbs != "none") importer.Model(glbs == "legacy");
        }
    }

    T Add<T>(T asset) where T : Object
    {
        asset.imported = true;
        asset.hideFlags = HideFlags.NotEditable;
        return AssetDatabase.Add(asset, path);
    }

    void Model(bool legacy)
    {
        bytes = File.ReadAllBytes(path);
        binary = 28 + BitConverter.ToInt32(bytes, 12);
        root = Json.Parse(Encoding.UTF8.GetString(bytes, 20, binary - 28));
        materials = root.All("materials").Select(each => Add(new Material { name = (string)each.At("name"), map = Add(new Texture2D()) })).ToArray();
        var scene = new GameObject("Scene");
        scene.children.AddRange(root.All("scenes")[0].All("nodes").Select(Node));
        if (root.All("animations").Any() && !legacy) scene.AddComponent<Animator>();
        Add(scene);
        foreach (object each in root.All("animations"))
        {
            float seconds = each.All("samplers").Max(sampler => Read(sampler.At("input")).Last()[0]);
            Add(new AnimationClip { name = (string)each.At("name"), seconds = seconds, loops = true, legacy = legacy });
        }
    }

    GameObject Node(object index)
    {
        object node = root.All("nodes")[index.Int()];
        var made = new GameObject((string)node.At("name"));
        float[] place = node.All("translation").Select(Convert.ToSingle).ToArray();
        if (place.Any()) made.transform.position = new Vector3(-place[0], place[1], place[2]);
        made.children.AddRange(node.All("children").Select(Node));
        if (node.At("mesh") == null) return made;
        foreach (object primitive in root.All("meshes")[node.At("mesh").Int()].All("primitives"))
        {
            GameObject holder = made;
            if (made.GetComponent<Renderer>() != null) made.children.Add(holder = new GameObject(made.name + "_" + made.children.Count));
            Mesh mesh = Add(Surface(primitive));
            if (node.At("skin") != null) holder.AddComponent<SkinnedMeshRenderer>().sharedMesh = mesh;
            else holder.AddComponent<MeshFilter>().sharedMesh = mesh;
            (holder.GetComponent<Renderer>() ?? holder.AddComponent<Renderer>()).sharedMaterials = new[] { materials[primitive.At("material").Int()] };
        }
        return made;
    }

    Mesh Surface(object primitive)
    {
        Func<string, float[][]> read = name => Read(primitive.At("attributes").At(name));
        return new Mesh
        {
            vertexCount = read("POSITION").Length,
            painted = read("COLOR_0").Select(c => new Color(c[0], c[1], c[2], c.Length > 3 ? c[3] : 1)).ToArray(),
            uvSets = Enumerable.Range(0, 4).Select(set => read("TEXCOORD_" + set).Select(uv => new Vector2 { x = uv[0], y = 1 - uv[1] }).ToArray()).ToArray(),
            indices = Read(primitive.At("indices")).Select(each => (int)each[0]).ToArray(),
        };
    }

    float[][] Read(object index)
    {
        if (index == null) return new float[0][];
        object accessor = root.All("accessors")[index.Int()];
        object view = root.All("bufferViews")[accessor.At("bufferView").Int()];
        string shape = (string)accessor.At("type");
        int width = shape == "SCALAR" ? 1 : shape[3] - '0', kind = accessor.At("componentType").Int();
        var data = new BinaryReader(new MemoryStream(bytes) { Position = binary + view.At("byteOffset").Int() + accessor.At("byteOffset").Int() });
        Func<int, float> next = _ => kind == 5126 ? data.ReadSingle() : kind == 5123 ? data.ReadUInt16() : data.ReadUInt32();
        return Enumerable.Range(0, accessor.At("count").Int()).Select(_ => Enumerable.Range(0, width).Select(next).ToArray()).ToArray();
    }
}
