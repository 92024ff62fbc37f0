// Adds to each row the fields of the matching row in a file. Every subtask holds the whole file.

import { resolve } from "node:path";
import * as v from "valibot";
import { formatCount } from "../../base/count.ts";
import { type Doubt, doubt } from "../../base/doubt.ts";
import type { Planner } from "../../job/job.ts";
import { asKey, matchKey, spelledAlike } from "../../job/keys.ts";
import { choices, type Field, fieldNames } from "../../job/schema.ts";
import { quoted } from "../../tables/tally.ts";
import { withComputed } from "../compile/fragment.ts";
import { decodedFor, keySearch } from "../compile/key_search.ts";
import { defineOperator } from "../operator.ts";
import { fileOptions, type ListedFields, type SurveyedFile, surveyFile } from "../sources/file_fields.ts";
import { readTable } from "./lookup_table.ts";
import { requireKey } from "./stateful.ts";

interface Misses {
  count: number;
  first: string;
}

function withField(listed: ListedFields | undefined, name: string): ListedFields | undefined {
  return Array.isArray(listed) ? [...new Set([name, ...listed])] : listed && new Map([[name, "any"], ...listed]);
}

/** Two files seldom agree on the case of a name. */
function fieldNamed(asked: string, { path, fields }: SurveyedFile, { refuse }: Planner): string {
  const known = fields.map(({ name }) => name);
  const alike = known.filter((name) => name.toLowerCase() === asked.toLowerCase());
  if (known.includes(asked)) return asked;
  if (alike.length === 1) return alike[0];
  const remedy = `Name the one that the key must equal in "match". ${choices(asked, known)}`;
  return refuse(`${path} has no field "${asked}". ${remedy}`, ["match"]);
}

export const lookup = defineOperator({
  options: {
    ...fileOptions,
    /** The file's field that the key must equal. By default, the one that is named as the key is. */
    match: v.optional(v.string()),
    unmatched: v.optional(v.picklist(["keep", "drop"]), "keep"),
  },
  anySubtask: true,
  async plan(options, planner) {
    requireKey(planner);
    const [key] = planner.keys;
    const [{ schema }] = planner.inputs;
    const asked = options.match ?? (key.reads.length === 1 ? key.reads[0] : undefined);
    if (asked === undefined)
      return planner.refuse('"match" is missing. Name the field of the file that the key must equal.');
    const path = resolve(planner.folder, options.path);
    const file = await surveyFile({ ...options, path, fields: withField(options.fields, asked) }, undefined, planner);
    const match = fieldNamed(asked, file, planner);
    const taken = new Set(fieldNames(schema));
    const added = file.fields
      .filter(({ name }) => name !== match)
      .map(({ name, type }) => ({
        origin: name,
        type,
        name: taken.has(name) ? `${planner.name.replace(/\W/g, "_")}_${name}` : name,
      }));
    const isAlike = spelledAlike([key.type, ...file.fields.flatMap(({ name, type }) => (name === match ? type : []))]);
    const fields: Field[] = added.map(({ name, type }) => ({ name, type }));
    return {
      config: { file, match, key, added, isAlike, keeps: options.unmatched === "keep" },
      schema: { ...schema, fields: [...schema.fields, ...fields] },
    };
  },
  decodes: ({ key }) => decodedFor(key),
  replaces: ({ added }) => added.map(({ name }) => name),
  fragment({ key, added, isAlike, keeps }, fragment) {
    const { node, opened, local, before, guarded, nextIf } = fragment;
    const [own, found] = ["lookup", "found"].map(local);
    before(`const ${own} = ${opened()}.inLoop;`);
    const read = added.filter(({ name }) => fieldNames(node.outputs[0].schema).includes(name));
    const fields = read.map(({ name }, at) => ({
      name,
      code: `${found} < 0 ? null : ${own}.columns[${at}][${found}]`,
    }));
    const search = keySearch(key, isAlike ? undefined : matchKey, fragment);
    const finding = `${search.declaration}
      ${found} = ${own}.keys.${search.find};
      if (${found} < 0) ${own}.missed(weir_id, ${search.key});`;
    const next = keeps ? fragment.next : () => nextIf(`${found} >= 0`);
    return `let ${found};\n${guarded(finding)}\n${withComputed(fields, fragment, next)}`;
  },
  async open({ file, match, added, isAlike, keeps }, { node, restored }) {
    const read = added.filter(({ name }) => fieldNames(node.outputs[0].schema).includes(name));
    const keyOf = isAlike ? asKey : matchKey;
    const { keys, columns, warnings } = await readTable(
      file,
      match,
      keyOf,
      read.map(({ origin }) => origin),
    );
    const misses = (restored?.state as Misses | undefined) ?? { count: 0, first: "" };
    function missed(rowId: number, key: unknown): void {
      if (misses.count++ === 0) misses.first = `${quoted(String(key))} in row ${rowId + 1}`;
    }
    function noMatch({ count, first }: Misses): Doubt {
      const fate = keeps ? "Their new fields are null." : "They were left out.";
      return {
        ...doubt("no_match", node.name, file.path, `${formatCount(count, "row")}, first ${first}`, fate),
        count,
      };
    }
    return {
      inLoop: { keys, columns, missed },
      snapshot: () => misses,
      metrics: () => ({
        warnings: misses.count === 0 ? warnings : [...warnings, noMatch(misses)],
      }),
    };
  },
});
