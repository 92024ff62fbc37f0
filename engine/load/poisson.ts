// Random gaps between rows, as independent users make them, around any timetable's rate.
import { seededRandom } from "../stats/random.ts";
import { firstNotDue, type Timetable } from "./timetable.ts";

/** Each block of so many rows spans what it would at even gaps. So a trial has its exact rows, and memory stays flat. */
const BLOCK_ROWS = 16_384;

/** `even` must answer for an index that is not whole. */
export function poisson(even: Timetable, rows: number, seed: number): Timetable {
  const recent = new Map<number, Float64Array>();

  /** Where each row of a block stands among the even rows. */
  function placesOf(block: number): Float64Array {
    const known = recent.get(block);
    if (known !== undefined) return known;
    const random = seededRandom(seed + 1_000_003 * block);
    const gap = (): number => -Math.log(1 - random());
    const first = block * BLOCK_ROWS;
    const sums = new Float64Array(Math.min(BLOCK_ROWS, rows - first));
    for (let at = 0; at < sums.length; at++) sums[at] = (sums[at - 1] ?? 0) + gap();
    // The last block ends at its last even row, after which a timetable need not answer.
    const span = first + sums.length < rows ? sums.length : sums.length - 1;
    const scale = span / (sums[sums.length - 1] + gap());
    const places = sums.map((sum) => first + sum * scale);
    if (recent.size > 2) recent.clear();
    recent.set(block, places);
    return places;
  }

  const dueUs = (index: number): number => even.dueUs(placesOf(Math.floor(index / BLOCK_ROWS))[index % BLOCK_ROWS]);
  return {
    dueUs,
    rowsDue(elapsedUs) {
      const lastEven = Math.max(0, Math.min(rows, even.rowsDue(elapsedUs)) - 1);
      const blockStart = lastEven - (lastEven % BLOCK_ROWS);
      return firstNotDue(dueUs, elapsedUs, blockStart, Math.min(rows, blockStart + BLOCK_ROWS));
    },
  };
}
