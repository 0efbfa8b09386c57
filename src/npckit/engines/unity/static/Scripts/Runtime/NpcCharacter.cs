using System;
using UnityEngine;

namespace Npckit
{
    /// <summary>
    /// Paces a character's gait by its Animator's `speed`, and gives its events, sockets and clips.
    /// Parameters and triggers are set on the Animator itself.
    /// </summary>
    [RequireComponent(typeof(Animator))]
    [DefaultExecutionOrder(1000)] // after the scripts that set `speed`
    public class NpcCharacter : MonoBehaviour
    {
        public const string EndedParameter = "npckit ended";
        const float SecondsToIdle = 0.2f;

        public string characterName;
        /// <summary>The way that the model faces, in its own space.</summary>
        public Vector3 facing;
        public NpcClip[] clips = new NpcClip[0];
        public NpcSocket[] sockets = new NpcSocket[0];
        [HideInInspector] public NpcEvent[] events = new NpcEvent[0];
        [HideInInspector] public NpcGait[] gaits = new NpcGait[0];
        // The controller's events: triggers that last for one frame.
        [HideInInspector] public string[] messages = new string[0];
        [HideInInspector] public bool watchesEnds;

        /// <summary>Raised when a clip passes one of its events.</summary>
        public event Action<NpcEvent> Fired;

        Animator animator;

        /// <summary>The socket of that name, or null.</summary>
        public Transform Socket(string socketName)
        {
            NpcSocket found = Array.Find(sockets, each => each.name == socketName);
            return found == null ? null : found.place;
        }

        /// <summary>The clip of that name, or null.</summary>
        public NpcClip Clip(string clipName)
        {
            return Array.Find(clips, each => each.name == clipName);
        }

        void Awake()
        {
            animator = GetComponent<Animator>();
        }

        void Update()
        {
            if (!animator.isActiveAndEnabled) return;
            foreach (NpcGait gait in gaits)
            {
                float speed = animator.GetFloat("speed"), level, cadence;
                if (speed > 0)
                {
                    gait.Pace(speed, out level, out cadence);
                }
                else
                {
                    level = Mathf.Min(animator.GetFloat(gait.levelParameter), 0);
                    level = Mathf.Max(level - Time.deltaTime / SecondsToIdle, -1);
                    cadence = gait.idleCadence;
                }
                animator.SetFloat(gait.levelParameter, level);
                animator.SetFloat(gait.cadenceParameter, cadence);
            }
            if (watchesEnds)
            {
                AnimatorStateInfo state = animator.IsInTransition(0)
                    ? animator.GetNextAnimatorStateInfo(0)
                    : animator.GetCurrentAnimatorStateInfo(0);
                animator.SetBool(EndedParameter, state.normalizedTime >= 1);
            }
        }

        void LateUpdate()
        {
            if (!animator.isActiveAndEnabled) return;
            foreach (string message in messages) animator.ResetTrigger(message);
        }

        // Every animation event calls this, so that no name from a file is ever that of a method.
        void OnNpcEvent(AnimationEvent mark)
        {
            if (Fired == null) return;
            NpcEvent fired = events[mark.intParameter];
            if (fired.gait >= 0)
            {
                // Each clip of a blend has its own footsteps, and only one may be heard.
                float level = animator.GetFloat(gaits[fired.gait].levelParameter);
                if (Mathf.Max(Mathf.RoundToInt(level), 1) != fired.level) return;
            }
            Fired(fired);
        }
    }
}
