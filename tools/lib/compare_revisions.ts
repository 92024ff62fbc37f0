// From two names to two reports, measured in turns.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { writeJson } from "../../engine/formats/files.ts";
import { InputError } from "../../engine/formats/input_error.ts";
import { labelOf, type Report, type Warning } from "../../engine/formats/report.ts";
import { emptyReport } from "../../engine/harness/environment.ts";
import { resultOfBroken } from "../../engine/harness/result.ts";
import type { Run } from "../../engine/harness/run.ts";
import { pick, type Selection, sidesOf } from "../../engine/harness/select.ts";
import { identityOf } from "../../engine/harness/side.ts";
import { formatChange, formatCount } from "../../reports/render/numbers.ts";
import { checkOut, isInside, lendBenchmarks, runStep } from "./checkout.ts";
import { catalogueOf } from "./harness_flags.ts";
import { borrowedFile, loadedCodeWarnings } from "./loaded_code.ts";
import { measurePaired, type PairedOptions } from "./paired.ts";
import { type Revision, resolveRevision } from "./revision.ts";
import { createRunFolder } from "./run_folder.ts";
import { progress } from "./tool.ts";

interface Request extends PairedOptions {
  base: string;
  candidate: string | undefined;
  setup: string | undefined;
  output: string | undefined;
  files: string[];
  selection: Selection;
}

export interface Compared {
  folder: string;
  names: [string, string];
  baseline: Report;
  candidate: Report;
  pairs: Run[][];
  warnings: Warning[];
}

/** The copies last until the tool exits, so that a regression can still be profiled. */
async function prepare(originals: Revision[], { setup, signal }: Request): Promise<Revision[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "weir-compare-")));
  process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const [base, candidate] = originals;
  const inPlace = candidate.commit === undefined && setup === undefined;
  return [
    await checkOut(base, join(home, "a"), signal),
    inPlace ? candidate : await checkOut(candidate, join(home, "b"), signal),
  ];
}

export async function compareRevisions(request: Request): Promise<Compared> {
  const { selection, setup, signal } = request;
  const candidateRevision = await resolveRevision(request.candidate);
  const originals = [await resolveRevision(request.base, candidateRevision.commit ?? "HEAD"), candidateRevision];
  const copies = await prepare(originals, request);
  const [before, after] = copies;
  if (setup !== undefined) for (const copy of copies) await runStep(setup, copy.folder, copy, signal);

  // A path is the current directory's, or else the candidate's own.
  const files = request.files.map((file) =>
    isInside(candidateRevision.folder, resolve(file)) ? relative(candidateRevision.folder, file) : file,
  );
  const catalogue = await catalogueOf(after.folder, files, selection, signal);
  const broken = selection.include?.length ? [] : catalogue.broken;
  const sides =
    catalogue.declared.length === 0 && broken.length > 0 ? [] : sidesOf(pick(catalogue, selection), selection);
  const outside = sides.find(({ file }) => !isInside(after.root, file));
  if (outside)
    throw new InputError(
      `Cannot compare with ${outside.file}: it lies outside the candidate, so both sides would load the same code. Move it into the project.`,
    );
  await lendBenchmarks(after.folder, before.folder, [
    ...new Set(sides.map(({ file }) => relative(after.folder, file))),
  ]);

  const folder = await createRunFolder("compare", request.output);
  const reports: Report[] = [];
  for (const { folder, commit } of originals) {
    const report = await emptyReport(folder, selection.nodeArgs, signal);
    reports.push(commit ? { ...report, commit, environment: { ...report.environment, dirty: false } } : report);
  }
  const [baseline, candidate] = reports;
  candidate.results.push(...broken.map(resultOfBroken));
  const pairs: Run[][] = [];
  for (const side of sides) {
    progress(`[${pairs.length + 1}/${sides.length}] ${labelOf(identityOf(side))}`);
    const twin = { ...side, folder: before.folder, file: join(before.folder, relative(after.folder, side.file)) };
    const { runs, results, rows, elapsedMs } = await measurePaired([twin, side], { ...request, family: sides.length });
    if (signal.aborted) break;
    const borrowed = borrowedFile(runs[0], before, candidateRevision);
    if (borrowed)
      results[0].failure = {
        cause: `it loaded the candidate's ${borrowed}. Import it by a relative path or its package's name`,
        location: null,
      };
    const [[{ verdict, change_percent }]] = rows;
    progress(
      `    ${verdict}, ${formatChange(change_percent)}, after ${formatCount(results[1].forks.length, "pair")} in ${(elapsedMs / 1000).toFixed(1)} s`,
    );
    pairs.push(runs);
    for (const [at, name] of ["baseline", "candidate"].entries()) {
      reports[at].results.push(results[at]);
      await writeJson(join(folder, name, `${name}.report.json`), reports[at]);
    }
  }
  const warnings = await loadedCodeWarnings(pairs, copies);
  if (signal.aborted)
    warnings.push({ code: "interrupted", message: `Interrupted after ${pairs.length} of ${sides.length} benchmarks.` });
  return { folder, names: [before.name, after.name], baseline, candidate, pairs, warnings };
}
