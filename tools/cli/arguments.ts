// One declaration of a tool's arguments serves citty, the manual and the parsing. citty's own parser would split -rff,
// keep only the last -p, accept unknown flags and mix what follows -- into the positionals, so node:util does that.

import { parseArgs } from "node:util";
import type { ArgsDef } from "citty";
import { InputError, messageOf } from "../../engine/base/errors.ts";

type Parse<T> = (text: string, label: string) => T;

export interface Argument<T> {
  kind: "positional" | "positionals" | "option" | "toggle" | "rest";
  description: string;
  hint?: string;
  required?: boolean;
  /** It names a file that the tool writes. */
  isOutput?: boolean;
  read(values: string[], label: string): T;
}

export type Arguments = Record<string, Argument<unknown>>;
export type Parsed<Declared extends Arguments> = { [Name in keyof Declared]: ReturnType<Declared[Name]["read"]> };

export const text: Parse<string> = (value) => value;

export const regex: Parse<RegExp> = (value, label) => {
  try {
    return new RegExp(value);
  } catch (thrown) {
    throw new InputError(`${label} needs a regular expression. ${messageOf(thrown)}. Escape the character with \\.`);
  }
};

export function positional(description: string): Argument<string> {
  return { kind: "positional", description, required: true, read: ([value]) => value };
}

export function optionalPositional(description: string): Argument<string | undefined> {
  return { kind: "positional", description, read: ([value]) => value };
}

/** Takes all the positional arguments that are left. */
export function positionals(description: string, required = true): Argument<string[]> {
  return { kind: "positionals", description, required, read: (values) => values };
}

/** A flag with a value. `fallback` is written as a user would write it, and shows in the help. */
export function option<T>(description: string, hint: string, parse: Parse<T>): Argument<T | undefined>;
export function option<T>(description: string, hint: string, parse: Parse<T>, fallback: string): Argument<T>;
export function option<T>(description: string, hint: string, parse: Parse<T>, fallback?: string): Argument<unknown> {
  return {
    kind: "option",
    description: fallback === undefined ? description : `${description} (default ${fallback})`,
    hint,
    read(values, label) {
      const value = values.at(-1) ?? fallback;
      return value === undefined ? undefined : parse(value, label);
    },
  };
}

export function outputFile(description: string): Argument<string | undefined> {
  return { ...option(description, "FILE", text), isOutput: true };
}

export function repeated<T>(description: string, hint: string, parse: Parse<T>): Argument<T[]> {
  const read = (values: string[], label: string): T[] => values.map((value) => parse(value, label));
  return { kind: "option", description: `${description} (repeatable)`, hint, read };
}

/** Its value is "false" after `--no-NAME`. */
export function toggle(description: string, fallback = false): Argument<boolean> {
  return { kind: "toggle", description, read: (values) => (values.length > 0 ? values.at(-1) !== "false" : fallback) };
}

/** Whatever follows `--`, untouched. */
export function rest(description: string): Argument<string[]> {
  return { kind: "rest", description, read: (values) => values };
}

/** `failOn` is `--fail-on`. JMH's flags keep their single dash, though either is accepted. */
export function flagOf(name: string): string {
  const dashes = /^(.|lp|wi|to|bm|tu|foe|rf|rff|prof)$/.test(name) ? "-" : "--";
  return dashes + name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The arguments as citty declares them. */
export function argsDefOf(declared: Arguments): ArgsDef {
  const entries = Object.entries(declared).map(([name, { kind, description, hint: valueHint, required = false }]) => {
    if (kind === "option" || kind === "toggle")
      return [
        flagOf(name).replace(/^-+/, ""),
        { type: kind === "option" ? "string" : "boolean", description, valueHint },
      ];
    const shown = { positional: name, positionals: `${name}...`, rest: "-- flags" }[kind];
    return [shown, { type: "positional", description, required }];
  });
  return Object.fromEntries(entries);
}

/** Joins each flag to its value, so that `-rff` is one flag and a value may begin with a dash. */
function normalise(argv: string[], takesValue: (flag: string) => boolean): string[] {
  const words: string[] = [];
  for (let at = 0; at < argv.length; at++) {
    if (argv[at] === "--") return [...words, ...argv.slice(at)];
    const word = argv[at].replace(/^-(?=[a-z])/i, "--");
    words.push(
      word.startsWith("--") && takesValue(word.slice(2)) && at + 1 < argv.length ? `${word}=${argv[++at]}` : word,
    );
  }
  return words;
}

/** `defaults` are a project's. A flag replaces its own, and `--no-NAME` drops it. */
export function parseArguments<Declared extends Arguments>(
  declared: Declared,
  argv: string[],
  defaults = new Map<string, string[]>(),
): Parsed<Declared> {
  const entries = Object.entries(declared);
  const ofKind = (...kinds: string[]) => entries.filter(([, { kind }]) => kinds.includes(kind));
  const flags = new Map(ofKind("option", "toggle").map(([name]) => [flagOf(name).replace(/^-+/, ""), name]));
  const takesValue = (flag: string): boolean => declared[flags.get(flag) ?? ""]?.kind === "option";
  const given = new Map<string, string[]>(entries.map(([name]) => [name, []]));
  const loose: string[] = [];
  const dropped = new Set<string | undefined>();
  let sink = loose;
  for (const token of parseArgs({ args: normalise(argv, takesValue), strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") sink = given.get(ofKind("rest")[0]?.[0]) ?? loose;
    else if (token.kind === "positional") sink.push(token.value);
    else if (token.name.startsWith("no-") && flags.has(token.name.slice(3)))
      dropped.add(flags.get(token.name.slice(3)));
    else {
      const name = flags.get(token.name);
      if (name === undefined) throw new InputError(`Unknown flag ${flagOf(token.name)}. --help lists the flags.`);
      if (takesValue(token.name) !== (token.value !== undefined)) {
        throw new InputError(
          `${flagOf(name)} ${token.value === undefined ? "needs a" : "takes no"} value. See --help.`,
        );
      }
      given.get(name)?.push(token.value ?? "");
    }
  }
  for (const [name, { kind, required, description }] of ofKind("positional", "positionals")) {
    const values = loose.splice(0, kind === "positional" ? 1 : loose.length);
    if (required && values.length === 0) {
      throw new InputError(`${name.toUpperCase()} is missing: ${description}. --help has an example.`);
    }
    given.set(name, values);
  }
  if (loose.length > 0) throw new InputError(`Unexpected argument "${loose[0]}". --help has an example.`);
  const parsed = entries.map(([name, argument]) => {
    const values = given.get(name) ?? [];
    const isDefault = values.length === 0 && defaults.has(name) && !dropped.has(name);
    if (isDefault) return [name, argument.read(defaults.get(name) ?? [], `${flagOf(name)} in package.json`)];
    const isOff = values.length === 0 && argument.kind === "toggle" && dropped.has(name);
    return [name, argument.read(isOff ? ["false"] : values, flagOf(name))];
  });
  return Object.fromEntries(parsed);
}
