// Temporary folders that go when their process ends. After a `kill -9`, the next process removes them.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hostId, isRunning } from "./usage.ts";

const NAME = /^weir-[a-z]+-(?<host>\w+)-(?<pid>\d+)-\w{6}$/;
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

function reclaim(home: string, host: string): void {
  for (const name of readdirSync(home)) {
    const owner = NAME.exec(name)?.groups;
    if (owner?.host !== host || isRunning(Number(owner.pid))) continue;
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
  const host = hostId();
  reclaim(home, host);
  const folder = mkdtempSync(join(home, `weir-${purpose}-${host}-${process.pid}-`));
  process.on("exit", () => rmSync(folder, REMOVAL));
  return folder;
}
