using System;
using UnityEngine;

namespace Npckit
{
    /// <summary>One of a character's clips.</summary>
    [Serializable]
    public class NpcClip
    {
        public string name;
        public AnimationClip clip;
        /// <summary>In seconds.</summary>
        public float duration;
        public bool loop;
        /// <summary>Metres a second at which to move the character while this plays.</summary>
        public float speed;
        /// <summary>Of that travel, in the prefab's own space.</summary>
        public Vector3 direction;
        [HideInInspector] public string asset;
    }

    /// <summary>A named moment of a clip.</summary>
    [Serializable]
    public class NpcEvent
    {
        public string name;
        /// <summary>What the recipe attached to it, as a JSON object.</summary>
        public string data;
        // The gait whose blend tree holds its clip, or -1, and the clip's level there.
        [HideInInspector] public int gait;
        [HideInInspector] public int level;
    }

    /// <summary>A named place to hang things.</summary>
    [Serializable]
    public class NpcSocket
    {
        public string name;
        public Transform place;
        [HideInInspector] public string node;
    }

    /// <summary>At `pace` metres a second, a cycle covers `length` metres at this `level`.</summary>
    [Serializable]
    public class NpcKnot
    {
        public float pace;
        public float length;
        public float level;
    }

    /// <summary>
    /// A blend tree. Its members are at the levels 0, 1 and so on, and last a second a cycle. The
    /// first is the idle's first pose; the idle itself is at level -1.
    /// </summary>
    [Serializable]
    public class NpcGait
    {
        public string levelParameter;
        public string cadenceParameter;
        public string idle;
        public float idleCadence;
        public string[] members;
        public NpcKnot[] knots;

        /// <summary>The blend, and the cycles a second, that cover `pace` metres a second.</summary>
        public void Pace(float pace, out float level, out float cadence)
        {
            int next = 1;
            while (next < knots.Length - 1 && knots[next].pace < pace) next++;
            NpcKnot slow = knots[next - 1], fast = knots[next];
            float share = Mathf.InverseLerp(slow.pace, fast.pace, pace);
            float length = Mathf.Lerp(slow.length, fast.length, share);
            level = Mathf.Lerp(slow.level, fast.level, share);
            cadence = length > 0 ? pace / length : fast.pace / fast.length;
        }
    }
}
