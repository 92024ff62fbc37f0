import * as v from "valibot";
import { InputError, messageOf } from "../base/errors.ts";
import { readText } from "../base/files.ts";

const MAX_DEPTH = 64;

export const finite = v.pipe(v.number(), v.finite());

export const doubtSchema = v.object({
  code: v.string(),
  message: v.string(),
  count: v.optional(finite),
  effect: v.optional(v.picklist(["notes", "voids"])),
});

/** The two fields that open each of Weir's own files. */
export function header<const Kind extends string, const Version extends number>(kind: Kind, version: Version) {
  return {
    kind: v.literal(kind, (issue) => `a file of the kind "${kind}" is needed, and this one's is ${issue.received}`),
    version: v.literal(version, (issue) => `this Weir reads version ${version}, not ${issue.received}. Upgrade Weir`),
  };
}

/** Finding the few brackets of a usual row costs far less than looking at each character. */
function hasManyBrackets(text: string): boolean {
  let count = 0;
  for (const bracket of ["{", "["]) {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1))
      if (++count > MAX_DEPTH) return true;
  }
  return false;
}

/** Refuses deep nesting before parsing, which would need memory for each level. */
function checkDepth(text: string): void {
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > MAX_DEPTH) {
      throw new Error(`nested more than ${MAX_DEPTH} levels deep at position ${at}`);
    }
  }
}

export function parseJson(text: string, path: string): unknown {
  try {
    if (hasManyBrackets(text)) checkDepth(text);
    return JSON.parse(text);
  } catch (thrown) {
    const cause = messageOf(thrown)
      .replace(/\s+/g, " ")
      .replace(/position (\d+).*/, (_, at) => `line ${text.slice(0, Number(at)).split("\n").length}`);
    throw new InputError(`Cannot read ${path}: bad JSON (${cause}). If it was cut off or edited, write it again.`);
  }
}

/** Checks a value against its schema. The error names the file and the place in it. */
export function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  path: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const cause = issue.input === undefined ? "it is missing" : issue.message;
  throw new InputError(`Cannot read ${path}: at ${v.getDotPath(issue) ?? "the top"}, ${cause}. Check that field.`);
}

export async function readStored<Schema extends v.GenericSchema>(
  schema: Schema,
  path: string,
): Promise<v.InferOutput<Schema>> {
  return checked(schema, parseJson(await readText(path), path), path);
}
