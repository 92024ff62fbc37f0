// Is a row past the limits refused as soon as it passes them, however long it goes on? Each fork reads one file.
// Timed: reading up to the refusal. Not timed: writing the file. Checked: it was refused, and as bad input.
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { benchmark } from "../../engine/mod.ts";
import { readRows } from "../../engine/tables/row_file.ts";

const PIECE_CHARACTERS = 1_000_000;

/** A file's start, and what its last row then repeats. */
const SHAPES: Record<string, [opening: string, repeated: string]> = {
  commas: ["a,b\n1,2\n", ","],
  cellsOverLines: ["a,b\n1,2\n", '"\n",'],
  openQuote: ['a,b\n1,"', "x"],
  json: ['{"a":[', "1,"],
};

for (const [name, [opening, repeated]] of Object.entries(SHAPES)) {
  benchmark(`RowScale.${name}`, {
    params: { millionCharacters: [20, 200] },
    mode: "ss",
    unit: "s/op",
    warmupIterations: 0,
    iterations: 1,
    timeoutMs: 300_000,
    setup({ millionCharacters }) {
      const folder = mkdtempSync(join(tmpdir(), "weir-scale-"));
      const path = join(folder, "rows");
      const piece = repeated.repeat(PIECE_CHARACTERS / repeated.length);
      writeFileSync(path, opening);
      for (let written = 0; written < millionCharacters; written++) appendFileSync(path, piece);
      return { folder, path };
    },
    async run({ path }, probe) {
      const outcome = await readRows(path)
        .next()
        .catch((thrown) => thrown);
      probe.metric("peak_memory", process.resourceUsage().maxRSS / 1024, "MiB");
      return outcome instanceof InputError;
    },
    check: (refused) => refused,
    teardown: ({ folder }) => rmSync(folder, { recursive: true }),
  });
}
