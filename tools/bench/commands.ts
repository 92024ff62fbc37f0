// Commands as benchmarks: their sides, and the results that they write.

import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { NS_PER_TIME_UNIT } from "../../engine/base/quantity.ts";
import { withoutSecrets } from "../../engine/base/secrets.ts";
import { keyOf, labelOf, type Metric, type Result } from "../../engine/formats/report.ts";
import { isNamed, type Selection, thresholdFor } from "../../engine/harness/define/select.ts";
import type { Side } from "../../engine/harness/define/side.ts";
import { tellsUsage } from "../../engine/harness/fork/timed_command.ts";
import type { ForkRun, Run } from "../../engine/harness/measure/run.ts";
import type { HttpOptions } from "../../engine/targets/http_requests.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { mergeResults } from "../../reports/read/merge.ts";
import { asReport, resultsIn } from "../../reports/read/read_report.ts";

/** Runs for `bench`. A command that gives results takes long, and has many samples in each run. */
const RUNS = { timed: 10, read: 3 };
/** Short turns let a change in the machine's speed fall on both sides. */
const SERVICE_TURNS = 60;

/** A server that both sides of a comparison start, and the requests that it gets. */
export interface Service extends Pick<TrialRequest, "from" | "headerFrom"> {
  command: string;
  ready: string | undefined;
  path: string;
  http: HttpOptions;
  routes: string[];
  rate: number | undefined;
  timeoutMs: number;
}

export interface Commands {
  service?: Service;
  exec: string[];
  /** The file that each run writes its results to, or "-" for its output. */
  results: string | undefined;
  better: "higher" | "lower" | undefined;
}

export function textsOf({ exec, service }: Commands): string[] {
  return service ? [...exec, service.command] : exec;
}

/** Whether benchmark files are looked at too. */
export function usesFiles(commands: Commands, files: string[]): boolean {
  return textsOf(commands).length === 0 || files.length > 0;
}

/** Commands that differ only in what is left out are numbered. */
function nameOf(command: string, commands: string[]): string {
  const name = withoutSecrets(command);
  const place = commands.filter((one) => withoutSecrets(one) === name).indexOf(command);
  return place === 0 ? name : `${name} #${place + 1}`;
}

export function commandSides(folder: string, { exec, results }: Commands, selection: Selection): Side[] {
  const given = Object.entries(selection.plan ?? {}).filter(([, value]) => value !== undefined);
  const time = selection.timeUnit ?? "ms";
  const forks = results === undefined ? RUNS.timed : RUNS.read;
  const commands = [...new Set(exec)];
  return commands.map((command) => ({
    folder,
    file: folder,
    line: 1,
    name: nameOf(command, commands),
    // Several commands may give results of one name.
    params: Object.fromEntries(
      results !== undefined && commands.length > 1 ? [["command", nameOf(command, commands)]] : [],
    ),
    mode: "ss",
    unit: `${time}/op`,
    unitNs: NS_PER_TIME_UNIT[time],
    nodeArgs: [],
    plan: { forks, warmupIterations: 0, ...Object.fromEntries(given), iterations: 1 },
    warmupByFlag: selection.plan?.warmupIterations !== undefined,
    thresholdPercent: thresholdFor(command, selection.thresholds),
    background: true,
    command: { text: command, results },
  }));
}

/** Its servers live side by side, and take turns. */
export function serviceSides(folder: string, { service }: Commands, selection: Selection): Side[] {
  if (service === undefined) return [];
  const [side] = commandSides(folder, { exec: [service.command], results: "-", better: undefined }, selection);
  const plan = { warmupIterations: 0, iterations: SERVICE_TURNS };
  return [{ ...side, plan, background: false, command: { text: service.command, results: "-", serves: true } }];
}

export function commandWarnings({ exec, results }: Commands): Doubt[] {
  return exec.length > 0 && results === undefined && !tellsUsage() ? [doubt("not_measured")] : [];
}

/** Whatever processes a run had, it is one fork here, since it is paired with one run of the other side. */
function asOneFork<Measured extends Metric>(metric: Measured): Measured {
  return metric.forks.length > 1 ? { ...metric, forks: [metric.forks.flat()] } : metric;
}

/** Gives what a side's runs wrote, as one result for each benchmark. A run that cannot be read fails the side. */
export function resultsReader({ better }: Commands, selection: Selection): (run: Run) => Result[] | undefined {
  const known = new WeakMap<ForkRun, Result[]>();
  function read(fork: ForkRun, { command, params }: Side): Result[] {
    const name = command?.results === "-" ? "its output" : String(command?.results);
    const { results } = asReport(resultsIn(fork.results ?? "", name, better), name);
    const chosen = results.filter(({ benchmark }) => isNamed(benchmark, selection));
    if (chosen.length === 0) throw new InputError(`Cannot use ${name}: it has no result that is selected.`);
    return chosen.map((result) => ({
      ...asOneFork(result),
      params: { ...result.params, ...(params as Result["params"]) },
      secondary: Object.fromEntries(Object.entries(result.secondary).map(([key, metric]) => [key, asOneFork(metric)])),
      threshold_percent: thresholdFor(result.benchmark, selection.thresholds) ?? result.threshold_percent,
    }));
  }
  function merged({ side, forks }: Run): Result[] {
    for (const fork of forks) if (!known.has(fork)) known.set(fork, read(fork, side));
    const all = forks.flatMap((fork) => known.get(fork) ?? []);
    const groups = [...groupBy(all, keyOf).values()];
    const uneven = groups.find(({ length }) => length !== forks.length);
    if (uneven) throw new InputError(`Only some of its runs gave ${labelOf(uneven[0])}. Make every run give the same.`);
    return groups.map((group) => mergeResults(group, side.name));
  }
  return (run) => {
    if (run.side.command?.results === undefined || run.failure !== null || run.forks.length === 0) return undefined;
    try {
      return merged(run);
    } catch (thrown) {
      if (!(thrown instanceof InputError)) throw thrown;
      run.failure = { cause: thrown.message, location: null };
      return undefined;
    }
  };
}
