// Rows that are a function of their index and a seed, for the driver and for the engine's `generated` source.
import { mix } from "../../base/hash.ts";
import { seededRandom } from "../../stats/random.ts";

const pools = new Map<string, string[]>();

/** Random lower-case texts for generated rows to share. Their number is a power of two: 256, or fewer if they are long. */
export function payloadPool(seed: number, characters: number): string[] {
  const random = seededRandom(seed);
  const count = 2 ** Math.max(0, Math.min(8, Math.floor(Math.log2(2 ** 20 / characters))));
  const text = (): string =>
    Buffer.alloc(characters)
      .map(() => 97 + random() * 26)
      .toString();
  const pool = pools.get(`${seed} ${characters}`) ?? Array.from({ length: count }, text);
  if (pools.size < 16) pools.set(`${seed} ${characters}`, pool);
  return pool;
}

export const DEFAULT_SHAPE = { seed: 1, payloadCharacters: 256, keys: 1000, skew: 0 };
const VALUES = 1000;

/**
 * The code of each field, so that the engine can leave out those that a job does not want. `prelude` comes first,
 * where `id` is the row's index and the names of `scope` are known.
 */
export function generatedCode({ seed, payloadCharacters, keys, skew }: typeof DEFAULT_SHAPE) {
  const payloads = payloadPool(seed, payloadCharacters);
  const skewedKey = `Math.floor(${keys} * ((bits >>> 0) / 2 ** 32) ** ${1 / (1 - skew)})`;
  return {
    scope: { mix, payloads },
    prelude: `const bits = mix(id ^ ${mix(seed)});`,
    fields: {
      id: "id",
      key: skew === 0 ? `(bits >>> 1) % ${keys}` : skewedKey,
      value: `(bits >>> 12) % ${VALUES}`,
      payload: `payloads[id & ${payloads.length - 1}]`,
    },
  };
}
