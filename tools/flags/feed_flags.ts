// What `feed --rate` takes: one rate, a ramp, or steps of either.

import { InputError } from "../../engine/base/errors.ts";
import { parseAmount, parseDurationMs, positive } from "../../engine/base/quantity.ts";
import { rowsIn, type Step } from "../../engine/load/timetable.ts";
import type { Rates } from "../../engine/load/trial/plan.ts";
import { parseRate } from "./load_flags.ts";

const MAX_STEPS = 50;

export type Load = { rates: Rates; steps?: undefined } | { steps: Step[]; rates?: undefined };

function parseStep(given: string, label: string): Step {
  const [rates, duration, ...more] = given.split(":");
  if (duration === undefined || more.length > 0)
    throw new InputError(`${label} needs RATE:TIME for each step, such as 100:5s,500:3s, not "${given}".`);
  const [from, to = from] = rates.split(/\.\.(.*)/);
  return {
    from: parseAmount(from, label),
    to: parseAmount(to, label),
    durationMs: positive(parseDurationMs)(duration, `A step's time in ${label}`),
  };
}

export function parseLoad(given: string, label: string): Load {
  if (!given.includes(":")) {
    const [from, to = from] = given.split(/\.\.(.*)/);
    return { rates: [from === to ? parseRate(from, label) : parseAmount(from, label), parseRate(to, label)] };
  }
  const steps = given.split(",").map((step) => parseStep(step, label));
  if (steps.length > MAX_STEPS)
    throw new InputError(
      `${label} takes up to ${MAX_STEPS} steps. For a finer shape, replay a file with --time-field.`,
    );
  if (rowsIn(steps) === 0) throw new InputError(`${label} needs a step with a rate above 0.`);
  return { steps };
}
