// One live comparison of a body with itself, slowed by a known amount.
import { fileURLToPath } from "node:url";
import type { Calibration } from "../../engine/formats/calibration.ts";
import { InputError } from "../../engine/formats/input_error.ts";
import { sidesOf } from "../../engine/harness/select.ts";
import { measurePaired, type PairedOptions } from "./paired.ts";

export const PLANTED_BODIES = ["arithmetic", "json", "async"];

export async function plantedTrial(
  body: string,
  percent: number,
  burst: number,
  options: PairedOptions,
): Promise<Calibration["trials"][number]> {
  const file = fileURLToPath(new URL("../../engine/harness/planted_bodies.ts", import.meta.url));
  const [side] = sidesOf([{ folder: process.cwd(), file, line: 1, name: body, options: { mode: "avgt" } }]);
  const { rows, results, elapsedMs } = await measurePaired(
    [0, percent].map((percent) => ({ ...side, params: { percent, burst } })),
    options,
  );
  const failure = results.find((result) => result.failure)?.failure;
  if (failure) throw new InputError(`Cannot calibrate: a fork failed, as ${failure.cause}.`);
  const [[{ verdict, change_percent, interval_percent, threshold_percent }]] = rows;
  return {
    body,
    planted_percent: percent,
    threshold_percent,
    verdict,
    change_percent,
    interval_percent,
    elapsed_ms: Math.round(elapsedMs),
  };
}
