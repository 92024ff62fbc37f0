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
import { httpFlags, serviceFlags } from "./http_flags.ts";
import { loadFlags, paramsOf, parseRate, rowsOf } from "./load_flags.ts";
import { refuseScript } from "./script.ts";
import { serviceOf } from "./service_request.ts";

/** A time, or how long ago. */
function parseMoment(value: string, label: string): number {
  return /^[\d.]+\s*[a-z]+$/i.test(value)
    ? Date.now() - parseDurationMs(value, label)
    : timeParser([value], { label, orderSetting: "an ISO date:" })(value);
}

const { p, from, rows, payloadSize, decimal, headerRow, timeout } = loadFlags;

/** The rows that a module is offered. */
const offerFlags = { p, from, rows, payloadSize, decimal, headerRow, timeout };

export const sourceFlags = {
  rate: option("Rows a second to offer a module, a server, or a job file's first source", "N", parseRate),
  exec: option("Run this command, and watch its Node processes", "COMMAND", text),
  ...serviceFlags,
  serve: option(
    "Start this server, which gets a free PORT, and watch it under load. The source is a path",
    "COMMAND",
    text,
  ),
  method: httpFlags.method,
  ...offerFlags,
  job: option("The Flink job's name or id", "NAME", text),
  selector: option("Prometheus labels to match, such as 'namespace=\"prod\"'", "LABELS", text),
  since: option("Of Prometheus or a recording: read from this time (UTC), or this long ago", "TIME", parseMoment),
  until: option("And up to this one", "TIME", parseMoment),
};
type SourceArguments = Parsed<typeof sourceFlags>;

const FITS: [flags: (keyof SourceArguments)[], kinds: string[], words: string][] = [
  [["rate"], ["module", "job", "serve"], "a module, a job file or --serve"],
  [["from", "rows", "p"], ["module", "serve"], "a module or --serve"],
  [["ready", "method", "methods", "route", "body", "check", "header", "headerFrom"], ["serve"], "--serve"],
  [["since", "until"], ["server", "recording"], "Prometheus or a recording"],
];

async function kindIn(source: string): Promise<Exclude<Source["kind"], "program">> {
  if (/^https?:\/\//i.test(source)) return "server";
  if (/^kafka:\/\//i.test(source)) return "kafka";
  if (isAddress(source))
    throw new InputError("Cannot watch that address. Write http://HOST:PORT, or kafka://HOST:PORT/TOPIC?group=GROUP.");
  if (isModule(source)) return "module";
  return (await isRecording(source)) ? "recording" : "job";
}

/** Also refuses the flags that do not fit it. */
export async function sourceOf(named: string | undefined, args: SourceArguments): Promise<Source> {
  const { exec, serve, rate } = args;
  const source = named ?? (serve === undefined ? "" : "/");
  if ((source === "") === (exec === undefined))
    throw new InputError('Name one thing to watch: a file, an address, --exec "COMMAND" or --serve "COMMAND".');
  const kind = exec !== undefined ? "exec" : serve !== undefined ? "serve" : await kindIn(source);
  for (const [flags, kinds, words] of FITS) {
    const given = flags.find((flag) => [args[flag] ?? []].flat().length > 0);
    if (given && !kinds.includes(kind)) throw new InputError(`${flagOf(given)} is only for ${words}. Leave it out.`);
  }
  // Without --since, a recording is read from its start.
  const sinceMs = kind === "recording" ? (args.since ?? 0) : args.since;
  if (args.until !== undefined && (sinceMs === undefined || sinceMs >= args.until))
    throw new InputError("--until needs a --since that is earlier.");
  if (kind === "exec") return { kind: "program", name: targetName({ exec }), command: String(exec) };
  const name = targetName({ target: source, serve: serve === undefined ? undefined : { command: serve } });
  const selection = { job: args.job, selector: args.selector, sinceMs: args.since, untilMs: args.until };
  if (kind === "recording") return { kind, name, selection };
  if (kind === "server") return { kind, name, selection, address: source, headers: args.headerEnv };
  if (kind === "kafka") return { kind, name, address: source };
  if (kind === "job") return { kind, name, job: await jobAt(await readJob(source), rate) };
  if (kind === "module") refuseScript(source);
  if (rate === undefined)
    throw new InputError(`Cannot watch ${name} without a load. Give the rows a second to offer it, such as --rate 5k.`);
  const offer = { target: source, params: paramsOf(args.p), ...rowsOf(args), rate, timeoutMs: args.timeout };
  if (kind === "module") return { kind, name, offer };
  const { recording, ...service } = await serviceOf(args, source);
  if (offer.from) offer.from.options.recording = recording;
  return { kind: "program", name, offer: { ...offer, ...service, routes: args.route } };
}
