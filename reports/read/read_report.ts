// Recognises a file of results by its content.
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/file_errors.ts";
import { readText } from "../../engine/base/files.ts";
import { type Capacity, capacitySchema } from "../../engine/formats/capacity.ts";
import { type Comparison, comparisonSchema } from "../../engine/formats/comparison.ts";
import { diagnosticSchema } from "../../engine/formats/diagnostic.ts";
import { type Metric, type Report, reportSchema } from "../../engine/formats/report.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";
import { joinShards } from "../judge/join_shards.ts";
import { isActionHistory } from "./action_history.ts";
import { isCustom, readCustom } from "./custom_json.ts";
import { readGo } from "./go.ts";
import { isGoEvents, isGoText, textOfEvents } from "./go_log.ts";
import { readHyperfine } from "./hyperfine.ts";
import { isJmh, readJmh } from "./jmh.ts";
import { mergeReports } from "./merge.ts";
import { readVitest, readVitestReporter } from "./vitest.ts";

const KNOWN =
  "Weir reads its own reports and run folders, JMH's JSON, the text or JSON of go test -bench, hyperfine's and " +
  "vitest's JSON, and github-action-benchmark's custom JSON: [{ name, value, unit }]. trend also reads its data.js, and CSV.";

export type Results = Report | Capacity | Comparison;

/** Which way the values of a custom JSON are better. */
type Better = Metric["direction"] | undefined;

function fromJson(content: unknown, path: string, better: Better): Results {
  if (isCustom(content)) return readCustom(content, path, better);
  if (isJmh(content)) return readJmh(content, path);
  const { kind, results, files, testResults } = Object(content);
  if (kind === "capacity") return checked(capacitySchema, content, path);
  if (kind === "comparison") return checked(comparisonSchema, content, path);
  if (kind === "diagnostic") return { ...checked(diagnosticSchema, content, path), kind: "report" };
  if (kind !== undefined) return checked(reportSchema, content, path);
  if (testResults !== undefined) return readVitestReporter(content, path);
  if (results !== undefined) return readHyperfine(content, path);
  if (files !== undefined) return readVitest(content, path);
  throw new InputError(`Cannot read ${path}: this JSON holds no benchmark results. ${KNOWN}`);
}

export function resultsIn(text: string, path: string, better: Better): Results {
  if (isActionHistory(text)) {
    throw new InputError(`Cannot read ${path}: it is a history of github-action-benchmark. Give it to weir trend.`);
  }
  if (isGoEvents(text)) return readGo(textOfEvents(text, path), path);
  // What a Go benchmark logs comes before its results, and may begin with a bracket.
  if (isGoText(text)) return readGo(text, path);
  if (/^\s*[[{]/.test(text)) return fromJson(parseJson(text, path), path, better);
  if (/^\s*"?Benchmark"?[,;\s]+"?Mode/i.test(text)) {
    throw new InputError(`Cannot read ${path}: JMH's CSV and text hold no samples. Run JMH with -rf json.`);
  }
  throw new InputError(
    `Cannot read ${path}: it ${text.trim() === "" ? "is empty" : "holds no benchmark results"}. ${KNOWN}`,
  );
}

/** The file itself, or the results that a run folder holds. */
async function filesAt(path: string): Promise<string[]> {
  const found = await stat(path).catch((thrown) => Promise.reject(fileError("read", path, thrown)));
  if (!found.isDirectory()) return [path];
  const names = (await readdir(path)).sort();
  for (const pattern of [/\.report\.json$/, /^(capacity|comparison|profile)\.json$/, /\.jmh\.json$/]) {
    if (names.some((name) => pattern.test(name)))
      return names.filter((name) => pattern.test(name)).map((name) => join(path, name));
  }
  throw new InputError(
    `Cannot read ${path}: the folder has no *.report.json or *.jmh.json. Name one run's folder, or a file.`,
  );
}

export interface ResultFile {
  path: string;
  content: Results;
}

export async function readFilesAt(place: string, better?: Better): Promise<ResultFile[]> {
  return Promise.all(
    (await filesAt(place)).map(async (path) => ({ path, content: resultsIn(await readText(path), path, better) })),
  );
}

/** A capacity, one comparison of all the shards in these files, or one report of all their results. */
export function combined(files: ResultFile[]): Results {
  const read = files.map(({ content }) => content);
  const paths = files.map(({ path }) => path).join(", ");
  if (read.length === 1 && read[0].kind === "capacity") return read[0];
  if (read.every((content) => content.kind === "comparison")) return joinShards(read, paths);
  const reports = files.map(({ content, path }) => asReport(content, path));
  return mergeReports(reports, paths);
}

export async function readResults(paths: string[], better?: Better): Promise<Results> {
  return combined((await Promise.all(paths.map((path) => readFilesAt(path, better)))).flat());
}

export function asReport(content: Results, path: string): Report {
  if (content.kind === "report") return content;
  if (content.kind === "comparison") {
    throw new InputError(`Cannot read ${path}: it is a comparison. Name its run's baseline or candidate folder.`);
  }
  throw new InputError(`Cannot read ${path}: it is a capacity. Only regression_report takes one, beside another.`);
}

/**
 * Reads a report, a run folder, or the results of JMH, Go, hyperfine or vitest, or custom JSON. Several are merged.
 *
 * @example
 * ```ts
 * import assert from "node:assert";
 * import { readReport } from "weir-bench/reports";
 *
 * const { results } = await readReport("fixtures/stored/report.v1.json");
 * assert(results.every(({ score, failure }) => score !== null || failure !== null));
 * ```
 */
export async function readReport(...paths: string[]): Promise<Report> {
  return asReport(await readResults(paths), paths[0]);
}
