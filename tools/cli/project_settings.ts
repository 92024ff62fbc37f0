// The "weir" key of the package.json in the current folder: a project's default flags, and its thresholds by name.
import { existsSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { InputError } from "../../engine/base/errors.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";
import { type Arguments, flagOf } from "./arguments.ts";

const MANIFEST = "package.json";
const BENCHMARK_TOOLS = ["bench", "compare", "race", "calibrate", "profile", "profile_benchmarks", "regression_report"];
const OTHER_TOOLS = ["run_job", "feed", "capacity", "save_result", "trend", "monitor", "diagnose", "pr_comment"];
/** Outside a tool's own section, these go to each of the tools for benchmarks that has them, and accept to all. */
const SHARED_FLAGS =
  "file benchmark e p node-args threshold fail-on allow accept budget total-budget jobs setup install affected explain";

const value = v.union([v.string(), v.number()]);
const flag = v.union([value, v.boolean(), v.array(value)], "it must be text, a number, true, false or a list");
const percent = v.pipe(v.number("it must be a number, in percent"), v.minValue(0, "it must be 0 or more"));

const entries = {
  thresholds: v.optional(v.record(v.string(), percent, 'it must be such as { "Json.*": 5 }')),
  ...Object.fromEntries(SHARED_FLAGS.split(" ").map((name) => [name, v.optional(flag)])),
  ...Object.fromEntries(
    [...BENCHMARK_TOOLS, ...OTHER_TOOLS].map((name) => [name, v.optional(v.record(v.string(), flag))]),
  ),
};
const unknownKey = `there is no such key. Put a flag under its tool's name, or use: thresholds ${SHARED_FLAGS}`;
const schema = v.object({ weir: v.optional(v.strictObject(entries, unknownKey), {}) });

type Settings = { thresholds?: Record<string, number> } & Record<string, unknown>;

function settings(): Settings {
  const text = existsSync(MANIFEST) ? readFileSync(MANIFEST, "utf8").trim() : "";
  return text.includes('"weir"') ? checked(schema, parseJson(text, MANIFEST), MANIFEST).weir : {};
}

export function projectThresholds(): Record<string, number> {
  return settings().thresholds ?? {};
}

/** By argument, the values that stand where the command line gives none. */
export function projectDefaults(tool: string, declared: Arguments): Map<string, string[]> {
  const all = settings();
  const flags = Object.entries(declared).filter(([, { kind }]) => kind === "option" || kind === "toggle");
  const names = new Map(flags.map(([name]) => [flagOf(name).replace(/^-+/, ""), name]));
  const isShared = (key: string): boolean => names.has(key) && (BENCHMARK_TOOLS.includes(tool) || key === "accept");
  const shared = Object.entries(all).filter(([key]) => isShared(key));
  const defaults = new Map<string, string[]>();
  for (const [key, given] of [...shared, ...Object.entries(all[tool] ?? {})]) {
    const name = names.get(key);
    const refuse = (cause: string): InputError =>
      new InputError(`Cannot use "${key}" under "weir" in ${MANIFEST}: ${cause}. See weir ${tool} --help.`);
    if (name === undefined) throw refuse(`${tool} has no such flag`);
    const isToggle = declared[name].kind === "toggle";
    if (isToggle && typeof given !== "boolean") throw refuse("it must be true or false");
    defaults.set(name, [given].flat().map(String));
  }
  return defaults;
}
