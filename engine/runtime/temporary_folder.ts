// Temporary folders that go when their process ends. After a `kill -9`, the next process removes them.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { hashOf } from "../base/hash.ts";
import { isRunning, processNamespace } from "./usage.ts";

const NAME = /^weir-[a-z]+-(?<place>\w+)-(?<pid>\d+)-\w{6}$/;
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

/** Where our process ids mean something. Hosts and containers may share one temporary folder. */
function thisPlace(): string {
  return (hashOf([hostname(), processNamespace()]) >>> 0).toString(36);
}

function reclaim(home: string, place: string): void {
  for (const name of readdirSync(home)) {
    const owner = NAME.exec(name)?.groups;
    if (owner?.place !== place || isRunning(Number(owner.pid))) continue;
    try {
      rmSync(join(home, name), REMOVAL);
    } catch {
      // It is another user's, whose next run will remove it.
    }
  }
}

/** `purpose` is one word in lower case. */
export function temporaryFolder(purpose: string): string {
  const home = realpathSync(tmpdir());
  const place = thisPlace();
  reclaim(home, place);
  const folder = mkdtempSync(join(home, `weir-${purpose}-${place}-${process.pid}-`));
  process.on("exit", () => rmSync(folder, REMOVAL));
  return folder;
}
