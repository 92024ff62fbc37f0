// The flags of `feed`, and the trial that they ask for.

import { InputError } from "../../engine/base/errors.ts";
import { oneOf, parseAmount, parseDurationMs, positive } from "../../engine/base/quantity.ts";
import { isAddress } from "../../engine/base/url.ts";
import { parseShard } from "../../engine/formats/shard.ts";
import { formatOf } from "../../engine/load/feeds/recorded/requests.ts";
import { durationMsOf, rowsIn, type Step } from "../../engine/load/timetable.ts";
import type { Rates, TrialPlan } from "../../engine/load/trial/plan.ts";
import { shownTime, TIME_UNITS, timeParser } from "../../engine/tables/time_parser.ts";
import { BROKERS } from "../../engine/targets/brokers/schemes.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { option, type Parsed, text } from "../cli/arguments.ts";
import { loadFlags, paramsOf, parseRate, requestOf } from "./load_flags.ts";

const MAX_STEPS = 50;
const FURTHEST_START_MS = 86_400_000;
/** For the last rows of a warm-up to come back before a set start. */
const AFTER_WARMUP_MS = 1000;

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
    "How long to measure (default 5s; at a file's own times, all of it)",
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
    "For a log, or with --time-field: so many times faster than it happened",
    "N",
    (value, label) => parseRate(value.replace(/x$/i, ""), label),
    "1",
  ),
  shard: option("Offer one part of the load, such as 2/8. save_result joins the parts", "I/N", parseShard),
  startAt: option("Begin measuring then, such as 2026-01-31T12:00:00Z. Shards need it", "TIME", (value, label) =>
    timeParser([value], { label })(value),
  ),
  profile: option("Profile a module or a job under the load", "cpu", oneOf("cpu")),
};

function startOf({ shard, startAt: atMs, warmup, target = "", serve }: Parsed<typeof feedFlags>): TrialPlan["start"] {
  if (shard !== undefined && (serve !== undefined || BROKERS.has(target.split(":")[0].toLowerCase())))
    throw new InputError(
      "Shards send to one running service. With --serve each would have its own, and behind a broker each would see the others' results.",
    );
  if (shard !== undefined && atMs === undefined)
    throw new InputError("Shards must begin together. Give each the same --start-at, a minute or so ahead.");
  if (atMs === undefined) return undefined;
  const aheadMs = atMs - Date.now();
  if (aheadMs < 0 || aheadMs > FURTHEST_START_MS) {
    const when = aheadMs < 0 ? "has passed, so this start would be late" : "is over a day ahead";
    throw new InputError(
      `--start-at ${shownTime(atMs)} ${when}. Give a time a minute or so ahead. One without a zone is UTC.`,
    );
  }
  return { atMs, warmupAtMs: atMs - warmup - AFTER_WARMUP_MS };
}

export async function feedRequestOf(args: Parsed<typeof feedFlags>): Promise<TrialRequest> {
  const { target } = args;
  const hasOwnTimes = args.rate === undefined && args.from !== undefined && (await formatOf(args.from)) !== undefined;
  const timeField = args.timeField ?? (hasOwnTimes ? "time" : undefined);
  const { rates, steps } = args.rate ?? {};
  if (steps && args.duration !== undefined)
    throw new InputError("The steps of --rate have their own times. Leave out --duration.");
  if (timeField !== undefined && args.arrivals === "poisson")
    throw new InputError("--time-field sets the gaps between rows itself. Leave out --arrivals.");
  const durationMs = steps ? durationMsOf(steps) : (args.duration ?? (timeField ? null : 5000));
  const request = { ...(await requestOf(args, args.warmup, durationMs)), rates, params: paramsOf(args.p) };
  request.plan.steps = steps;
  if ((args.rate === undefined) === (timeField === undefined))
    throw new InputError("Give either --rate N, --from with a log or a HAR, or --from FILE with --time-field NAME.");
  if (timeField !== undefined && request.from === undefined)
    throw new InputError("--time-field needs the file to replay. Name it with --from.");
  if (args.profile && (target === undefined || isAddress(target) || args.serve !== undefined))
    throw new InputError("--profile sees only a module or a job file. Export the program's pipeline from a module.");
  if (request.from && timeField) {
    const fields = timeField.split(",").map((name) => name.trim());
    request.from.timing = {
      fields,
      speed: args.speed,
      dateOrder: args.dateOrder,
      unit: request.from.options.recording ? "ms" : args.timeUnit,
    };
  }
  return { ...request, shard: args.shard, plan: { ...request.plan, start: startOf(args) } };
}
