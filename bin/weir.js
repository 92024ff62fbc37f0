#!/usr/bin/env node
// Plain JavaScript, because Node must be able to start it with no loader.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { defineCommand, runCommand } from "citty";
import { loadTool } from "./load_tool.js";

const QUESTIONS = {
  "How fast is it?": {
    bench: "run benchmarks",
    race: "measure several benchmarks against each other, paired",
    run_job: "run a job file on the embedded engine",
  },
  "What load can it sustain?": {
    feed: "offer one fixed load to a pipeline",
    capacity: "find the highest load that a pipeline sustains",
  },
  "Did my change make it slower?": {
    compare: "measure two revisions against each other, live",
    calibrate: "measure how small a change this machine can detect",
    regression_report: "judge two stored results",
    save_result: "turn raw results, ours or another tool's, into a report",
    pr_comment: "keep a comment on a pull request up to date",
    trend: "find the commits at which a history shifted",
  },
  "What should I change?": {
    profile: "profile one benchmark in one mode",
    profile_benchmarks: "run several profile modes and captures",
    monitor: "watch and record a running pipeline",
    diagnose: "say what limits a pipeline and what to change",
  },
};

function overview() {
  const groups = Object.entries(QUESTIONS).map(([question, tools]) =>
    [question, ...Object.entries(tools).map(([name, job]) => `  ${name.padEnd(20)}${job}`)].join("\n"),
  );
  const opening =
    "Weir measures libraries, services and stream pipelines, and says how far to trust the number.\n\nUsage: weir TOOL [ARGUMENTS]";
  return [opening, ...groups, "Each tool has --help, with an example: weir compare --help"].join("\n\n");
}

const TOOLS = Object.values(QUESTIONS).flatMap(Object.keys);
const weir = defineCommand({
  meta: { name: "weir" },
  subCommands: Object.fromEntries(TOOLS.map((name) => [name, async () => (await loadTool(name)).default])),
});

const [word = "--help", ...argv] = process.argv.slice(2);
// A tool that is run as a program passes its own path.
const name = basename(word, ".ts").replaceAll("-", "_");
if (["--help", "-h", "help"].includes(word)) {
  console.log(overview());
} else if (word === "--version") {
  console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
} else if (TOOLS.includes(name)) {
  await runCommand(weir, { rawArgs: [name, ...argv] });
} else {
  console.error(`Unknown tool "${word}".\n\n${overview()}`);
  process.exitCode = 2;
}
