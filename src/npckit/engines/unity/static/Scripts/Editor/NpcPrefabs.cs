using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Npckit.Editor
{
    /// <summary>Makes a model's clips, and the prefabs of the characters who share it.</summary>
    static class NpcPrefabs
    {
        public static string PathOf(CharacterData character)
        {
            return NpcAssets.Root + "/" + character.id + "/" + character.id + ".prefab";
        }

        public static void Build(string export, ModelData model, IEnumerable<CharacterData> characters)
        {
            string glb = export + "/Models/" + model.id + ".glb";
            var source = AssetDatabase.LoadAssetAtPath<GameObject>(glb);
            if (source == null)
                throw new NpcException(glb + " was not imported as a model. Install glTFast (com.unity.cloud.gltfast) in the Package Manager.");
            Dictionary<string, AnimationClip> clips = Clips(glb, model);
            foreach (NpcClip clip in model.clips) clip.clip = clips[clip.asset];
            foreach (CharacterData character in characters)
            {
                GameObject root = Object.Instantiate(source);
                try
                {
                    string folder = NpcAssets.Folder(NpcAssets.Root + "/" + character.id);
                    root.name = character.id;
                    Equip(root, character, model, clips, folder);
                    NpcTints.Apply(root, character.tints, export, folder);
                    if (PrefabUtility.SaveAsPrefabAsset(root, PathOf(character)) == null)
                        throw new NpcException(PathOf(character) + " could not be saved. The Console says why.");
                }
                finally
                {
                    Object.DestroyImmediate(root);
                }
            }
        }

        // Imported clips are read-only, and glTFast makes them all loop, so these are copies.
        static Dictionary<string, AnimationClip> Clips(string glb, ModelData model)
        {
            AnimationClip[] imported = AssetDatabase.LoadAllAssetsAtPath(glb).OfType<AnimationClip>().ToArray();
            var made = new Dictionary<string, AnimationClip>();
            foreach (AssetData asset in model.assets)
            {
                AnimationClip source = imported.FirstOrDefault(each => each.name == asset.source);
                if (source == null || source.legacy)
                    throw new NpcException(glb + " has no Mecanim clip " + asset.source + ". Select it, choose glTFast's importer with Animation set to Mecanim, and apply.");
                AnimationClip clip = Object.Instantiate(source);
                clip.wrapMode = asset.loop ? WrapMode.Loop : WrapMode.ClampForever;
                AnimationClipSettings settings = AnimationUtility.GetAnimationClipSettings(clip);
                settings.loopTime = asset.loop;
                AnimationUtility.SetAnimationClipSettings(clip, settings);
                AnimationUtility.SetAnimationEvents(clip, asset.marks.Select(mark => new AnimationEvent
                {
                    time = mark.time,
                    functionName = "OnNpcEvent",
                    stringParameter = model.events[mark.index].name,
                    intParameter = mark.index,
                    messageOptions = SendMessageOptions.DontRequireReceiver,
                }).ToArray());
                made[asset.name] = NpcAssets.Save(clip, NpcAssets.Root + "/" + model.id + "/Clips", asset.name, ".anim");
            }
            return made;
        }

        static void Equip(GameObject root, CharacterData character, ModelData model, Dictionary<string, AnimationClip> clips, string folder)
        {
            // The paths in glTFast's clips start at the model's root, so the Animator must be there.
            Animator animator = root.GetComponent<Animator>();
            if (animator == null) animator = root.AddComponent<Animator>();
            animator.applyRootMotion = false;
            ControllerData controller = character.controller;
            if (controller.states.Length > 0)
                animator.runtimeAnimatorController = NpcControllers.Build(folder + "/" + character.id + ".controller", controller, model.gaits, clips);

            Transform[] nodes = root.GetComponentsInChildren<Transform>(true);
            foreach (NpcSocket socket in model.sockets)
            {
                socket.place = nodes.LastOrDefault(node => node.name == socket.node);
                if (socket.place == null)
                    throw new NpcException(model.id + ".glb has no node for the socket " + socket.name + ". Reset its import settings.");
            }
            NpcCharacter npc = root.AddComponent<NpcCharacter>();
            npc.characterName = character.name;
            npc.facing = model.facing;
            npc.clips = model.clips;
            npc.sockets = model.sockets;
            npc.events = model.events;
            npc.gaits = model.gaits;
            npc.messages = controller.events;
            npc.watchesEnds = controller.parameters.Any(each => each.name == NpcCharacter.EndedParameter);
        }
    }
}
