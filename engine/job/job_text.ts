// A job file's text, and the place in it of anything that is wrong. JSON is YAML too.
import * as v from "valibot";
import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument } from "yaml";
import { InputError, messageOf } from "../base/errors.ts";
import { choices } from "./schema.ts";

export const MAX_JOB_BYTES = 2 ** 20;
const MAX_BRACKETS = 32;

export type Path = (string | number)[];

export interface JobText {
  content: unknown;
  /** Such as "orders.yaml, line 12". */
  place(path: Path): string;
  /** The names under a path, as they were written. An object would put a name such as "2024" first. */
  namesAt?(path: Path): string[];
}

export function refusal(place: string, problem: string): InputError {
  return new InputError(`Cannot run ${place}: ${problem}`, { code: "bad_job" });
}

/** A job that a program made has no lines, so its places are paths. */
export function jobData(content: unknown, label: string): JobText {
  return { content, place: (path) => (path.length > 0 ? `${label}, at ${path.join(".")}` : label) };
}

export function parseJobText(text: string, file: string): JobText {
  let depth = 0;
  for (const token of new Lexer().lex(text)) {
    depth += token === "[" || token === "{" ? 1 : token === "]" || token === "}" ? -1 : 0;
    if (depth > MAX_BRACKETS) throw refusal(file, `it is nested over ${MAX_BRACKETS} deep. Is it a job file?`);
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const placeOf = (offset: number): string => `${file}, line ${lineCounter.linePos(offset).line}`;
  // An unknown tag is only a warning to YAML, but `where: !paid` would lose its "!".
  const [fault] = [...document.errors, ...document.warnings];
  if (fault !== undefined) {
    const remedy = 'Check the indentation, and quote an expression that holds ": " or starts with ! or a quote.';
    throw refusal(placeOf(fault.pos[0]), `bad YAML or JSON (${fault.message}). ${remedy}`);
  }
  const place = (path: Path): string => {
    let node: unknown = document.contents;
    let offset = 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      const marker = pair?.key ?? item;
      if (!isNode(marker)) continue;
      offset = marker.range?.[0] ?? offset;
      node = pair?.value ?? item;
    }
    return placeOf(offset);
  };
  const namesAt = (path: Path): string[] => {
    const node = document.getIn(path);
    return isMap(node) ? node.items.map(({ key }) => String(key)) : [];
  };
  try {
    return { content: document.toJS(), place, namesAt };
  } catch (thrown) {
    throw refusal(file, `bad YAML (${messageOf(thrown)}). Write it without aliases.`);
  }
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  boolean: "true or false",
  Object: 'lines of "name: value"',
  Array: "a list",
};

/** Names that came by an alias are not among `names`, and stay in front. */
function putInOrder(lines: Map<string, unknown>, names: string[]): void {
  for (const name of names) {
    const value = lines.get(name);
    if (lines.delete(name)) lines.set(name, value);
  }
}

/** Reads the settings at `path` of a job. */
export function readSettings<Entries extends v.ObjectEntries>(
  entries: Entries,
  value: unknown,
  text: JobText,
  path: Path,
): v.InferOutput<v.ObjectSchema<Entries, undefined>> {
  const result = v.safeParse(v.strictObject(entries), value, {
    message: ({ expected, received }) => `it needs ${TYPE_NAMES[expected ?? ""] ?? expected}, not ${received}`,
  });
  if (result.success) {
    for (const [setting, lines] of Object.entries(result.output))
      if (lines instanceof Map) putInOrder(lines, text.namesAt?.([...path, setting]) ?? []);
    return result.output;
  }
  // A misspelt name also leaves the right one missing, and the first is the better thing to say.
  const unknown = result.issues.find((issue) => issue.expected === "never");
  const issue = unknown ?? result.issues[0];
  const steps = issue.path?.map((step) => String(step.key)) ?? [];
  const name = steps.filter((step) => !/^\d+$/.test(step)).join(".");
  let problem = name === "" ? `${issue.message}.` : `"${name}" is wrong: ${issue.message}.`;
  if (issue.input === undefined) problem = `"${name}" is missing. Add it.`;
  if (unknown) {
    const remedy = steps.length === 1 ? choices(name, Object.keys(entries)) : "Check its spelling.";
    problem = `there is no setting "${name}" here. ${remedy}`;
  }
  throw refusal(text.place([...path, ...steps]), problem);
}
