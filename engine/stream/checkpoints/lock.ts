// Keeps two runs from writing in one place. Node has no file locks, so a lock is a folder with one entry that names its
// holder. Renaming a folder over another succeeds only while that one is empty, so only one contender can win.
// proper-lockfile cannot name a holder or see at once that it has died, and the kernel's locks need a native add-on.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../base/errors.ts";
import { fileError } from "../../base/file_errors.ts";
import { PROC } from "../../runtime/system.ts";
import { hostId, isRunning, readSystemFile, statFieldsOf } from "../../runtime/usage.ts";

/** A process in another container or on another host cannot be looked up, so each holder keeps touching its entry. */
const TOUCH_MS = 500;
const SILENCE_MS = 5000;

/** The boot tells apart two hosts that have one name. */
function pidSpace(): string {
  return hostId() + (readSystemFile(`${PROC}/sys/kernel/random/boot_id`)?.slice(0, 8) ?? "");
}

/** What tells a process from a later one with its pid: its start time, where the system says. See proc(5). */
function startOf(pid: number): string {
  return statFieldsOf(pid)?.[19] ?? "";
}

/** Who holds the lock through this entry, if anyone still does. */
async function liveHolder(folder: string, entry: string): Promise<string | undefined> {
  const [space, pid, start] = entry.split("_");
  if (space === pidSpace()) {
    if (!isRunning(Number(pid))) return undefined;
    const startNow = startOf(Number(pid));
    // Where the system gives no start time, the pid alone must do.
    return startNow === start || startNow === "" ? `process ${pid}` : undefined;
  }
  const touchedMs = (): number | undefined => statSync(join(folder, entry), { throwIfNoEntry: false })?.mtimeMs;
  const firstMs = touchedMs();
  for (let waitedMs = 0; waitedMs < SILENCE_MS && touchedMs() === firstMs; waitedMs += TOUCH_MS) await sleep(TOUCH_MS);
  const lastMs = touchedMs();
  const wasTouched = lastMs !== undefined && lastMs !== firstMs;
  return wasTouched ? `process ${pid} of another host or container` : undefined;
}

/** The error's code, if it failed. */
function attempt(work: () => unknown): string | undefined {
  try {
    work();
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code;
  }
}

async function take(folder: string, offer: string, what: string): Promise<void> {
  for (;;) {
    try {
      return renameSync(offer, folder);
    } catch (thrown) {
      if (!["ENOTEMPTY", "EEXIST"].includes((thrown as NodeJS.ErrnoException).code ?? "")) throw thrown;
    }
    for (const entry of existsSync(folder) ? readdirSync(folder) : []) {
      const holder = await liveHolder(folder, entry);
      if (holder)
        throw new InputError(
          `Cannot write ${what}: another run (${holder}) is writing there. Wait for it, stop it, or choose another place.`,
        );
      attempt(() => rmdirSync(join(folder, entry)));
      if (existsSync(join(folder, entry)))
        throw new Error(`its last holder has ended, but it cannot be emptied. Remove it.`);
    }
  }
}

/** Takes the lock at `folder`, or refuses to write `what`. Returns the function that gives it up. */
export async function lock(folder: string, what: string): Promise<() => void> {
  const entry = [pidSpace(), process.pid, startOf(process.pid), randomUUID().slice(0, 8)].join("_");
  const offer = `${folder}.${entry.slice(-8)}`;
  // Where nothing can be made, this run can damage nothing either, and its own first write will say why.
  if (attempt(() => mkdirSync(join(offer, entry), { recursive: true }))) return () => {};
  const removeOffer = (): void => rmSync(offer, { recursive: true, force: true });
  process.on("exit", removeOffer);
  try {
    await take(folder, offer, what);
  } catch (thrown) {
    throw fileError("write", folder, thrown);
  } finally {
    process.off("exit", removeOffer);
    removeOffer();
  }
  const own = join(folder, entry);
  const touching = setInterval(() => attempt(() => utimesSync(own, new Date(), new Date())), TOUCH_MS).unref();
  const unlock = (): void => {
    clearInterval(touching);
    process.off("exit", unlock);
    for (const path of [own, folder]) attempt(() => rmdirSync(path));
  };
  process.on("exit", unlock);
  return unlock;
}
