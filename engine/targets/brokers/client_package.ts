// A broker's client is an optional peer. The user's project is searched first, since Weir may be installed elsewhere.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";

/** The first of these packages that is installed. The first name is the one to advise. */
export function loadClient<Exports>(scheme: string, ...names: string[]): { name: string; exports: Exports } {
  for (const from of [resolve("package.json"), import.meta.url]) {
    const load = createRequire(from);
    for (const name of names) {
      try {
        load.resolve(name);
      } catch {
        continue;
      }
      return { name, exports: load(name) };
    }
  }
  throw new InputError(
    `${scheme}:// needs the package ${names.join(" or ")}. Install it in this project: npm install --save-dev ${names[0]}`,
  );
}
