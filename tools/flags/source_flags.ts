// What `monitor` and `diagnose` share: naming what to watch, and the flags of each kind of source.

import { InputError } from "../../engine/base/errors.ts";
import { parseDurationMs } from "../../engine/base/quantity.ts";
import { isAddress } from "../../engine/base/url.ts";
import { timeParser } from "../../engine/tables/time_parser.ts";
import { flagOf, option, type Parsed, text } from "../cli/arguments.ts";
import { isRecording } from "../diagnose/recording.ts";
import { loadFlags, parseRate } from "./load_flags.ts";

export type SourceKind = "job" | "module" | "recording" | "server" | "kafka";

/** A time, or how long ago. */
function parseMoment(value: string, label: string): number {
  return /^[\d.]+\s*[a-z]+$/i.test(value)
    ? Date.now() - parseDurationMs(value, label)
    : timeParser([value], { label, orderSetting: "an ISO date:" })(value);
}

const { p, from, rows, payloadSize, decimal, headerRow, timeout } = loadFlags;

/** The rows that a module is offered. */
const feedFlags = { p, from, rows, payloadSize, decimal, headerRow, timeout };

export const sourceFlags = {
  rate: option("Rows a second to offer a module, or a job file's first source", "N", parseRate),
  ...feedFlags,
  job: option("The Flink job's name or id", "NAME", text),
  selector: option("Prometheus labels to match, such as 'namespace=\"prod\"'", "LABELS", text),
  since: option("Of Prometheus or a recording: read from this time (UTC), or this long ago", "TIME", parseMoment),
  until: option("And up to this one", "TIME", parseMoment),
  headerEnv: option("The environment variable that holds a header to send", "NAME", text),
};
export type SourceArguments = Parsed<typeof sourceFlags>;

const FITS: [flags: (keyof SourceArguments)[], kinds: SourceKind[], words: string][] = [
  [["rate"], ["module", "job"], "a module or a job file"],
  [["from", "rows", "p"], ["module"], "a module"],
  [["since", "until"], ["server", "recording"], "Prometheus or a recording"],
];

export const isModule = (path: string): boolean => /\.[cm]?[jt]sx?$/i.test(path);

async function kindIn(source: string): Promise<SourceKind> {
  if (/^https?:\/\//i.test(source)) return "server";
  if (/^kafka:\/\//i.test(source)) return "kafka";
  if (isAddress(source))
    throw new InputError("Cannot watch that address. Write http://HOST:PORT, or kafka://HOST:PORT/TOPIC?group=GROUP.");
  if (isModule(source)) return "module";
  return (await isRecording(source)) ? "recording" : "job";
}

/** Also refuses the flags that do not fit it. */
export async function kindOf(source: string, args: SourceArguments): Promise<SourceKind> {
  const kind = await kindIn(source);
  for (const [flags, kinds, words] of FITS) {
    const given = flags.find((flag) => [args[flag] ?? []].flat().length > 0);
    if (given && !kinds.includes(kind)) throw new InputError(`${flagOf(given)} is only for ${words}. Leave it out.`);
  }
  // Without --since, a recording is read from its start.
  const sinceMs = kind === "recording" ? (args.since ?? 0) : args.since;
  if (args.until !== undefined && (sinceMs === undefined || sinceMs >= args.until))
    throw new InputError("--until needs a --since that is earlier.");
  if (kind === "module" && args.rate === undefined)
    throw new InputError(
      `Cannot watch ${source} without a load. Give the rows a second to offer it, such as --rate 5k.`,
    );
  return kind;
}
