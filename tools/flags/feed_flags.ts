// The flags of `feed`, and the trial that they ask for.

import { InputError } from "../../engine/base/errors.ts";
import { oneOf, parseAmount, parseDurationMs, positive } from "../../engine/base/quantity.ts";
import { isAddress } from "../../engine/base/url.ts";
import { durationMsOf, rowsIn, type Step } from "../../engine/load/timetable.ts";
import type { Rates } from "../../engine/load/trial/plan.ts";
import { TIME_UNITS } from "../../engine/tables/time_parser.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { option, type Parsed, text } from "../cli/arguments.ts";
import { loadFlags, paramsOf, parseRate, requestOf } from "./load_flags.ts";

const MAX_STEPS = 50;

type Load = { rates: Rates; steps?: undefined } | { steps: Step[]; rates?: undefined };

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

/** One rate, a ramp, or steps of either. */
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

export const feedFlags = {
  ...loadFlags,
  rate: option("Rows a second, a ramp such as 1k..50k, or steps such as 100:5s,500:3s", "N", parseLoad),
  duration: option(
    "How long to measure (default 5s; with --time-field, the whole file)",
    "TIME",
    positive(parseDurationMs),
  ),
  warmup: option("Load that is offered first and left out", "TIME", parseDurationMs, "1s"),
  timeField: option("Replay at the times in this field, or in DATE,TIME", "NAME", text),
  timeUnit: option(
    "What a number in that field counts, if not what its size suggests",
    "s|ms|us|ns|days",
    oneOf(...TIME_UNITS),
  ),
  speed: option(
    "With --time-field, so many times faster than it happened",
    "N",
    (value, label) => parseRate(value.replace(/x$/i, ""), label),
    "1",
  ),
  profile: option("Profile a module or a job under the load", "cpu", oneOf("cpu")),
};

export function feedRequestOf(args: Parsed<typeof feedFlags>): TrialRequest {
  const { timeField, target } = args;
  const { rates, steps } = args.rate ?? {};
  if (steps && args.duration !== undefined)
    throw new InputError("The steps of --rate have their own times. Leave out --duration.");
  if (timeField !== undefined && args.arrivals === "poisson")
    throw new InputError("--time-field sets the gaps between rows itself. Leave out --arrivals.");
  const durationMs = steps ? durationMsOf(steps) : (args.duration ?? (timeField ? null : 5000));
  const request = { ...requestOf(args, args.warmup, durationMs), rates, params: paramsOf(args.p) };
  request.plan.steps = steps;
  if ((args.rate === undefined) === (timeField === undefined))
    throw new InputError("Give either --rate N, or --from FILE with --time-field NAME.");
  if (timeField !== undefined && request.from === undefined)
    throw new InputError("--time-field needs the file to replay. Name it with --from.");
  if (args.profile && (target === undefined || isAddress(target)))
    throw new InputError("--profile sees only a module or a job file. Export the program's pipeline from a module.");
  if (request.from && timeField) {
    const fields = timeField.split(",").map((name) => name.trim());
    request.from.timing = { fields, speed: args.speed, dateOrder: args.dateOrder, unit: args.timeUnit };
  }
  return request;
}
