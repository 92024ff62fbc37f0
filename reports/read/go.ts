// The results of `go test -bench`. One process makes all of a run's lines, so `-count` adds iterations and not forks.

import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Report } from "../../engine/formats/report.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { directionOf } from "../judge/units.ts";
import { foreignMetric, type ResultDraft, reportFrom } from "./foreign.ts";
import { GoLog, type Process, type Reading, type Settings } from "./go_log.ts";

const MACHINE_KEYS = ["goos", "goarch", "cpu"];

type Line = Reading & { process: number };

/**
 * On several cores, Go ends each name with their number. A suffix that varies is a parameter, and one that -v
 * announced is the benchmark's own.
 */
function coreSuffix(names: string[], announced: Set<string>): string {
  const suffixes = new Set(names.map((name) => (announced.has(name) ? "" : (/-\d+$/.exec(name)?.[0] ?? ""))));
  return suffixes.size === 1 ? [...suffixes][0] : "";
}

/** The package, and each setting that tells runs of one benchmark apart. */
function parameterKeys(lines: Line[], { settings, logged }: GoLog): string[] {
  const runs = [...groupBy(lines, (line) => `${line.name} ${line.settings.pkg}`).values()];
  const varies = (key: string): boolean =>
    runs.some((own) => own.some((line) => line.settings[key] !== own[0].settings[key]));
  return Object.keys(settings).filter(
    (key) => key === "pkg" || (!MACHINE_KEYS.includes(key) && !logged.has(key) && varies(key)),
  );
}

function failed(benchmark: string, params: Settings, cause: string, stands_for?: string): ResultDraft {
  return { benchmark, params, mode: "avgt", ...metricFrom([], "ns/op", "lower"), failure: { cause }, stands_for };
}

function resultOf(benchmark: string, params: Settings, lines: Line[], { directions, exactUnits }: GoLog): ResultDraft {
  const spoiled = lines.map(({ values }) => values[0]).find(({ value }) => !Number.isFinite(value));
  if (spoiled) return failed(benchmark, params, `its ${spoiled.unit} is not a number`);
  const values = lines
    .flatMap(({ values, process }) => values.map((one) => ({ ...one, process })))
    .filter(({ value }) => Number.isFinite(value));
  const [[, main], ...others] = [...groupBy(values, ({ unit }) => unit)].map(([unit, all]) => {
    const forks = [...groupBy(all, ({ process }) => String(process)).values()].map((fork) =>
      fork.map(({ value }) => value),
    );
    const metric = foreignMetric(forks, unit, directions.get(unit) ?? directionOf(unit));
    return [unit, exactUnits.has(unit) ? { ...metric, exact: true } : metric] as const;
  });
  return { benchmark, params, mode: "avgt", ...main, secondary: Object.fromEntries(others) };
}

function failuresOf({ pkg, failures, stopped }: Process, nameOf: (name: string) => string): ResultDraft[] {
  const params: Settings = pkg === undefined ? {} : { pkg };
  // Go also reports the parent of a benchmark that failed.
  const parents = new Set([...failures.keys()].map((name) => name.slice(0, Math.max(0, name.lastIndexOf("/")))));
  const own = [...failures]
    .filter(([name]) => !parents.has(name))
    .map(([name, cause]) => failed(nameOf(name), params, cause, `${nameOf(name)}/`));
  return stopped === undefined ? own : [...own, failed("go test", params, stopped, "")];
}

export function readGo(text: string, path: string): Report {
  const log = new GoLog(text, path);
  const lines = log.processes.flatMap(({ readings }, process) => readings.map((one) => ({ ...one, process })));
  // A benchmark that fails at once is named without the suffix, so failures tell of it only where nothing else does.
  const failedNames = log.processes.flatMap(({ failures }) => [...failures.keys()]);
  const suffix = coreSuffix(lines.length > 0 ? lines.map(({ name }) => name) : failedNames, log.announced);
  const nameOf = (name: string): string => (suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name);
  const keys = parameterKeys(lines, log);
  const paramsOf = (given: Settings): Settings =>
    Object.fromEntries(keys.flatMap((key) => (given[key] ? [[key, given[key]]] : [])));

  const groups = groupBy(lines, (line) => JSON.stringify([line.name, paramsOf(line.settings)]));
  const results = [
    ...[...groups.values()].map((group) => resultOf(nameOf(group[0].name), paramsOf(group[0].settings), group, log)),
    ...log.processes.flatMap((process) => failuresOf(process, nameOf)),
  ];
  if (results.length === 0) {
    throw new InputError(
      `Cannot read ${path}: go test ran no benchmarks. Run it with -bench and a pattern that matches.`,
    );
  }
  const { goos, goarch, cpu = null } = log.settings;
  const environment = { platform: goos ? `${goos} ${goarch}` : null, cpu_model: cpu, cores: -Number(suffix) || null };
  return { ...reportFrom(results, path, environment), name_suffix: suffix || undefined };
}
