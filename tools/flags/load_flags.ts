// What `feed` and `capacity` share: naming a target, and the rows to offer it.

import { combinations } from "../../engine/base/combinations.ts";
import { InputError } from "../../engine/base/errors.ts";
import {
  oneOf,
  parseAmount,
  parseDurationMs,
  parsePercent,
  positive,
  wholeNumber,
} from "../../engine/base/quantity.ts";
import { isAddress } from "../../engine/base/url.ts";
import { DEFAULT_MAX_ERROR_SHARE, loosestLimitMs } from "../../engine/load/trial/plan.ts";
import { treeUsage } from "../../engine/runtime/usage.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { option, optionalPositional, type Parsed, repeated, text } from "../cli/arguments.ts";
import { outputFolder } from "../cli/run_folder.ts";
import { outputFlags } from "../cli/show.ts";
import { tableFlags } from "./file_flags.ts";
import { parseParam, valuesByName } from "./harness_flags.ts";
import { httpFlags } from "./http_flags.ts";
import { refuseScript } from "./script.ts";
import { serviceOf } from "./service_request.ts";

const DEFAULT_P99_MS = 1000;

export const parseRate = positive(parseAmount);

function parseErrorShare(value: string, label: string): number {
  const percent = parsePercent(value, label);
  if (percent >= 100) throw new InputError(`${label} must be below 100%.`);
  return percent / 100;
}

function parsePid(value: string, label: string): number {
  const pid = wholeNumber(1)(value, label);
  if (treeUsage(pid) === null)
    throw new InputError(
      `${label} ${pid} is no process that Weir can see. It must run on this host, which must be Linux.`,
    );
  return pid;
}

function parseObjective(value: string, label: string): [route: string | undefined, ms: number] {
  const [, route, time] = /^(?:(.*)=)?(.*)$/s.exec(value) ?? [];
  return [route?.trim(), positive(parseDurationMs)(time.trim(), label)];
}

export const loadFlags = {
  target: optionalPositional(
    "A job file, a module, or an address: http(s)://, tcp://, nats://, kafka://, redis://, mqtt:// or amqp://. With --serve, a path",
  ),
  exec: option("The target is this program, which reads and writes JSON lines", "COMMAND", text),
  p: repeated("A setting of the job, or a parameter of the module or program", "NAME=A,B", parseParam),
  expect: option(
    "What comes back: all rows, or fewer or more (filter, aggregate, any)",
    "WHAT",
    oneOf("all", "filter", "aggregate", "any"),
    "all",
  ),
  p99: repeated(
    "The latency objective (default 1s), or one route's, such as 'GET /orders/:id=100ms'",
    "[ROUTE=]TIME",
    parseObjective,
  ),
  timeout: option("How long the target may be silent", "TIME", positive(parseDurationMs), "10s"),
  maxErrors: option(
    "The share of rows that may fail, in percent",
    "PERCENT",
    parseErrorShare,
    `${100 * DEFAULT_MAX_ERROR_SHARE}`,
  ),
  pid: option("Watch this running process's CPU and memory as the target's", "PID", parsePid),
  arrivals: option("The gaps between rows", "even|poisson", oneOf("even", "poisson"), "even"),
  seed: option("Of the random gaps", "N", wholeNumber(0), "1"),
  ...httpFlags,
  rows: option("A module whose default export makes a row from an id", "MODULE", text),
  payloadSize: option("Characters in a generated row's payload", "N", wholeNumber(0), "256"),
  from: option("Replay this access log, HAR, CSV, TSV or NDJSON file, gzipped or not", "FILE", text),
  ...tableFlags,
  output: outputFolder,
  ...outputFlags,
};

type RowArguments = Pick<Parsed<typeof loadFlags>, "from" | "rows" | "payloadSize" | "decimal" | "headerRow">;

export function rowsOf(args: RowArguments): Pick<TrialRequest, "from" | "rowsModule" | "payloadSize"> {
  const { from, rows, payloadSize, decimal, headerRow } = args;
  if (from !== undefined && rows !== undefined)
    throw new InputError("--from and --rows both name the rows to offer. Give one of them.");
  if (payloadSize > 2 ** 20)
    throw new InputError("--payload-size may be at most 1048576. For larger rows, use --rows.");
  return {
    payloadSize,
    rowsModule: rows,
    from: from === undefined ? undefined : { path: from, options: { decimal, headerRow } },
  };
}

export async function requestOf(
  args: Parsed<typeof loadFlags>,
  warmupMs: number,
  durationMs: number | null,
): Promise<TrialRequest> {
  const { exec, target = args.serve === undefined ? undefined : "/" } = args;
  if ((target === undefined) === (exec === undefined))
    throw new InputError('Name one target: a job file, a module, an address, --exec "COMMAND" or --serve "COMMAND".');
  if (args.p.length > 0 && target !== undefined && isAddress(target) && args.serve === undefined)
    throw new InputError("-p cannot reach a target behind an address. Set it there, or start the target with --serve.");
  if (target !== undefined && args.serve === undefined) refuseScript(target);
  const copies = args.p.flatMap(([name, values]) => (name === "copies" && args.serve !== undefined ? values : []));
  if (copies.length > 0 && !isAddress(String(target)))
    throw new InputError("-p copies starts consumers of a broker. A server has one port.");
  for (const count of copies) wholeNumber(1)(count, "-p copies");
  const { recording, ...service } = await serviceOf(args, target);
  const rows = rowsOf(args);
  if (rows.from) rows.from.options.recording = recording;
  const limits = {
    p99LimitMs: args.p99.findLast(([route]) => route === undefined)?.[1] ?? DEFAULT_P99_MS,
    routeLimitsMs: new Map(args.p99.flatMap(([route, ms]) => (route === undefined ? [] : [[route, ms] as const]))),
  };
  const patienceMs = Math.max(loosestLimitMs(limits) * 2, Math.min(60_000, Math.max(5000, 2 * (durationMs ?? 0))));
  return {
    target,
    exec,
    warmupMs,
    params: {},
    poissonSeed: args.arrivals === "poisson" ? args.seed : undefined,
    // A route with :id is one that the folding makes, and as a pattern it would also take a word in that place.
    routes: [...args.route, ...[...limits.routeLimitsMs.keys()].filter((route) => /:(?!id\b)|[*{]/.test(route))],
    ...service,
    ...rows,
    plan: {
      paced: true,
      durationMs,
      expectsAll: args.expect === "all",
      ...limits,
      maxErrorShare: args.maxErrors,
      pid: args.pid,
      timeoutMs: args.timeout,
      giveUpMs: patienceMs,
      drainMs: patienceMs,
      stopEarly: false,
    },
  };
}

/** Every combination. What is written as a number or a boolean is one. */
export function paramSetsOf(lists: [string, string[]][]): Record<string, string | number | boolean>[] {
  const typed = (value: string) => (/^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(value) ? JSON.parse(value) : value);
  return combinations(Object.entries(valuesByName(lists)).map(([name, values]) => [name, values.map(typed)]));
}

export function paramsOf(lists: [string, string[]][]): Record<string, string | number | boolean> {
  const lastOfEachName = [...new Map(lists)];
  const [params, ...others] = paramSetsOf(lastOfEachName);
  if (others.length > 0) throw new InputError("This tool takes one value for each -p. weir capacity takes several.");
  return params;
}
