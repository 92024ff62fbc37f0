// Checkpoints hold state by subtask, so the subtask that a key belongs to must never change between releases.

/** MurmurHash3's finaliser: 32 well-mixed bits, signed. */
export function mix(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

export function hashOf(value: unknown, seed = 0): number {
  if (typeof value === "number" && (value | 0) === value) return mix(value ^ seed);
  const text = typeof value === "string" ? value : String(JSON.stringify(value));
  let hash = 0x811c9dc5 ^ seed;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return mix(hash);
}
