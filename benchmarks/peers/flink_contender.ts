import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { makeRow } from "../parts/work.ts";
import type { Contender } from "./contender.ts";

/** One JVM with one local cluster, which runs the job each time that it is asked. */
export function flinkContender(rows: number): Contender {
  const libraries = join(process.env.FLINK_HOME ?? "", "lib/*");
  const classes = mkdtempSync(join(tmpdir(), "weir-flink-"));
  execFileSync("javac", [
    "-proc:none",
    "-cp",
    libraries,
    "-d",
    classes,
    fileURLToPath(new URL("../../fixtures/flink/KeyedExchange.java", import.meta.url)),
  ]);
  const payloads = Array.from({ length: 256 }, (_, id) => makeRow(id).payload);
  const opens = ["lang", "util"].map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`);
  const java = spawn(
    "java",
    [...opens, `-Djava.io.tmpdir=${classes}`, "-cp", `${libraries}:${classes}`, "KeyedExchange", ...payloads],
    { stdio: ["pipe", "pipe", "inherit"] },
  );
  const lines = createInterface(java.stdout)[Symbol.asyncIterator]();
  return {
    async run() {
      java.stdin.write(`${rows}\n`);
      for (let line = await lines.next(); !line.done; line = await lines.next())
        if (line.value.startsWith("checksum ")) return Number(line.value.slice(9));
      throw new Error("Flink ended without a checksum");
    },
    stop() {
      java.kill("SIGKILL");
      rmSync(classes, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
