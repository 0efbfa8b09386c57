using System;
using UnityEngine;

// The shape of npckit-characters.json, which JsonUtility reads by the names of these fields.
namespace Npckit.Editor
{
    [Serializable]
    class CastData
    {
        public int format_version;
        public string digest;
        public CharacterData[] characters;
        public ModelData[] models;
    }

    [Serializable]
    class CharacterData
    {
        public string id, name, model;
        public TintData[] tints;
        public ControllerData controller;
    }

    [Serializable]
    class ModelData
    {
        public string id;
        public float height;
        public Vector3 facing;
        public NpcClip[] clips;
        public AssetData[] assets;
        public NpcEvent[] events;
        public NpcGait[] gaits;
        public NpcSocket[] sockets;
    }

    // A clip to make, as a copy of the GLB's clip `source`.
    [Serializable]
    class AssetData
    {
        public string name, source;
        public bool loop;
        public MarkData[] marks;
    }

    // The model's event number `index`, `time` seconds into a clip.
    [Serializable]
    class MarkData
    {
        public float time;
        public int index;
    }

    // A material's linear `factor`, and a new `texture` or a `ramp` for its vertex colours. The
    // ramp has rows from the top, and for each texel a linear colour and how much of it to use.
    [Serializable]
    class TintData
    {
        public string material, texture;
        public Color factor;
        public float[] ramp;
        public int rampWidth, uvSet;
    }

    [Serializable]
    class ControllerData
    {
        public int initial;
        public ParameterData[] parameters;
        public string[] events;
        public StateData[] states;
    }

    [Serializable]
    class ParameterData
    {
        public string name, type;
        public float value;
    }

    // It plays the model's gait number `gait` or, if that is -1, the clip `asset`.
    [Serializable]
    class StateData
    {
        public string name, asset;
        public int gait;
        public TransitionData[] transitions;
    }

    // An `exitTime` of 0 is none.
    [Serializable]
    class TransitionData
    {
        public int to;
        public float fade, exitTime;
        public TestData[] tests;
    }

    [Serializable]
    class TestData
    {
        public string mode, parameter;
        public float threshold;
    }
}
