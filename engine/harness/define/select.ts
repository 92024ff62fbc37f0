// From what files declare and what flags ask for, to the sides to measure. All refusals come here, before any run.
import { combinations } from "../../base/combinations.ts";
import { InputError } from "../../base/errors.ts";
import { NS_PER_TIME_UNIT } from "../../base/quantity.ts";
import { selectorOf } from "../../formats/report.ts";
import { MODE_NAMES, splitUnit } from "./declaration.ts";
import type { Limit, Mode, ParamLists, ParamValue, Plan } from "./definition.ts";
import type { Catalogue, Declared } from "./discover.ts";
import { DEFAULT_PLAN, SHORT_PLAN, type Side, withHeapLimits } from "./side.ts";

const MAX_COMBINATIONS = 10_000;
const NONE_DECLARED =
  'No benchmark is declared. A file must call benchmark("Name", { run }), or be written for vitest, tinybench, mitata, ' +
  'benchmark.js or cronometro. Any other program can be timed as a whole, with --exec "node bench.js".';

export interface Selection {
  /** A benchmark is picked when any of these is found in its name; all are when there is none. */
  include?: RegExp[];
  exclude?: RegExp[];
  /** Values as typed, by parameter. */
  params?: Record<string, string[]>;
  plan?: Partial<Plan>;
  modes?: Mode[];
  timeUnit?: string;
  nodeArgs?: string[];
  short?: boolean;
  profiler?: Side["profiler"];
  /** In percent, by a benchmark's name. */
  thresholds?: Record<string, number>;
}

/** In a key, `*` stands for any text. The longest key that matches counts. */
export function thresholdFor(name: string, thresholds: Selection["thresholds"] = {}): number | null {
  const matches = (key: string): boolean => RegExp(selectorOf(key).replaceAll("\\*", ".*"), "s").test(name);
  const [key] = Object.keys(thresholds)
    .filter(matches)
    .sort((a, b) => b.length - a.length);
  return key === undefined ? null : thresholds[key];
}

export function isNamed(name: string, { include = [], exclude = [] }: Selection): boolean {
  const isIn = (pattern: RegExp): boolean => pattern.test(name);
  return (include.length === 0 || include.some(isIn)) && !exclude.some(isIn);
}

export function isSelected({ name, options }: Declared, selection: Selection): boolean {
  const isTooLong = selection.short && options.short === false && !selection.include?.length;
  return !isTooLong && isNamed(name, selection);
}

export function pick({ declared, broken }: Pick<Catalogue, "declared" | "broken">, selection: Selection): Declared[] {
  const { include = [], exclude = [] } = selection;
  const picked = declared.filter((one) => isSelected(one, selection));
  if (picked.length > 0) return picked;
  const unloaded = broken.map(({ failure }) => `Cannot load ${failure.location}: ${failure.cause}`);
  if (declared.length === 0) {
    throw new InputError(unloaded.join("\n") || NONE_DECLARED);
  }
  const wanted = include.map(({ source }) => `"${source}"`).join(" or ") || "the selection";
  const names = declared.slice(0, 30).map(({ name }) => `  ${name}`);
  if (declared.length > names.length) names.push("  and more: weir bench -l lists them all");
  const heading = `No benchmark matches ${wanted}${exclude.length > 0 ? " and passes -e" : ""}. These exist:`;
  throw new InputError([heading, ...names, ...unloaded].join("\n"));
}

function breach(value: ParamValue, limit: Limit | undefined): string | undefined {
  if (limit === undefined) return undefined;
  if ("length" in limit) return limit.includes(String(value)) ? undefined : `one of ${limit.join(", ")}`;
  const { min = -Infinity, max = Infinity, whole } = limit;
  if (Number(value) >= min && Number(value) <= max && (!whole || Number.isInteger(value))) return undefined;
  const range = [min > -Infinity && `${min} or more`, max < Infinity && `${max} or less`].filter(Boolean).join(" and ");
  return `a ${whole ? "whole " : ""}number${range && ` of ${range}`}`;
}

/** A typed value takes the type of the declared ones. */
function convert(typed: string, param: string, { name, options }: Declared): ParamValue {
  const declared = options.params?.[param] ?? [];
  const types = declared.map((value) => typeof value);
  let value: ParamValue = typed;
  if (types.includes("boolean") && /^(true|false)$/i.test(typed)) value = typed.toLowerCase() === "true";
  else if (types.includes("number") && typed !== "" && Number.isFinite(Number(typed))) value = Number(typed);
  value = declared.find((known) => String(known) === typed) ?? value;
  const wrongType = types[0] === "number" ? "a number" : "true or false";
  const needed = types.includes(typeof value) ? breach(value, options.limits?.[param]) : wrongType;
  if (needed !== undefined) throw new InputError(`-p ${param} of ${name} needs ${needed}, not "${typed}".`);
  return value;
}

export function paramListsOf(declared: Declared, { params = {}, short }: Selection): ParamLists {
  const lists = { ...declared.options.params, ...(short ? declared.options.shortParams : {}) };
  for (const [param, values] of Object.entries(params)) {
    if (Object.hasOwn(lists, param)) lists[param] = values.map((typed) => convert(typed, param, declared));
  }
  return lists;
}

function paramSetsOf(name: string, lists: ParamLists): Side["params"][] {
  if (Object.values(lists).reduce((count, values) => count * values.length, 1) > MAX_COMBINATIONS) {
    throw new InputError(`${name} has more than ${MAX_COMBINATIONS} combinations of parameters. Choose some with -p.`);
  }
  return combinations(Object.entries(lists).map(([param, values]) => [param, [...new Set(values)]]));
}

function modesAndUnits({ options }: Declared, selection: Selection): Pick<Side, "mode" | "unit" | "unitNs">[] {
  const { time, noun } = splitUnit(options.unit ?? "");
  const timeComesFirst = noun && options.unit?.endsWith(`/${noun}`);
  const ownMode = MODE_NAMES[options.mode ?? (timeComesFirst ? "avgt" : "thrpt")];
  const singular = noun?.replace(/(?<!s)s$/, "") || "op";
  const plural = timeComesFirst || !noun ? singular.replace(/s?$/, "s") : noun;
  return (selection.modes ?? [ownMode]).map((mode) => {
    const unitTime = selection.timeUnit ?? time ?? (mode === "thrpt" ? "s" : "ns");
    const unit = mode === "thrpt" ? `${plural}/${unitTime}` : `${unitTime}/${singular}`;
    return { mode, unit, unitNs: NS_PER_TIME_UNIT[unitTime] };
  });
}

export function sidesOf(picked: Declared[], selection: Selection = {}): Side[] {
  const known = new Set(picked.flatMap(({ options }) => Object.keys(options.params ?? {})));
  const unknown = Object.keys(selection.params ?? {}).find((param) => !known.has(param));
  if (unknown !== undefined) {
    const others = known.size > 0 ? `They have: ${[...known].join(", ")}.` : "They have none.";
    throw new InputError(`No selected benchmark has the parameter "${unknown}". ${others}`);
  }
  return picked.flatMap((declared) => {
    const { options, ...origin } = declared;
    const settings = [options, selection.short ? SHORT_PLAN : {}, selection.plan ?? {}].flatMap(Object.entries);
    const common = {
      ...origin,
      nodeArgs: withHeapLimits([
        ...(origin.setting?.nodeArgs ?? []),
        ...(options.nodeArgs ?? []),
        ...(selection.nodeArgs ?? []),
      ]),
      plan: Object.fromEntries(settings.filter(([key, value]) => key in DEFAULT_PLAN && value !== undefined)),
      warmupByFlag: (selection.plan?.warmupIterations ?? selection.plan?.warmupTimeMs) !== undefined,
      thresholdPercent: thresholdFor(declared.name, selection.thresholds) ?? options.threshold ?? null,
      background: options.background ?? false,
      profiler: selection.profiler,
    };
    return modesAndUnits(declared, selection).flatMap((scoring) =>
      paramSetsOf(declared.name, paramListsOf(declared, selection)).map((params) => ({
        ...common,
        ...scoring,
        params,
        sample: {},
      })),
    );
  });
}
