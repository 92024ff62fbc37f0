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
