// Apart from environment.ts, so that a peer's thread does not load the engine.
export const PAYLOAD_CHARACTERS = 256;
export const TRANSFORM_OPERATIONS = 64;
