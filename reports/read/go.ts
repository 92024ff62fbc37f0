// The text of `go test -bench`. One process makes all of a run's lines, so `-count` adds iterations and not forks.

import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Metric, Report } from "../../engine/formats/report.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { directionOf } from "../judge/units.ts";
import { type ResultDraft, reportFrom } from "./foreign.ts";

export const GO_RESULT = /^[ \t]*Benchmark(\S+)[ \t]+\d+[ \t]+(\S+[ \t]+\S.*)$/m;
const MACHINE_KEYS = ["goos", "goarch", "cpu"];
const MAX_SETTINGS = 100;

interface Line {
  name: string;
  /** The `key: value` lines in force. */
  settings: Record<string, string>;
  process: number;
  values: { unit: string; value: number }[];
}

function valuesOf(text: string, place: string): Line["values"] {
  const words = text.trim().split(/\s+/);
  return Array.from({ length: Math.ceil(words.length / 2) }, (_, at) => {
    const value = words[2 * at];
    const unit = words[2 * at + 1];
    if (unit === undefined || (Number.isNaN(Number(value)) && !/^(NaN|[+-]?Inf)$/.test(value))) {
      throw new InputError(`Cannot read ${place}: "${value}" is not a number with a unit. Mend or remove that line.`);
    }
    return { unit, value: Number(value) };
  }).filter(({ value }) => Number.isFinite(value));
}

function scan(text: string, path: string) {
  const lines: Line[] = [];
  const failed = new Set<string>();
  const directions = new Map<string, Metric["direction"]>();
  let settings: Line["settings"] = {};
  let process = 0;
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    const [, name, rest] = GO_RESULT.exec(line) ?? [];
    const [, key, value] = /^([a-z][^\sA-Z:]*):[ \t]+(.*)$/.exec(line) ?? [];
    const [, unit, better] = /^Unit (\S+) .*better=(higher|lower)/.exec(line) ?? [];
    const [, broken] = /--- FAIL: Benchmark(\S+)/.exec(line) ?? [];
    if (name) lines.push({ name, settings, process, values: valuesOf(rest, `${path}, line ${at + 1}`) });
    if (key && Object.keys(settings).length < MAX_SETTINGS) settings = { ...settings, [key]: value.trim() };
    if (key === "goos") process++;
    if (unit) directions.set(unit, better as Metric["direction"]);
    if (broken) failed.add(broken);
  }
  return { lines: lines.filter(({ values }) => values.length > 0), failed, directions, settings };
}

export function readGo(text: string, path: string): Report {
  const { lines, failed, directions, settings } = scan(text, path);
  // Go ends each name with the number of processors. A suffix that varies is a parameter, and stays.
  const suffixes = new Set(lines.map(({ name }) => /-\d+$/.exec(name)?.[0] ?? ""));
  const suffix = suffixes.size === 1 ? [...suffixes][0] : "";
  const nameOf = (name: string): string => (suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name);
  const varies = (key: string): boolean => lines.some((line) => line.settings[key] !== lines[0].settings[key]);
  const keys = Object.keys(settings).filter((key) => key === "pkg" || (!MACHINE_KEYS.includes(key) && varies(key)));
  const paramsOf = (given: Line["settings"]) =>
    Object.fromEntries(keys.flatMap((key) => (given[key] ? [[key, given[key]]] : [])));

  const groups = groupBy(lines, (line) => JSON.stringify([line.name, paramsOf(line.settings)]));
  const results = [...groups.values()].map((group): ResultDraft => {
    const values = group.flatMap(({ values, process }) => values.map((one) => ({ ...one, process })));
    const [[, main], ...others] = [...groupBy(values, ({ unit }) => unit)].map(([unit, all]) => {
      const forks = [...groupBy(all, ({ process }) => String(process)).values()].map((fork) =>
        fork.map(({ value }) => value),
      );
      return [unit, metricFrom(forks, unit, directions.get(unit) ?? directionOf(unit))] as const;
    });
    const [{ name, settings }] = group;
    return {
      benchmark: nameOf(name),
      params: paramsOf(settings),
      mode: "avgt",
      ...main,
      secondary: Object.fromEntries(others),
    };
  });
  for (const name of failed) {
    const failure = { cause: "go test reported a failure" };
    results.push({
      benchmark: nameOf(name),
      params: paramsOf(settings),
      mode: "avgt",
      ...metricFrom([], "ns/op", "lower"),
      failure,
    });
  }
  const platform = settings.goos ? `${settings.goos} ${settings.goarch}` : null;
  return reportFrom(results, path, { platform, cpu_model: settings.cpu ?? null, cores: -Number(suffix) || null });
}
