// What `monitor` and `diagnose` share: naming what to watch, and the flags of each kind of source.

import { InputError } from "../../engine/base/errors.ts";
import { parseDurationMs } from "../../engine/base/quantity.ts";
import { isAddress } from "../../engine/base/url.ts";
import { readJob } from "../../engine/stream/client/load_job.ts";
import { timeParser } from "../../engine/tables/time_parser.ts";
import { targetName } from "../../engine/targets/request.ts";
import { flagOf, option, type Parsed, text } from "../cli/arguments.ts";
import { isRecording } from "../diagnose/recording.ts";
import { isModule, jobAt, type Source } from "../diagnose/sources.ts";
import { loadFlags, paramsOf, parseRate, rowsOf } from "./load_flags.ts";

/** A time, or how long ago. */
function parseMoment(value: string, label: string): number {
  return /^[\d.]+\s*[a-z]+$/i.test(value)
    ? Date.now() - parseDurationMs(value, label)
    : timeParser([value], { label, orderSetting: "an ISO date:" })(value);
}

const { p, from, rows, payloadSize, decimal, headerRow, timeout, headerEnv } = loadFlags;

/** The rows that a module is offered. */
const offerFlags = { p, from, rows, payloadSize, decimal, headerRow, timeout };

export const sourceFlags = {
  rate: option("Rows a second to offer a module, or a job file's first source", "N", parseRate),
  ...offerFlags,
  job: option("The Flink job's name or id", "NAME", text),
  selector: option("Prometheus labels to match, such as 'namespace=\"prod\"'", "LABELS", text),
  since: option("Of Prometheus or a recording: read from this time (UTC), or this long ago", "TIME", parseMoment),
  until: option("And up to this one", "TIME", parseMoment),
  headerEnv,
};
type SourceArguments = Parsed<typeof sourceFlags>;

const FITS: [flags: (keyof SourceArguments)[], kinds: Source["kind"][], words: string][] = [
  [["rate"], ["module", "job"], "a module or a job file"],
  [["from", "rows", "p"], ["module"], "a module"],
  [["since", "until"], ["server", "recording"], "Prometheus or a recording"],
];

async function kindIn(source: string): Promise<Source["kind"]> {
  if (/^https?:\/\//i.test(source)) return "server";
  if (/^kafka:\/\//i.test(source)) return "kafka";
  if (isAddress(source))
    throw new InputError("Cannot watch that address. Write http://HOST:PORT, or kafka://HOST:PORT/TOPIC?group=GROUP.");
  if (isModule(source)) return "module";
  return (await isRecording(source)) ? "recording" : "job";
}

/** Also refuses the flags that do not fit it. */
export async function sourceOf(source: string, args: SourceArguments): Promise<Source> {
  const kind = await kindIn(source);
  for (const [flags, kinds, words] of FITS) {
    const given = flags.find((flag) => [args[flag] ?? []].flat().length > 0);
    if (given && !kinds.includes(kind)) throw new InputError(`${flagOf(given)} is only for ${words}. Leave it out.`);
  }
  // Without --since, a recording is read from its start.
  const sinceMs = kind === "recording" ? (args.since ?? 0) : args.since;
  if (args.until !== undefined && (sinceMs === undefined || sinceMs >= args.until))
    throw new InputError("--until needs a --since that is earlier.");
  const name = targetName({ target: source });
  const { rate } = args;
  const selection = { job: args.job, selector: args.selector, sinceMs: args.since, untilMs: args.until };
  if (kind === "recording") return { kind, name, selection };
  if (kind === "server") return { kind, name, selection, address: source, headers: args.headerEnv };
  if (kind === "kafka") return { kind, name, address: source };
  if (kind === "job") return { kind, name, job: await jobAt(await readJob(source), rate) };
  if (rate === undefined)
    throw new InputError(`Cannot watch ${name} without a load. Give the rows a second to offer it, such as --rate 5k.`);
  return {
    kind,
    name,
    offer: { target: source, params: paramsOf(args.p), ...rowsOf(args), rate, timeoutMs: args.timeout },
  };
}
