import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { guard, guardProject } from "./shadow_files.ts";

const { readdirSync } = fs;

test("what a file's own code writes, moves or deletes is there for it to read, and not in the user's tree", async () => {
  const elsewhere = scratch();
  process.chdir(scratch({ "kept.json": "real", "log.txt": "one", "old/run.json": "real" }));
  guardProject();
  await guard.during(async () => {
    fs.writeFileSync("kept.json", "empty");
    await fs.promises.appendFile("log.txt", " two");
    fs.rmSync("old", { recursive: true });
    fs.mkdirSync("charts/new", { recursive: true });
    fs.renameSync("kept.json", "charts/new/last.json");
    await new Promise((done) => fs.createWriteStream("table.csv").end("rows", done));
    fs.closeSync(fs.openSync(new URL(`file://${process.cwd()}/opened`), "a"));
    fs.writeFileSync(`${elsewhere}/input`, "temporary");
  });
  fs.writeFileSync("work.txt", "a body's");

  const seen = ["log.txt", "charts/new/last.json", "table.csv"].map((name) => fs.readFileSync(name, "utf8"));
  assert.equal([...seen, fs.existsSync("old/run.json")], ["one two", "empty", "rows", false]);
  assert.equal(readdirSync("."), ["kept.json", "log.txt", "old", "work.txt"]);
  assert.equal(
    [execFileSync("cat", ["kept.json", "log.txt"]).toString(), readdirSync("old")],
    ["realone", ["run.json"]],
  );
  assert.equal(readdirSync(elsewhere), ["input"]);
});

test.run();
